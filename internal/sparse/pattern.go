package sparse

import (
	"slices"

	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/simd"
)

// Pair is two different columns that meet in a row or in a prior, with I > J.
type Pair struct{ I, J int32 }

// Pattern is the layout of a packed symmetric matrix over Outputs copies of some columns: coefficient k·d + j belongs
// to output k and column j. For each pair of outputs k ≥ l it has one plane, a symmetric matrix over the columns. A
// plane holds a row of the border for each column (of the border's own, the lower triangle), then the diagonal of the
// other columns, then their pairs. Packed matrices may be added and scaled like any vectors.
//
// The fields are exported for encoding/gob.
type Pattern struct {
	Outputs int
	Border  []int32 // rising
	Slot    []int32 // each column's place in the border, or −1

	// Column j meets Neighbours[Starts[j]:Starts[j+1]], which rise, in the pairs of the same Places.
	Starts             []int
	Neighbours, Places []int32
}

// NewPattern returns the pattern of d columns. The pairs may repeat, and those with a column of the border are ignored.
func NewPattern(d, outputs int, border []int32, pairs []Pair) *Pattern {
	p := &Pattern{Outputs: outputs, Border: border, Slot: slices.Repeat([]int32{-1}, d), Starts: make([]int, d+1)}
	for slot, j := range border {
		p.Slot[j] = int32(slot)
	}
	pairs = Distinct(d, slices.DeleteFunc(pairs, func(pair Pair) bool { return p.Slot[pair.I] >= 0 || p.Slot[pair.J] >= 0 }))
	for _, pair := range pairs {
		p.Starts[pair.I+1]++
		p.Starts[pair.J+1]++
	}
	for j := range d {
		p.Starts[j+1] += p.Starts[j]
	}
	p.Neighbours, p.Places = make([]int32, 2*len(pairs)), make([]int32, 2*len(pairs))
	next := slices.Clone(p.Starts)
	for place, pair := range pairs { // in this order every list rises
		p.Neighbours[next[pair.I]], p.Places[next[pair.I]] = pair.J, int32(place)
		p.Neighbours[next[pair.J]], p.Places[next[pair.J]] = pair.I, int32(place)
		next[pair.I]++
		next[pair.J]++
	}
	return p
}

// Distinct sorts pairs of d columns by J and then I, in linear time, and drops repeats.
func Distinct(d int, pairs []Pair) []Pair {
	spare, next := make([]Pair, len(pairs)), make([]int, d+1)
	sort := func(dst, src []Pair, key func(Pair) int32) {
		clear(next)
		for _, pair := range src {
			next[key(pair)+1]++
		}
		for j := range d {
			next[j+1] += next[j]
		}
		for _, pair := range src {
			dst[next[key(pair)]] = pair
			next[key(pair)]++
		}
	}
	sort(spare, pairs, func(pair Pair) int32 { return pair.I })
	sort(pairs, spare, func(pair Pair) int32 { return pair.J })
	return slices.Compact(pairs)
}

// Columns returns the number of columns.
func (p *Pattern) Columns() int { return len(p.Slot) }

// PlaneSize returns the length of one plane.
func (p *Pattern) PlaneSize() int { return p.pairsAt() + len(p.Places)/2 }

// Size returns the length of a packed matrix.
func (p *Pattern) Size() int { return p.Outputs * (p.Outputs + 1) / 2 * p.PlaneSize() }

func (p *Pattern) diagonalAt() int { return p.Columns() * len(p.Border) }
func (p *Pattern) pairsAt() int    { return p.diagonalAt() + p.Columns() }

// planeAt returns where the plane of two outputs starts.
func (p *Pattern) planeAt(k, l int) int {
	k, l = max(k, l), min(k, l)
	return (k*(k+1)/2 + l) * p.PlaneSize()
}

// Plane views the plane of two outputs in a packed matrix.
func (p *Pattern) Plane(packed []float64, k, l int) []float64 {
	return packed[p.planeAt(k, l):][:p.PlaneSize()]
}

func (p *Pattern) panel(plane []float64) dense.Matrix {
	return dense.ByRow(p.Columns(), len(p.Border), plane)
}

func (p *Pattern) neighbours(j int32) []int32 { return p.Neighbours[p.Starts[j]:p.Starts[j+1]] }

