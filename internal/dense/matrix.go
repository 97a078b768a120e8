package dense

import (
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/mat"

	"github.com/vgauss/vgauss/internal/memory"
)

// Matrix is a view of Rows × Cols numbers: element (i, j) is Data[i*RowStep+j*ColStep].
// One of the two steps is 1, so a transpose is another view of the same numbers.
type Matrix struct {
	Rows, Cols       int
	RowStep, ColStep int
	Data             []float64
}

// New returns a row-major matrix of zeros.
func New(rows, cols int) Matrix {
	return ByRow(rows, cols, make([]float64, rows*cols))
}

// ByRow views data as consecutive rows.
func ByRow(rows, cols int, data []float64) Matrix {
	return Matrix{Rows: rows, Cols: cols, RowStep: cols, ColStep: 1, Data: data[:rows*cols]}
}

// ByColumn views data as consecutive columns.
func ByColumn(rows, cols int, data []float64) Matrix {
	return ByRow(cols, rows, data).T()
}

// FromGonum views a, without copying if it is a mat.Dense.
func FromGonum(a mat.Matrix) Matrix {
	d, ok := a.(*mat.Dense)
	if !ok {
		d = mat.DenseCopyOf(a)
	}
	raw := d.RawMatrix()
	return Matrix{Rows: raw.Rows, Cols: raw.Cols, RowStep: raw.Stride, ColStep: 1, Data: raw.Data}
}

// Gonum returns m as a gonum matrix, which shares its numbers if m is row-major.
func (m Matrix) Gonum() *mat.Dense {
	if m.ColStep != 1 || m.RowStep < m.Cols {
		m = m.Clone()
	}
	var d mat.Dense
	d.SetRawMatrix(blas64.General{Rows: m.Rows, Cols: m.Cols, Stride: m.RowStep, Data: m.Data})
	return &d
}

// At returns element (i, j).
func (m Matrix) At(i, j int) float64 { return m.Data[i*m.RowStep+j*m.ColStep] }

// Set sets element (i, j).
func (m Matrix) Set(i, j int, v float64) { m.Data[i*m.RowStep+j*m.ColStep] = v }

// T returns the transposed view.
func (m Matrix) T() Matrix {
	return Matrix{Rows: m.Cols, Cols: m.Rows, RowStep: m.ColStep, ColStep: m.RowStep, Data: m.Data}
}

// View returns the rows × cols block whose first element is (i, j).
func (m Matrix) View(i, j, rows, cols int) Matrix {
	view := Matrix{Rows: rows, Cols: cols, RowStep: m.RowStep, ColStep: m.ColStep}
	if rows > 0 && cols > 0 {
		view.Data = m.Data[i*m.RowStep+j*m.ColStep:]
	}
	return view
}

// Row returns row i of a row-major matrix.
func (m Matrix) Row(i int) []float64 {
	switch {
	case m.Cols == 0:
		return nil
	case m.ColStep != 1 && m.Cols > 1:
		panic("dense: the numbers asked for are not contiguous")
	}
	return m.Data[i*m.RowStep:][:m.Cols]
}

// Column returns column j of a column-major matrix.
func (m Matrix) Column(j int) []float64 { return m.T().Row(j) }

// Clone returns a row-major copy.
func (m Matrix) Clone() Matrix {
	c := New(m.Rows, m.Cols)
	c.CopyFrom(m)
	return c
}

// Recycled returns a row-major matrix of arbitrary numbers, whose data may be given back to [memory.Recycle].
func Recycled(rows, cols int) Matrix { return ByRow(rows, cols, memory.Floats(rows*cols)) }
