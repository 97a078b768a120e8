package vgauss

import (
	"context"

	"github.com/vgauss/vgauss/internal/formula"
	"github.com/vgauss/vgauss/rows"
	"github.com/vgauss/vgauss/site"
	"github.com/vgauss/vgauss/table"
)

// Data is a set of training rows, wherever they are. Everything that passes through it can be
// sent to another process and merged.
type Data interface {
	// Header returns a table with the data's columns. It need have no rows.
	Header() *table.Table
	// Survey measures all rows for the draft's current round.
	Survey(ctx context.Context, draft *formula.Draft) (*formula.Survey, error)
	// Rows returns the rows that the recipe makes, if the likelihood admits every target.
	Rows(ctx context.Context, recipe *formula.Recipe, likelihood site.Site) (rows.Source, error)
}

// Local is the [Data] of one table in this process.
type Local struct {
	Table    *table.Table
	observed *formula.Encoded
}

// Header implements [Data].
func (l *Local) Header() *table.Table { return l.Table }

// Survey implements [Data].
func (l *Local) Survey(ctx context.Context, draft *formula.Draft) (*formula.Survey, error) {
	return draft.Survey(ctx, l.Table)
}

// Rows implements [Data].
func (l *Local) Rows(ctx context.Context, recipe *formula.Recipe, likelihood site.Site) (_ rows.Source, err error) {
	if l.observed, err = observe(ctx, recipe, likelihood, l.Table); err != nil {
		return nil, err
	}
	return l.observed.Source, nil
}

// observe returns the usable rows of t with their targets, all of which the likelihood admits.
func observe(ctx context.Context, recipe *formula.Recipe, likelihood site.Site, t *table.Table) (*formula.Encoded, error) {
	observed, err := recipe.Observations(ctx, t)
	if err != nil || likelihood.Traits().Target == site.Real {
		return observed, err
	}
	for i, y := range observed.Y {
		if err := likelihood.Check(y, valueOr(observed.Trials, i, 1)); err != nil {
			return nil, &DataError{Row: t.First + observed.TableRow(i) + 1, Column: recipe.Target.Name, Cause: err.Error()}
		}
	}
	return observed, nil
}

// valueOr reads a block's vector, for which nil stands for a constant.
func valueOr(values []float64, i int, constant float64) float64 {
	if values == nil {
		return constant
	}
	return values[i]
}

// noRows is the error for data that has none of what is wanted: the reason why a row was left out, if one was.
func noRows(findings formula.Findings, wanted string) error {
	if err := findings.Err(); err != nil {
		return err
	}
	return &DataError{Cause: "there are no " + wanted}
}
