package model

import (
	"context"
	"math"

	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/internal/simd"
	"github.com/vgauss/vgauss/site"
)

// Combination returns the posterior of Σ weights[i]·βᵢ, for βᵢ in the order of [Table.Names], as a mixture of normals.
func (t *Table) Combination(ctx context.Context, weights []float64) site.Predictive {
	// The sum is Σₖ hₖᵀwₖ over the solver's coefficients wₖ of each class, apart from constants and cut points.
	k := t.outputs
	h := dense.New(k, t.Columns)
	for i, s := range t.slots {
		switch {
		case weights[i] == 0:
		case !s.isCut:
			t.toUser.AddRow(h.Row(int(s.class)), int(s.column), weights[i])
			for class := 0; class < k && k > 1; class++ {
				t.toUser.AddRow(h.Row(class), int(s.column), -weights[i]/float64(k))
			}
		case t.HasIntercept():
			t.toUser.AddRow(h.Row(0), 0, -weights[i])
		}
	}
	change := make([]float64, len(t.slots))
	var mixture site.Predictive
	for c, node := range t.nodes {
		variance, covariance := 0.0, t.stretches[c].addCovariance(node.Function().Covariance(ctx, rows.Compress(h), nil), rows.Compress(h), nil)
		for line := range t.cutSpreads[c].Rows {
			t.apply(change, t.cutSpreads[c].Row(line), 0)
			variance += math.Pow(simd.Dot(change, weights), 2)
		}
		for at := range k * k {
			variance += covariance.At(at/k*(k+1), at%k*(k+1))
		}
		mixture.Components = append(mixture.Components, site.Component{
			Weight: t.weights[c], Site: node.Site, Mean: simd.Dot(t.means[c], weights), Variance: max(variance, 0),
		})
	}
	return mixture
}
