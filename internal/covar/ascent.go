package covar

import (
	"math"

	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/internal/simd"
)

// Ascent raises a chevron's full rows P by nonlinear conjugate gradients on log det P_lead − ½·tr(PᵀAP), where A may change
// at every step. It keeps H·P, so a step costs one product with H and one with Hᵀ, and the rows' variances anywhere along it
// cost none.
//
// The calls of a step are Aim, then Survey, then Move and Variances for each length tried, and Settle.
type Ascent struct {
	h     rows.Operator
	at    dense.Matrix // P
	moved dense.Matrix // P + taken·D; empty if no step has been tried
	taken float64

	panels                      [2]dense.Matrix // P and the moved one take turns in these
	gradient, before, direction dense.Matrix    // G, the last G, and D
	projected, along            dense.Matrix    // H·P and H·D
	squares                     dense.Matrix    // its rows hold ‖Pᵀh‖², Pᵀh·Dᵀh and ‖Dᵀh‖² for each row h
	inverse                     dense.Matrix    // P_lead⁻ᵀ

	conjugate        bool    // a step has been taken along D
	steepest, slope  float64 // G·Z for the preconditioned gradient Z, and G·D
	length           float64 // the best multiple of D
	spread, flattest float64 // see krylov.CG
}

// NewAscent starts at the chevron s, for precisions whose terms have the rows of h.
func NewAscent(ops dense.Ops, h rows.Operator, s *Structured) *Ascent {
	n, d := h.Dims()
	k := s.Panel.Cols
	c := &Ascent{
		h: h, panels: [2]dense.Matrix{newPanel(d, k), newPanel(d, k)},
		gradient: newPanel(d, k), before: newPanel(d, k), direction: newPanel(d, k),
		projected: newPanel(n, k), along: newPanel(n, k), squares: dense.New(3, n), length: 1,
	}
	c.Settle(ops, s)
	return c
}

// Settle makes s the chevron that the next step starts from.
func (c *Ascent) Settle(ops dense.Ops, s *Structured) {
	switch {
	case samePanel(s.Panel, c.at):
	case samePanel(s.Panel, c.moved):
		c.conjugate = true
		c.panels[0], c.panels[1] = c.panels[1], c.panels[0]
		ops.Chunks(c.along.Rows, c.along.Cols, func(lo, hi int) {
			simd.Axpy(span(c.projected, lo, hi), c.taken, span(c.along, lo, hi))
			c.dotRows(0, c.projected, c.projected, lo, hi)
		})
	default:
		c.conjugate = false
		c.project(ops, c.projected, s.Panel)
		ops.Chunks(c.along.Rows, c.along.Cols, func(lo, hi int) { c.dotRows(0, c.projected, c.projected, lo, hi) })
	}
	c.at, c.moved = s.Panel, dense.Matrix{}
}

// Aim chooses a direction from s, where the rows have the weights lambda in A and the coefficients the weights prior. It
// returns about what is left to gain along it, or false if PᵀAP is not positive definite.
func (c *Ascent) Aim(ops dense.Ops, s *Structured, lambda, prior []float64) (promise float64, ok bool) {
	c.gradient, c.before = c.before, c.gradient
	scaleRows(ops, c.gradient, s.Panel, prior)
	scaleRows(ops, c.along, c.projected, lambda)
	c.h.AddTransposed(ops, c.gradient, c.along)
	ahead := c.panels[0]
	if !c.precondition(ops, s, ahead) {
		c.conjugate = false
		return 0, false
	}
	steepest, beta := dotPanels(ops, c.gradient, ahead), 0.0
	if c.conjugate { // Polak and Ribière
		beta = max(0, steepest-dotPanels(ops, c.before, ahead)) / c.steepest
	}
	c.slope = steepest + beta*dotPanels(ops, c.gradient, c.direction)
	if !(c.slope > steepest/10 && beta < math.Inf(1)) {
		beta, c.slope = 0, steepest
	}
	ops.Chunks(s.Order, ahead.Cols, func(lo, hi int) { simd.Axpby(span(c.direction, lo, hi), 1, span(ahead, lo, hi), beta) })
	c.steepest, c.spread, c.conjugate = steepest, 1+beta*c.spread, false
	// The gains of conjugate gradients can pause while much is left in the flattest directions.
	return max(c.length, c.flattest/3) * steepest / 2, steepest > 0
}

