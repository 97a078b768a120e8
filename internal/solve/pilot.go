package solve

import (
	"context"
	"math"
	"slices"

	"github.com/vgauss/vgauss/internal/cost"
	"github.com/vgauss/vgauss/internal/hyper"
	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/internal/simd"
	"github.com/vgauss/vgauss/site"
)

// thinning is the number of rows that each of a pilot's stands for.
const thinning = 16

// pilotRows returns the share of the rows to which a pilot is fitted, or nil if there is to be none. A pilot is about
// d·thinning/2 nats from the optimum, and so spares the first passes over all the rows.
func (m *model) pilotRows(ctx context.Context, system system, options Options) rows.Source {
	const rowsEach, fewest = 50, 4 * rows.BlockRows // of the pilot: for each coefficient, and in all
	n, isLocal := m.size()
	p, isPrimal := system.(*primal)
	if !isPrimal || !isLocal || !p.isInverse() || p.risks != nil || len(m.terms) > 1 || m.given.Source == nil || m.terms[0].Site.Traits().Quadratic ||
		m.method.Method != site.GKL || m.priors.flat != nil || options.Start != nil || options.MaxIterations > 0 || n/thinning < max(rowsEach*m.d, fewest) {
		return nil
	}
	return m.terms[0].withSplit(m.given.Source.(*rows.Local).Thinned(ctx, thinning))
}

// startFromPilot starts the iteration at the fit of a share of the rows. It reports false if that has missed something,
// such as a rare level.
func startFromPilot(ctx context.Context, m *model, p *primal, share rows.Source, options Options) (s *solver, ok bool) {
	const mostIterations, margin = 100, 10
	all, quiet, likelihood := p.sources[0], options, m.terms[0].Site
	quiet.Control = hyper.Control{Optimize: options.Optimize, MaxIterations: mostIterations}
	if likelihood.NumFree() == 0 && !likelihood.Traits().Scaled { // otherwise its limits must come from all the rows
		p.sources[0] = share
	}
	err := p.start(ctx, nil)
	started := m.hyperparameters()
	if p.sources[0] = share; err == nil {
		s, err = evaluateStart(ctx, m, p, quiet)
	}
	tolerance := float64(m.d) / 10
	if err == nil && likelihood.NumFree() > 0 {
		_, err = s.learn(ctx, tolerance/10)
	}
	if err == nil {
		err = s.solve(ctx, tolerance)
	}
	if p.sources[0] = all; err == nil && s.converged {
		moved := *p.accepted
		moved.sites, p.accepted = nil, &moved // so that its sums are taken afresh
		if err = s.refineMean(ctx, p); err == nil {
			s, err = evaluateStart(ctx, m, p, options)
		}
		if err == nil && s.predictedGain < margin*thinning*float64(m.d)/2 {
			return s, true
		}
	}
	var theta []float64
	for _, parameter := range started {
		theta = append(theta, parameter.Value)
	}
	m.setHyperparameters(theta)
	return nil, false
}

// refineMean steps the pilot's mean by its covariance times the slope of all the rows, taken without their variances.
// On wide, dense rows such a pass costs a small part of a full one, and each cuts the distance by about d/(the pilot's rows).
func (s *solver) refineMean(ctx context.Context, p *primal) error {
	const mostSteps, nearEnough, smallPart = 4, 10, 0.2
	m, at := s.model, p.accepted
	n, _ := m.size()
	if m.outputs() > 1 || float64(n)*(cost.Density+2*cost.Fetch*float64(m.d)) > smallPart*m.cost.Work {
		return nil
	}
	at.mean = slices.Clone(at.mean)
	priorSlope, step := make([]float64, m.d), make([]float64, m.d)
	simd.Sub(priorSlope, at.slope, at.terms[0].slope)
	for k, last := 0, math.Inf(1); k < mostSteps && last > nearEnough; k++ {
		out, err := sumSlopes(ctx, p.sources[0], m.terms[0].Site, at.mean, newOutputCovariance(at.cov, 1), narrowing{})
		if err != nil {
			return err
		}
		simd.Add(out.slope, out.slope, priorSlope)
		at.cov.Mul(step, out.slope)
		gain := simd.Dot(step, out.slope) / 2
		if !(gain < last) {
			break
		}
		simd.Add(at.mean, at.mean, step)
		last = gain
	}
	return nil
}
