package rows

import "github.com/vgauss/vgauss/internal/dense"

// Exported gives an operator the methods of the public interface.
type Exported struct{ Operator }

// Apply sets dst = H·x.
func (e Exported) Apply(dst, x []float64) {
	clear(dst)
	e.AddProduct(dense.Serial, Vector(dst), Vector(x))
}

// ApplyT sets dst = Hᵀ·y.
func (e Exported) ApplyT(dst, y []float64) {
	clear(dst)
	e.AddTransposed(dense.Serial, Vector(dst), Vector(y))
}

// Import returns the operator behind a public one, which may be nil.
func Import(public interface {
	Dims() (n, d int)
	Apply(dst, x []float64)
	ApplyT(dst, y []float64)
}) Operator {
	switch op := public.(type) {
	case nil:
		return nil
	case Exported:
		return op.Operator
	}
	f := &Functions{Mul: public.Apply, MulT: public.ApplyT}
	f.Rows, f.Cols = public.Dims()
	if op, ok := public.(interface {
		SquaredProducts() (squares, squaresT func(dst, x []float64))
	}); ok {
		f.Squares, f.SquaresT = op.SquaredProducts()
	}
	return f
}
