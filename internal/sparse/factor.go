package sparse

import (
	"math"
	"slices"

	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/simd"
)

// factor is the Cholesky factor of the inner matrix B. A supernode with the blocks L₁₁ above L₂₁ holds W = L₁₁⁻¹ above
// Z = L₂₁·W, so that every solve is a product.
type factor struct {
	*Analysis
	numbers []float64
}

// factorize reports false if B is not positive definite.
func (f *factor) factorize(ops dense.Ops, a *Analysis, packed []float64) (ok bool) {
	f.Analysis, f.numbers = a, append(f.numbers[:0], make([]float64, a.floats)...)
	for _, e := range a.entries {
		f.numbers[e.factor] = packed[e.packed]
	}
	pivots := f.numbers[:a.isolated]
	if slices.ContainsFunc(pivots, func(v float64) bool { return !(v > 0 && v <= math.MaxFloat64) }) {
		return false
	}
	simd.Sqrt(pivots, pivots)
	simd.Reciprocal(pivots, pivots)
	var buffer []float64
	for s := a.isolated; s < len(a.supernodes); s++ {
		if node := &a.supernodes[s]; node.width <= narrow {
			ok = f.eliminateNarrow(node)
		} else {
			ok = f.eliminateWide(ops, node, &buffer)
		}
		if !ok {
			return false
		}
	}
	return true
}

func (f factor) eliminateNarrow(s *supernode) bool {
	for c := range s.width {
		column := s.column(f.numbers, c)
		if !(column[c] > 0 && column[c] <= math.MaxFloat64) {
			return false
		}
		scale(column[c:], 1/math.Sqrt(column[c]))
		for later := c + 1; later < s.width; later++ {
			axpy(s.column(f.numbers, later)[later:], -column[later], column[later:])
		}
		x := column[s.width:]
		f.eachTarget(s, f.numbers, func(b int, target []float64, rows []int32) {
			own, rest := x[b], x[b:][:len(rows)]
			for k, row := range rows {
				target[row] -= own * rest[k]
			}
		})
	}
	for c := s.width - 1; c >= 0; c-- {
		column := s.column(f.numbers, c)
		for later := s.width - 1; later > c; later-- {
			multiple := column[later]
			column[later] = 0
			axpy(column[later:], -multiple, s.column(f.numbers, later)[later:])
		}
		column[c] = 1 / column[c]
		scale(column[c+1:], column[c])
	}
	return true
}

func (f factor) eliminateWide(ops dense.Ops, s *supernode, buffer *[]float64) bool {
	triangle, below := s.blocks(f.numbers)
	if !ops.Cholesky(triangle) {
		return false
	}
	if below.Rows > 0 {
		ops.SolveRight(below, dense.Lower(triangle).T())
		update := square(buffer, below.Rows)
		ops.Syrk(1, below, 0, update)
		f.eachTarget(s, f.numbers, func(b int, target []float64, rows []int32) {
			for k, v := range update.Column(b)[b:] {
				target[rows[k]] -= v
			}
		})
		ops.SolveRight(below, dense.Lower(triangle))
	}
	ops.InvertLower(triangle)
	return true
}

// square returns a column-major matrix of arbitrary numbers, from a buffer that it enlarges if need be.
func square(buffer *[]float64, n int) dense.Matrix {
	if cap(*buffer) < n*n {
		*buffer = make([]float64, n*n)
	}
	return dense.ByColumn(n, n, (*buffer)[:n*n])
}

func scale(x []float64, a float64) {
	for i := range x {
		x[i] *= a
	}
}

// logDetInverse returns log det B⁻¹.
func (f factor) logDetInverse() float64 {
	pivots := append(make([]float64, 0, f.inner), f.numbers[:f.isolated]...)
	for s := f.isolated; s < len(f.supernodes); s++ {
		for c := range f.supernodes[s].width {
			pivots = append(pivots, f.supernodes[s].column(f.numbers, c)[c])
		}
	}
	simd.Log(pivots, pivots)
	return 2 * simd.Sum(pivots)
}

// selectedInverse returns the entries of B⁻¹ on the factor's pattern. From the last supernode back, given those of the
// unknowns below it, S₂₁ = −S₂₂·Z and S₁₁ = WᵀW − Zᵀ·S₂₁ (Takahashi, Fagan and Chen 1973).
func (f factor) selectedInverse(ops dense.Ops) []float64 {
	inverse := make([]float64, f.floats)
	simd.Mul(inverse[:f.isolated], f.numbers, f.numbers)
	var buffer []float64
	for s := len(f.supernodes) - 1; s >= f.isolated; s-- {
		if node := &f.supernodes[s]; node.width <= narrow {
			f.selectNarrow(node, inverse)
		} else {
			f.selectWide(ops, node, inverse, &buffer)
		}
	}
	return inverse
}

