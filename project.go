package vgauss

import (
	"context"
	"math"
	"slices"
	"strconv"

	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/internal/spec"
	"github.com/vgauss/vgauss/internal/vdmgp"
	"github.com/vgauss/vgauss/table"
)

// Direction is one direction of a VDMGP's projection.
type Direction struct {
	// Strength is how far the fitted function moves when a row's coordinate is drawn anew, in the units of an
	// input's relevance.
	Strength float64 `json:"strength"`
	// Spread is the standard deviation of the coordinate, in length-scales.
	Spread float64 `json:"spread"`
	// Active says that the effect's variance is at least 1% of the fitted function's, or 10% of the noise's.
	Active   bool      `json:"active"`
	Loadings []Loading `json:"loadings"`
}

// Loading is the posterior of one entry of a direction, in length-scales for each of the column's own units.
type Loading struct {
	Name string  `json:"name"`
	Mean float64 `json:"mean"`
	SD   float64 `json:"sd"`
	// Standardized is the mean for each standard deviation of the column, which compares between columns.
	Standardized float64 `json:"standardized"`
}

func directionsOf(p *vdmgp.Conditional) (directions []Direction) {
	for _, d := range p.Directions() {
		next := Direction{Strength: d.Strength, Spread: d.Spread, Active: d.Active}
		for _, l := range d.Loadings {
			next.Loadings = append(next.Loadings, Loading(l))
		}
		directions = append(directions, next)
	}
	return directions
}

// Project returns each row's latent coordinates under a VDMGP or SPGP-DR, as the columns z1, z2, … in the order of the
// summary's directions. They are in length-scales, from the mean of the training rows. A row that could not be used
// is NaN, and the findings say why. A model that found no direction gives one column of zeros.
func (m *Model) Project(ctx context.Context, t *table.Table) ([]table.Column, Findings, error) {
	p, ok := m.posterior.Mode.(*vdmgp.Conditional)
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
