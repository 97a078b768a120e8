package covar

import (
	"math"

	public "github.com/vgauss/vgauss/covar"

	"github.com/vgauss/vgauss/internal/cost"
	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/krylov"
	"github.com/vgauss/vgauss/internal/simd"
)

// Chevron is the form whose Cholesky factor has K full rows and is otherwise diagonal. Unless KeepOrder is set, the full
// rows go to the most strongly coupled coefficients.
//
// So S = P·Pᵀ + diag(δ²), where δ is zero on the leading coefficients. The best δⱼ² is 1/Aⱼⱼ, and the best P has PᵀAP = I
// and A·P zero outside the leading rows.
type Chevron public.Chevron

func (f Chevron) String() string { return public.Chevron(f).String() }

// Traits implements [Form].
func (f Chevron) Traits() Traits {
	return Traits{Width: f.K, ExactUpTo: f.K + 1, Concave: true, Blends: true}
}

// Cost implements [Form].
func (f Chevron) Cost(s Size) cost.Estimate {
	n, d, _ := s.floats()
	k := s.width(f.K)
	return s.implicit(k, 7*d*k+2*n*k)
}

// Best implements [Form].
func (f Chevron) Best(ops dense.Ops, a Precision, previous Covariance) (Covariance, bool) {
	diagonal, ok := positiveDiagonal(a)
	if !ok {
		return nil, false
	}
	d, old := len(diagonal), warm(f, previous, len(diagonal))
	k := min(f.K, d)
	s := &Structured{Form: f.String(), Order: d, Independent: reciprocals(diagonal)}
	switch {
	case len(old.Lead) == k:
		s.Lead = old.Lead
	case f.KeepOrder || k == d:
		s.Lead = count(k)
	}
	var gram dense.Matrix
	if implicit, isImplicit := a.(*Implicit); isImplicit {
		gram, ok = s.searchPanel(ops, implicit, old, k)
	} else {
		gram, ok = s.solvePanel(ops, a.(Dense), diagonal, k)
	}
	if !ok || !ops.Cholesky(gram) {
		return nil, false
	}
	ops.SolveRight(s.Panel, dense.Lower(gram).T())
	if !s.finishChevron(ops) {
		return nil, false
	}
	return s, true
}

// WithDiagonal returns the chevron, or diagonal, that shares the full rows of s and has the best δ for A, with its gain
// over s in log det S − tr(A·S). It needs no product with A. Where Aⱼⱼ is small or negative, δⱼ² grows only so far.
func (s *Structured) WithDiagonal(ops dense.Ops, a Precision) (next *Structured, gain float64) {
	const fastestGrowth = 16
	diagonal := a.Diagonal()
	next = &Structured{Form: s.Form, Order: s.Order, Independent: make([]float64, s.Order), Panel: s.Panel, Lead: s.Lead}
	gain = ops.SumChunks(s.Order, 1, func(lo, hi int) (sum float64) {
		for j := lo; j < hi; j++ {
			old := s.Independent[j]
			next.Independent[j] = old / max(old*diagonal[j], 1.0/fastestGrowth)
			sum += diagonal[j] * (old - next.Independent[j])
		}
		return sum
	})
	next.finishChevron(ops)
	return next, gain + next.Determinant - s.Determinant
}

// finishChevron clears δ on the leading coefficients and sets log det S, which only P's leading rows enter.
func (s *Structured) finishChevron(ops dense.Ops) (ok bool) {
	gram := dense.New(len(s.Lead), len(s.Lead))
	ops.Syrk(1, gatherRows(s.Panel, s.Lead), 0, gram)
	ok = ops.Cholesky(gram)
	for _, j := range s.Lead {
		s.Independent[j] = 1
	}
	s.Determinant = dense.CholeskyLogDet(gram) + sumOfLogs(s.Independent)
	for _, j := range s.Lead {
		s.Independent[j] = 0
	}
	return ok
}

// solvePanel sets P to the leading columns of A⁻¹, and returns PᵀAP.
func (s *Structured) solvePanel(ops dense.Ops, a Dense, diagonal []float64, k int) (gram dense.Matrix, ok bool) {
	factor := a.Clone()
	if !ops.Cholesky(factor) {
		return gram, false
	}
	if s.Lead == nil {
		s.Lead = greedyLead(ops, factor, diagonal, k)
	}
	s.Panel = unitColumns(s.Order, k, s.Lead)
	ops.CholeskySolve(factor, s.Panel)
	return gatherRows(s.Panel, s.Lead), true
}

// searchPanel lowers tr(PᵀAP) by conjugate gradients on all but the leading rows of the old P, and returns PᵀAP.
func (s *Structured) searchPanel(ops dense.Ops, a *Implicit, old *Structured, k int) (gram dense.Matrix, ok bool) {
	d, width := s.Order, padded(k)
	if s.Lead == nil {
		s.Lead = probedLead(ops, a, k)
	}
	whole := dense.New(d, width)
	s.Panel = whole.View(0, 0, d, k)
	for i, j := range s.Lead {
		s.Panel.Set(int(j), i, math.Sqrt(s.Independent[j]))
		s.Independent[j] = 0
	}
	if len(old.Lead) == k {
		s.Panel.CopyFrom(old.Panel)
	}
	panel := func(data []float64) dense.Matrix { return dense.ByRow(d, width, data) }
	work := grow(&a.space.search, 3*d*width)
	residual := panel(work)
	a.Mul(ops, residual, whole)
	ops.Chunks(d*width, 1, func(lo, hi int) { simd.Scale(work[lo:hi], -1, work[lo:hi]) })
	if a.Effort.Steps > 0 {
		cg := krylov.CG{
			Apply:        func(dst, x []float64) { a.Mul(ops, panel(dst), panel(x)) },
			Precondition: func(dst, r []float64) { scaleRows(ops, panel(dst), panel(r), s.Independent) },
			Stop:         a.Effort,
		}
		if _, ok := a.space.improve(ops, cg, whole.Data, work); !ok {
			return gram, false
		}
	}
	gram = dense.New(k, k)
	ops.GemmLower(-1, s.Panel.T(), residual.View(0, 0, d, k), 0, gram)
	return gram, true
}

func gatherRows(m dense.Matrix, which []int32) dense.Matrix {
	gathered := dense.New(len(which), m.Cols)
	for i, j := range which {
		copy(gathered.Row(i), m.Row(int(j)))
	}
	return gathered
}
