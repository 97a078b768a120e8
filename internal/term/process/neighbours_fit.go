package process

import (
	"cmp"
	"errors"
	"fmt"
	"math"

	"github.com/vgauss/vgauss/internal/cost"
	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/internal/simd"
	"github.com/vgauss/vgauss/internal/vecchia"
)

const (
	mostNearest    = 255
	mostFactorWork = 60 * cost.Budget

	// The fewest and the most parents that are chosen automatically under Gaussian noise, and those of a latent function.
	// With the target, each fills its systems exactly.
	usualNearest, amplestNearest, latentNearest = 19, 47, 11

	// The shares of the budget that an evaluation with the most parents may take, and one factorisation over the knots.
	neighboursShare, knotsShare = 0.04, 0.04
)

// neighbours is the cost of an evaluation by nearest neighbours.
func (s shape) neighbours() cost.Estimate {
	const rowWork, pairWork = 4000, 45
	n, order := float64(s.rows), float64(s.nearest+1)
	work := n * (rowWork + order*order*(pairWork*float64(s.terms)+2*columnWork*float64(s.columns)+order/2))
	if s.iterates {
		work = 2*work + innerIterations*(s.factorWork+n*(cost.Density+cost.Entry*order*order))
	}
	return cost.Estimate{Work: callWork + work, Bytes: 8 * n * order}
}

// nearestFor returns the number of parents for a regression on the fit's rows: as many as their share of the budget
// allows, so that they fall off gradually from an exact fit.
func (s *search) nearestFor(h setting) int {
	size := s.shapeOf(h)
	size.iterates, size.terms, size.columns = false, 1, len(s.Units.Columns)
	groups := mostWithin(neighboursShare*cost.Budget, (amplestNearest+1)/simd.LaneOrder, func(groups int) float64 {
		size.nearest = groups*simd.LaneOrder - 1
		return size.neighbours().Work
	})
	return max(groups*simd.LaneOrder-1, usualNearest)
}

// localRows returns all rows of the source, which must be in this process.
func (s *search) localRows() *rows.Block {
	if s.whole == nil || s.wholeOf != s.source {
		s.wholeOf = s.source
		s.whole, _ = allRows(s.source.(*rows.Local)) // the sample had rows with weight
	}
	return s.whole
}

func (s *search) neighbourSolver(h setting) solver {
	if s.gaussian() {
		return newNeighbourRegression(h.near, s.localRows())
	}
	return &neighbourLatent{data: s.localRows(), inner: &s.inner}
}

// wholeNeighbourhood returns that of the fit itself, on all the points.
func (s *search) wholeNeighbourhood(h setting, points *vecchia.Points) (*neighbourhood, error) {
	if s.gaussian() {
		near := &neighbourhood{points: points, nearest: cmp.Or(s.Nearest, s.nearestFor(h))}
		near.graph = points.Graph(s.ctx, near.nearest, func(int) bool { return true })
		return near, s.ctx.Err()
	}
	// In the plane, a factorisation over k knots with m parents each takes about 100·(mk)^1.5. In more dimensions it takes
	// more, and the knots are fewer. They grow with the parents, so that asking for more of those approaches an exact fit.
	const planarWork, fewerKnots = 100, 0.6
	near := &neighbourhood{points: points, nearest: cmp.Or(s.Nearest, latentNearest)}
	growth := max(float64(near.nearest)/latentNearest, 1)
	knots := min(growth*math.Pow(knotsShare*cost.Budget/planarWork, 2.0/3)/latentNearest, float64(points.Len()))
	allowance := min(2*knotsShare*cost.Budget*growth*growth*growth, mostFactorWork/2)
	for ; s.ctx.Err() == nil; knots *= fewerKnots {
		var ok bool
		if near.latent, ok = vecchia.NewLatent(s.ctx, points, max(int(knots), 1), near.nearest, allowance); ok {
			return near, nil
		}
	}
	return nil, s.ctx.Err()
}

// metricHasMoved reports whether the length-scales are far from those in which the neighbours were found.
func (h setting) metricHasMoved() bool {
	const negligible, far = 0.05, 1.5
	before := h.near.points.Metric
	for j, factor := range h.kernel.Metric(len(before)) {
		if ratio := (factor + negligible) / (before[j] + negligible); max(ratio, 1/ratio) > far {
			return true
		}
	}
	return false
}

// learnNeighbours maximises the likelihood of all rows, from a start whose points are arranged. If those then no longer
// suit the length-scales, it arranges them again.
func (s *search) learnNeighbours(start setting) (optimum, error) {
	const mostRounds = 2
	best, err := s.learnOn(start.near.points, start)
	for round := 0; round < mostRounds && err == nil && best.metricHasMoved(); round++ {
		best, err = s.learnOn(arrange(s.ctx, best.setting, s.localRows(), best.kernel.Metric(len(s.Units.Columns))), best.setting)
	}
	return best, err
}

func (s *search) learnOn(points *vecchia.Points, start setting) (best optimum, err error) {
	if start.near, err = s.wholeNeighbourhood(start, points); err != nil {
		return best, err
	}
	// Steps on a part of the conditionals spare most of those on all.
	const part = 12
	if s.gaussian() && points.Len() > part*scoutedPoints/3 {
		partial := start
		partial.near = &neighbourhood{points: points, nearest: start.near.nearest, graph: start.near.graph.Thinned(scoutedPoints, part)}
		e := s.neighboursEffort(points.Len())
		e.stage = fmt.Sprintf("neighbours of %d rows", len(partial.near.graph.Targets))
		if best, err = s.maximize(s.solverFor(partial), partial, e); err != nil {
			return best, err
		}
		best.near = start.near
		start = best.setting
	}
	return s.maximize(s.solverFor(start), start, s.neighboursEffort(points.Len()))
}

// neighboursEffort ends a search when what is left to gain is too little to change a prediction.
func (s *search) neighboursEffort(n int) effort {
	tolerance := 2e-5 * float64(max(n, 200))
	if s.Optimize {
		tolerance = min(tolerance, 0.01)
	}
	return effort{tolerance: tolerance, iterations: s.iterations(100)}
}

var errRemoteNeighbours = errors.New("a nearest-neighbour fit needs its rows in this process; use --inducing")
