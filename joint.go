package vgauss

import (
	"context"

	"gonum.org/v1/gonum/mat"

	"github.com/vgauss/vgauss/table"
)

// Joint returns the posterior mean and covariance of the latent function at the rows of t, all of
// which must be usable. A softmax has a value for each class, row after row.
func (m *Model) Joint(ctx context.Context, t *table.Table) (mean []float64, covariance *mat.SymDense, err error) {
	queries, err := m.recipe.Queries(ctx, t)
	if err != nil {
		return nil, nil, err
	}
	if queries.Len() < max(t.Len(), 1) {
		return nil, nil, noRows(queries.Findings, "rows")
	}
	b := queries.Source.Whole()
	mean, scaled, err := m.posterior.Joint(ctx, b)
	if err != nil {
		return nil, nil, err
	}
	slopes := make([]float64, len(mean)) // a warp is linearised about each mean
	for i := range mean {
		f := mean[i] + valueOr(b.Offset, i, 0)
		mean[i], slopes[i] = m.userValue(f), m.recipe.UserSlope(f)
	}
	scaled.ScaleRows(slopes)
	scaled.T().ScaleRows(slopes)
	return mean, mat.NewSymDense(len(mean), scaled.Data), nil
}
