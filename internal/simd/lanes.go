package simd

import "math"

// Lanes is the number of small problems that the Lane functions work on at once. They are interleaved: entry i of
// problem p's vector is at i·Lanes + p. A symmetric or triangular matrix is the vector of the rows of its lower triangle.
const Lanes = 8

// LaneOrder divides the order of any matrix that [LaneCholesky] takes.
const LaneOrder = 4

// LaneRow returns where row i of such a matrix starts, which is also the length of one of order i.
func LaneRow(i int) int { return i * (i + 1) / 2 * Lanes }

// LaneSquares adds (xᵢ − xⱼ)² to entry i, j of each matrix.
func LaneSquares(dst, x []float64) { laneSquares(dst[:LaneRow(len(x)/Lanes)], x, len(x)/Lanes) }

// LaneProducts adds xᵢ·xⱼ to entry i, j of each matrix.
func LaneProducts(dst, x []float64) { laneProducts(dst[:LaneRow(len(x)/Lanes)], x, len(x)/Lanes) }

// LaneCholesky replaces each matrix by its factor L, with the reciprocals of its diagonal in their place. The last of
// those is not finite unless the matrix is positive definite.
func LaneCholesky(a []float64, order int) {
	if order%LaneOrder != 0 {
		panic("simd: the order is not a multiple of LaneOrder")
	}
	laneCholesky(a[:LaneRow(order)], order)
}

// LaneForward sets x = L⁻¹·x, for factors from [LaneCholesky].
func LaneForward(x, l []float64) { laneForward(x, l[:LaneRow(len(x)/Lanes)], len(x)/Lanes) }

// LaneBackward sets x = L⁻ᵀ·x.
func LaneBackward(x, l []float64) { laneBackward(x, l[:LaneRow(len(x)/Lanes)], len(x)/Lanes) }

// LaneForms adds uᵀ·S·u to uu and uᵀ·S·w to uw, a number for each problem, where S is the entrywise product of a and b.
func LaneForms(uu, uw, a, b, u, w []float64) {
	order := len(u) / Lanes
	laneForms(uu[:Lanes], uw[:Lanes], a[:LaneRow(order)], b[:LaneRow(order)], u, w[:len(u)], order)
}

func lane(v []float64, i int) *[Lanes]float64 { return (*[Lanes]float64)(v[i*Lanes:]) }

func laneSquaresGo(dst, x []float64, order int) {
	for i := range order {
		row, own := dst[LaneRow(i):], lane(x, i)
		for j := range i + 1 {
			sum := lane(row, j)
			for p, v := range lane(x, j) {
				sum[p] += (own[p] - v) * (own[p] - v)
			}
		}
	}
}

func laneProductsGo(dst, x []float64, order int) {
	for i := range order {
		for j := range i + 1 {
			addMulGo(lane(dst[LaneRow(i):], j)[:], lane(x, i)[:], lane(x, j)[:])
		}
	}
}

// lessProducts subtracts Σ xⱼ·yⱼ over the first n entries.
func lessProducts(sum *[Lanes]float64, x, y []float64, n int) {
	for j := range n {
		other := lane(y, j)
		for p, v := range lane(x, j) {
			sum[p] -= v * other[p]
		}
	}
}

func laneCholeskyGo(a []float64, order int) {
	for i := range order {
		row := a[LaneRow(i):]
		laneForwardGo(row, a, i)
		pivot := lane(row, i)
		lessProducts(pivot, row, row, i)
		for p, v := range pivot {
			pivot[p] = 1 / math.Sqrt(v)
		}
	}
}

func laneForwardGo(x, l []float64, order int) {
	for i := range order {
		row, own := l[LaneRow(i):], lane(x, i)
		lessProducts(own, row, x, i)
		mulGo(own[:], own[:], lane(row, i)[:])
	}
}

func laneBackwardGo(x, l []float64, order int) {
	for i := order - 1; i >= 0; i-- {
		row, own := l[LaneRow(i):], lane(x, i)
		mulGo(own[:], own[:], lane(row, i)[:])
		for j := range i {
			lessProducts(lane(x, j), own[:], row[j*Lanes:], 1)
		}
	}
}

func laneFormsGo(uu, uw, a, b, u, w []float64, order int) {
	for i := range order {
		ui, wi := lane(u, i), lane(w, i)
		for j := range i + 1 {
			uj, wj, other := lane(u, j), lane(w, j), lane(b[LaneRow(i):], j)
			for p, v := range lane(a[LaneRow(i):], j) {
				if v *= other[p]; j == i {
					v /= 2
				}
				uu[p] += 2 * v * ui[p] * uj[p]
				uw[p] += v * (ui[p]*wj[p] + wi[p]*uj[p])
			}
		}
	}
}
