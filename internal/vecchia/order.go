package vecchia

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/vgauss/vgauss/internal/simd"
)

// mostSpread is the number of points in max-min order. Later ones are in random order, which by then does as well.
const mostSpread = 1 << 15

// spreading is the state of a max-min order.
type spreading struct {
	*tree
	distance []float64   // squared, from each point of the tree to the nearest that is taken
	farthest []neighbour // for each node, the greatest of those and its place in the tree
	x        []float64   // the point last taken
	buffer   [leafSize]float64
}

// order returns the ids of the tree's points, each as far as can be from those before it.
func (t *tree) order(ctx context.Context) []int32 {
	n := len(t.ids)
	s := &spreading{
		tree: t, distance: slices.Repeat([]float64{math.Inf(1)}, n), x: make([]float64, t.columns.Rows),
		farthest: slices.Repeat([]neighbour{{math.Inf(1), t.central()}}, len(t.nodes)),
	}
	order, taken := make([]int32, 0, n), make([]bool, n)
	for len(order) < mostSpread && s.farthest[0].distance > 0 && (len(order)%256 > 0 || ctx.Err() == nil) {
		next := int(s.farthest[0].id)
		order, taken[t.ids[next]] = append(order, t.ids[next]), true
		for j := range s.x {
			s.x[j] = t.columns.At(j, next)
		}
		s.update(0)
	}
	spread := len(order)
	for id, done := range taken {
		if !done {
			order = append(order, int32(id))
		}
	}
	rest := order[spread:]
	rand.New(rand.NewPCG(1, 1)).Shuffle(len(rest), func(i, j int) { rest[i], rest[j] = rest[j], rest[i] })
	return order
}

// central returns the place of the point that is nearest to the mean of all.
func (t *tree) central() int32 {
	mean, distances := make([]float64, t.columns.Rows), make([]float64, len(t.ids))
	for j := range mean {
		mean[j] = simd.Sum(t.columns.Row(j)) / float64(len(t.ids))
	}
	simd.SquaredDistances(distances, mean, t.columns.Data, t.columns.RowStep)
	return int32(floats.MinIdx(distances))
}

// update lowers the distances within a node.
func (s *spreading) update(at int32) {
	n := s.nodes[at]
	if s.gap(at, s.x) >= s.farthest[at].distance {
		return
	}
	if n.upper != 0 {
		s.update(at + 1)
		s.update(n.upper)
		if s.farthest[at] = s.farthest[at+1]; s.farthest[n.upper].distance > s.farthest[at].distance {
			s.farthest[at] = s.farthest[n.upper]
		}
		return
	}
	best, own := neighbour{0, n.from}, s.distance[n.from:n.to]
	for i, distance := range s.distances(&s.buffer, n, s.x) {
		if distance < own[i] {
			own[i] = distance
		}
		if own[i] > best.distance {
			best = neighbour{own[i], n.from + int32(i)}
		}
	}
	s.farthest[at] = best
}
