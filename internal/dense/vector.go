package dense

import (
	"github.com/vgauss/vgauss/internal/parallel"
	"github.com/vgauss/vgauss/internal/simd"
)

// Gemv sets y = alpha·a·x + beta·y. y is not read when beta is 0.
func (o Ops) Gemv(alpha float64, a Matrix, x []float64, beta float64, y []float64) {
	a.mustBe(len(y), len(x))
	if beta == 0 {
		clear(y)
	} else if beta != 1 {
		simd.Scale(y, beta, y)
	}
	// An element fetched for one use costs as much as several multiply-adds.
	if workers := min(o.workers(4*a.Rows*a.Cols), a.Rows/grain); workers > 1 {
		shareGemv(workers, alpha, a, x, y)
	} else {
		addProduct(alpha, a, x, y)
	}
}

func shareGemv(workers int, alpha float64, a Matrix, x, y []float64) {
	parallel.For(workers, workers, func(_, i int) {
		rows := part(a.Rows, workers, i)
		addProduct(alpha, a.block(rows, span{0, a.Cols}), x, y[rows.lo:rows.hi])
	})
}

func addProduct(alpha float64, a Matrix, x, y []float64) {
	if a.ColStep == 1 {
		simd.DotRows(y, alpha, a.Data, a.RowStep, x)
	} else {
		simd.AddRows(y, alpha, a.Data, a.ColStep, x)
	}
}

// Symv sets y = alpha·a·x + beta·y for the symmetric matrix held in the lower triangle of a.
func (o Ops) Symv(alpha float64, a Matrix, x []float64, beta float64, y []float64) {
	a.mustBe(len(y), len(x))
	if a.Rows > grain {
		first, link, second, i, j := Lower(a).halves()
		o.Symv(alpha, first.Matrix, x[:i.hi], beta, y[:i.hi])
		o.Symv(alpha, second.Matrix, x[j.lo:], beta, y[j.lo:])
		o.Gemv(alpha, link, x[:i.hi], 1, y[j.lo:])
		o.Gemv(alpha, link.T(), x[j.lo:], 1, y[:i.hi])
		return
	}
	for i := range y {
		sum := 0.0
		for j, v := range x {
			sum += v * a.Data[max(i, j)*a.RowStep+min(i, j)*a.ColStep]
		}
		if beta == 0 {
			y[i] = 0
		}
		y[i] = alpha*sum + beta*y[i]
	}
}

// MulVec sets x = t·x.
func (o Ops) MulVec(t Triangle, x []float64) {
	t.mustBe(len(x), len(x))
	if t.Rows > grain {
		first, link, second, i, j := t.halves()
		o.MulVec(second, x[j.lo:j.hi])
		o.Gemv(1, link, x[i.lo:i.hi], 1, x[j.lo:j.hi])
		o.MulVec(first, x[i.lo:i.hi])
		return
	}
	for done := range x {
		i, others := t.sweep(len(x) - 1 - done)
		x[i] = t.dotRow(i, others, x) + x[i]*t.Data[i*(t.RowStep+t.ColStep)]
	}
}

// SolveVec sets x = t⁻¹·x.
func (o Ops) SolveVec(t Triangle, x []float64) {
	t.mustBe(len(x), len(x))
	if t.Rows > grain {
		first, link, second, i, j := t.halves()
		o.SolveVec(first, x[i.lo:i.hi])
		o.Gemv(-1, link, x[i.lo:i.hi], 1, x[j.lo:j.hi])
		o.SolveVec(second, x[j.lo:j.hi])
		return
	}
	for done := range x {
		i, others := t.sweep(done)
		x[i] = (x[i] - t.dotRow(i, others, x)) / t.Data[i*(t.RowStep+t.ColStep)]
	}
}

// sweep returns the row that has n elements off the diagonal, and their columns.
func (t *Triangle) sweep(n int) (row int, others span) {
	if t.shape == upper {
		return t.Rows - 1 - n, span{t.Rows - n, t.Rows}
	}
	return n, span{0, n}
}

func (t *Triangle) dotRow(i int, cols span, x []float64) float64 {
	sum, at := 0.0, i*t.RowStep+cols.lo*t.ColStep
	for _, v := range x[cols.lo:cols.hi] {
		sum += v * t.Data[at]
		at += t.ColStep
	}
	return sum
}

// RowDots sets dst[i] to the dot product of row i of a and row i of b.
func RowDots(dst []float64, a, b Matrix) {
	a.mustBe(len(dst), b.Cols)
	b.mustBe(len(dst), a.Cols)
	clear(dst)
	switch {
	case a.empty():
	case a.ColStep == 1 && b.ColStep == 1:
		for i := range dst {
			dst[i] = simd.Dot(a.Data[i*a.RowStep:][:a.Cols], b.Data[i*b.RowStep:])
		}
	case a.RowStep == 1 && b.RowStep == 1:
		for j := range a.Cols {
			simd.AddMul(dst, a.Data[j*a.ColStep:], b.Data[j*b.ColStep:])
		}
	default:
		const strip = 128
		var space workspace
		for i := 0; i < len(dst); i += strip {
			rows, cols := span{i, min(len(dst), i+strip)}, span{0, a.Cols}
			turned := Matrix{Rows: rows.len(), Cols: a.Cols, RowStep: 1, ColStep: strip, Data: space.b.take(&bPool, strip*a.Cols)}
			if a.RowStep == 1 {
				a, b = b, a
			}
			copyScaled(turned, a.block(rows, cols), nil)
			RowDots(dst[rows.lo:rows.hi], turned, b.block(rows, cols))
		}
		space.release()
	}
}
