package rows

import (
	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/simd"
)

// Stack returns the rows of one or more operators on the same coefficients, one below the other.
func Stack(parts ...Operator) Operator {
	if len(parts) == 1 {
		return parts[0]
	}
	return stack(parts)
}

type stack []Operator

func (s stack) each(visit func(part Operator, first, n int)) (total int) {
	for _, part := range s {
		n, _ := part.Dims()
		visit(part, total, n)
		total += n
	}
	return total
}

func (s stack) Dims() (n, d int) {
	_, d = s[0].Dims()
	return s.each(func(Operator, int, int) {}), d
}

func (s stack) AddProduct(ops dense.Ops, dst, x dense.Matrix) {
	s.each(func(part Operator, first, n int) { part.AddProduct(ops, dst.View(first, 0, n, dst.Cols), x) })
}

func (s stack) AddTransposed(ops dense.Ops, dst, y dense.Matrix) {
	s.each(func(part Operator, first, n int) { part.AddTransposed(ops, dst, y.View(first, 0, n, y.Cols)) })
}

func (s stack) AddSquares(ops dense.Ops, dst, x []float64) {
	s.each(func(part Operator, first, n int) { part.AddSquares(ops, dst[first:first+n], x) })
}

func (s stack) AddSquaresTransposed(ops dense.Ops, dst, y []float64) {
	s.each(func(part Operator, first, n int) { part.AddSquaresTransposed(ops, dst, y[first:first+n]) })
}

// Functions is an [Operator] made of a user's products with one vector. Each sets dst, and is called from one goroutine
// at a time during a fit.
type Functions struct {
	Rows, Cols int
	Mul        func(dst, x []float64) // H·x
	MulT       func(dst, y []float64) // Hᵀ·y

	// Squares and SquaresT do the same for the matrix of squared entries. If one is nil, each use of it costs a MulT for
	// every row.
	Squares, SquaresT func(dst, x []float64)
}

// Dims implements [Operator].
func (f *Functions) Dims() (n, d int) { return f.Rows, f.Cols }

// AddProduct implements [Operator].
func (f *Functions) AddProduct(ops dense.Ops, dst, x dense.Matrix) { addByColumn(ops, dst, x, f.Mul) }

// AddTransposed implements [Operator].
func (f *Functions) AddTransposed(ops dense.Ops, dst, y dense.Matrix) {
	addByColumn(ops, dst, y, f.MulT)
}

// AddSquares implements [Operator].
func (f *Functions) AddSquares(ops dense.Ops, dst, x []float64) {
	if f.Squares != nil {
		addByColumn(ops, Vector(dst), Vector(x), f.Squares)
		return
	}
	f.eachSquaredRow(ops, func(i int, row []float64) { dst[i] += simd.Dot(row, x) })
}

// AddSquaresTransposed implements [Operator].
func (f *Functions) AddSquaresTransposed(ops dense.Ops, dst, y []float64) {
	if f.SquaresT != nil {
		addByColumn(ops, Vector(dst), Vector(y), f.SquaresT)
		return
	}
	f.eachSquaredRow(ops, func(i int, row []float64) { simd.Axpy(dst, y[i], row) })
}

func (f *Functions) eachSquaredRow(ops dense.Ops, visit func(i int, row []float64)) {
	unit, row := make([]float64, f.Rows), make([]float64, f.Cols)
	for i := 0; i < f.Rows && !ops.Stopped(); i++ {
		clear(unit)
		unit[i] = 1
		f.MulT(row, unit)
		simd.Mul(row, row, row)
		visit(i, row)
	}
}

func addByColumn(ops dense.Ops, dst, x dense.Matrix, product func(dst, x []float64)) {
	in, out := make([]float64, x.Rows), make([]float64, dst.Rows)
	for j := 0; j < x.Cols && !ops.Stopped(); j++ {
		Vector(in).CopyFrom(x.View(0, j, x.Rows, 1))
		product(out, in)
		for i, v := range out {
			dst.Set(i, j, dst.At(i, j)+v)
		}
	}
}
