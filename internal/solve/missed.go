package solve

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/vgauss/vgauss/internal/cost"
	"github.com/vgauss/vgauss/internal/covar"
	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/hyper"
	"github.com/vgauss/vgauss/internal/simd"
)

// missed estimates the variance that a constrained form leaves out of each coefficient.
type missed struct {
	*solver
	free   *matrixFree
	budget float64 // the work that is left

	variance []float64
	draws    int
	random   *rand.Rand
}

// correctVariances estimates what the form misses, and moves the hyperparameters towards where their gradient vanishes with
// that added. It spends at most about twice what the fit has, or a second.
func (s *solver) correctVariances(ctx context.Context, free *matrixFree, mode hyper.Mode, tolerance float64) (_ *missed, _ hyper.Mode, err error) {
	const share = 2
	e := &missed{solver: s, free: free, budget: max(cost.Budget, share*float64(s.evaluations)*s.model.cost.Work)}
	// Sites that are not Gaussian rest on the rows' variances, which stay wrong. Only a first step can then be trusted.
	rounds := 1
	if s.model.quadratic() {
		rounds = 6
	}
	e.restart(ctx)
	for moved := len(s.theta) > 0; moved && rounds > 0 && e.budget > 0; rounds-- {
		if mode, moved, err = e.step(ctx, mode, tolerance); err != nil {
			return nil, mode, err
		}
	}
	for e.budget > 0 && e.draws < e.wanted() && ctx.Err() == nil {
		e.add(ctx)
	}
	return e, mode, ctx.Err()
}

// restart makes a first estimate at the accepted state, always from the same noise.
func (e *missed) restart(ctx context.Context) {
	e.variance, e.draws, e.random = make([]float64, e.model.d), 0, rand.New(rand.NewPCG(e.options.Seed, 5))
	e.add(ctx)
}

// add makes more draws. Sites of negative curvature count as flat.
func (e *missed) add(ctx context.Context) {
	ops, lambda, batch := dense.On(ctx), slices.Clone(e.free.accepted.terms.Curvature), make([]float64, e.model.d)
	simd.Clamp(lambda, lambda, 0, math.Inf(1))
	products := e.free.precision(ops, lambda).AddMissed(ops, batch, e.free.cov.Lead, e.random)
	e.draws += covar.Probes
	simd.Axpby(e.variance, covar.Probes/float64(e.draws), batch, 1-covar.Probes/float64(e.draws))
	e.budget -= float64(products) * e.free.productWork
}

// wanted returns the draws that put any standard deviation within a tenth, 99 times in 100. The missed share of a variance has the
// relative error √(2/draws).
func (e *missed) wanted() int {
	const allWrong = 2 * 2.58 * 2.58 / (0.2 * 0.2)
	shares := slices.Clone(e.free.current().variance)
	simd.Add(shares, shares, e.variance)
	simd.Div(shares, e.variance, shares)
	largest := slices.Max(shares)
	return int(allWrong * largest * largest)
}

// gradient returns what the missed variance adds to the gradient in the hyperparameters.
func (e *missed) gradient() []float64 {
	at, correction := e.free.current(), make([]float64, len(e.theta))
	plain := e.model.priors.gradient(at)
	at.variance = slices.Clone(at.variance)
	simd.Add(at.variance, at.variance, e.variance)
	simd.Sub(correction[len(correction)-len(plain):], e.model.priors.gradient(at), plain)
	if e.model.learnsNoise() { // tr(S·A) = d, so what the priors' share gains the rows' loses
		correction[0] = -simd.Dot(at.prior.Curvature, e.variance)
	}
	return correction
}

// step takes Newton's step in the hyperparameters, unless that is negligible. It then tilts the objective so that its mode
// is there, for the integration that follows.
func (e *missed) step(ctx context.Context, mode hyper.Mode, tolerance float64) (_ hyper.Mode, moved bool, err error) {
	const least, longest = 0.01, 1
	slope, theta := e.gradient(), slices.Clone(e.theta)
	simd.Add(slope, slope, e.charges)
	for i, p := range e.parameters {
		information := p.Information
		if mode.Information.Rows > 0 {
			information = mode.Information.At(i, i)
		}
		if p.Role == hyper.Integrated {
			theta[i] = min(max(theta[i]+min(max(slope[i]/information, -longest), longest), p.Lower), p.Upper)
		}
		moved = moved || math.Abs(theta[i]-e.theta[i]) > least
	}
	if !moved {
		return mode, false, nil
	}
	evaluations := e.evaluations
	if _, err := e.Solve(ctx, theta, slope, tolerance); err != nil {
		return mode, false, err
	}
	e.Keep(ctx)
	mode.Theta = theta
	for i, p := range e.parameters {
		if p.Role == hyper.Integrated {
			e.charges[i] += slope[i]
		}
	}
	e.budget -= float64(e.evaluations-evaluations) * e.model.cost.Work
	e.restart(ctx)
	return mode, true, nil
}
