package vdmgp

import (
	"context"
	"slices"

	"github.com/vgauss/vgauss/internal/posterior"
	"github.com/vgauss/vgauss/internal/rows"
)

// Update returns the posterior given the added rows and the previous ones, which it needs. The amplitude, the
// likelihood and the number of directions stay. VDMGP refits q(W) and the inducing points from where they are; for
// SPGP-DR those are hyperparameters too.
func (p *Conditional) Update(ctx context.Context, more posterior.Addition) (posterior.Conditional, error) {
	added, previous := more.Added, more.Previous
	if previous == nil {
		return nil, posterior.ErrNeedPrevious
	}
	o := Options{Site: p.model.site, Units: p.Units, ProjectionPrior: p.Prior, PointEstimate: p.PointEstimate}
	if p.Diagonal {
		o.Projection = "diagonal"
	}
	prior, err := parsePrior(p.Prior)
	if err != nil {
		return nil, err
	}
	s, err := newSearch(ctx, previous, o, p.columns, prior)
	if err != nil {
		return nil, err
	}
	all := objective{source: rows.Join(previous, added), columns: p.columns, prior: prior}
	totals, err := all.source.Sum(ctx, &columnsPass{p.columns.centre, o.Site})
	if err != nil {
		return nil, err
	}
	all.weight = totals[0]
	if p.PointEstimate {
		all.prior = nil
	}
	e := s.lastEffort()
	e.holdScales, e.holdGeometry = true, p.PointEstimate
	best, err := s.maximize(&all, p.model, p.function, e)
	if err != nil {
		return nil, err
	}
	updated, err := s.posterior(best)
	if err == nil {
		updated.Summary.Notes = slices.Clone(p.Summary.Notes)
	}
	return updated, err
}
