package modelfile

import "github.com/vgauss/vgauss/internal/dense"

// PutMatrix stores a copy of m.
func (b *Bundle) PutMatrix(name string, m dense.Matrix) {
	b.PutFloats(name, m.Clone().Data, m.Rows, m.Cols)
}

// Matrix returns the named matrix, row-major. Either size may be [Any].
func (b *Bundle) Matrix(name string, rows, cols int) dense.Matrix {
	data := b.Floats(name, rows, cols)
	if b.err != nil {
		return dense.Matrix{}
	}
	shape := b.arrays[b.prefix+name].shape
	return dense.ByRow(shape[0], shape[1], data)
}
