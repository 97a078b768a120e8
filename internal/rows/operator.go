package rows

import (
	"sync"

	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/simd"
)

// Operator is a whole n × d matrix H that is known by its products, which is all that a matrix-free solver asks of it.
// Panels are row-major. Every product is added to dst, and has the same bits for any number of threads.
type Operator interface {
	// Dims returns the number of rows and of coefficients.
	Dims() (n, d int)
	// AddProduct adds H·x to dst.
	AddProduct(ops dense.Ops, dst, x dense.Matrix)
	// AddTransposed adds Hᵀ·y to dst.
	AddTransposed(ops dense.Ops, dst, y dense.Matrix)
	// AddSquares adds (H∘H)·x to dst: the variances of the rows if the coefficients are independent with variances x.
	AddSquares(ops dense.Ops, dst, x []float64)
	// AddSquaresTransposed adds (H∘H)ᵀ·y to dst: the diagonal of Hᵀ·diag(y)·H.
	AddSquaresTransposed(ops dense.Ops, dst, y []float64)
}

// Explicit is an operator whose entries can be read too.
type Explicit interface {
	Operator
	// Entries returns the rows.
	Entries() Matrix
	// Columns returns the transpose, which it makes on the first call.
	Columns() Matrix
}

// NewOperator prepares h for many products. Sparse rows are copied into tiles.
func NewOperator(ops dense.Ops, h Matrix) Explicit {
	operator, _ := NewLocal(&Block{X: h}).Operator(ops)
	return operator
}

// Operator returns the source's rows as an operator, and all else that its blocks hold, end to end. That block's X has
// no columns. Sparse rows go straight into tiles, even if the source is lazy.
func (l *Local) Operator(ops dense.Ops) (Explicit, *Block) {
	all := *l.build(0, min(1, l.n), new(Scratch))
	_, isSparse := all.X.(*Sparse)
	all.X = Dense{dense.Matrix{Rows: l.n}}
	for _, v := range all.vectors() {
		if *v != nil {
			*v = make([]float64, l.n)
		}
	}
	keep := func(first int, b *Block) {
		for k, v := range b.vectors() {
			if *v != nil {
				copy((*all.vectors()[k])[first:], *v)
			}
		}
	}
	if isSparse {
		return newTiled(ops, l, keep), &all
	}
	whole := l.Whole()
	keep(0, whole)
	return newDenseOperator(AsDense(whole.X)), &all
}

// Vector views v as a panel of one column.
func Vector(v []float64) dense.Matrix { return dense.ByRow(len(v), 1, v) }

// isVector reports whether both panels are contiguous single columns.
func isVector(a, b dense.Matrix) bool { return a.Cols == 1 && a.RowStep == 1 && b.RowStep == 1 }

type denseOperator struct {
	Dense
	columns func() Matrix
}

func newDenseOperator(h dense.Matrix) denseOperator {
	return denseOperator{Dense{h}, sync.OnceValue(func() Matrix {
		if h.RowStep == 1 {
			return Dense{h.T()}
		}
		return Dense{h.T().Clone()}
	})}
}

func (h denseOperator) Entries() Matrix { return h.Dense }
func (h denseOperator) Columns() Matrix { return h.columns() }

func (h denseOperator) AddProduct(ops dense.Ops, dst, x dense.Matrix) {
	addDenseProduct(ops, dst, h.Matrix, x)
}

func (h denseOperator) AddTransposed(ops dense.Ops, dst, y dense.Matrix) {
	addDenseProduct(ops, dst, h.T(), y)
}

func (h denseOperator) AddSquares(ops dense.Ops, dst, x []float64) {
	addDenseSquares(ops, dst, h.Matrix, x)
}

func (h denseOperator) AddSquaresTransposed(ops dense.Ops, dst, y []float64) {
	addDenseSquares(ops, dst, h.T(), y)
}

func addDenseProduct(ops dense.Ops, dst, h, x dense.Matrix) {
	if isVector(dst, x) {
		ops.Gemv(1, h, x.Column(0), 1, dst.Column(0))
	} else {
		ops.Gemm(1, h, x, 1, dst)
	}
}

func addDenseSquares(ops dense.Ops, dst []float64, h dense.Matrix, x []float64) {
	if h.ColStep == 1 {
		ops.Chunks(h.Rows, h.Cols, func(lo, hi int) {
			for i := lo; i < hi; i++ {
				dst[i] += simd.Dot3(h.Row(i), h.Row(i), x)
			}
		})
		return
	}
	const strip = 1024
	ops.For((h.Rows+strip-1)/strip, 8*h.Rows*h.Cols, func(_, s int) {
		var buffer [strip]float64
		lo, hi := s*strip, min(h.Rows, (s+1)*strip)
		squares := buffer[:hi-lo]
		for j, v := range x {
			simd.Mul(squares, h.Column(j)[lo:], h.Column(j)[lo:])
			simd.Axpy(dst[lo:hi], v, squares)
		}
	})
}
