package linear

import (
	"context"
	"errors"
	"slices"

	"github.com/vgauss/vgauss/covar"
	"github.com/vgauss/vgauss/infer"
	"github.com/vgauss/vgauss/internal/fit"
	"github.com/vgauss/vgauss/rows"
)

// mostExplicit bounds the coefficients whose covariance is written out to serve as a prior.
const mostExplicit = 4096

// Update returns the fit to the earlier and the added rows together, at the reported
// hyperparameters. Previous, the earlier rows, may be nil if the posterior is exactly Gaussian.
func (p *Posterior) Update(ctx context.Context, added, previous rows.Source) (*Posterior, error) {
	if err := checkColumns(added, p.layout); err != nil {
		return nil, err
	}
	next := &Posterior{layout: p.layout, form: p.form}
	var err error
	switch {
	case previous != nil:
		err = next.refitAll(ctx, p.mode, added, previous)
	case p.IsExact() && p.canBeAPrior():
		next.mode, err = condition(ctx, p.mode, added)
	default:
		err = fit.ErrNeedPrevious
	}
	if err != nil {
		return nil, err
	}
	next.mode.Site, next.mode.Priors = p.mode.Site, p.mode.Priors // these remember what was once learned
	next.describe()
	if !next.mode.Exact {
		next.noteConstraint(false)
	}
	if p.nodes != nil {
		next.report.Notef("scales learned from few rows are now held at their reported values; fit afresh to allow for their uncertainty")
	}
	return next.ready(), nil
}

// IsExact reports whether the posterior at the reported hyperparameters is Gaussian, so that nothing
// was approximated.
func (p *Posterior) IsExact() bool {
	return p.mode.Exact && p.mode.Site.Traits().Quadratic &&
		!slices.ContainsFunc(p.mode.Priors, func(prior infer.Prior) bool { return prior.Site != nil && !prior.Site.Traits().Quadratic })
}

// canBeAPrior reports whether the covariance is, or is small enough to be, written out in full.
func (p *Posterior) canBeAPrior() bool {
	_, isCholesky := p.mode.Covariance.(*covar.Cholesky)
	return isCholesky || len(p.mode.Mean) <= mostExplicit
}

// condition takes the earlier posterior as the prior of the added rows.
func condition(ctx context.Context, earlier *infer.Posterior, added rows.Source) (*infer.Posterior, error) {
	problem := infer.Problem{Source: added, Site: earlier.Site.Fixed(), Factor: earlier.Factor()}
	p, err := infer.Fit(ctx, problem, infer.Options{Form: covar.Full{}, Method: earlier.Method, Start: earlier})
	if err != nil {
		return nil, err
	}
	p.Report.LogEvidence += earlier.Report.LogEvidence
	return p, nil
}

// headStart goes most of the way to the new posterior by reading only the added rows, where
// that costs less than a pass over the earlier ones.
func headStart(ctx context.Context, earlier *infer.Posterior, added, previous rows.Source) *infer.Posterior {
	const rowsPerPass = 8 // the earlier rows that pay for each added row or coefficient
	before, d := previous.Dims()
	after, _ := added.Dims()
	if _, isFull := earlier.Covariance.(*covar.Cholesky); isFull && rowsPerPass*(after+d) < before {
		if p, err := condition(ctx, earlier, added); err == nil { // a softmax takes no Gaussian factor
			return p
		}
	}
	return earlier
}

// refitAll fits all the rows, starting from the earlier posterior.
func (p *Posterior) refitAll(ctx context.Context, earlier *infer.Posterior, added, previous rows.Source) error {
	first, isLocal := previous.(*rows.Local)
	second, bothLocal := added.(*rows.Local)
	if !isLocal || !bothLocal {
		return errors.New("an update needs its rows in this process")
	}
	if err := checkColumns(previous, p.layout); err != nil {
		return err
	}
	source := rows.Join(first, second)
	o := Options{Site: earlier.Site, Layout: p.layout, Form: p.form, Method: earlier.Method}
	if o.Covariance = earlier.Report.Covariance; earlier.Exact {
		o.Covariance = "full"
	}
	form, err := chooseForm(ctx, source, o)
	if err != nil {
		return err
	}
	options := infer.Options{Form: form, Method: earlier.Method, Start: headStart(ctx, earlier, added, previous)}
	p.mode, err = infer.Fit(ctx, earlier.Refit(infer.Problem{Source: source}, false), options)
	if err != nil {
		return err
	}
	p.mode.Site = earlier.Site // to tell which cut points were learned
	p.cutSpread, err = measureCuts(ctx, source, p.mode)
	return err
}
