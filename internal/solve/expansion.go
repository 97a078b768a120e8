package solve

import (
	"context"
	"math"
	"slices"

	"github.com/vgauss/vgauss/internal/cost"
	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/hyper"
	"github.com/vgauss/vgauss/internal/simd"
	"github.com/vgauss/vgauss/site"
)

// Where rows far outnumber coefficients, a change of the priors hardly moves any row's site. The likelihood's sums at
// one state then stand in for a pass at others nearby, as in the performance iteration of Gu (1992):
//
//	ΣI ≈ ΣI₀ + gᵀΔ − ½·ΔᵀGΔ − ½·tr G(S − S₀),   Δ = m − m₀.
//
// That only starts the search, and serves the integration only if a pass confirms it.

// expansion is the likelihood's sums at a mean.
type expansion struct {
	sums
	mean []float64
}

func (e *expansion) at(ops dense.Ops, l layout, s *primalState) sums {
	out, moved := sums{gram: e.gram, slope: slices.Clone(e.slope), totals: new([4]float64)}, make([]float64, len(e.mean))
	simd.Sub(moved, s.mean, e.mean)
	l.subtractProduct(ops, out.slope, e.gram, moved)
	out.totals[totalTrace] = simd.Dot(e.gram, s.packedMoments(l))
	out.totals[totalValue] = e.totals[totalValue] + (simd.Dot(moved, e.slope)+simd.Dot(moved, out.slope)+e.totals[totalTrace]-out.totals[totalTrace])/2
	return out
}

// expandable returns the system if it can use an expansion, and a pass costs enough to repay the further factorisations.
func (s *solver) expandable() *primal {
	m := s.model
	n, _ := m.size()
	p, ok := s.system.(*primal)
	if !ok || !p.isInverse() || len(m.terms) > 1 || len(m.priors.terms) == 0 || m.outputs() > 1 || m.method.Method != site.GKL ||
		m.terms[0].Site.Traits().Quadratic || m.terms[0].Site.NumFree() > 0 || s.options.MaxIterations > 0 {
		return nil
	}
	factoring := math.Pow(float64(m.d), 3) / 2
	if l, isSparse := p.layout.(*sparseLayout); isSparse {
		factoring = l.analysis.Cost.Work
	}
	const rowsEach = 16 // a round leaves a share of the error that is about the coefficients over the rows
	if cost.Density*float64(n) < max(2*factoring, cheapWork/10) || n < rowsEach*m.d {
		return nil
	}
	return p
}

// approach brings the hyperparameters and the iteration near their mode, by searches on successive expansions.
func (s *solver) approach(ctx context.Context, tolerance float64) error {
	const (
		rounds = 6
		enough = 0.01 // nats that the last one left to gain
	)
	p := s.expandable()
	if p == nil {
		return nil
	}
	n, _ := s.model.size()
	var err error
	if near := max(30, float64(n)/300); s.predictedGain > near { // with so few nats left to gain the sites hardly move
		err = s.solve(ctx, near)
	}
	for round, miss := 0, math.Inf(1); err == nil && round < rounds && miss > enough; round++ {
		kept, theta, score, control, highest, before := p.accepted, s.theta, s.score(), s.control, s.highest, s.predictedGain
		p.expansion, s.control = &expansion{kept.terms[0], kept.mean}, hyper.Control{}
		s.forget()
		if _, err = s.learn(ctx, tolerance); err == nil {
			err = s.solve(ctx, tolerance/1000)
		}
		again := *p.accepted
		again.sites = nil // so that its sums are taken afresh
		p.accepted, p.expansion, s.control, s.highest, s.restore = &again, nil, control, highest, nil
		s.forget()
		if err != nil {
			return err
		}
		var finite bool
		if finite, err = s.restart(ctx); err == nil && (!finite || s.score()+s.predictedGain < score) {
			p.accepted = kept // the sites moved too far, and the plain search takes over
			return mustBeFinite(s.moveTo(ctx, theta))
		}
		if miss = s.predictedGain; miss < before/100 { // it converges as Newton's method does
			s.remaining = 1.1 * miss
		}
		s.approached = miss <= enough
	}
	return err
}

// score is what the search maximises, at the accepted state.
func (s *solver) score() float64 {
	score := s.objective - simd.Dot(s.theta, s.charges)
	for i, p := range s.parameters {
		if p.Prior != nil && !s.options.Optimize {
			logDensity, _ := p.Prior(s.theta[i])
			score += logDensity
		}
	}
	return score
}

// expandAtMode leaves the system with an expansion at the mode, which the iteration is at, if a pass agrees with that
// when every hyperparameter is about two deviations away.
func (s *solver) expandAtMode(ctx context.Context, mode hyper.Mode) error {
	const valueSlack = 0.05 // nats
	p := s.expandable()
	if p == nil {
		return nil
	}
	s.Keep(ctx)
	e, theta := &expansion{p.accepted.terms[0], p.accepted.mean}, slices.Clone(mode.Theta)
	for i, parameter := range s.parameters {
		information := parameter.Information
		if mode.Information.Rows > 0 {
			information = mode.Information.At(i, i)
		}
		theta[i] = min(theta[i]+2/math.Sqrt(max(information, 1)), parameter.Upper)
	}
	p.expansion = e
	solution, err := s.Solve(ctx, theta, make([]float64, len(theta)), hyper.NodeTolerance)
	if p.expansion = nil; err != nil || notFinite(solution.Bound) {
		return err
	}
	at := p.accepted
	summed, err := p.sum(ctx, 0, at)
	if err != nil {
		return err
	}
	miss, moved := make([]float64, len(at.mean)), make([]float64, len(at.mean))
	simd.Sub(miss, summed.slope, at.terms[0].slope)
	at.cov.Mul(moved, miss)
	if simd.Dot(miss, moved)/2 < hyper.NodeTolerance && math.Abs(summed.totals[totalValue]-at.terms[0].totals[totalValue]) < valueSlack {
		p.expansion = e
	}
	return nil
}
