package linear

import (
	"context"
	"slices"

	"github.com/vgauss/vgauss/internal/covar"
	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/formula"
	"github.com/vgauss/vgauss/internal/modelfile"
	"github.com/vgauss/vgauss/internal/posterior"
	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/internal/solve"
	"github.com/vgauss/vgauss/site"
)

// Conditional is a fitted linear model at one setting of its hyperparameters. It is safe for concurrent use.
type Conditional struct {
	posterior.Function
	q         *solve.Posterior
	layout    *formula.Layout
	form      covar.Form   // the caller's own, if any
	cutSpread dense.Matrix // see measureCuts; only the mode has it
	report    posterior.Report
}

func newConditional(q *solve.Posterior, layout *formula.Layout, form covar.Form) *Conditional {
	return &Conditional{Function: newFunction(q, layout), q: q, layout: layout, form: form}
}

// Report returns what the fit says of itself. The evidence is in the solver's units.
func (p *Conditional) Report() posterior.Report {
	r := p.report
	r.Notes, r.Hyperparameters = slices.Clone(r.Notes), slices.Clone(r.Hyperparameters)
	return r
}

// Site returns the likelihood.
func (p *Conditional) Site() site.Site { return p.q.Site }

// Prior names the prior of the ordinary coefficients, with the parameters that were not learned.
func (p *Conditional) Prior() string {
	switch prior := p.q.Priors[0]; {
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

// Cavities fills in the leave-one-out marginals of f, offset included, for a block of training rows.
func (p *Conditional) Cavities(ctx context.Context, b *rows.Block, mean, variance []float64) error {
	if _, d := b.X.Dims(); d != p.layout.Columns {
		return posterior.ErrNoCavity
	}
	return p.q.Cavities(ctx, b, mean, variance)
}

// Store writes the posterior, but not its layout. Nothing is stored for a row.
func (p *Conditional) Store(b *modelfile.Bundle, isMode bool) {
	if !isMode {
		p.q.Store(b)
		return
	}
	b.PutValue("report", p.report)
	if p.cutSpread.Rows > 0 {
		b.PutMatrix("cut_spread", p.cutSpread)
	}
	p.q.Store(b.Sub("mode"))
}

// Restorer reads a model with the given layout.
func Restorer(layout *formula.Layout) posterior.Restorer {
	return func(b *modelfile.Bundle, mode posterior.Conditional) posterior.Conditional {
		b.Require(layout.ToUser != nil, "its columns are not those of a linear model")
		own := b
		if mode == nil {
			own = b.Sub("mode")
		}
		q := restoreNode(own, layout)
		if b.Err() != nil {
			return nil
		}
		p := newConditional(q, layout, nil)
		if mode == nil {
			b.Value("report", &p.report)
		}
		if b.Has("cut_spread") {
			p.cutSpread = b.Matrix("cut_spread", modelfile.Any, len(q.Mean)+len(cutsOf(q.Site)))
		}
		return p
	}
}

func restoreNode(b *modelfile.Bundle, l *formula.Layout) *solve.Posterior {
	p, err := solve.Restore(b)
	if err != nil || !b.Require(p.Site != nil && len(p.Priors) >= firstEffectPrior+effects(l), "it lacks its likelihood or a prior") {
		return nil
	}
	traits, outputs, scales := p.Site.Traits(), p.Function().Outputs(), len(p.Priors[0].Scales)
	b.Require(len(p.Mean) == l.Columns*outputs && (traits.Target < site.Ordered || traits.Classes == len(l.Classes)) &&
		(!p.Priors[0].Separate && scales == 0 || scales == outputs*(len(l.Fixed)+l.Features-firstOrdinary(p))),
		"its coefficients do not match its columns")
	for _, prior := range p.Priors[firstEffectPrior:] {
		b.Require(scaleOf(prior.Site).Value > 0 && !slices.ContainsFunc(prior.Coefficients, func(j int) bool { return j >= l.Columns }),
			"a prior does not match its columns")
	}
	return p
}

// effects returns the number of group effects, each of which has its own scale.
func effects(l *formula.Layout) (count int) {
	for _, g := range l.Groupings {
		count += len(g.Effects)
	}
	return count
}

// firstOrdinary returns the first column under the ordinary prior: 1 if the intercept has its own.
func firstOrdinary(p *solve.Posterior) int {
	if slices.Equal(p.Priors[len(p.Priors)-1].Coefficients, []int{0}) {
		return 1
	}
	return 0
}
