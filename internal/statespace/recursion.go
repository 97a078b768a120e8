package statespace

import (
	"slices"
	"unsafe"

	"github.com/vgauss/vgauss/internal/simd"
)

// recursion holds a symmetric matrix and, in one more column, a vector. Forwards they are the state's covariance P and
// mean m given the earlier rows. Backwards they are N and r, by which the later rows change those to P − P·N·P and
// m + P·r (Durbin and Koopman 2012, section 4.4).
//
// What a row takes away is held back, so that one pass over the matrix serves for that and for the next step.
type recursion struct {
	motion
	snapshot
	cols    int
	product []float64 // of the last step
}

// snapshot is all that a recursion needs to go on. Its value is matrix − leftᵀ·right.
type snapshot struct {
	matrix, left, right []float64
}

func (m *Model) newRecursion(backward bool) *recursion {
	cols, rank := padded(m.States+1), 1
	if backward {
		rank = 2
	}
	return &recursion{
		motion: m.newMotion(backward), cols: cols, product: aligned(cols),
		snapshot: snapshot{aligned(m.States * cols), aligned(rank * m.States), aligned(rank * cols)},
	}
}

// aligned returns zeros that start on a cache line.
func aligned(n int) []float64 {
	all := make([]float64, n+7)
	return all[-uintptr(unsafe.Pointer(&all[0]))%64/8:][:n:n] //nolint:gosec // only the address is read
}

func (s snapshot) clone() snapshot {
	return snapshot{slices.Clone(s.matrix), slices.Clone(s.left), slices.Clone(s.right)}
}

func (s snapshot) copyFrom(other snapshot) {
	copy(s.matrix, other.matrix)
	copy(s.left, other.left)
	copy(s.right, other.right)
}

// step moves over a gap, and returns the product of the matrix with x and then that of the vector.
func (r *recursion) step(gap float64, x []float64) []float64 {
	r.over(gap)
	if len(r.shears) > 0 {
		r.shearColumns(r.left, r.States)
		r.shearColumns(r.right, r.cols)
		r.shearRows(r.matrix, r.cols)
		r.shearColumns(r.matrix, r.cols)
	}
	simd.Recur(r.product, r.matrix, x, r.decay, r.decay, r.left, r.right)
	if !r.backward {
		r.addNoise(x)
	}
	return r.product
}

// addNoise adds Q to the matrix, and Q·x to the product.
func (r *recursion) addNoise(x []float64) {
	matrix, product := r.matrix, r.product
	for i := range r.terms {
		t, noise := &r.terms[i], &r.each[i].noise
		if noise[0][0] == 0 {
			continue
		}
		for k := range t.order {
			for l := range t.order {
				row, col, share := t.first+k*t.width, t.first+l*t.width, noise[k][l]
				at := row*r.cols + col
				for f, variance := range t.variances[:t.width] {
					matrix[at] += share * variance
					product[row+f] += share * variance * x[col+f]
					at += r.cols + 1
				}
			}
		}
	}
}

// panel carries vectors of states forwards, one in each column, as a recursion does its mean.
type panel struct {
	motion
	snapshot
	ones, product []float64
}

func (m *Model) newPanel(vectors int) *panel {
	cols := padded(max(vectors, 1))
	p := &panel{motion: m.newMotion(false), snapshot: snapshot{aligned(m.States * cols), aligned(m.States), aligned(cols)}, ones: aligned(cols), product: aligned(cols)}
	simd.Fill(p.ones, 1)
	return p
}

// step moves over a gap, and returns the product of each vector with x.
func (p *panel) step(gap float64, x []float64) []float64 {
	p.over(gap)
	p.shearColumns(p.left, p.States)
	p.shearRows(p.matrix, len(p.ones))
	simd.Recur(p.product, p.matrix, x, p.decay, p.ones, p.left, p.right)
	return p.product
}
