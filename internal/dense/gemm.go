package dense

import "github.com/vgauss/vgauss/internal/simd"

// Gemm sets c = alpha·a·b + beta·c. Here and below, c is not read when beta is 0, and overlaps no input.
func (o Ops) Gemm(alpha float64, a, b Matrix, beta float64, c Matrix) {
	height, width := simd.TileSize()
	if c.Rows > height || c.Cols > width || a.Cols > maxDepth || b.ColStep != 1 || c.ColStep != 1 || c.empty() {
		o.multiply(&product{alpha: alpha, a: a, b: b, beta: beta, c: c})
		return
	}
	// A single tile needs no planning.
	a.mustBe(c.Rows, b.Rows)
	b.mustBe(a.Cols, c.Cols)
	c.mustBe(a.Rows, b.Cols)
	tile := simd.Tile{
		Rows: c.Rows, Cols: c.Cols, Depth: a.Cols, A: a.Data, B: b.Data, C: c.Data, Next: a.Data,
		ARowStep: a.RowStep, AColStep: a.ColStep, BStep: b.RowStep, CStep: c.RowStep, Alpha: alpha, Beta: beta,
	}
	tile.Multiply()
}

// GemmLower is Gemm for the lower triangle of a square c. The rest of c keeps its values.
func (o Ops) GemmLower(alpha float64, a, b Matrix, beta float64, c Matrix) {
	c.mustBe(c.Rows, c.Rows)
	o.multiply(&product{alpha: alpha, a: a, b: b, beta: beta, c: c, cShape: lower})
}

// Syrk sets the lower triangle of c to that of alpha·a·aᵀ + beta·c.
func (o Ops) Syrk(alpha float64, a Matrix, beta float64, c Matrix) {
	o.SyrkWeighted(alpha, a, nil, beta, c)
}

// SyrkWeighted sets the lower triangle of c to that of alpha·a·diag(weight)·aᵀ + beta·c.
// Weights may be negative; nil means ones.
func (o Ops) SyrkWeighted(alpha float64, a Matrix, weight []float64, beta float64, c Matrix) {
	o.multiply(&product{alpha: alpha, a: a, weight: weight, b: a.T(), beta: beta, c: c, cShape: lower})
}

// GemmLeft sets c = alpha·t·b + beta·c, at half the cost of Gemm.
func (o Ops) GemmLeft(alpha float64, t Triangle, b Matrix, beta float64, c Matrix) {
	t.mustBe(b.Rows, b.Rows)
	o.multiply(&product{alpha: alpha, a: t.Matrix, aShape: t.shape, b: b, beta: beta, c: c})
}

// GemmRight sets c = alpha·a·t + beta·c, at half the cost of Gemm.
func (o Ops) GemmRight(alpha float64, a Matrix, t Triangle, beta float64, c Matrix) {
	o.GemmLeft(alpha, t.T(), a.T(), beta, c.T())
}

// SquaredRowNorms sets dst[i] to the squared length of row i of a·t, which it never stores.
func (o Ops) SquaredRowNorms(dst []float64, a Matrix, t Triangle) {
	t.mustBe(a.Cols, a.Cols)
	clear(dst)
	switch t = t.T(); {
	case t.Rows == 0:
	case a.Rows == 1 && a.ColStep == 1 && t.ColStep == 1 && t.shape == lower:
		dst[0] = squaredNorm(t.Matrix, a.Row(0))
	default:
		sums := Matrix{Rows: t.Rows, Cols: len(dst), ColStep: 1, Data: dst}
		o.multiply(&product{a: t.Matrix, aShape: t.shape, b: a.T(), c: sums, squares: true})
	}
}

// squaredNorm returns that of L·x, for the lower triangle of a row-major l. Packing that would take longer than the product.
func squaredNorm(l Matrix, x []float64) (sum float64) {
	const together = 4
	for from := 0; from < len(x); from += together {
		var room [together]float64
		y := room[:min(together, len(x)-from)]
		simd.DotRows(y, 1, l.Data[from*l.RowStep:], l.RowStep, x[:from])
		for i, v := range y {
			for j, entry := range l.Data[(from+i)*l.RowStep+from:][:i+1] {
				v += entry * x[from+j]
			}
			sum += v * v
		}
	}
	return sum
}
