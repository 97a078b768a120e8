package design

import (
	"cmp"
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/vgauss/vgauss/internal/ascent"
	"github.com/vgauss/vgauss/internal/formula"
	"github.com/vgauss/vgauss/internal/posterior"
	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/internal/spec"
	"github.com/vgauss/vgauss/table"
)

// Search finds the points of a space with the greatest expected improvement.
type Search struct {
	Space
	Components []posterior.Component
	Goal       Goal
	Encode     func(ctx context.Context, points [][]float64) (*rows.Block, error)
	Seed       uint64

	Good    [][]float64 // measured points near which to look closely
	Spent   [][]float64 // points not to suggest again, unless no other is found
	Pending [][]float64 // points that are being measured
}

// NewSearch returns a search under a fitted model, whose inputs are the dimensions of the space.
func NewSearch(space Space, recipe *formula.Recipe, p *posterior.Posterior, goal Goal) *Search {
	return &Search{Space: space, Components: p.Components(), Goal: goal, Seed: goal.Seed, Encode: func(ctx context.Context, points [][]float64) (*rows.Block, error) {
		queries, err := recipe.Queries(ctx, space.Table(points))
		if err != nil {
			return nil, err
		}
		if fault, ok := errors.AsType[*table.Error](queries.Findings.Err()); ok {
			return nil, spec.Errorf("the model cannot predict all of the space: in %q, %s", fault.Column, fault.Cause)
		}
		return queries.Source.Whole(), nil
	}}
}

// scored is a point with its log expected improvement.
type scored struct {
	point []float64
	score float64
}

func (s *Search) scores(ctx context.Context, points [][]float64) ([]float64, error) {
	block, err := s.Encode(ctx, slices.Concat(s.Pending, points))
	if err != nil {
		return nil, err
	}
	pool, err := NewPool(ctx, s.Components, block, s.Goal)
	if err != nil {
		return nil, err
	}
	pool.Pick(ctx, 0, len(s.Pending))
	scores, err := pool.Scores(ctx)
	return scores[len(s.Pending):], err
}

// rank returns points in order, the best first.
func (s *Search) rank(ctx context.Context, points [][]float64) ([]scored, error) {
	scores, err := s.scores(ctx, points)
	ranked := make([]scored, len(scores))
	for i, score := range scores {
		ranked[i] = scored{points[i], score}
	}
	slices.SortFunc(ranked, scored.compare)
	return ranked, err
}

func (a scored) compare(b scored) int { return cmp.Compare(b.score, a.score) }

// Next returns the best point, given the pending ones, with its log expected improvement. The point is then pending.
// It scores so many random points and some near the good ones, and climbs from the best of each sort.
func (s *Search) Next(ctx context.Context, samples, climbs int) (point []float64, score float64, err error) {
	random := rand.New(rand.NewPCG(s.Seed, uint64(len(s.Pending)+len(s.Spent))))
	var anywhere, nearby [][]float64
	for i := range samples {
		if anywhere = append(anywhere, s.random(random)); len(s.Good) > 0 && i%4 == 0 {
			nearby = append(nearby, s.near(s.Good[i/4%len(s.Good)], random))
		}
	}
	var found []scored
	for _, points := range [][][]float64{anywhere, nearby} {
		if len(points) == 0 {
			continue
		}
		ranked, err := s.rank(ctx, points)
		if err != nil {
			return nil, 0, err
		}
		for _, start := range ranked[:min(climbs, len(ranked))] {
			top, err := s.climb(ctx, start)
			if err != nil {
				return nil, 0, err
			}
			found = append(found, top)
		}
		found = append(found, ranked...)
	}
	slices.SortFunc(found, scored.compare)
	best := found[max(slices.IndexFunc(found, s.isNew), 0)]
	s.Pending = append(slices.Clip(s.Pending), best.point)
	return best.point, best.score, nil
}

func (s *Search) isNew(c scored) bool {
	return !s.holds(s.Spent, c.point) && !s.holds(s.Pending, c.point)
}

// near returns a random neighbour, at a distance between a thousandth and a third of the space.
func (s *Search) near(centre []float64, random *rand.Rand) []float64 {
	point, radius := make([]float64, len(centre)), 0.3*math.Pow(0.003, random.Float64())
	for j := range s.Space {
		d := &s.Space[j]
		point[j] = d.value(d.share(centre[j]) + radius*random.NormFloat64())
	}
	return point
}

// climb alternates between the continuous dimensions and the others, until a change of one of those gains nothing.
func (s *Search) climb(ctx context.Context, from scored) (_ scored, err error) {
	const mostRounds = 20
	for range mostRounds {
		if from, err = s.ascend(ctx, from); err != nil {
			return from, err
		}
		neighbours := s.neighbours(from.point)
		if neighbours == nil {
			break
		}
		ranked, err := s.rank(ctx, neighbours)
		best := slices.IndexFunc(ranked, s.isNew)
		if err != nil || best < 0 || ranked[best].score <= from.score {
			return from, err
		}
		from = ranked[best]
	}
	return from, nil
}

// neighbours returns the points with another choice, or with a whole number moved by a power of two.
func (s *Search) neighbours(point []float64) (list [][]float64) {
	for j, d := range s.Space {
		for step := 1.0; d.Whole && step <= d.High-d.Low; {
			for _, v := range []float64{point[j] - step, point[j] + step} {
				if v >= d.Low && v <= d.High {
					list = append(list, slices.Clone(point))
					list[len(list)-1][j] = v
				}
			}
			if d.Choices != nil {
				step++
			} else {
				step *= 2
			}
		}
	}
	return list
}

// ascend runs L-BFGS over the continuous dimensions. One batch gives a value and its differences, under any model.
func (s *Search) ascend(ctx context.Context, from scored) (scored, error) {
	const step = 1e-6
	var free []int
	var start []float64
	for j := range s.Space {
		if d := &s.Space[j]; !d.Whole {
			free, start = append(free, j), append(start, d.share(from.point[j]))
		}
	}
	if free == nil || math.IsInf(from.score, -1) || math.IsNaN(from.score) {
		return from, nil
	}
	at := func(shares []float64) []float64 {
		point := slices.Clone(from.point)
		for k, j := range free {
			point[j] = s.Space[j].value(shares[k])
		}
		return point
	}
	result, err := ascent.Maximize(func(shares, gradient []float64) (float64, error) {
		points := [][]float64{at(shares)}
		for k, j := range free {
			gradient[k] = math.Copysign(step, 0.5-shares[k]) // inwards
			points = append(points, slices.Clone(points[0]))
			points[k+1][j] = s.Space[j].value(shares[k] + gradient[k])
		}
		scores, err := s.scores(ctx, points)
		if err != nil {
			return 0, err
		}
		for k := range gradient {
			gradient[k] = (scores[k+1] - scores[0]) / gradient[k]
		}
		return scores[0], nil
	}, start, ascent.Settings{
		Lower: make([]float64, len(free)), Upper: slices.Repeat([]float64{1}, len(free)), Tolerance: 0.01, MaxIterations: 30, MaxStep: 0.1, Memory: 8,
	})
	if errors.Is(err, ascent.ErrStart) {
		return from, nil
	}
	if err != nil {
		return from, err
	}
	return scored{at(result.X), result.Value}, nil
}
