package model

import (
	"context"
	"slices"

	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/posterior"
	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/internal/solve"
	"github.com/vgauss/vgauss/site"
)

// Conditional is a fitted model at one setting of its hyperparameters. It is safe for concurrent use.
type Conditional struct {
	*model
	*extended
	q *solve.Posterior

	cutSpread dense.Matrix // see measureCuts; empty for a node that shares the mode's

	// Only the mode has these.
	report    posterior.Report
	policy    posterior.Policy // by which it was corrected; empty if it was not
	optimized bool
	skews     skews
}

func (m *model) conditional(q *solve.Posterior) *Conditional {
	return &Conditional{model: m, extended: m.newExtended(q), q: q}
}

// Report implements [posterior.Conditional]. The evidence is in the solver's units.
func (p *Conditional) Report() posterior.Report { return p.report }

// Site implements [posterior.Conditional].
func (p *Conditional) Site() site.Site { return p.q.Site }

// Prior names the prior of the ordinary coefficients, with the parameters that were not learned.
func (p *Conditional) Prior() string {
	switch prior := p.q.Priors[0]; {
	case p.Joint != nil && p.Joint.Whole:
		return "function"
	case p.Joint != nil && p.Joint.Rank > 0 && prior.Site == nil:
		return "normal"
	case prior.Site == nil:
		return "flat"
	case prior.Separate:
		return "ard"
	case prior.Site.Name() == "gaussian":
		return "normal" + prior.Site.String()[len("gaussian"):]
	default:
		return prior.Site.String()
	}
}

// IsExact reports whether the posterior at these hyperparameters is Gaussian, so that nothing was approximated.
func (p *Conditional) IsExact() bool {
	return p.q.Exact && p.q.Site.Traits().Quadratic &&
		!slices.ContainsFunc(p.q.Priors, func(prior solve.Prior) bool { return prior.Site != nil && !prior.Site.Traits().Quadratic })
}

// Cavities implements [posterior.Conditional].
func (p *Conditional) Cavities(ctx context.Context, b *rows.Block, mean, variance []float64) error {
	if _, d := b.X.Dims(); d != p.Columns {
		return posterior.ErrNoCavity
	}
	if p.Split != nil {
		return p.furtherCavities(ctx, b, mean, variance)
	}
	return p.q.Cavities(ctx, b, mean, variance)
}
