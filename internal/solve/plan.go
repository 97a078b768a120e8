package solve

import (
	"cmp"
	"context"
	"slices"

	"github.com/vgauss/vgauss/internal/covar"
	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/krylov"
	"github.com/vgauss/vgauss/internal/simd"
	"github.com/vgauss/vgauss/site"
)

// advance is a full step of the matrix-free system.
type advance struct {
	cov       *covar.Structured
	direction []float64 // about A⁻¹·∂B/∂m
	slope     float64   // of B along it
	rows      bool      // a chevron's full rows move too, as its ascent has aimed
}

var (
	meanEffort       = krylov.Stop{Steps: 500, Share: 0.1, Absolute: 1e-12, Doubt: 5e-4}
	covarianceEffort = krylov.Stop{Steps: 100, Share: 0.3, Absolute: 1e-7, Doubt: 5e-4}
)

// holds reports whether steps leave the covariance alone: Laplace's method needs none until the end, and Lanczos
// estimates are renewed only between solves.
func (s *matrixFree) holds() bool { return s.atMode() || s.model.method.Lanczos > 0 }

// blendable reports whether steps of any length lie on one line through the factors. Otherwise each is the best member for
// a damped precision, which a sparse pattern must be able to fall back on if a site's λ can be negative.
func (m *model) blendable(form covar.Form) bool {
	concave := func(s site.Site) bool { return s == nil || s.Traits().LogConcave }
	return form.Traits().Blends && (!form.Traits().NeedsEntries ||
		!slices.ContainsFunc(m.terms, func(t Term) bool { return !concave(t.Site) }) &&
			!slices.ContainsFunc(m.priors.sets, func(p priorSet) bool { return !concave(p.Site) }))
}

// best returns the form's best member, or nil if a is not positive definite.
func (s *matrixFree) best(ops dense.Ops, a *covar.Implicit) *covar.Structured {
	form, previous := s.form, covar.Covariance(nil)
	if s.atMode() {
		form = covar.Diagonal{}
	}
	if s.cov != nil {
		previous = s.cov
	}
	cov, _ := form.Best(ops, a, previous)
	structured, _ := cov.(*covar.Structured)
	return structured
}

// follow returns the step to cov and along A⁻¹·∂B/∂m, or nil if cov is nil or A is not positive definite.
func (s *matrixFree) follow(ops dense.Ops, a *covar.Implicit, cov *covar.Structured) *advance {
	if cov == nil {
		return nil
	}
	near := cov
	if s.holds() {
		near = nil
	}
	effort := meanEffort
	if effort.Absolute = max(effort.Absolute, effort.Share*s.rowsGain); s.rowsGain > 4*effort.Doubt {
		effort.Doubt = 0 // a chevron's full rows have further to go
	}
	direction, slope, ok := a.Solve(ops, s.slope, near, effort)
	if !ok {
		return nil
	}
	return &advance{cov: cov, direction: direction, slope: slope}
}

// climb is follow, but if the precision is indefinite the mean goes uphill by the one with each site's |λ|.
func (s *matrixFree) climb(ops dense.Ops, a *covar.Implicit, cov *covar.Structured) *advance {
	if next := s.follow(ops, a, cov); next != nil || cov == nil {
		return next
	}
	lambda := s.tried.variance // free until the next marginals
	simd.Abs(lambda, s.accepted.terms.Curvature)
	return s.follow(ops, s.precision(ops, lambda), cov)
}

// plan returns the full step to the target precision and its predicted gain, or nil if there is none.
func (s *matrixFree) plan(ops dense.Ops, target *covar.Implicit) (next *advance, predictedGain float64) {
	gain := 0.0
	switch {
	case s.holds():
		next = s.climb(ops, target, s.cov)
	case s.blends && s.cov.Root == nil:
		return s.planChevron(ops, target)
	default:
		if next = s.climb(ops, target, s.best(ops, target)); next != nil {
			gain = s.gainOf(next.cov)
		}
	}
	if next == nil {
		return nil, 0
	}
	return next, (next.slope + gain) / 2
}

