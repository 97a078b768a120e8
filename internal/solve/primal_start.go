package solve

import (
	"context"

	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/simd"
)

func (p *primal) start(ctx context.Context, from *Posterior) error {
	ops, d := dense.On(ctx), p.model.d
	if from != nil && from.Covariance != nil {
		if precision, ok := p.precisionOf(ops, from.Covariance); ok {
			p.accepted = p.state(ops, from.Mean, precision, make([]float64, d), from.Covariance)
		}
		if p.accepted != nil {
			return nil
		}
	}
	slope := make([]float64, d)
	p.model.priors.startPrecision(slope)
	precision := p.priorPrecision(slope)
	clear(slope)
	for i := range p.model.terms {
		t := &p.model.terms[i]
		q, err := p.firstSquares(ctx, i)
		if err != nil {
			return err
		}
		if from == nil {
			t.Site = p.model.started(t.Site, q.further)
		}
		if t.Site.Traits().Quadratic {
			p.squares[i] = q
		}
		if p.model.outputs() > 1 {
			simd.Add(precision, precision, p.assemble(startPlanes(p.layout, t.Site, q.gram)))
			break
		}
		// These are the very operations of an evaluation, so that Gaussian sites ask for this precision again.
		factor, scaled := startPrecision(t.Site, q.further, q.totals[totalTargets] > 0), make([]float64, len(precision))
		simd.Scale(scaled, factor, q.gram)
		simd.Add(precision, precision, scaled)
		simd.Axpy(slope, factor, q.slope)
	}
	p.accepted = p.state(ops, make([]float64, d), precision, slope, nil)
	if p.accepted == nil || p.model.priors.singular(p.layout, precision, p.accepted.variance) {
		return p.model.priors.startError()
	}
	if from != nil {
		p.accepted.mean = from.Mean
	}
	return nil
}

// firstSquares returns the least-squares problem of term i, about zero.
func (p *primal) firstSquares(ctx context.Context, i int) (*squares, error) {
	l, isDense := p.layout.(*denseLayout)
	if start := p.model.given.Start; start != nil && i == 0 && isDense {
		return &squares{start.sums, l, make([]float64, l.Columns)}, nil
	}
	pass := squaresPass{Site: p.model.terms[i].Site, Layout: p.layout}
	if traits := pass.Site.Traits(); i == 0 && traits.Scaled && !traits.LogConcave {
		pass.Wild = p.model.given.Wild
	}
	return sumSquares(ctx, p.sources[i], pass)
}