func (f factor) selectNarrow(s *supernode, inverse []float64) {
	w := s.width
	for c := w - 1; c >= 0; c-- {
		column, out := s.column(f.numbers, c), s.column(inverse, c)
		z, below := column[w:], out[w:]
		f.eachTarget(s, inverse, func(b int, source []float64, rows []int32) {
			own, sum := z[b], source[rows[0]]*z[b]
			rest, later := z[b+1:][:len(rows)-1], below[b+1:][:len(rows)-1]
			for k, row := range rows[1:] {
				v := source[row]
				later[k] -= v * own
				sum += v * rest[k]
			}
			below[b] -= sum
		})
		for e := c; e < w; e++ {
			out[e] = dot(column[e:w], s.column(f.numbers, e)[e:]) - dot(z, s.column(inverse, e)[w:])
		}
	}
}

func (f factor) selectWide(ops dense.Ops, s *supernode, inverse []float64, buffer *[]float64) {
	w, z := s.blocks(f.numbers)
	own, below := s.blocks(inverse)
	own.CopyFrom(w)
	ops.GramLower(own)
	if z.Rows == 0 {
		return
	}
	later := square(buffer, z.Rows)
	f.eachTarget(s, inverse, func(b int, source []float64, rows []int32) {
		column := later.Column(b)[b:]
		for k, row := range rows {
			column[k] = source[row]
		}
	})
	later.MirrorLower()
	ops.Gemm(-1, later, z, 0, below)
	ops.GemmLower(-1, z.T(), below, 1, own)
}

// forward takes a supernode's step of x = L⁻¹·x, for a row-major x with a row for each unknown.
func (f factor) forward(ops dense.Ops, s *supernode, x dense.Matrix) {
	q, w := x.Cols, s.width
	if w > narrow && len(s.below) == 0 {
		triangle, _ := s.blocks(f.numbers)
		multiply(ops, dense.Lower(triangle), x.View(s.first, 0, w, q))
		return
	}
	if q == 1 {
		f.forwardVector(s, x.Data)
		return
	}
	if q == 4 && w == 1 {
		f.forwardFour(s, x.Data)
		return
	}
	for c := w - 1; c >= 0; c-- {
		column, own := s.column(f.numbers, c), x.Data[(s.first+c)*q:][:q]
		for k, i := range s.below {
			axpy(x.Data[int(i)*q:][:q], -column[w+k], own)
		}
		for later := c + 1; later < w; later++ {
			axpy(x.Data[(s.first+later)*q:][:q], column[later], own)
		}
		scale(own, column[c])
	}
}

// backward takes a supernode's step of x = L⁻ᵀ·x.
func (f factor) backward(ops dense.Ops, s *supernode, x dense.Matrix) {
	q, w := x.Cols, s.width
	if w > narrow && len(s.below) == 0 {
		triangle, _ := s.blocks(f.numbers)
		multiply(ops, dense.Lower(triangle).T(), x.View(s.first, 0, w, q))
		return
	}
	if q == 1 {
		f.backwardVector(s, x.Data)
		return
	}
	if q == 4 && w == 1 {
		f.backwardFour(s, x.Data)
		return
	}
	for c := range w {
		column, own := s.column(f.numbers, c), x.Data[(s.first+c)*q:][:q]
		scale(own, column[c])
		for later := c + 1; later < w; later++ {
			axpy(own, column[later], x.Data[(s.first+later)*q:])
		}
		for k, i := range s.below {
			axpy(own, -column[w+k], x.Data[int(i)*q:])
		}
	}
}

func (f factor) forwardVector(s *supernode, x []float64) {
	own := x[s.first:][:s.width]
	for c := s.width - 1; c >= 0; c-- {
		column, v := s.column(f.numbers, c), own[c]
		below := column[s.width:][:len(s.below)]
		for k, i := range s.below {
			x[i] -= below[k] * v
		}
		for later := c + 1; later < len(own); later++ {
			own[later] += column[later] * v
		}
		own[c] *= column[c]
	}
}

func (f factor) backwardVector(s *supernode, x []float64) {
	own := x[s.first:][:s.width]
	for c := range own {
		column, sum := s.column(f.numbers, c), 0.0
		for later := c; later < len(own); later++ {
			sum += column[later] * own[later]
		}
		below := column[s.width:][:len(s.below)]
		for k, i := range s.below {
			sum -= below[k] * x[i]
		}
		own[c] = sum
	}
}

// multiply sets x = t·x.
func multiply(ops dense.Ops, t dense.Triangle, x dense.Matrix) {
	if x.Cols == 1 {
		ops.MulVec(t, x.Data[:x.Rows])
	} else {
		ops.MulLeft(t, x)
	}
}

// solveLower sets x = L⁻¹·x.
func (f factor) solveLower(ops dense.Ops, x dense.Matrix) {
	f.solveIsolated(x)
	for s := f.isolated; s < len(f.supernodes); s++ {
		f.forward(ops, &f.supernodes[s], x)
	}
}

// solveUpper sets x = L⁻ᵀ·x.
func (f factor) solveUpper(ops dense.Ops, x dense.Matrix) {
	for s := len(f.supernodes) - 1; s >= f.isolated; s-- {
		f.backward(ops, &f.supernodes[s], x)
	}
	f.solveIsolated(x)
}

func (f factor) solveIsolated(x dense.Matrix) {
	if x.Cols == 1 {
		simd.Mul(x.Data[:f.isolated], x.Data, f.numbers)
		return
	}
	x.View(0, 0, f.isolated, x.Cols).ScaleRows(f.numbers[:f.isolated])
}
