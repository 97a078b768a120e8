package rows

import (
	"gonum.org/v1/gonum/mat"

	"github.com/vgauss/vgauss/internal/dense"
)

// Matrix is a matrix H whose rows are the projections hₙᵀ.
type Matrix interface {
	// Dims returns the number of rows and of coefficients.
	Dims() (n, d int)
	// Slice views rows [from, to).
	Slice(from, to int) Matrix
	// AddRow adds scale·hᵢ to dst.
	AddRow(dst []float64, i int, scale float64)
}

// Dense holds every entry, in either layout.
type Dense struct{ dense.Matrix }

// FromGonum views the rows of a.
func FromGonum(a mat.Matrix) Dense { return Dense{dense.FromGonum(a)} }

// Dims implements [Matrix].
func (h Dense) Dims() (n, d int) { return h.Rows, h.Cols }

// Slice implements [Matrix].
func (h Dense) Slice(from, to int) Matrix { return Dense{h.View(from, 0, to-from, h.Cols)} }

// AddRow implements [Matrix].
func (h Dense) AddRow(dst []float64, i int, scale float64) {
	for j := range dst {
		dst[j] += scale * h.At(i, j)
	}
}

// Sparse holds compressed rows: row i has Values[k] in column Index[k], for k in
// [Starts[i], Starts[i+1]), with rising indices.
type Sparse struct {
	Cols   int
	Starts []int
	Index  []int32
	Values []float64
}

// Dims implements [Matrix].
func (h *Sparse) Dims() (n, d int) { return len(h.Starts) - 1, h.Cols }

// Slice implements [Matrix].
func (h *Sparse) Slice(from, to int) Matrix {
	part := *h
	part.Starts = h.Starts[from : to+1]
	return &part
}

// Row returns the non-zeros of row i.
func (h *Sparse) Row(i int) (index []int32, values []float64) {
	from, to := h.Starts[i], h.Starts[i+1]
	return h.Index[from:to], h.Values[from:to]
}

// AddRow implements [Matrix].
func (h *Sparse) AddRow(dst []float64, i int, scale float64) {
	index, values := h.Row(i)
	values = values[:len(index)]
	for k, j := range index {
		dst[j] += scale * values[k]
	}
}

// AsDense returns h itself if it is dense, and otherwise a row-major copy.
func AsDense(h Matrix) dense.Matrix {
	if d, ok := h.(Dense); ok {
		return d.Matrix
	}
	full := dense.New(h.Dims())
	for i := range full.Rows {
		h.AddRow(full.Row(i), i, 1)
	}
	return full
}

// Append returns a copy of the rows of a above those of b. It is sparse if both are.
func Append(a, b Matrix) Matrix {
	_, aIsSparse := a.(*Sparse)
	if _, bIsSparse := b.(*Sparse); aIsSparse && bIsSparse {
		return Concat(&Block{X: a}, &Block{X: b}).X
	}
	above, below := AsDense(a), AsDense(b)
	both := dense.New(above.Rows+below.Rows, above.Cols)
	both.View(0, 0, above.Rows, both.Cols).CopyFrom(above)
	both.View(above.Rows, 0, below.Rows, both.Cols).CopyFrom(below)
	return Dense{both}
}
