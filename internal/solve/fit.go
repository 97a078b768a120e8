package solve

import (
	"cmp"
	"context"
	"fmt"

	"github.com/vgauss/vgauss/internal/covar"
	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/site"
)

// Fit approximates the problem's posterior. At the iteration limit it returns the best state,
// marked as not converged.
func Fit(ctx context.Context, problem Problem, options Options) (*Posterior, error) {
	if options.Form == nil {
		options.Form = covar.Full{}
	}
	m, err := newModel(dense.On(ctx), problem, options.Method)
	if err != nil {
		return nil, cmp.Or(ctx.Err(), err)
	}
	if start := options.Start; start != nil && len(start.Mean) != m.d {
		return nil, fmt.Errorf("the start has %d coefficients, and the problem %d", len(start.Mean), m.d)
	}
	if options.Start == nil {
		if err := m.checkTargets(); err != nil {
			return nil, err
		}
	}
	learns := len(m.free().value) > 0
	if learns && !m.method.learns() || len(m.priors.flat) > 0 && m.method.Method != site.GKL && m.method.Lanczos == 0 {
		return fitAfterBound(ctx, problem, options)
	}
	p, err := m.fit(ctx, options)
	if err != nil {
		return nil, cmp.Or(ctx.Err(), err)
	}
	m.describe(p, problem)
	return p, nil
}

func (m *model) fit(ctx context.Context, options Options) (*Posterior, error) {
	var err error
	if options.Form, err = m.chooseForm(ctx, options.Form); err != nil {
		return nil, err
	}
	s, err := chooseSystem(ctx, m, options)
	if err != nil {
		return nil, err
	}
	if err := s.start(ctx, options.Start); err != nil {
		return nil, err
	}
	_, isFull := options.Form.(covar.Full)
	it := newIteration(s, m.method, m.quadratic() && isFull && m.method.Lanczos == 0, options.Control)
	it.lenient = !covar.Concave(options.Form)
	if err := mustBeFinite(it.restart(ctx)); err != nil {
		return nil, err
	}
	if options.Start == nil {
		it.evaluations++ // the start costs as much
	}
	learns := len(m.free().value) > 0
	tolerance, learned := cmp.Or(options.Tolerance, m.tolerance(options, learns)), true
	if learns {
		if learned, err = learn(ctx, it, m, max(tolerance, 1e-6)); err != nil {
			return nil, err
		}
	}
	if free, ok := s.(*matrixFree); ok && m.method.Lanczos > 0 {
		if err := free.alternate(ctx, it, tolerance); err != nil {
			return nil, err
		}
	}
	if err := it.solve(ctx, func() float64 { return tolerance }); err != nil {
		return nil, err
	}
	p, err := s.posterior(ctx, it.converged && it.step == 1)
	if err != nil {
		return nil, err
	}
	it.converged = it.converged && learned
	p.Exact = p.Exact || m.outputs() == 1 && covar.Exact(options.Form, m.d)
	it.report(&p.Report, options.Method)
	p.Method, p.Report.Covariance = options.Method, cmp.Or(p.Report.Covariance, options.Form.String())
	return p, ctx.Err()
}

// cheapWork is the number of multiply-adds in an evaluation that takes about a millisecond.
const cheapWork = 5e7

// tolerance is tighter where the evidence is not at a maximum, and so feels an error in q at first
// order, and where evaluations cost next to nothing. A first fit at given hyperparameters, which
// later ones start from and are compared with, then goes on to rounding. It is looser for a form in
// which the bound is not concave, whose last hundredths of a nat come slowly and change no prediction.
func (m *model) tolerance(options Options, learns bool) float64 {
	n, _ := m.size()
	d := float64(m.d)
	switch cheap := d*(d+50)*(float64(n)+d) < cheapWork; {
	case !covar.Concave(options.Form) && m.method.Method != site.LaplaceMethod:
		return 1e-4 * min(d, 100)
	case cheap && (learns || !covar.Exact(options.Form, m.d)):
		return 1e-7
	case cheap && options.Start == nil:
		return 1e-12
	case cheap || m.method.Method == site.LaplaceMethod:
		return 1e-9
	}
	return defaultTolerance
}

// fitAfterBound runs G-KL first, which finds out an improper posterior and learns the
// hyperparameters for a method that cannot, and then the chosen method from there.
func fitAfterBound(ctx context.Context, problem Problem, options Options) (*Posterior, error) {
	first := options
	first.Method = Method{}
	if options.Method.Lanczos > 0 {
		first.Form = covar.Auto{}
	}
	bound, err := Fit(ctx, problem, first)
	if err != nil {
		return nil, err
	}
	m, err := newModel(dense.On(ctx), bound.Refit(problem, options.Method.learns()), options.Method)
	if err != nil {
		return nil, cmp.Or(ctx.Err(), err)
	}
	options.Start = bound
	p, err := m.fit(ctx, options)
	if err != nil {
		return nil, cmp.Or(ctx.Err(), err)
	}
	if options.Method.learns() {
		m.describe(p, problem)
	} else {
		p.Site, p.Terms, p.Priors = bound.Site, bound.Terms, bound.Priors
	}
	p.Report.Evaluations += bound.Report.Evaluations
	p.Report.Converged = p.Report.Converged && bound.Report.Converged
	return p, nil
}
