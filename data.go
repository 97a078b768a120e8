package vgauss

import (
	"context"

	"github.com/vgauss/vgauss/internal/formula"
	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/site"
	"github.com/vgauss/vgauss/table"
)

// data is a set of training rows, wherever they are. Everything that passes through it can be
// sent to another process and merged.
type data interface {
	// Header returns a table with the data's columns. It need have no rows.
	Header() *table.Table
	// Survey measures all rows for the draft's current round.
	Survey(ctx context.Context, draft *formula.Draft) (*formula.Survey, error)
	// Rows returns the rows that the recipe makes, if the likelihood admits every target.
	Rows(ctx context.Context, recipe *formula.Recipe, likelihood site.Site) (rows.Source, error)
}

// localData is the data of one table in this process.
type localData struct {
	table    *table.Table
	survey   *formula.Survey // the last
	observed *formula.Encoded
}

func (l *localData) Header() *table.Table { return l.table }

func (l *localData) Survey(ctx context.Context, draft *formula.Draft) (_ *formula.Survey, err error) {
	l.survey, err = draft.Survey(ctx, l.table)
	return l.survey, err
}

func (l *localData) Rows(ctx context.Context, recipe *formula.Recipe, likelihood site.Site) (_ rows.Source, err error) {
	l.observed, err = recipe.Observe(ctx, l.table, likelihood, l.survey)
	if err != nil {
		return nil, err
	}
	return l.observed.Source, nil
}

// valueOr reads a block's vector, for which nil stands for a constant.
func valueOr(values []float64, i int, constant float64) float64 {
	if values == nil {
		return constant
	}
	return values[i]
}

// noRows is the error for data that has none of what is wanted: the reason why a row was left out, if one was.
func noRows(findings Findings, wanted string) error {
	if err := findings.Err(); err != nil {
		return err
	}
	return &DataError{Cause: "there are no " + wanted}
}

// observe returns the usable rows of t with their targets, all of which the likelihood admits.
func (m *Model) observe(ctx context.Context, t *table.Table) (*formula.Encoded, error) {
	return m.recipe.Observe(ctx, t, m.posterior.Mode.Site(), nil)
}
