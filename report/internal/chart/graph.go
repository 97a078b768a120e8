package chart

import (
	"math"
	"slices"

	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/simd"
)

// Cells fills rectangles of one size around the points.
func (c *Chart) Cells(class string, x, y []float64, width, height float64) {
	c.draw(class, func(p *path) {
		for i := range x {
			p.to('M', x[i]-width/2, y[i]-height/2)
			p.to('L', x[i]+width/2, y[i]-height/2)
			p.to('L', x[i]+width/2, y[i]+height/2)
			p.to('L', x[i]-width/2, y[i]+height/2)
		}
	})
}

// Arrange places n nodes so that linked ones lie near each other. The largest connected set fills the unit square, and
// the others stand in rows below it.
func Arrange(n int, links [][2]int) (x, y []float64) {
	neighbours := make([][]int, n)
	for _, l := range links {
		neighbours[l[0]], neighbours[l[1]] = append(neighbours[l[0]], l[1]), append(neighbours[l[1]], l[0])
	}
	var largest, rest []int
	hops := slices.Repeat([]float64{-1}, n)
	for node := range n {
		if hops[node] < 0 {
			set := reach(neighbours, node, hops)
			if len(set) > len(largest) {
				set, largest = largest, set
			}
			rest = append(rest, set...)
		}
	}
	x, y = make([]float64, n), make([]float64, n)
	for axis, values := range scale(neighbours, largest) {
		r := Extent(values).padded()
		for k, node := range largest {
			apart := math.Sin(2*math.Pi*math.Phi*float64(k)+float64(axis)*math.Pi/2) / (8 * math.Sqrt(float64(len(largest)))) // for twins
			[][]float64{x, y}[axis][node] = r.place(values[k]) + apart
		}
	}
	across := max(12, int(2*math.Sqrt(float64(len(rest)))))
	for k, node := range rest {
		x[node], y[node] = (float64(k%across)+0.5)/float64(across), -float64(1+k/across)/float64(across)
	}
	return x, y
}

// reach returns the nodes connected with one, and sets their hops from it, which start below 0.
func reach(neighbours [][]int, from int, hops []float64) []int {
	set := []int{from}
	hops[from] = 0
	for k := 0; k < len(set); k++ {
		for _, next := range neighbours[set[k]] {
			if hops[next] < 0 {
				hops[next], set = hops[set[k]]+1, append(set, next)
			}
		}
	}
	return set
}

// scale returns two coordinates of a connected set, by classical scaling of the hops from some far-flung pivots.
func scale(neighbours [][]int, set []int) [2][]float64 {
	const mostPivots = 50
	squares := dense.New(min(len(set), mostPivots), len(set))
	hops, nearest, common := make([]float64, len(neighbours)), slices.Repeat([]float64{math.Inf(1)}, len(set)), make([]float64, len(set))
	for p := range squares.Rows {
		simd.Fill(hops, -1)
		reach(neighbours, set[slices.Index(nearest, slices.Max(nearest))], hops)
		row := squares.Row(p)
		for k, node := range set {
			row[k], nearest[k] = hops[node]*hops[node], min(nearest[k], hops[node])
		}
		simd.Affine(row, 1, row, -simd.Sum(row)/float64(len(row)))
		simd.Axpy(common, 1/float64(squares.Rows), row)
	}
	for p := range squares.Rows {
		simd.Sub(squares.Row(p), squares.Row(p), common)
	}
	products := dense.New(squares.Rows, squares.Rows)
	dense.Serial.Syrk(1, squares, 0, products)
	coordinates := [2][]float64{make([]float64, len(set)), make([]float64, len(set))}
	values, vectors, ok := dense.SymmetricEigen(products)
	for axis := 0; ok && axis < 2 && slices.Max(values) > 0; axis++ {
		top := slices.Index(values, slices.Max(values))
		for p := range squares.Rows {
			simd.Axpy(coordinates[axis], vectors.At(p, top), squares.Row(p))
		}
		simd.Affine(values, 1, values, -1e-9*values[top]) // a chain has no second axis but rounding
		values[top] = 0
	}
	return coordinates
}
