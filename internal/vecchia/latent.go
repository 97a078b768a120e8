package vecchia

import (
	"context"
	"math"
	"slices"

	"github.com/vgauss/vgauss/internal/cost"
	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/internal/simd"
	"github.com/vgauss/vgauss/internal/sparse"
)

// Latent is the approximation of the function itself. Only the first points, the knots, are parents. Each later point
// depends on the knots around its nearest one, and is integrated out in closed form (Datta, Banerjee, Finley and Gelfand
// 2016). So the precision that is factorised is that of the knots.
type Latent struct {
	*Points
	Knots, Nearest int

	// cliques has one for each knot with its parents, and then one for the knots around each knot.
	cliques  []clique
	targets  []int32 // all points, clique after clique
	owner    []int32 // each target's clique
	knots    *tree
	analysis *sparse.Analysis
}

// clique is a set of knots, all of whose pairs are on the pattern of the precision.
type clique struct {
	members  []int32
	entries  []int32 // of the rows of their lower triangle, in a packed matrix
	from, to int     // the targets whose conditionals need these knots
}

// NewLatent reports false if a factorisation would take more work than the allowance.
func NewLatent(ctx context.Context, p *Points, knots, nearest int, allowance float64) (*Latent, bool) {
	g := p.Graph(ctx, nearest, func(point int) bool { return point < knots })
	l := &Latent{Points: p, Knots: knots, Nearest: nearest, cliques: make([]clique, 2*knots), knots: newTree(p.X, knots, p.Metric)}
	home := make([]int32, p.Len()) // each point's clique
	eachChunk(ctx, p.Len(), func(from, to int) {
		var s search
		for _, id := range p.levels[0].ids[from:to] {
			s.around(p.X.Row(int(id)), p.Metric)
			if int(id) >= knots {
				home[id] = int32(l.cliqueNear(&s))
				continue
			}
			around := &l.cliques[knots+int(id)]
			for _, near := range s.nearest(l.knots, nearest, 0, knots) {
				around.members = append(around.members, near.id)
			}
		}
	})
	if ctx.Err() != nil {
		return nil, false
	}
	for k, id := range g.Targets {
		l.cliques[k].members, home[id] = append(slices.Clone(g.parentsOf(k)), id), int32(k)
	}
	l.group(home)
	return l, l.analyze(ctx, allowance)
}

// cliqueNear returns that around the knot nearest to the search's point.
func (l *Latent) cliqueNear(s *search) int {
	if found := s.nearest(l.knots, 1, 0, l.Knots); len(found) > 0 {
		return l.Knots + int(found[0].id)
	}
	return l.Knots
}

// group lists the points by their cliques.
func (l *Latent) group(home []int32) {
	for _, c := range home {
		l.cliques[c].to++
	}
	start := 0
	for i := range l.cliques {
		c := &l.cliques[i]
		c.from, c.to, start = start, start, start+c.to
	}
	l.targets, l.owner = make([]int32, len(home)), make([]int32, len(home))
	for id, at := range home {
		c := &l.cliques[at]
		l.targets[c.to], l.owner[c.to] = int32(id), at
		c.to++
	}
}

func (l *Latent) analyze(ctx context.Context, allowance float64) (ok bool) {
	var pairs []sparse.Pair
	for _, c := range l.cliques {
		for k, i := range c.members {
			for _, j := range c.members[:k] {
				pairs = append(pairs, sparse.Pair{I: max(i, j), J: min(i, j)})
			}
		}
	}
	pattern := sparse.NewPattern(l.Knots, 1, nil, pairs)
	eachChunk(ctx, len(l.cliques), func(from, to int) {
		for at := from; at < to; at++ {
			c := &l.cliques[at]
			c.entries = make([]int32, 0, len(c.members)*(len(c.members)+1)/2)
			for k, i := range c.members {
				for _, j := range c.members[:k+1] {
					c.entries = append(c.entries, int32(pattern.Index(int(max(i, j)), int(min(i, j)))))
				}
			}
		}
	})
	l.analysis, ok = sparse.Analyze(ctx, pattern, allowance)
	return ok && ctx.Err() == nil
}

// Cost is that of one factorisation with its inverse.
func (l *Latent) Cost() cost.Estimate { return l.analysis.Cost }

// parentsOf returns those of target k.
func (l *Latent) parentsOf(k int) []int32 {
	members := l.cliques[l.owner[k]].members
	if k < l.Knots {
		return members[:len(members)-1]
	}
	return members
}

// eachBatch solves the conditionals of all targets, and calls visit with each batch. start makes visit, for one chunk.
func (l *Latent) eachBatch(ctx context.Context, prior Prior, start func(s *systems, scratch *rows.Scratch) (visit func(first, count int))) {
	eachChunk(ctx, l.Len(), func(from, to int) {
		scratch := rows.BorrowScratch()
		defer scratch.Release()
		s := newSystems(prior, l.Nearest, l.X.Cols, scratch)
		visit := start(s, scratch)
		inBatches(from, to, func(lane, k int) {
			s.place(lane, l.X.Row(int(l.targets[k])), l.X, l.parentsOf(k), Observed{})
		}, func(first, count int) {
			s.solve()
			visit(first, count)
		})
	})
}

// Process is a latent approximation under one kernel.
type Process struct {
	*Latent
	Prior
	u         dense.Matrix // a row for each target: the u of its parents, and then its own
	precision []float64    // of the knots, packed
	logDet    float64      // of that
}

// Under reports false if a covariance is not positive definite.
func (l *Latent) Under(ctx context.Context, prior Prior) (*Process, bool) {
	p := &Process{Latent: l, Prior: prior, u: dense.New(l.Len(), l.Nearest+1), precision: make([]float64, l.analysis.Size())}
	l.eachBatch(ctx, prior, func(s *systems, _ *rows.Scratch) func(first, count int) {
		return func(first, count int) {
			for lane := range count {
				u := p.row(first + lane)
				for j := range u {
					u[j] = s.u[s.first(lane, len(u)-1-j)]
				}
			}
		}
	})
	for k, c := range l.cliques[:l.Knots] {
		u := p.row(k)
		c.addOuter(p.precision, 1, u)
		p.logDet += 2 * math.Log(u[len(u)-1])
	}
	total := p.logDet + simd.Sum(p.u.Data)
	return p, !math.IsNaN(total) && !math.IsInf(total, 0)
}

func (p *Process) row(k int) []float64 { return p.u.Row(k)[:len(p.parentsOf(k))+1] }

// addOuter adds weight·v·vᵀ to a packed matrix, for v with an entry for each member.
func (c clique) addOuter(packed []float64, weight float64, v []float64) {
	entries := c.entries
	for i, own := range v {
		own *= weight
		for j, at := range entries[:i+1] {
			packed[at] += own * v[j]
		}
		entries = entries[i+1:]
	}
}

// dot returns Σ v·x over the members, where x has an entry for each knot.
func (c clique) dot(v, x []float64) (sum float64) {
	for j, id := range c.members {
		sum += v[j] * x[id]
	}
	return sum
}
