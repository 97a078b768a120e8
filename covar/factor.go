package covar

import (
	"math"
	"slices"

	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/krylov"
	"github.com/vgauss/vgauss/internal/simd"
)

// Factor is the form S = Θ·Θᵀ + diag(δ²) with K columns in Θ. The bound is not concave in it.
//
// Given δ, the best Θ has the columns v·√(1/e − 1), for the K smallest eigenpairs A·v = e·v/δ² with e < 1. It alternates
// a step towards those with one in δ, and neither loses ground.
type Factor struct{ K int }

func (f Factor) String() string { return spell("factor", f.K, false) }

// Best implements [Form].
func (f Factor) Best(ops dense.Ops, a Precision, previous Covariance) (Covariance, bool) {
	diagonal, ok := positiveDiagonal(a)
	if !ok {
		return nil, false
	}
	d, old := len(diagonal), warm(f, previous, len(diagonal))
	k := min(f.K, d)
	s := factorSearch{Eigen: newSearch(ops, a, diagonal, old, k), ops: ops, diagonal: diagonal, metric: slices.Clone(diagonal)}
	if old.Panel.Cols == k && old.Independent != nil && slices.Min(old.Independent) > 0 {
		simd.Reciprocal(s.metric, old.Independent)
	}
	smallest := func([]float64) int { return k }
	ok = s.Rotate(s.metric, smallest) && s.Values[0] > 0 && climb(a.effort(), s.objective, func() bool {
		s.updateMetric()
		return s.Step(s.metric, smallest) && s.Values[0] > 0
	})
	if !ok {
		return nil, false
	}
	if s.updateMetric(); !s.Rotate(s.metric, smallest) || s.Values[0] <= 0 {
		return nil, false
	}
	best := s.covariance()
	best.Form = f.String()
	return best, true
}

type factorSearch struct {
	*krylov.Eigen
	ops      dense.Ops
	diagonal []float64
	metric   []float64 // 1/δ²
}

// objective returns ½(log det S − tr A·S).
func (s factorSearch) objective() float64 {
	sum := -sumOfLogs(s.metric) - simd.Dot(s.diagonal, reciprocals(s.metric))
	for _, e := range s.Values {
		e = min(e, 1)
		sum += e - 1 - math.Log(e)
	}
	return sum / 2
}

// updateMetric sets 1/δ² = diag(A + δ⁻²·V·(1 − e)·Vᵀ·δ⁻²), which maximises a lower bound on the objective that is tight at
// the present δ: that of the entropy through the factors' conditional distribution.
func (s factorSearch) updateMetric() {
	shares := make([]float64, len(s.Values))
	for i, e := range s.Values {
		shares[i] = max(0, 1-e)
	}
	s.ops.Chunks(len(s.metric), len(shares), func(lo, hi int) {
		for j := lo; j < hi; j++ {
			row := s.Vectors.Row(j)
			s.metric[j] = s.diagonal[j] + s.metric[j]*simd.Dot3(row, row, shares)*s.metric[j]
		}
	})
}

// covariance returns the best multiple of the present S, which has tr(A·S) = d.
func (s factorSearch) covariance() *Structured {
	d := len(s.metric)
	c := &Structured{Order: d, Independent: reciprocals(s.metric), Panel: s.Vectors.Clone(), Determinant: -sumOfLogs(s.metric)}
	lengths, trace := make([]float64, len(s.Values)), simd.Dot(s.diagonal, c.Independent)
	for i, e := range s.Values {
		lengths[i] = max(1/e-1, 1e-12) // a useless direction is kept, at no length to speak of, to start the next search
		c.Determinant += math.Log1p(lengths[i])
		trace += e * lengths[i]
	}
	multiple := float64(d) / trace
	c.Determinant += float64(d) * math.Log(multiple)
	simd.Scale(c.Independent, multiple, c.Independent)
	simd.Scale(lengths, multiple, lengths)
	simd.Sqrt(lengths, lengths)
	c.Panel.T().ScaleRows(lengths)
	return c
}