// precondition turns A·P, in c.gradient, into the gradient, and sets dst to an estimate of Newton's step: a Jacobi step off
// the leading rows, and the change of basis after which PᵀAP = I.
func (c *Ascent) precondition(ops dense.Ops, s *Structured, dst dense.Matrix) (ok bool) {
	k := len(s.Lead)
	basis, gram := dense.New(k, k), dense.New(k, k)
	c.inverse = gatherRows(s.Panel, s.Lead)
	ops.GemmLower(1, s.Panel.T(), c.gradient, 0, basis)
	ops.Syrk(1, c.inverse, 0, gram)
	if !ops.Cholesky(basis) || !ops.Cholesky(gram) {
		return false
	}
	ops.CholeskySolve(gram, c.inverse)
	ops.InvertLower(basis)
	basis.ZeroUpper()
	ops.Chunks(s.Order, k, func(lo, hi int) { simd.Scale(span(c.gradient, lo, hi), -1, span(c.gradient, lo, hi)) })
	for i, j := range s.Lead {
		basis.Set(i, i, basis.At(i, i)-1)
		simd.Axpy(c.gradient.Row(int(j)), 1, c.inverse.Row(i))
	}
	scaleRows(ops, dst, c.gradient, s.Independent)
	ops.Gemm(1, s.Panel, basis.T(), 1, dst)
	return true
}

// Survey finds the best length of the step that Aim chose, were A to stay as it is, and returns its gain.
func (c *Ascent) Survey(ops dense.Ops, s *Structured, lambda, prior []float64) (gain float64) {
	k := len(s.Lead)
	c.project(ops, c.along, c.direction)
	curvature := ops.SumChunks(c.along.Rows, k, func(lo, hi int) float64 {
		c.dotRows(1, c.projected, c.along, lo, hi)
		c.dotRows(2, c.along, c.along, lo, hi)
		return simd.Dot(lambda[lo:hi], c.squares.Row(2)[lo:])
	})
	curvature += ops.SumChunks(s.Order, k, func(lo, hi int) (sum float64) {
		for j := lo; j < hi; j++ {
			sum += prior[j] * simd.Dot(c.direction.Row(j), c.direction.Row(j))
		}
		return sum
	})
	relative, diagonal := dense.New(k, k), make([]float64, k)
	ops.Gemm(1, c.inverse.T(), gatherRows(c.direction, s.Lead), 0, relative)
	dense.RowDots(diagonal, relative, relative.T())
	if curvature += simd.Sum(diagonal); curvature > 0 {
		c.length = c.slope / curvature
		c.flattest = max(c.flattest, c.length*c.spread)
	}
	return c.length * c.slope / 2
}

// Move returns s with its full rows moved by a share of the best length, or false if they are then dependent. Later moves
// reuse their memory, unless it is that of the chevron last settled on.
func (c *Ascent) Move(ops dense.Ops, s *Structured, share float64) (moved *Structured, ok bool) {
	c.moved, c.taken = c.panels[0], share*c.length
	ops.Chunks(s.Order, c.at.Cols, func(lo, hi int) {
		simd.CopyRows(span(c.moved, lo, hi), c.moved.RowStep, span(c.at, lo, hi), c.at.RowStep, hi-lo, c.at.Cols, nil)
		simd.Axpy(span(c.moved, lo, hi), c.taken, span(c.direction, lo, hi))
	})
	moved = &Structured{Form: s.Form, Order: s.Order, Independent: s.Independent, Panel: c.moved, Lead: s.Lead}
	return moved, moved.finishChevron(ops)
}

// Variances sets dst[i] = hᵢᵀ·S·hᵢ if s has the full rows last settled on or moved to, and reports whether it has.
func (c *Ascent) Variances(ops dense.Ops, dst []float64, s *Structured) (known bool) {
	isMoved := samePanel(s.Panel, c.moved)
	if !isMoved && !samePanel(s.Panel, c.at) {
		return false
	}
	if copy(dst, c.squares.Row(0)); isMoved {
		simd.Axpy(dst, 2*c.taken, c.squares.Row(1))
		simd.Axpy(dst, c.taken*c.taken, c.squares.Row(2))
		atLeastZero(dst)
	}
	c.h.AddSquares(ops, dst, s.Independent)
	return true
}

func (c *Ascent) project(ops dense.Ops, dst, x dense.Matrix) {
	ops.Chunks(dst.Rows, dst.Cols, func(lo, hi int) { clear(span(dst, lo, hi)) })
	c.h.AddProduct(ops, dst, x)
}

// dotRows fills part of one row of c.squares.
func (c *Ascent) dotRows(which int, a, b dense.Matrix, lo, hi int) {
	dense.RowDots(c.squares.Row(which)[lo:hi], a.View(lo, 0, hi-lo, a.Cols), b.View(lo, 0, hi-lo, b.Cols))
}

// span returns rows [lo, hi) of a panel, with the padding between them.
func span(m dense.Matrix, lo, hi int) []float64 {
	return m.Data[lo*m.RowStep : (hi-1)*m.RowStep+m.Cols]
}

func dotPanels(ops dense.Ops, a, b dense.Matrix) float64 {
	return ops.SumChunks(a.Rows, a.Cols, func(lo, hi int) float64 { return simd.Dot(span(a, lo, hi), span(b, lo, hi)) })
}

func samePanel(a, b dense.Matrix) bool {
	return len(a.Data) > 0 && len(b.Data) > 0 && &a.Data[0] == &b.Data[0]
}
