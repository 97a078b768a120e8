package linear

import (
	"context"
	"slices"

	"github.com/vgauss/vgauss/internal/covar"
	"github.com/vgauss/vgauss/internal/posterior"
	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/internal/solve"
)

// mostExplicit bounds the coefficients whose covariance is written out to serve as a prior.
const mostExplicit = 4096

// Update returns the fit to the earlier and the added rows together. The earlier rows are not needed if the
// posterior is exactly Gaussian.
func (p *Conditional) Update(ctx context.Context, more posterior.Addition) (posterior.Conditional, error) {
	if err := checkColumns(more.Added, p.layout); err != nil {
		return nil, err
	}
	next := &Conditional{layout: p.layout, form: p.form}
	var err error
	switch {
	case more.Previous != nil:
		err = next.refitAll(ctx, p.q, more.Added, more.Previous)
	case p.IsExact() && p.canBeAPrior():
		next.q, err = condition(ctx, p.q, more.Added)
	default:
		err = posterior.ErrNeedPrevious
	}
	if err != nil {
		return nil, err
	}
	next.q.Site, next.q.Priors = p.q.Site, p.q.Priors // these remember what was once learned
	next.Function = newFunction(next.q, next.layout)
	next.describe()
	if !next.q.Exact {
		next.noteConstraint(false)
	}
	return next, nil
}

// IsExact reports whether the posterior at the reported hyperparameters is Gaussian, so that nothing
// was approximated.
func (p *Conditional) IsExact() bool {
	return p.q.Exact && p.q.Site.Traits().Quadratic &&
		!slices.ContainsFunc(p.q.Priors, func(prior solve.Prior) bool { return prior.Site != nil && !prior.Site.Traits().Quadratic })
}

// canBeAPrior reports whether the covariance is, or is small enough to be, written out in full.
func (p *Conditional) canBeAPrior() bool {
	_, isCholesky := p.q.Covariance.(*covar.Cholesky)
	return isCholesky || len(p.q.Mean) <= mostExplicit
}

// condition takes the earlier posterior as the prior of the added rows.
func condition(ctx context.Context, earlier *solve.Posterior, added rows.Source) (*solve.Posterior, error) {
	problem := solve.Problem{Source: added, Site: earlier.Site.Fixed(), Factor: earlier.Factor()}
	p, err := solve.Fit(ctx, problem, solve.Options{Form: covar.Full{}, Method: earlier.Method, Start: earlier})
	if err != nil {
		return nil, err
	}
	p.Report.LogEvidence += earlier.Report.LogEvidence
	return p, nil
}

// headStart goes most of the way to the new posterior by reading only the added rows, where
// that costs less than a pass over the earlier ones.
func headStart(ctx context.Context, earlier *solve.Posterior, added, previous rows.Source) *solve.Posterior {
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
func (p *Conditional) refitAll(ctx context.Context, earlier *solve.Posterior, added, previous *rows.Local) error {
	if err := checkColumns(previous, p.layout); err != nil {
		return err
	}
	source := rows.Join(previous, added)
	o := Options{Site: earlier.Site, Layout: p.layout, Form: p.form, Method: earlier.Method}
	if o.Covariance = earlier.Report.Covariance; earlier.Exact {
		o.Covariance = "full"
	}
	form, err := chooseForm(ctx, source, o)
	if err != nil {
		return err
	}
	options := solve.Options{Form: form, Method: earlier.Method, Start: headStart(ctx, earlier, added, previous)}
	p.q, err = solve.Fit(ctx, earlier.Refit(solve.Problem{Source: source}, false), options)
	if err != nil {
		return err
	}
	p.q.Site = earlier.Site // to tell which cut points were learned
	p.cutSpread, err = measureCuts(ctx, source, p.q)
	return err
}
