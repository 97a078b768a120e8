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
	"github.com/vgauss/vgauss/internal/krylov"
	"github.com/vgauss/vgauss/internal/simd"
)

// perturbed is a system under a constrained form, which can draw from the Gaussian of its whole precision.
type perturbed interface {
	current() marginals
	// probe fills an estimate, from [covar.Probes] draws, of the variance that the form leaves out of each coefficient, and of
	// the same as its reported value needs it. It returns the work.
	probe(ops dense.Ops, own, reported []float64, random *rand.Rand) float64
}

// missed estimates the variance that a constrained form leaves out of each coefficient.
type missed struct {
	*solver
	free   perturbed
	budget float64 // the work that is left

	variances dense.Matrix // the two rows that probe fills
	draws     int
	random    *rand.Rand
}

func (e *missed) own() []float64      { return e.variances.Row(0) }
func (e *missed) reported() []float64 { return e.variances.Row(1) }

// correctVariances estimates what the form misses, and moves the hyperparameters towards where their gradient vanishes with
// that added. It spends at most about twice what the fit has, or a second.
func (s *solver) correctVariances(ctx context.Context, free perturbed, mode hyper.Mode, tolerance float64) (_ *missed, _ hyper.Mode, err error) {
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
	e.variances, e.draws, e.random = dense.New(2, e.model.d), 0, rand.New(rand.NewPCG(e.options.Seed, 5))
	e.add(ctx)
}

// add makes more draws.
func (e *missed) add(ctx context.Context) {
	batch := dense.New(2, e.model.d)
	e.budget -= e.free.probe(dense.On(ctx), batch.Row(0), batch.Row(1), e.random)
	e.draws += covar.Probes
	simd.Axpby(e.variances.Data, covar.Probes/float64(e.draws), batch.Data, 1-covar.Probes/float64(e.draws))
}

// probe implements [perturbed]. Sites of negative curvature count as flat.
func (s *matrixFree) probe(ops dense.Ops, own, reported []float64, random *rand.Rand) float64 {
	lambda := slices.Clone(s.accepted.terms.Curvature)
	simd.Clamp(lambda, lambda, 0, math.Inf(1))
	products := s.precision(ops, lambda).AddMissed(ops, own, s.cov.Lead, random)
	copy(reported, own)
	return float64(products) * s.productWork
}

// probe implements [perturbed], as [covar.Implicit.AddMissed] does but for the prior's couplings. What the classes share
// is not reported.
func (s *classwise) probe(ops dense.Ops, own, reported []float64, random *rand.Rand) (work float64) {
	at, d, k := s.accepted, s.model.d, float64(s.classes)
	space := dense.New(5, d)
	prior, conditional, x, b, common := space.Row(0), space.Row(1), space.Row(2), space.Row(3), space.Row(4)[:d/s.classes]
	simd.Clamp(prior, at.prior.Curvature, 0, math.Inf(1))
	simd.Sub(conditional, prior, at.prior.Curvature)
	simd.Add(conditional, conditional, at.target)
	simd.Reciprocal(conditional, conditional)
	cg := krylov.CG{
		Apply: func(dst, x []float64) {
			work += s.productWork
			s.multiply(ops, dst, x, prior)
		},
		Precondition: func(dst, r []float64) { simd.Mul(dst, r, conditional) },
		Stop:         covar.ProbeEffort,
	}
	for range covar.Probes {
		s.perturb(ops, b, prior, random)
		clear(x)
		cg.Improve(ops, x, b, s.work)
		cg.Apply(b, x)
		simd.Mul(b, b, conditional)
		simd.Sub(x, x, b)
		simd.AddMul(own, x, x)
		dense.Serial.Gemv(1/k, s.byClass(x).T(), slices.Repeat([]float64{1}, s.classes), 0, common)
		for _, line := range linesOf(s.byClass(x)) {
			simd.Sub(line, line, common)
		}
		simd.AddMul(reported, x, x)
	}
	simd.Scale(own, 1.0/covar.Probes, own)
	simd.Scale(reported, k/(k-1)/covar.Probes, reported) // since the classes' mean is taken from it again
	return work
}

// perturb fills dst with noise whose covariance is the precision. A row's diag(p) − ppᵀ is that of e − p·Σe, for e = ±√p.
func (s *classwise) perturb(ops dense.Ops, dst, prior []float64, random *rand.Rand) {
	signed := func(variance float64) float64 { return math.Sqrt(variance) * float64(2*random.IntN(2)-1) }
	for i := range s.block.Len() {
		noise, shares := s.rowPanel.Row(i), s.accepted.shares.Row(i)
		for k, p := range shares {
			noise[k] = signed(p * entry(s.block.Weight, i, 1))
		}
		simd.Axpy(noise, -simd.Sum(noise), shares)
	}
	s.gather(ops, dst)
	for j, precision := range prior {
		dst[j] += signed(precision)
	}
}

// wanted returns the draws that put any standard deviation within a tenth, 99 times in 100. The missed share of a variance has the
// relative error √(2/draws).
func (e *missed) wanted() int {
	const allWrong = 2 * 2.58 * 2.58 / (0.2 * 0.2)
	shares := slices.Clone(e.free.current().variance)
	simd.Add(shares, shares, e.reported())
	simd.Div(shares, e.reported(), shares)
	largest := slices.Max(shares)
	return int(allWrong * largest * largest)
}

// gradient returns what the missed variance adds to the gradient in the hyperparameters.
func (e *missed) gradient() []float64 {
	at, correction := e.free.current(), make([]float64, len(e.theta))
	plain := e.model.priors.gradient(at)
	at.variance = slices.Clone(at.variance)
	simd.Add(at.variance, at.variance, e.own())
	simd.Sub(correction[len(correction)-len(plain):], e.model.priors.gradient(at), plain)
	if e.model.learnsNoise() { // tr(S·A) = d, so what the priors' share gains the rows' loses
		correction[0] = -simd.Dot(at.prior.Curvature, e.own())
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
