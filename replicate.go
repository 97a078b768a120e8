package vgauss

import (
	"context"

	"gonum.org/v1/gonum/mat"

	"github.com/vgauss/vgauss/internal/posterior"
	"github.com/vgauss/vgauss/table"
)

// Replicates holds what posterior predictive checks and importance-sampled cross-validation need.
type Replicates struct {
	// Observed holds the target of each usable row: for classes an index of [Model.Classes].
	Observed []float64
	// LogLikelihood, times the row's weight, and Replicated have a row for each draw and a column for each target.
	LogLikelihood, Replicated *mat.Dense

	Findings Findings // why rows were left out
}

// Replicate draws from the posterior at the rows of t, which hold targets. The draws go with those that
// [Model.SampleCoefficients] makes from the same seed.
func (m *Model) Replicate(ctx context.Context, t *table.Table, draws int, seed uint64) (*Replicates, error) {
	if draws < 1 {
		return nil, errNoCount
	}
	observed, err := m.observe(ctx, t)
	if err != nil {
		return nil, err
	}
	n := observed.Len()
	if n == 0 {
		return nil, noRows(observed.Findings, "rows to replicate")
	}
	both, err := m.subject().Replicate(ctx, observed, posterior.Sampling{Draws: draws, Seed: seed})
	if err != nil {
		return nil, err
	}
	return &Replicates{convert(observed.Y, m.recipe.Observed), both.View(0, 0, draws, n).Gonum(), both.View(0, n, draws, n).Gonum(), observed.Findings}, nil
}
