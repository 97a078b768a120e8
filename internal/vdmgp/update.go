package vdmgp

import (
	"context"
	"slices"

	"github.com/vgauss/vgauss/internal/fit"
	"github.com/vgauss/vgauss/internal/simd"
	"github.com/vgauss/vgauss/rows"
)

// Update returns the posterior given the added rows and the previous ones, which it needs. The amplitude, the
// likelihood and the number of directions stay. VDMGP refits q(W) and the inducing points from where they are; for
// SPGP-DR those are hyperparameters too.
func (p *Posterior) Update(ctx context.Context, added, previous rows.Source) (*Posterior, error) {
	if previous == nil {
		return nil, fit.ErrNeedPrevious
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
	all := objective{source: both{previous, added}, columns: p.columns, prior: prior}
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
	best, err := s.climb(&all, p.model, p.function, e)
	if err != nil {
		return nil, err
	}
	updated, err := s.posterior(best)
	if err == nil {
		updated.Summary.Notes = slices.Clone(p.Summary.Notes)
	}
	return updated, err
}

// both sums over the rows of two sources.
type both [2]rows.Source

func (b both) Sum(ctx context.Context, pass rows.Pass) ([]float64, error) {
	total := make([]float64, pass.Size())
	for _, source := range b {
		reply, err := source.Sum(ctx, pass)
		if err != nil {
			return nil, err
		}
		simd.Add(total, total, reply)
	}
	return total, nil
}
