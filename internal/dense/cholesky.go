package dense

import (
	"math"

	"github.com/vgauss/vgauss/internal/simd"
)

// choleskyLeaf is the largest matrix factored without recursion.
const choleskyLeaf = 6 * grain

// Cholesky replaces the lower triangle of a symmetric matrix with L, where a = L·Lᵀ; the upper keeps its values.
// It reports false, leaving rubbish, if a is not finite and positive definite or o is cancelled.
func (o Ops) Cholesky(a Matrix) (ok bool) {
	n := a.Rows
	a.mustBe(n, n)
	switch {
	case n <= simd.MaxTileRows:
		return factorScalars(a.Data, n, a.RowStep, a.ColStep)
	case n <= choleskyLeaf:
		var space workspace
		u := Matrix{Rows: n, Cols: n, RowStep: oddLines(n), ColStep: 1, Data: space.b.take(&bPool, n*oddLines(n))}
		copyScaled(u, a.T(), nil)
		ok = factorTiles(u)
		copyScaled(a.T(), u, nil)
		space.release()
		return ok
	}
	first, link, second, _, _ := Lower(a).halves()
	if !o.Cholesky(first.Matrix) {
		return false
	}
	o.SolveRight(link, first.T())
	o.Syrk(-1, link, 1, second.Matrix)
	return !o.Stopped() && o.Cholesky(second.Matrix)
}

// factorTiles turns the upper triangle of a row-major u into Lᵀ, a tile's height of rows at a time.
func factorTiles(u Matrix) bool {
	height, width := simd.TileSize()
	n, step := u.Rows, u.RowStep
	tile := simd.Tile{ARowStep: 1, AColStep: step, BStep: step, CStep: step, Alpha: -1, Beta: 1, Next: u.Data}
	for i := 0; i < n; i += height {
		rows := u.Data[i*step:]
		tile.Rows, tile.Depth, tile.A = min(height, n-i), i, u.Data[i:]
		for j := i; j < n && i > 0; j += width {
			tile.Cols, tile.B, tile.C = min(width, n-j), u.Data[j:], rows[j:]
			if j == i {
				multiplyAcrossDiagonal(&tile, 0, upper)
			} else {
				tile.Multiply()
			}
		}
		tile.A = rows[i:]
		if !factorScalars(tile.A, tile.Rows, 1, step) {
			return false
		}
		for j := i + height; j < n; j += width {
			tile.Cols, tile.C = min(width, n-j), rows[j:]
			tile.Substitute(false)
		}
	}
	return true
}

// factorScalars is Cholesky on a matrix of order n, too small for vectors.
func factorScalars(a []float64, n, rowStep, colStep int) bool {
	for j := range n {
		corner := a[j*(rowStep+colStep):]
		pivot := corner[0]
		if !(pivot > 0 && pivot <= math.MaxFloat64) {
			return false
		}
		root := math.Sqrt(pivot)
		corner[0] = root
		inverse := 1 / root
		for i := 1; i < n-j; i++ {
			row := corner[i*rowStep:]
			factor := row[0] * inverse
			row[0] = factor
			for k := 1; k <= i; k++ {
				row[k*colStep] -= factor * corner[k*rowStep]
			}
		}
	}
	return true
}

// CholeskyLogDet returns log det(L·Lᵀ) for the lower triangle L of l.
func CholeskyLogDet(l Matrix) float64 {
	sum := 0.0
	for i := range l.Rows {
		sum += math.Log(l.Data[i*(l.RowStep+l.ColStep)])
	}
	return 2 * sum
}

// CholeskySolve sets b = (L·Lᵀ)⁻¹·b for the lower triangle L of l.
func (o Ops) CholeskySolve(l, b Matrix) {
	o.SolveLeft(Lower(l), b)
	o.SolveLeft(Lower(l).T(), b)
}

// CholeskySolveVec sets x = (L·Lᵀ)⁻¹·x for the lower triangle L of l.
func (o Ops) CholeskySolveVec(l Matrix, x []float64) {
	o.SolveVec(Lower(l), x)
	o.SolveVec(Lower(l).T(), x)
}

// CholeskyInverse replaces the lower triangle L of l with that of (L·Lᵀ)⁻¹.
func (o Ops) CholeskyInverse(l Matrix) {
	o.InvertLower(l)
	o.GramLower(l)
}

// InvertLower replaces the lower triangle L of l with L⁻¹.
func (o Ops) InvertLower(l Matrix) {
	l.mustBe(l.Rows, l.Rows)
	if l.Rows <= grain {
		o.invertLeaf(l)
		return
	}
	if o.Stopped() {
		return
	}
	first, link, second, _, _ := Lower(l).halves()
	o.InvertLower(first.Matrix)
	o.MulRight(link, first)
	o.byColumns(Ops.solveLeft, -1, second, link)
	o.InvertLower(second.Matrix)
}

func (o Ops) invertLeaf(l Matrix) {
	n := l.Rows
	var data [grain * grain]float64
	for i := range n {
		data[i*n+i] = 1
	}
	o.solvePanels(1, Lower(l), Matrix{Rows: n, Cols: n, RowStep: n, ColStep: 1, Data: data[:]})
	for i := range n {
		for j, v := range data[i*n : i*n+i+1] {
			l.Data[i*l.RowStep+j*l.ColStep] = v
		}
	}
}

// GramLower replaces the lower triangle L of l with that of Lᵀ·L.
func (o Ops) GramLower(l Matrix) {
	l.mustBe(l.Rows, l.Rows)
	if l.Rows <= maxDepth {
		// In place: each chunk of rows is packed before it is written, and no later chunk reads it.
		o.OneThread().multiply(&product{alpha: 1, a: l.T(), aShape: upper, b: l, bShape: lower, c: l, cShape: lower})
		return
	}
	first, link, second, _, _ := Lower(l).halves()
	o.GramLower(first.Matrix)
	o.Syrk(1, link.T(), 1, first.Matrix)
	o.MulLeft(second.T(), link)
	o.GramLower(second.Matrix)
}