// gainOf returns the best member's gain in log det S − tr(A*·S); it has tr(A*·S) = d.
func (s *matrixFree) gainOf(best *covar.Structured) float64 {
	excess := simd.Dot(s.accepted.terms.Curvature, s.accepted.variance) - float64(s.model.d)
	return max(0, best.LogDet()-s.cov.LogDet()+excess)
}

// planChevron leaves the full rows, which cost k times as much as the rest, alone while the rest has more to gain or the
// target is indefinite. The diagonal form is a chevron with none.
func (s *matrixFree) planChevron(ops dense.Ops, target *covar.Implicit) (next *advance, predictedGain float64) {
	const soon = 0.03 // nats: from here on every step may be the last
	held, gain := s.cov.WithDiagonal(ops, target)
	if next = s.climb(ops, target, held); next == nil {
		return nil, 0
	}
	if predictedGain = (next.slope + gain) / 2; s.ascent == nil || predictedGain > max(s.rowsGain, soon) {
		return next, predictedGain
	}
	lambda, n := s.accepted.terms.Curvature, s.rows()
	if s.rowsGain, next.rows = s.ascent.Aim(ops, s.cov, lambda[:n], lambda[n:]); s.rowsGain > predictedGain {
		s.pace.length = 1 // any other would spoil the conjugacy of their steps
	}
	return next, predictedGain + s.rowsGain
}

// withRows returns a blend whose full rows take their step too.
func (s *matrixFree) withRows(ops dense.Ops, cov *covar.Structured, step float64) (moved *covar.Structured, ok bool) {
	if lambda, n := s.accepted.terms.Curvature, s.rows(); s.trials == 1 {
		s.pace.predictedGain += s.ascent.Survey(ops, s.cov, lambda[:n], lambda[n:]) - s.rowsGain
	}
	return s.ascent.Move(ops, cov, step)
}

// along returns the covariance that lies a step ahead, where the damped precision is lambda, with a direction for the mean.
func (s *matrixFree) along(ops dense.Ops, step float64, lambda []float64) *advance {
	s.trials++
	if s.ahead != nil && s.blends && !s.holds() {
		cov, ok := s.ahead.cov, true
		if step != 1 {
			cov, ok = covar.Blend(ops, s.cov, cov, step)
		}
		if ok && s.ahead.rows {
			cov, ok = s.withRows(ops, cov, step)
		}
		if !ok {
			return nil
		}
		return &advance{cov: cov, direction: s.ahead.direction}
	}
	if step == 1 || s.ahead != nil && s.holds() {
		return s.ahead
	}
	a := s.precision(ops, lambda)
	if s.trials > 2 {
		// What an early stop left undone need not raise the bound. Without it, a short enough step always does.
		a.Effort.Steps = 0
	}
	// An early stop may also have missed that the accepted precision is indefinite. The mean then moves alone.
	cov := cmp.Or(s.best(ops, a), s.cov)
	if s.ahead == nil {
		return s.climb(ops, a, cov)
	}
	return &advance{cov: cov, direction: s.ahead.direction}
}

// alternate fits the mean and renews the Lanczos variances in turn, a few times, as Seeger and Nickisch (2011) do. The
// estimates change erratically with λ, so they have no fixed point to iterate to.
func (s *matrixFree) alternate(ctx context.Context, it *iteration, tolerance float64) error {
	const rounds = 4
	for range rounds {
		enough := max(tolerance, 0.01*it.predictedGain)
		if err := it.solve(ctx, enough); err != nil {
			return err
		}
		ops, at := dense.On(ctx), s.accepted
		copy(at.precision, at.terms.Curvature)
		if s.cov = s.best(ops, s.precision(ops, at.precision)); s.cov == nil {
			return s.model.priors.startError()
		}
		s.marginals(ops, at, s.cov)
		if err := mustBeFinite(it.restart(ctx)); err != nil {
			return err
		}
	}
	return nil
}
