package gp

import (
	"context"

	"github.com/vgauss/vgauss/infer"
	"github.com/vgauss/vgauss/internal/fit"
	"github.com/vgauss/vgauss/rows"
	"github.com/vgauss/vgauss/site"
)

// Posterior is a fitted Gaussian process. It is safe for concurrent use.
type Posterior struct {
	hyper   hyper
	process process
	method  infer.Method
	units   fit.Units
	report  fit.Report
}

// Report describes the fit. Its evidence is in the solver's units.
func (p *Posterior) Report() fit.Report { return p.report }

// Site returns the likelihood at the fitted hyperparameters, in the solver's units.
func (p *Posterior) Site() site.Site { return p.hyper.site }

// Components returns the one component of the model.
func (p *Posterior) Components() []fit.Component {
	return []fit.Component{{Weight: 1, Site: p.hyper.site, Function: p.process}}
}

// Cavities fills the marginal of f, offset included, that each training row in b would have if
// it were left out: one unit of its weight. It is NaN where there is none.
func (p *Posterior) Cavities(ctx context.Context, b *rows.Block, mean, variance []float64) error {
	if s, ok := p.process.(*sparse); ok && len(s.covariance) > 1 {
		return fit.ErrNoCavity
	}
	k := p.process.Outputs()
	return rows.NewLocal(b).Each(ctx, func(first int, b *rows.Block, scratch *rows.Scratch) {
		p.process.cavities(b, mean[first*k:][:b.Len()*k], variance[first*k*k:][:b.Len()*k*k], scratch)
	})
}
