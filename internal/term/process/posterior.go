package process

import (
	"context"

	"github.com/vgauss/vgauss/internal/posterior"
	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/internal/solve"
	"github.com/vgauss/vgauss/site"
)

// Conditional is a Gaussian process at one setting of its hyperparameters. It is safe for concurrent use.
type Conditional struct {
	setting setting
	function
	method solve.Method
	units  rows.Units
	report posterior.Report // empty unless it is the mode
}

func (s *search) conditional(at optimum) *Conditional {
	return &Conditional{setting: at.setting, function: at.function, method: s.Method, units: s.Units}
}

// Report describes the fit. Its evidence is in the solver's units.
func (p *Conditional) Report() posterior.Report { return p.report }

// Site returns the likelihood, in the solver's units.
func (p *Conditional) Site() site.Site { return p.setting.site }

// Cavities fills the marginal of f, offset included, that each training row in b would have if
// it were left out: one unit of its weight. It is NaN where there is none.
func (p *Conditional) Cavities(ctx context.Context, b *rows.Block, mean, variance []float64) error {
	if s, ok := p.function.(*sparse); ok && len(s.covariance) > 1 {
		return posterior.ErrNoCavity
	}
	k := p.Outputs()
	return rows.NewLocal(b).Each(ctx, func(first int, b *rows.Block, scratch *rows.Scratch) {
		p.cavities(b, mean[first*k:][:b.Len()*k], variance[first*k*k:][:b.Len()*k*k], scratch)
	})
}
