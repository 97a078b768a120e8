package process

import (
	"errors"

	"github.com/vgauss/vgauss/internal/cost"
	"github.com/vgauss/vgauss/internal/hyper"
	"github.com/vgauss/vgauss/internal/posterior"
	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/internal/solve"
	"github.com/vgauss/vgauss/site"
)

// A process whose posterior is far from Gaussian is corrected by expectation propagation, hyperparameters included. Its
// moments and its evidence are nearly exact there (Kuss and Rasmussen 2005), and it keeps one site for each row, as G-KL does.

var propagation = solve.Method{Rule: site.Rule{Method: site.EP}}

var (
	errNoPropagation = errors.New("a Gaussian process is corrected by expectation propagation, which does not take a softmax")
	errNotPropagated = errors.New("expectation propagation did not converge")
)

// policy settles the options' choice, as a linear model's does.
func (o Options) policy() posterior.Policy {
	isNamed := o.Method != (solve.Method{}) || o.Inducing > 0 || o.Nearest > 0 || o.Optimize || o.Site.Traits().Quantile
	if o.gaussian() || o.Correct == "" || o.Correct == posterior.Auto && isNamed {
		return posterior.Never
	}
	return o.Correct
}

// mixture is a mode, with the posterior of the hyperparameters and the fits at its nodes.
type mixture struct {
	optimum
	distribution *hyper.Distribution
	nodes        []posterior.Component
}

// averageCorrected is [search.average] at the end of a search, which has just been settled, or by EP if the policy calls for that.
// It says which in the report.
func (s *search) averageCorrected(searched, bound optimum, structures []alternative, r *posterior.Report) (m mixture, err error) {
	if policy := s.policy(); policy == posterior.Always || policy == posterior.Auto && bound.converged && s.inner.isFar(searched.function) {
		reason := s.canPropagate(bound.setting, policy)
		if reason == nil {
			if m, err = s.propagate(bound); !errors.Is(err, errStart) {
				r.Propagated = true
				return m, err
			}
			reason = errNotPropagated
		}
		r.Notef("%s", policy.Failure(reason))
	}
	m.optimum = bound
	m.distribution, m.nodes, err = s.average(searched, structures)
	return m, err
}

// propagate learns the hyperparameters again by EP's evidence, and integrates over them. It leaves the search using EP,
// unless that does not converge. The error is then errStart.
func (s *search) propagate(bound optimum) (m mixture, err error) {
	method, before := s.Method, s.inner
	defer func() {
		if err != nil {
			s.Method, s.inner = method, before
		}
	}()
	s.Method, s.inner.options.Method, s.inner.isCorrecting = propagation, propagation, true
	on, e := s.solverFor(bound.setting), s.effortOf(s.shapeOf(bound.setting))
	on.resume(bound.function)
	e.stage, e.rows = "expectation propagation", 0
	if m.optimum, err = s.maximize(on, bound.setting, e); err != nil {
		return m, err
	}
	if m.optimum, err = s.settleLearned(m.optimum); err != nil {
		return m, err
	}
	m.distribution, m.nodes, err = s.average(m.optimum, []alternative{{weight: 1}})
	return m, err
}

// isFar judges the last solve by its gap for each dimension that the rows inform. Where inducing inputs lose more than that gap, they
// are the worse approximation. EP would then take what they leave out for noise, and learn a rougher function than there is.
func (in *inner) isFar(f function) bool {
	dimensions := max(in.dimensions, 1)
	gap := in.gap.Nats(dimensions)
	if sparse, ok := f.(*sparse); ok && sparse.lost/2 > gap {
		return false
	}
	return gap > solve.GapTolerance*dimensions
}

// canPropagate says why EP cannot be run at h, if so.
func (s *search) canPropagate(h setting, policy posterior.Policy) error {
	const solves = 40 // of a search, and of the nodes
	size := s.shapeOf(h)
	size.propagates = true
	_, isLocal := s.source.(*rows.Local)
	switch work := size.evaluation(); {
	case propagation.Check(h.site) != nil:
		return errNoPropagation
	case !isLocal && size.inducing > 0:
		return posterior.ErrRemote
	case solves*work.Work > policy.Budget() || work.Bytes > cost.Machine().Memory/2:
		return posterior.ErrTooLong
	}
	return nil
}
