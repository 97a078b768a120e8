package vgauss

import (
	"context"
	"math"
	"slices"
	"strconv"

	"github.com/vgauss/vgauss/internal/formula"
	"github.com/vgauss/vgauss/internal/spec"
	"github.com/vgauss/vgauss/internal/vdmgp"
	"github.com/vgauss/vgauss/rows"
	"github.com/vgauss/vgauss/table"
)

// Direction is one direction of a VDMGP's projection, with its loadings.
type Direction = vdmgp.Direction

// Project returns each row's latent coordinates under a VDMGP or SPGP-DR, as the columns z1, z2, … in the order of the
// summary's directions. They are in length-scales, from the mean of the training rows. A row that could not be used
// is NaN, and the findings say why. A model that found no direction gives one column of zeros.
func (m *Model) Project(ctx context.Context, t *table.Table) ([]table.Column, formula.Findings, error) {
	p, ok := m.posterior.(*vdmgp.Posterior)
	if !ok {
		return nil, nil, spec.Errorf("only a vdmgp or spgp-dr model has latent coordinates; this is a %s model", m.record.Model)
	}
	queries, err := m.recipe.Queries(ctx, t)
	if err != nil {
		return nil, nil, err
	}
	k := p.Dimensions()
	columns := make([]table.Column, max(k, 1))
	for c := range columns {
		columns[c] = table.Numbers("z"+strconv.Itoa(c+1), slices.Repeat([]float64{math.NaN()}, t.Len()))
	}
	return columns, queries.Findings, queries.Source.Each(ctx, func(first int, b *rows.Block, scratch *rows.Scratch) {
		means := scratch.Floats(b.Len() * len(columns))
		clear(means)
		p.Project(b.X, means)
		for at, v := range means {
			columns[at%len(columns)].Numbers[queries.TableRow(first+at/len(columns))] = v
		}
	})
}
