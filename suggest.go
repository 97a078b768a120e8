package vgauss

import (
	"context"
	"fmt"
	"iter"
	"math"
	"slices"

	"github.com/vgauss/vgauss/internal/design"
	"github.com/vgauss/vgauss/internal/formula"
	"github.com/vgauss/vgauss/internal/spec"
	"github.com/vgauss/vgauss/site"
	"github.com/vgauss/vgauss/table"
)

// Goal is what further measurements are for.
type Goal string

// The goals. Learn gains a fall in the mean log loss of the other candidates, in nats. The others gain the expected
// improvement of the latent function over its best fitted value at the training rows.
const (
	Learn    Goal = "learn"
	Maximize Goal = "maximize"
	Minimize Goal = "minimize"
)

var (
	signs      = map[Goal]float64{"": 0, Learn: 0, Maximize: 1, Minimize: -1}
	errNoCount = spec.Errorf("-n must be at least 1")
)

// Suggestions are the rows to measure next, the best first.
type Suggestions struct {
	Rows  []int     // among the candidates, counted from 1
	Gains []float64 // of each, once those before it are measured
	Table *table.Table

	Findings Findings // why candidates were passed over
}

// Suggest chooses n different rows of candidates to measure next.
func (m *Model) Suggest(ctx context.Context, candidates *table.Table, n int, goal Goal) (*Suggestions, error) {
	return m.SuggestFrom(ctx, func(yield func(*table.Table, error) bool) {
		const batch = 1 << 16
		for from := 0; from == 0 || from < candidates.Len(); from += batch {
			if !yield(candidates.Slice(from, min(from+batch, candidates.Len())), nil) {
				return
			}
		}
	}, n, goal)
}

// SuggestIn chooses n points of a space, which is written as for [NewOptimizer] and has a dimension for each of the
// model's inputs. The result has no Rows.
func (m *Model) SuggestIn(ctx context.Context, space string, n int, goal Goal) (*Suggestions, error) {
	const samples, climbs = 2048, 4
	parsed, err := m.parseSpace(space)
	if err != nil {
		return nil, err
	}
	aim, err := m.aim(goal, n)
	if err != nil {
		return nil, err
	}
	search, sample := design.NewSearch(parsed, m.recipe, m.posterior, aim), parsed.Sample(max(samples, n), aim.Seed)
	if _, err := search.Encode(ctx, sample); err != nil {
		return nil, err
	}
	if aim.Sign == 0 {
		chosen, err := m.Suggest(ctx, parsed.Table(sample), n, goal)
		if err == nil {
			chosen.Rows = nil
		}
		return chosen, err
	}
	var gains []float64
	for range n {
		_, score, err := search.Next(ctx, samples, climbs)
		if err != nil {
			return nil, err
		}
		gains = append(gains, aim.Unit*math.Exp(score))
	}
	return &Suggestions{Gains: gains, Table: parsed.Table(search.Pending)}, nil
}

func (m *Model) parseSpace(text string) (design.Space, error) {
	space, err := design.ParseSpace(text)
	if err != nil {
		return nil, err
	}
	names := convert(m.inputs, func(in formula.Input) string { return table.Fold(in.Name) })
	for _, d := range space {
		at := slices.Index(names, table.Fold(d.Name))
		if at < 0 {
			return nil, spec.Errorf("the space has %q, which is no input of the model%s", d.Name, spec.DidYouMean(d.Name, names))
		}
		names = slices.Delete(names, at, at+1)
	}
	if len(names) > 0 {
		return nil, spec.Errorf("the space lacks the input %q; to hold it at one value, write choice(VALUE)", names[0])
	}
	return space, nil
}

// SuggestFrom is [Model.Suggest] in bounded memory, for candidates that come in batches. The choice
// is the same, but it may range over them more than once.
func (m *Model) SuggestFrom(ctx context.Context, candidates iter.Seq2[*table.Table, error], n int, goal Goal) (*Suggestions, error) {
	aim, err := m.aim(goal, n)
	if err != nil {
		return nil, err
	}
	s, err := design.Select(ctx, m.recipe, m.posterior, aim, candidates, n)
	switch {
	case err != nil:
		return nil, err
	case s.Usable == 0:
		return nil, noRows(s.Findings, "candidates")
	case s.Usable < n:
		return nil, &DataError{Cause: fmt.Sprintf("cannot choose %d rows from %d usable candidates", n, s.Usable)}
	}
	return &Suggestions{s.Rows, s.Gains, s.Table, s.Findings}, nil
}

func (m *Model) aim(goal Goal, n int) (design.Goal, error) {
	sign, known := signs[goal]
	extremes := m.record.Checks.LatentRange
	switch {
	case n < 1:
		return design.Goal{}, errNoCount
	case !known:
		return design.Goal{}, spec.Unknown("goal", string(goal), []string{string(Learn), string(Maximize), string(Minimize)})
	case sign == 0:
		return design.Goal{Seed: uint64(m.record.Rows)}, nil
	case m.traits.Target == site.Categorical:
		return design.Goal{}, spec.Errorf("--goal %s has no meaning for classes with no order", goal)
	case extremes == nil:
		return design.Goal{}, spec.Errorf("--goal %s needs the best training row, which a fit to remote rows does not record", goal)
	}
	best := max(sign*extremes[0], sign*extremes[1])
	return design.Goal{Sign: sign, Best: best, Unit: m.recipe.UserSlope(sign * best), Measured: design.NoiseFree(m.posterior.Mode), Seed: uint64(m.record.Rows)}, nil
}
