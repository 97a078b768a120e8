package dense

import "github.com/vgauss/vgauss/internal/simd"

// Identity returns the identity matrix of order n.
func Identity(n int) Matrix {
	m := New(n, n)
	m.AddDiagonal(1)
	return m
}

// CopyFrom copies src, which has the same shape and any layout, into m.
func (m Matrix) CopyFrom(src Matrix) {
	src.mustBe(m.Rows, m.Cols)
	if m.ColStep != 1 {
		m, src = m.T(), src.T()
	}
	if !m.empty() {
		copyScaled(m, src, nil)
	}
}

// Zero sets every element to 0.
func (m Matrix) Zero() {
	m.eachLine(func(line []float64) { clear(line) })
}

// Scale multiplies every element by alpha.
func (m Matrix) Scale(alpha float64) {
	m.eachLine(func(line []float64) { simd.Scale(line, alpha, line) })
}

// eachLine visits the contiguous runs that make up m.
func (m Matrix) eachLine(visit func([]float64)) {
	if m.ColStep != 1 {
		m = m.T()
	}
	if m.RowStep == m.Cols {
		visit(m.Data[:m.Rows*m.Cols])
		return
	}
	for i := range m.Rows {
		visit(m.Row(i))
	}
}

// ScaleRows sets m = diag(scale)·m. For columns, call it on m.T().
func (m Matrix) ScaleRows(scale []float64) {
	if m.ColStep == 1 {
		simd.CopyRows(m.Data, m.RowStep, m.Data, m.RowStep, m.Rows, m.Cols, scale)
		return
	}
	for j := range m.Cols {
		simd.Mul(m.Column(j), m.Column(j), scale)
	}
}

// AddDiagonal adds v to the diagonal of a square matrix.
func (m Matrix) AddDiagonal(v float64) {
	for i := range m.Rows {
		m.Data[i*(m.RowStep+m.ColStep)] += v
	}
}

// ZeroUpper zeroes everything above the diagonal.
func (m Matrix) ZeroUpper() {
	if !m.empty() {
		lower.clearOutside(m, 0)
	}
}

// MirrorLower copies the lower triangle of a square matrix into the upper.
func (m Matrix) MirrorLower() {
	if m.Rows > grain {
		first, link, second, i, j := Lower(m).halves()
		first.MirrorLower()
		m.block(i, j).CopyFrom(link.T())
		second.MirrorLower()
		return
	}
	for i := range m.Rows {
		for j := range i {
			m.Data[j*m.RowStep+i*m.ColStep] = m.Data[i*m.RowStep+j*m.ColStep]
		}
	}
}
