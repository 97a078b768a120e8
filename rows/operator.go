package rows

import "github.com/vgauss/vgauss/internal/rows"

// Operator is an n × d matrix H that is known by its products. Its methods are called from one goroutine at a time.
type Operator interface {
	// Dims returns the number of rows and of coefficients.
	Dims() (n, d int)
	// Apply sets dst = H·x.
	Apply(dst, x []float64)
	// ApplyT sets dst = Hᵀ·y.
	ApplyT(dst, y []float64)
}

// Functions is an [Operator] made of your own products with one vector. Each sets dst.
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

// Apply implements [Operator].
func (f *Functions) Apply(dst, x []float64) { f.Mul(dst, x) }

// ApplyT implements [Operator].
func (f *Functions) ApplyT(dst, y []float64) { f.MulT(dst, y) }

// SquaredProducts returns Squares and SquaresT. Any operator may have this method.
func (f *Functions) SquaredProducts() (squares, squaresT func(dst, x []float64)) {
	return f.Squares, f.SquaresT
}

// Differences returns the differences between neighbouring pixels of an image stored row by row: first every pixel less
// the one on its left, then every pixel less the one above it. A signal is an image of height 1.
func Differences(height, width int) Operator {
	return rows.Exported{Operator: rows.Differences(height, width)}
}

// Daubechies4 returns the orthonormal, periodic wavelet transform with four taps of an image stored row by row. The
// coefficients form an image of the same shape, with the coarsest at its top left.
func Daubechies4(height, width int) (Operator, error) {
	transform, err := rows.Daubechies4(height, width)
	if err != nil {
		return nil, err
	}
	return rows.Exported{Operator: transform}, nil
}

// Stack returns the rows of one or more operators on the same coefficients, one below the other.
func Stack(parts ...Operator) Operator {
	imported := make([]rows.Operator, len(parts))
	for i, part := range parts {
		imported[i] = rows.Import(part)
	}
	return rows.Exported{Operator: rows.Stack(imported...)}
}
