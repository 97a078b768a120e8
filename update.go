package vgauss

import (
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/vgauss/vgauss/internal/formula"
	"github.com/vgauss/vgauss/internal/posterior"
	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/table"
)

// Update returns the model that a fit to the earlier rows and the added ones would give, at the same
// hyperparameters and scaling. It starts from the stored posterior. The rows may be in new groups.
//
// Previous holds the earlier rows. It may be nil where the posterior says all that they do, or the
// model keeps them; otherwise the error is [ErrNeedPrevious]. Without it the checks are not run.
func (m *Model) Update(ctx context.Context, added, previous *table.Table) (*Model, error) {
	start := time.Now()
	recipe, later, err := m.observeAdded(ctx, added)
	if err != nil {
		return nil, err
	}
	all, more := trainingOf(later), posterior.Addition{Recipe: recipe, Added: later.Source}
	if previous != nil {
		held, err := m.recognize(ctx, previous)
		if err != nil {
			return nil, fmt.Errorf("--previous: %w", err)
		}
		if recipe != m.recipe {
			observed, err := recipe.Observations(ctx, previous)
			if err != nil {
				return nil, err
			}
			held = trainingOf(observed)
		}
		all, more.Previous = held.followedBy(all, previous.Len()), held.source
	}
	p, err := m.posterior.Update(ctx, more)
	if err != nil {
		return nil, err
	}
	r := m.recordWith(recipe, later, added.Notes)
	if r.Recipe, err = r.Recipe.Including(ctx, later.Source); err != nil {
		return nil, err
	}
	censored, err := m.censoredWeight(ctx, later.Source)
	if err != nil {
		return nil, err
	}
	r.Censored += censored
	updated, fitted := newModel(r, p), time.Now()
	if earlier := m.record.Checksum; earlier != nil {
		checksum, err := recipe.Checksum(ctx, later.Source)
		if err != nil {
			return nil, err
		}
		updated.record.Checksum = new(earlier.Plus(checksum))
	}
	if previous != nil {
		err = updated.diagnose(ctx, all, 0)
	} else {
		updated.record.Checks.LatentRange = m.record.Checks.LatentRange
		err = updated.widenLatentRange(ctx, all)
	}
	if err != nil {
		return nil, err
	}
	if err := updated.keepFailed(ctx, added, later); err != nil {
		return nil, err
	}
	updated.seconds = &Seconds{Fit: fitted.Sub(start).Seconds(), Diagnose: time.Since(fitted).Seconds()}
	return updated, nil
}

// recordWith returns the model's record with more rows, and no checks.
func (m *Model) recordWith(recipe *formula.Recipe, added *formula.Encoded, notes []string) record {
	r := m.record
	r.Recipe = recipe
	for i, y := range added.Y {
		weight := valueOr(added.Weight, i, 1) * valueOr(added.Trials, i, 1)
		if r.Weight += weight; added.Weighting == rows.Precisions {
			r.LogWeight += math.Log(weight)
		}
		r.TargetMean += (m.recipe.Observed(y) - r.TargetMean) * weight / r.Weight
	}
	r.Rows += added.Len()
	r.DataNotes = slices.Concat(r.DataNotes, notes, added.Findings.Notes("left out of an update"))
	r.Checks = checks{Failed: r.Checks.Failed}
	return r
}

// observeAdded returns the rows to add, and the recipe that knows any new groups among them.
func (m *Model) observeAdded(ctx context.Context, t *table.Table) (*formula.Recipe, *formula.Encoded, error) {
	added, err := m.observe(ctx, t)
	if err != nil {
		return nil, nil, err
	}
	for _, f := range added.Findings {
		if f.Cause == formula.UnseenLevel || f.Cause == formula.NewLevel {
			example := f.Examples[0]
			return nil, nil, &DataError{Row: example.Row, Column: f.Column,
				Cause: fmt.Sprintf("the model has no coefficient for the new level %q, and an update adds none: fit all rows afresh", example.Value)}
		}
	}
	if added.Len() == 0 {
		return nil, nil, noRows(added.Findings, "rows to add")
	}
	if added.NewGroups == 0 && !added.Beyond {
		return m.recipe, added, nil
	}
	recipe, err := m.recipe.WithGroups(ctx, t)
	if err != nil {
		return nil, nil, err
	}
	added, err = recipe.Observations(ctx, t)
	return recipe, added, err
}
