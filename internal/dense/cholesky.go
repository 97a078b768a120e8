package dense

import "math"

// Cholesky replaces the lower triangle of a symmetric matrix with L, where a = L·Lᵀ; the upper keeps its values.
// It reports false, leaving rubbish, if a is not finite and positive definite or o is cancelled.
func (o Ops) Cholesky(a Matrix) (ok bool) {
	a.mustBe(a.Rows, a.Rows)
	if a.Rows <= grain {
		return choleskyLeaf(a)
	}
	first, link, second, _, _ := Lower(a).halves()
	if !o.Cholesky(first.Matrix) {
		return false
	}
	o.SolveRight(link, first.T())
	o.Syrk(-1, link, 1, second.Matrix)
	return !o.cancelled() && o.Cholesky(second.Matrix)
}

func choleskyLeaf(a Matrix) bool {
	n := a.Rows
	var l [grain][grain]float64
	for j := range n {
		pivot := a.Data[j*(a.RowStep+a.ColStep)]
		row := l[j][:j]
		for _, v := range row {
			pivot -= v * v
		}
		if !(pivot > 0 && pivot <= math.MaxFloat64) {
			return false
		}
		root := math.Sqrt(pivot)
		a.Data[j*(a.RowStep+a.ColStep)] = root
		inverse := 1 / root
		for i := j + 1; i < n; i++ {
			at := &a.Data[i*a.RowStep+j*a.ColStep]
			sum, other := *at, l[i][:j]
			for k, v := range row {
				sum -= v * other[k]
			}
			sum *= inverse
			l[i][j], *at = sum, sum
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
	if o.cancelled() {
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
