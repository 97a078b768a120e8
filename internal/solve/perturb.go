package solve

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/vgauss/vgauss/internal/covar"
	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/krylov"
	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/internal/simd"
)

// perturbed is a system under a constrained form, which can draw from the Gaussian of its whole precision.
type perturbed interface {
	current() marginals
	// perturb returns draws, and their work. Unless kept is nil, it multiplies the weights of the observations.
	perturb(ops dense.Ops, kept []float64, random *rand.Rand) (_ covar.Perturbation, work float64)
	observations() rows.Operator
}

func (s *matrixFree) observations() rows.Operator { return s.operators[0] }

// perturb implements [perturbed]. Sites of negative curvature count as flat.
func (s *matrixFree) perturb(ops dense.Ops, kept []float64, random *rand.Rand) (covar.Perturbation, float64) {
	lambda := slices.Clone(s.accepted.terms.Curvature)
	simd.Clamp(lambda, lambda, 0, math.Inf(1))
	simd.Mul(lambda[:len(kept)], lambda, kept)
	p := s.precision(ops, lambda).Perturb(ops, s.cov.Lead, random)
	return p, float64(p.Products) * s.productWork
}

func (s *classwise) observations() rows.Operator { return s.operator }

// perturb implements [perturbed], as [covar.Implicit.Perturb] does but for the prior's couplings.
func (s *classwise) perturb(ops dense.Ops, kept []float64, random *rand.Rand) (covar.Perturbation, float64) {
	own, block, d := *s, *s.block, s.model.d // with other weights
	own.block, block.Weight = &block, make([]float64, block.Len())
	for i := range block.Weight {
		block.Weight[i] = entry(s.block.Weight, i, 1) * entry(kept, i, 1)
	}
	space, lambda := dense.New(3, d), make([]float64, block.Len())
	prior, x, b := space.Row(0), space.Row(1), space.Row(2)
	simd.Clamp(prior, s.accepted.prior.Curvature, 0, math.Inf(1))
	p := covar.Perturbation{Draws: dense.New(d, covar.Probes), Means: dense.New(d, covar.Probes), Conditional: slices.Clone(prior)}
	for k := range s.classes {
		for i, weight := range block.Weight {
			lambda[i] = weight * s.accepted.shares.At(i, k) * (1 - s.accepted.shares.At(i, k))
		}
		s.operator.AddSquaresTransposed(ops, s.byClass(p.Conditional).Row(k), lambda)
	}
	simd.Reciprocal(p.Conditional, p.Conditional)
	cg := krylov.CG{
		Apply: func(dst, x []float64) {
			p.Products++
			own.multiply(ops, dst, x, prior)
		},
		Precondition: func(dst, r []float64) { simd.Mul(dst, r, p.Conditional) },
		Stop:         covar.ProbeEffort,
	}
	for k := range covar.Probes {
		own.fillNoise(ops, b, prior, random)
		clear(x)
		cg.Improve(ops, x, b, s.work)
		cg.Apply(b, x)
		simd.Mul(b, b, p.Conditional)
		simd.Sub(b, x, b)
		p.Draws.View(0, k, d, 1).CopyFrom(rows.Vector(x))
		p.Means.View(0, k, d, 1).CopyFrom(rows.Vector(b))
	}
	return p, float64(p.Products) * s.productWork
}

// fillNoise fills dst with noise whose covariance is the precision. A row's diag(p) − ppᵀ is that of e − p·Σe, for e = ±√p.
func (s *classwise) fillNoise(ops dense.Ops, dst, prior []float64, random *rand.Rand) {
	signed := func(variance float64) float64 { return math.Sqrt(variance) * float64(2*random.IntN(2)-1) }
	for i := range s.block.Len() {
		noise, shares := s.rowPanel.Row(i), s.accepted.shares.Row(i)
		for k, p := range shares {
			noise[k] = signed(p * s.block.Weight[i])
		}
		simd.Axpy(noise, -simd.Sum(noise), shares)
	}
	s.gather(ops, dst)
	for j, precision := range prior {
		dst[j] += signed(precision)
	}
}
