package covar

import (
	"slices"

	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/krylov"
	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/internal/simd"
)

// Weighted is one term Hᵀ·diag(Lambda)·H of a precision.
type Weighted struct {
	H      rows.Operator
	Lambda []float64
	// Diagonal is the term's own, if the caller knows it.
	Diagonal []float64
}

// Workspace is the memory that the precisions of one fit share, for one call at a time. The zero value is ready to use.
type Workspace struct {
	projected, search []float64
	flattest          float64 // see krylov.CG
}

// Release lets go of the memory, which later calls take anew as they need it.
func (w *Workspace) Release() { w.projected, w.search = nil, nil }

// Implicit is the precision diag(prior) + Σ Hᵀ·diag(λ)·H, which is never formed. The forms that put a pattern on the
// Cholesky factor need every H to be [rows.Explicit]. It is not safe for concurrent use.
type Implicit struct {
	// Effort says how far a form takes its iterative search. With no steps it keeps the previous directions.
	Effort krylov.Stop

	prior, diagonal []float64
	terms           []Weighted
	space           *Workspace
}

// NewImplicit returns the precision of the given terms, which it does not copy.
func NewImplicit(ops dense.Ops, prior []float64, terms []Weighted, space *Workspace) *Implicit {
	a := &Implicit{Effort: Dense{}.effort(), prior: prior, diagonal: slices.Clone(prior), terms: terms, space: space}
	for _, t := range terms {
		if t.Diagonal != nil {
			simd.Add(a.diagonal, a.diagonal, t.Diagonal)
		} else {
			t.H.AddSquaresTransposed(ops, a.diagonal, t.Lambda)
		}
	}
	return a
}

// Dim implements [Precision].
func (a *Implicit) Dim() int { return len(a.prior) }

// Diagonal implements [Precision].
func (a *Implicit) Diagonal() []float64 { return a.diagonal }

func (a *Implicit) effort() krylov.Stop { return a.Effort }

// Mul implements [Precision].
func (a *Implicit) Mul(ops dense.Ops, dst, x dense.Matrix) {
	scaleRows(ops, dst, x, a.prior)
	for _, t := range a.terms {
		a.space.project(ops, t.H, x, func(first int, projected dense.Matrix) {
			scaleRows(ops, projected, projected, t.Lambda)
			t.H.AddTransposed(ops, dst.View(0, first, dst.Rows, projected.Cols), projected)
		})
	}
}

// strip is the most columns of H·x that are held at once.
const strip = 96

// project visits H·x, a strip of columns at a time.
func (w *Workspace) project(ops dense.Ops, h rows.Operator, x dense.Matrix, visit func(first int, projected dense.Matrix)) {
	n, _ := h.Dims()
	for first := 0; first < x.Cols && n > 0; first += strip {
		k := min(strip, x.Cols-first)
		whole := dense.ByRow(n, padded(k), grow(&w.projected, n*padded(k)))
		ops.Chunks(len(whole.Data), 1, func(lo, hi int) { clear(whole.Data[lo:hi]) })
		projected := whole.View(0, 0, n, k)
		h.AddProduct(ops, projected, x.View(0, first, x.Rows, k))
		visit(first, projected)
	}
}

// padded rounds the width of a panel up so that its rows start on cache lines.
func padded(k int) int {
	if k < 3 {
		return k
	}
	return (k + 7) &^ 7
}

// scaleRows sets dst = diag(scale)·x. The two may be the same.
func scaleRows(ops dense.Ops, dst, x dense.Matrix, scale []float64) {
	ops.Chunks(x.Rows, x.Cols, func(lo, hi int) {
		if dst.RowStep == 1 && x.RowStep == 1 {
			simd.Mul(dst.Data[lo:hi], x.Data[lo:], scale[lo:])
		} else {
			simd.CopyRows(dst.Data[lo*dst.RowStep:], dst.RowStep, x.Data[lo*x.RowStep:], x.RowStep, hi-lo, x.Cols, scale[lo:])
		}
	})
}

// Solve returns an estimate of A⁻¹·b by conjugate gradients, and bᵀ times it, which is positive. The
// preconditioner is near, an estimate of A⁻¹, or if that is nil the diagonal. It reports false if A proves not to be positive definite.
func (a *Implicit) Solve(ops dense.Ops, b []float64, near *Structured, stop krylov.Stop) (x []float64, slope float64, ok bool) {
	d := len(b)
	if near == nil {
		near = &Structured{Order: d, Independent: reciprocals(a.diagonal)}
		simd.Abs(near.Independent, near.Independent)
	}
	cg := krylov.CG{
		Apply:        func(dst, x []float64) { a.Mul(ops, rows.Vector(dst), rows.Vector(x)) },
		Precondition: func(dst, r []float64) { near.mulOn(ops, dst, r) },
		Stop:         stop,
	}
	x, work := make([]float64, d), grow(&a.space.search, 3*d)
	copy(work, b)
	gained, ok := a.space.improve(ops, cg, x, work)
	return x, 2 * gained, ok
}

// improve runs conjugate gradients on x. work has three times its length, and starts with the residual.
func (w *Workspace) improve(ops dense.Ops, cg krylov.CG, x, work []float64) (gained float64, ok bool) {
	cg.Flattest = w.flattest
	gained, ok = cg.Improve(ops, x, work[:len(x)], work[len(x):])
	w.flattest = cg.Flattest
	return gained, ok
}

// Variances sets dst[i] = hᵢᵀ·S·hᵢ for every row of an operator.
func (w *Workspace) Variances(ops dense.Ops, dst []float64, h rows.Operator, s *Structured) {
	clear(dst)
	if s.Independent != nil {
		h.AddSquares(ops, dst, s.Independent)
	}
	if s.Root != nil {
		entries := h.(rows.Explicit).Entries()
		ops.For((len(dst)+rows.BlockRows-1)/rows.BlockRows, blockCost*len(dst), func(_, i int) {
			scratch := rows.BorrowScratch()
			defer scratch.Release()
			from, to := i*rows.BlockRows, min(len(dst), (i+1)*rows.BlockRows)
			s.addRootSquares(dst[from:to], entries.Slice(from, to), scratch)
		})
	}
	w.project(ops, h, s.Panel, func(first int, projected dense.Matrix) {
		ops.Chunks(len(dst), projected.Cols, func(lo, hi int) {
			for i := lo; i < hi; i++ {
				dst[i] += s.weightedSquares(projected.Row(i), first)
			}
		})
	})
	atLeastZero(dst)
}