// Index returns where the entry of two coefficients lies in a packed matrix, or −1 if it is off the pattern.
func (p *Pattern) Index(i, j int) int {
	d := p.Columns()
	at := p.inPlane(int32(i%d), int32(j%d))
	if at < 0 {
		return -1
	}
	return p.planeAt(i/d, j/d) + at
}

func (p *Pattern) inPlane(i, j int32) int {
	switch i, j = max(i, j), min(i, j); {
	case p.Slot[j] >= 0:
		return int(i)*len(p.Border) + int(p.Slot[j])
	case p.Slot[i] >= 0:
		return int(j)*len(p.Border) + int(p.Slot[i])
	case i == j:
		return p.diagonalAt() + int(i)
	}
	return p.pair(i, j)
}

// pair returns the place in a plane of two different columns outside the border, or −1.
func (p *Pattern) pair(i, j int32) int {
	if p.Starts[j+1]-p.Starts[j] < p.Starts[i+1]-p.Starts[i] {
		i, j = j, i
	}
	list, at := p.neighbours(i), 0
	for n := len(list); n > 1; n -= n / 2 { // a binary search without a branch to mispredict
		at += (n / 2) & int((list[at+n/2]-j-1)>>31)
	}
	if len(list) == 0 || list[at] != j {
		return -1
	}
	return p.pairsAt() + int(p.Places[p.Starts[i]+at])
}

// eachPair visits the pairs in their order.
func (p *Pattern) eachPair(visit func(i, j int32, at int)) {
	for j := range int32(p.Columns()) {
		for k, i := range p.neighbours(j) {
			if i > j {
				visit(i, j, p.pairsAt()+int(p.Places[p.Starts[j]+k]))
			}
		}
	}
}

// AddProduct adds alpha·A·x to dst, for the symmetric A in one plane.
func (p *Pattern) AddProduct(ops dense.Ops, dst []float64, alpha float64, plane, x []float64) {
	if panel, border := p.panel(plane), make([]float64, len(p.Border)); len(border) > 0 {
		for slot, j := range p.Border {
			border[slot] = x[j]
		}
		ops.Gemv(alpha, panel, border, 1, dst)
		ops.Gemv(alpha, panel.T(), x, 0, border)
		for slot, j := range p.Border { // the panel and its transpose both cover the border's diagonal
			dst[j] += border[slot] - alpha*panel.At(int(j), slot)*x[j]
		}
	}
	for j, v := range plane[p.diagonalAt():p.pairsAt()] {
		dst[j] += alpha * v * x[j]
	}
	p.eachPair(func(i, j int32, at int) {
		dst[i] += alpha * plane[at] * x[j]
		dst[j] += alpha * plane[at] * x[i]
	})
}

// EachEntry visits the lower triangle of a packed matrix of one output.
func (p *Pattern) EachEntry(packed []float64, visit func(i, j int, value float64)) {
	for i := range int32(p.Columns()) {
		for _, j := range p.Border {
			if p.Slot[i] < 0 || j <= i {
				visit(int(max(i, j)), int(min(i, j)), packed[p.inPlane(i, j)])
			}
		}
		if p.Slot[i] < 0 {
			visit(int(i), int(i), packed[p.inPlane(i, i)])
		}
	}
	p.eachPair(func(i, j int32, at int) { visit(int(i), int(j), packed[at]) })
}

// shortVector is the length below which a call to a vector kernel costs more than it saves.
const shortVector = 8

// axpy adds a·x to dst.
func axpy(dst []float64, a float64, x []float64) {
	if len(dst) >= shortVector {
		simd.Axpy(dst, a, x)
		return
	}
	for i, v := range x[:len(dst)] {
		dst[i] += a * v
	}
}

func dot(x, y []float64) (sum float64) {
	if len(x) >= shortVector {
		return simd.Dot(x, y)
	}
	for i, v := range y[:len(x)] {
		sum += x[i] * v
	}
	return sum
}

// Equal reports whether the two patterns pack a matrix alike.
func (p *Pattern) Equal(q *Pattern) bool {
	return p.Outputs == q.Outputs && slices.Equal(p.Slot, q.Slot) && slices.Equal(p.Starts, q.Starts) && slices.Equal(p.Neighbours, q.Neighbours)
}
