package vecchia

import (
	"math"
	"slices"

	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/simd"
)

const leafSize = 48

// tree is a k-d tree of scaled points.
type tree struct {
	columns dense.Matrix // a row for each input; the points of a node are a run of columns
	ids     []int32      // of the point in each column
	nodes   []node       // a node's lower half follows it
	boxes   []float64    // for each node and input, the least and the greatest value
}

type node struct {
	from, to int32
	upper    int32 // 0 in a leaf
}

// newTree holds the first n rows of x, each input times its factor in the metric.
func newTree(x dense.Matrix, n int, metric []float64) *tree {
	t := &tree{columns: x.View(0, 0, n, x.Cols).T().Clone(), ids: make([]int32, n)}
	t.columns.ScaleRows(metric)
	for i := range t.ids {
		t.ids[i] = int32(i)
	}
	t.grow(0, n)
	return t
}

// grow adds the node of a run of points, and halves it across its widest input.
func (t *tree) grow(from, to int) {
	at, widest, width := len(t.nodes), 0, 0.0
	t.nodes = append(t.nodes, node{from: int32(from), to: int32(to)})
	for j := range t.columns.Rows {
		low, high := math.Inf(1), math.Inf(-1)
		for _, v := range t.columns.Row(j)[from:to] {
			if v < low {
				low = v
			}
			if v > high {
				high = v
			}
		}
		if t.boxes = append(t.boxes, low, high); high-low > width {
			widest, width = j, high-low
		}
	}
	if to-from > leafSize {
		middle := t.partition(widest, from, to)
		t.grow(from, middle)
		t.nodes[at].upper = int32(len(t.nodes))
		t.grow(middle, to)
	}
}

// partition is Hoare's, about the median of a sample. Neither part is empty.
func (t *tree) partition(input, from, to int) int {
	var sample [15]float64
	values := t.columns.Row(input)
	for k := range sample {
		sample[k] = values[from+k*(to-from)/len(sample)]
	}
	slices.Sort(sample[:])
	pivot := sample[len(sample)/2]
	for i, j := from, to-1; ; i, j = i+1, j-1 {
		for values[i] < pivot {
			i++
		}
		for values[j] > pivot {
			j--
		}
		if i >= j {
			return min(max(i, from+1), to-1)
		}
		t.ids[i], t.ids[j] = t.ids[j], t.ids[i]
		for at := 0; at < len(t.columns.Data); at += t.columns.RowStep {
			line := t.columns.Data[at:]
			line[i], line[j] = line[j], line[i]
		}
	}
}

// gap returns the squared distance from x to a node's box.
func (t *tree) gap(at int32, x []float64) (sum float64) {
	box := t.boxes[2*int(at)*len(x):][:2*len(x)]
	for j, v := range x {
		below, above := box[2*j]-v, v-box[2*j+1]
		outside := below + math.Abs(below) + above + math.Abs(above)
		sum += outside * outside
	}
	return sum / 4
}

// distances returns the squared distances from x to the points of a leaf.
func (t *tree) distances(buffer *[leafSize]float64, leaf node, x []float64) []float64 {
	dst := buffer[:leaf.to-leaf.from]
	simd.SquaredDistances(dst, x, t.columns.Data[leaf.from:], t.columns.RowStep)
	return dst
}

// neighbour is a point with its squared distance.
type neighbour struct {
	distance float64
	id       int32
}

// search finds nearest points, for one goroutine.
type search struct {
	x        []float64   // the scaled point whose neighbours are wanted
	found    []neighbour // the nearest first
	from, to int32       // the ids that count
	visited  int         // points, over all searches
	buffer   [leafSize]float64
}

// around sets the point whose neighbours are wanted.
func (s *search) around(x, metric []float64) {
	s.x = append(s.x[:0], x...)
	for j, factor := range metric {
		s.x[j] *= factor
	}
}

// nearest returns the k nearest points with ids in [from, to), or as many as there are. They stay valid until the next call.
func (s *search) nearest(t *tree, k, from, to int) []neighbour {
	if k = min(k, to-from); k <= 0 {
		return nil
	}
	s.found, s.from, s.to = slices.Grow(s.found[:0], k)[:k], int32(from), int32(to)
	for i := range s.found {
		s.found[i] = neighbour{math.Inf(1), -1}
	}
	s.descend(t, 0)
	for k > 0 && s.found[k-1].id < 0 { // x is not finite
		k--
	}
	return s.found[:k]
}

func (s *search) descend(t *tree, at int32) {
	n, found := t.nodes[at], s.found
	last := len(found) - 1
	if n.upper != 0 {
		near, far := at+1, n.upper
		nearGap, farGap := t.gap(near, s.x), t.gap(far, s.x)
		if farGap < nearGap {
			near, far, nearGap, farGap = far, near, farGap, nearGap
		}
		if nearGap < found[last].distance {
			s.descend(t, near)
		}
		if farGap < found[last].distance {
			s.descend(t, far)
		}
		return
	}
	ids := t.ids[n.from:n.to]
	s.visited += len(ids)
	for i, distance := range t.distances(&s.buffer, n, s.x) {
		if distance < found[last].distance && ids[i] < s.to && ids[i] >= s.from {
			place := last
			for ; place > 0 && found[place-1].distance > distance; place-- {
				found[place] = found[place-1]
			}
			found[place] = neighbour{distance, ids[i]}
		}
	}
}
