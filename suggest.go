package vgauss

import (
	"context"
	"fmt"
	"iter"

	"github.com/vgauss/vgauss/internal/design"
	"github.com/vgauss/vgauss/internal/formula"
	"github.com/vgauss/vgauss/internal/spec"
	"github.com/vgauss/vgauss/site"
	"github.com/vgauss/vgauss/table"
)

// Goal is what further measurements are for.
type Goal string

// The goals. Learn ranks rows by their information, in nats. The others rank them by the expected
// improvement of the latent function over its best fitted value at the training rows.
const (
	Learn    Goal = "learn"
	Maximize Goal = "maximize"
	Minimize Goal = "minimize"
)

// Suggestions are the rows to measure next, the best first.
type Suggestions struct {
	Rows  []int     // among the candidates, counted from 1
	Gains []float64 // of each, once those before it are measured
	Table *table.Table

	Findings formula.Findings // why candidates were passed over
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

// SuggestFrom is [Model.Suggest] in bounded memory, for candidates that come in batches. The choice
// is the same, but it may range over them more than once.
func (m *Model) SuggestFrom(ctx context.Context, candidates iter.Seq2[*table.Table, error], n int, goal Goal) (*Suggestions, error) {
	aim, err := m.aim(goal)
	if err != nil {
		return nil, err
	}
	if n < 1 {
		return nil, spec.Errorf("-n must be at least 1")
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

func (m *Model) aim(goal Goal) (design.Goal, error) {
	sign, known := map[Goal]float64{"": 0, Learn: 0, Maximize: 1, Minimize: -1}[goal]
	extremes := m.record.Checks.LatentRange
	switch {
	case !known:
		return design.Goal{}, spec.Unknown("goal", string(goal), []string{string(Learn), string(Maximize), string(Minimize)})
	case sign == 0:
		return design.Goal{}, nil
	case m.traits.Target == site.Categorical:
		return design.Goal{}, spec.Errorf("--goal %s has no meaning for classes with no order", goal)
	case extremes == nil:
		return design.Goal{}, spec.Errorf("--goal %s needs the best training row, which a fit to remote rows does not record", goal)
	}
	return design.Goal{Sign: sign, Best: max(sign*extremes[0], sign*extremes[1])}, nil
}
