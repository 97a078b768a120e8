package dense

// Triangle is one triangle of a square matrix, with its diagonal. The other triangle may hold anything.
type Triangle struct {
	Matrix
	shape shape
}

// Lower returns the lower triangle L of m. Lower(m).T() is Lᵀ.
func Lower(m Matrix) Triangle { return Triangle{m, lower} }

// T returns the transpose, a view.
func (t Triangle) T() Triangle { return Triangle{t.Matrix.T(), -t.shape} }

// halves cuts t so that it is block lower triangular, [first 0; link second], with first and second on the given
// indices. For an upper triangle, first is the bottom corner.
func (t Triangle) halves() (first Triangle, link Matrix, second Triangle, a, b span) {
	h := half(t.Rows)
	a, b = span{0, h}, span{h, t.Rows}
	if t.shape == upper {
		a, b = b, a
	}
	return Triangle{t.block(a, a), t.shape}, t.block(b, a), Triangle{t.block(b, b), t.shape}, a, b
}

// shape says which elements of a matrix count. Transposing negates it.
type shape int

const (
	upper shape = iota - 1
	full
	lower
)

// cols returns the columns among the given ones in which the rows have an element.
func (s shape) cols(rows, among span) span {
	switch s {
	case lower:
		among.hi = min(among.hi, rows.hi)
	case upper:
		among.lo = max(among.lo, rows.lo)
	case full:
	}
	return among
}

// rows returns the rows among the given ones in which the columns have an element.
func (s shape) rows(cols, among span) span { return (-s).cols(cols, among) }

// clearOutside zeroes what the shape excludes from a block whose first row meets the diagonal at the given column.
func (s shape) clearOutside(m Matrix, column int) {
	if s == full {
		return
	}
	if m.ColStep != 1 {
		s, m, column = -s, m.T(), -column
	}
	if s == lower {
		for i := range min(m.Rows, m.Cols-column-1) {
			clear(m.Data[i*m.RowStep:][max(0, column+i+1):m.Cols])
		}
		return
	}
	for i := max(0, 1-column); i < m.Rows; i++ {
		clear(m.Data[i*m.RowStep:][:min(m.Cols, column+i)])
	}
}
