package vecchia

import (
	"context"
	"math"
	"math/bits"
	"slices"

	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/parallel"
)

// Points are inputs in an order whose every beginning is spread over them all. They never change.
type Points struct {
	X      dense.Matrix // a row for each point
	Place  []int32      // the point of each row that was given
	Metric []float64    // each input's factor in distances

	levels []*tree // of all points, of the first quarter, of the first sixteenth, and so on
	table  []int32 // of the points by their hashes, with open addressing
	merged bool
}

const thinning, fewestInLevel = 4, 8

// Arrange orders the rows of x. With merge, equal rows become one point. It leaves rubbish once ctx is cancelled.
func Arrange(ctx context.Context, x dense.Matrix, metric []float64, merge bool) *Points {
	p := &Points{Metric: metric, merged: merge}
	p.collect(x)
	x = p.X
	all := newTree(x, x.Rows, metric)
	rank := make([]int32, x.Rows)
	p.X = dense.New(x.Rows, x.Cols)
	for i, id := range all.order(ctx) {
		rank[id] = int32(i)
		copy(p.X.Row(i), x.Row(int(id)))
	}
	for _, ids := range [][]int32{all.ids, p.Place, p.table} {
		for i, id := range ids {
			if id >= 0 {
				ids[i] = rank[id]
			}
		}
	}
	p.levels = []*tree{all}
	for n := x.Rows / thinning; n >= fewestInLevel; n /= thinning {
		p.levels = append(p.levels, newTree(p.X, n, metric))
	}
	return p
}

// collect sets X to the rows of x, once each if they are merged, and Place.
func (p *Points) collect(x dense.Matrix) {
	p.X, p.Place = dense.New(x.Rows, x.Cols), make([]int32, x.Rows)
	p.table = slices.Repeat([]int32{-1}, 1<<bits.Len(uint(2*x.Rows)))
	count := 0
	for i := range p.Place {
		slot := p.slot(x.Row(i))
		if !p.merged || *slot < 0 {
			copy(p.X.Row(count), x.Row(i))
			*slot = int32(count)
			count++
		}
		p.Place[i] = *slot
	}
	p.X = p.X.View(0, 0, count, x.Cols)
}

// slot returns the entry of the table that has, or would have, the point at x.
func (p *Points) slot(x []float64) *int32 {
	hash := uint64(0)
	for _, v := range x {
		hash = (bits.RotateLeft64(hash, 29) ^ math.Float64bits(v+0)) * 0x9e3779b97f4a7c15
	}
	at, _ := bits.Mul64(hash, uint64(len(p.table)))
	for p.table[at] >= 0 && !slices.Equal(p.X.Row(int(p.table[at])), x) {
		at = (at + 1) % uint64(len(p.table))
	}
	return &p.table[at]
}

// Locate returns a point at x, or −1.
func (p *Points) Locate(x []float64) int { return int(*p.slot(x)) }

// Len returns the number of points.
func (p *Points) Len() int { return p.X.Rows }

// Sum adds up a number for each row that was given, by point.
func (p *Points) Sum(byRow []float64) []float64 {
	sums := make([]float64, p.Len())
	for i, v := range byRow {
		sums[p.Place[i]] += v
	}
	return sums
}

// holding returns the smallest tree that has the first n points.
func (p *Points) holding(n int) *tree {
	level := len(p.levels) - 1
	for len(p.levels[level].ids) < n {
		level--
	}
	return p.levels[level]
}

// SearchWork counts the distances that a search for the k nearest rows of x to one of them takes, on average.
func SearchWork(x dense.Matrix, metric []float64, k int) float64 {
	const tries = 32
	t, s := newTree(x, x.Rows, metric), new(search)
	for i := range tries {
		s.around(x.Row(i*x.Rows/tries), metric)
		s.nearest(t, k, 0, x.Rows)
	}
	return float64(s.visited) / tries
}

// Graph lists the parents of some or all of the points.
type Graph struct {
	*Points
	Nearest int       // the most parents of a point
	Targets []int32   // near ones together
	Weight  []float64 // of each in the likelihood; nil for ones
	parents []int32   // Nearest for each target, with −1 for none
}

// chunk is the number of targets in one task. Sums are taken chunk by chunk, whatever the threads.
const chunk = 512

// eachChunk calls task for runs of n things, from many goroutines.
func eachChunk(ctx context.Context, n int, task func(from, to int)) {
	parallel.For(parallel.Threads(ctx), (n+chunk-1)/chunk, func(_, c int) {
		if ctx.Err() == nil {
			task(c*chunk, min((c+1)*chunk, n))
		}
	})
}

// Graph finds the nearest earlier points of each point that is wanted.
func (p *Points) Graph(ctx context.Context, nearest int, wanted func(point int) bool) *Graph {
	g := &Graph{Points: p, Nearest: min(nearest, p.Len()-1)}
	for level, t := range p.levels {
		first := 0
		if level+1 < len(p.levels) {
			first = len(p.levels[level+1].ids)
		}
		for _, id := range t.ids {
			if int(id) >= first && wanted(int(id)) {
				g.Targets = append(g.Targets, id)
			}
		}
	}
	g.parents = slices.Repeat([]int32{-1}, len(g.Targets)*g.Nearest)
	eachChunk(ctx, len(g.Targets), func(from, to int) {
		var s search
		for k := from; k < to; k++ {
			id := int(g.Targets[k])
			s.around(p.X.Row(id), p.Metric)
			for place, near := range s.nearest(p.holding(id), g.Nearest, 0, id) {
				g.parents[k*g.Nearest+place] = near.id
			}
		}
	})
	return g
}

// Thinned returns a graph whose likelihood estimates that of g for less work. It keeps the targets among the first points,
// which alone tell of long distances, and one in so many of the others, which count for as many.
func (g *Graph) Thinned(first, every int) *Graph {
	thin := &Graph{Points: g.Points, Nearest: g.Nearest}
	for k, id := range g.Targets {
		weight := float64(every)
		if int(id) < first {
			weight = 1
		} else if k%every > 0 {
			continue
		}
		thin.Targets, thin.Weight = append(thin.Targets, id), append(thin.Weight, weight)
		thin.parents = append(thin.parents, g.parents[k*g.Nearest:][:g.Nearest]...)
	}
	return thin
}

// parentsOf returns those of target k.
func (g *Graph) parentsOf(k int) []int32 {
	return g.parents[k*g.Nearest:][:min(g.Nearest, int(g.Targets[k]))]
}
