package vgauss

import (
	"context"
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/vgauss/vgauss/internal/memory"
	"github.com/vgauss/vgauss/rows"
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
	if mean, covariance, err = m.joint(ctx, b); err != nil {
		return nil, nil, err
	}
	for i := range mean {
		mean[i] = m.userValue(mean[i] + valueOr(b.Offset, i, 0))
	}
	covariance.ScaleSym(m.recipe.TargetScale*m.recipe.TargetScale, covariance)
	return mean, covariance, nil
}

// joint returns the moments of the mixture of components, in scaled units and without offsets.
func (m *Model) joint(ctx context.Context, b *rows.Block) ([]float64, *mat.SymDense, error) {
	k := m.components[0].Function.Outputs()
	n := b.Len() * k
	if need := 8 * 4 * math.Pow(float64(n), 2); need > memory.Limit() {
		return nil, nil, fmt.Errorf("the covariance of %d rows needs %s of memory", b.Len(), memory.Format(need))
	}
	mean, covariance, seen := make([]float64, n), mat.NewSymDense(n, nil), 0.0
	for _, c := range m.components {
		shift := make([]float64, n)
		err := rows.NewLocal(b).Each(ctx, func(first int, part *rows.Block, scratch *rows.Scratch) {
			c.Function.Marginals(part.X, shift[first*k:][:part.Len()*k], nil, scratch)
		})
		if err != nil {
			return nil, nil, err
		}
		floats.AddScaled(covariance.RawSymmetric().Data, c.Weight, c.Function.Covariance(ctx, b.X, nil).Clone().Data)
		// The spread between the components' means, by Welford's update.
		floats.Sub(shift, mean)
		covariance.SymRankOne(covariance, c.Weight*seen/(seen+c.Weight), mat.NewVecDense(n, shift))
		seen += c.Weight
		floats.AddScaled(mean, c.Weight/seen, shift)
	}
	return mean, covariance, ctx.Err()
}
