package covar

import (
	"math"
	"slices"

	public "github.com/vgauss/vgauss/covar"

	"github.com/vgauss/vgauss/internal/cost"
	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/krylov"
	"github.com/vgauss/vgauss/internal/simd"
)

// Factor is the form S = Θ·Θᵀ + diag(δ²) with K columns in Θ. The bound is not concave in it.
//
// Given δ, the best Θ has the columns v·√(1/e − 1), for the K smallest eigenpairs A·v = e·v/δ² with e < 1. It alternates
// a step towards those with one in δ, and neither loses ground.
type Factor public.Factor

func (f Factor) String() string { return public.Factor(f).String() }

// Traits implements [Form].
func (f Factor) Traits() Traits {
	return Traits{Width: f.K}
}

// Cost implements [Form].
func (f Factor) Cost(s Size) cost.Estimate {
	return s.onEigenvectors(f.K)
}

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
	if !s.rotate() || !climb(a.effort(), s.objective, s.step) || !s.improveVariances() {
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

func (s factorSearch) smallest([]float64) int { return len(s.Values) }

func (s factorSearch) rotate() bool { return s.Rotate(s.metric, s.smallest) && s.Values[0] > 0 }

func (s factorSearch) step() bool {
	return s.improveVariances() && s.Step(s.metric, s.smallest) && s.Values[0] > 0
}

// improveVariances moves every δⱼ² towards δⱼ² + 1/Aⱼⱼ − 1/(S⁻¹)ⱼⱼ, where it would be best if it moved alone. The objective
// is concave in δ² for a fixed Θ, so a short enough move gains.
func (s factorSearch) improveVariances() bool {
	const fastestFall, floor = 0.1, 1e-6 // the best δⱼ² is often zero
	before, old, move := s.objective(), reciprocals(s.metric), make([]float64, len(s.metric))
	shares := make([]float64, len(s.Values))
	for i, e := range s.Values {
		shares[i] = max(0, 1-e)
	}
	s.ops.Chunks(len(old), len(shares), func(lo, hi int) {
		for j := lo; j < hi; j++ {
			row := s.Vectors.Row(j)
			own := max(1-s.metric[j]*simd.Dot3(row, row, shares), 1e-12) // δⱼ²·(S⁻¹)ⱼⱼ
			move[j] = max(1/s.diagonal[j]-old[j]/own, (fastestFall-1)*old[j], min(0, floor/s.diagonal[j]-old[j]))
		}
	})
	for _, length := range []float64{1, 0.3, 0.03, 0} {
		for j := range old {
			s.metric[j] = 1 / (old[j] + length*move[j])
		}
		if !s.rotate() {
			return false
		}
		if s.objective() >= before {
			break
		}
	}
	return true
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
