package vgauss

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"math"
	"slices"

	"github.com/vgauss/vgauss/internal/design"
	"github.com/vgauss/vgauss/internal/formula"
	"github.com/vgauss/vgauss/internal/rows"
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
	if failed := m.record.Checks.Failed; failed != nil {
		unit, err := m.avoid(ctx, search, failed)
		if err != nil {
			return nil, err
		}
		aim.Unit *= unit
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

// keepFailed records the rows of t that could be predicted and were not fitted, which to a search are failed trials. Only
// a model that keeps its rows of plain measurements does so, and only for as many as a search could have tried.
func (m *Model) keepFailed(ctx context.Context, t *table.Table, observed *formula.Encoded) error {
	const most = 1000
	c := &m.record.Checks
	if left := t.Len() - observed.Len(); left == 0 || left+len(c.Failed) > most || design.Training(m.posterior.Mode) == nil ||
		m.traits.Target != site.Real || observed.Weight != nil || observed.Offset != nil {
		return nil
	}
	queries, err := m.recipe.Queries(ctx, t)
	if err != nil {
		return err
	}
	fitted := make([]bool, t.Len())
	for i := range observed.Len() {
		fitted[observed.TableRow(i)] = true
	}
	x := rows.AsDense(queries.Source.Whole().X)
	for i := range x.Rows {
		if !fitted[queries.TableRow(i)] {
			c.Failed = append(slices.Clip(c.Failed), x.View(i, 0, 1, x.Cols).Clone().Data)
		}
	}
	return nil
}

func (m *Model) avoid(ctx context.Context, search *design.Search, failed [][]float64) (unit float64, err error) {
	training, columns := design.Training(m.posterior.Mode), m.recipe.Units().Columns
	if training == nil || slices.ContainsFunc(failed, func(row []float64) bool { return len(row) != len(columns) }) {
		return 0, errors.New("the model's record of failed trials is damaged")
	}
	return search.Avoid(ctx, training, failed, columns)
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
