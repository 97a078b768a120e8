package solve

import (
	"context"
	"math"
	"slices"

	"github.com/vgauss/vgauss/internal/covar"
	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/internal/simd"
	"github.com/vgauss/vgauss/site"
)

// primal is the system that holds the precision A, as a dense matrix or an arrow. It keeps nothing for a row,
// and sees the rows only through sums.
type primal struct {
	packing
	model   *model
	form    covar.Form
	sources []rows.Source
	squares []*squares // of the Gaussian terms
	growth  growthWatch

	accepted, tried *primalState
	ahead           *primalState // a full step from the accepted state, not yet evaluated
}

type primalState struct {
	mean      []float64
	precision dense.Matrix
	cov       covar.Covariance
	variance  []float64
	moments   []float64 // of cov, packed; nil until needed

	sites     []site.Site // at which terms was summed
	terms     []sums
	prior     site.Terms
	objective float64
	target    dense.Matrix // A*
	slope     []float64    // ∂B/∂m
}

func (s *primalState) packedMoments(ops dense.Ops, p packing) []float64 {
	if s.moments == nil {
		s.moments = p.moments(ops, s.cov)
	}
	return s.moments
}

func newPrimal(ops dense.Ops, m *model, options Options) *primal {
	p := &primal{model: m, form: options.Form, packing: packing{D: m.d, Width: m.d}, squares: make([]*squares, len(m.terms))}
	p.Groups, _ = p.form.(*covar.Groups)
	for _, t := range m.terms {
		p.sources = append(p.sources, t.source(ops))
	}
	return p
}

// state returns the state with the given precision and the mean origin + A⁻¹·slope, or nil if A is
// not positive definite.
func (p *primal) state(ops dense.Ops, origin []float64, precision dense.Matrix, slope []float64, previous covar.Covariance) *primalState {
	if p.Groups != nil {
		return arrowState(ops, p.Groups, origin, precision, slope)
	}
	s := &primalState{mean: slices.Clone(slope), precision: precision, variance: make([]float64, len(slope))}
	_, isFull := p.form.(covar.Full)
	var blocks covar.Blocks
	for first := 0; first < len(slope); first += p.Width {
		factor := precision.View(first, 0, p.Width, p.Width).Clone()
		if !ops.Cholesky(factor) {
			return nil
		}
		if ops.CholeskySolveVec(factor, s.mean[first:][:p.Width]); isFull {
			blocks = append(blocks, covar.FromFactor(ops, factor))
		}
	}
	simd.Add(s.mean, s.mean, origin)
	ok := true
	switch len(blocks) {
	case 0:
		s.cov, ok = p.form.Best(ops, covar.Dense{Matrix: precision}, previous)
	case 1:
		s.cov = blocks[0]
	default:
		s.cov = blocks
	}
	if !ok {
		return nil
	}
	s.cov.Diagonal(s.variance)
	return s
}

// along returns the state a step from the given one.
func (p *primal) along(ops dense.Ops, from *primalState, step float64) *primalState {
	precision, slope := from.target, slices.Clone(from.slope)
	if step != 1 {
		precision = from.precision.Clone()
		simd.Axpby(precision.Data, step, from.target.Data, 1-step)
		simd.Scale(slope, step, slope)
	}
	to := p.state(ops, from.mean, precision, slope, from.cov)
	if to != nil && p.Width < p.model.d && p.model.priors.quadratic() {
		centreClasses(to.mean, from.prior.Curvature, p.model.outputs())
	}
	return to
}

// fullStep is along for a step of 1. Gaussian sites ask for the same precision again, whose inverse is then at hand.
func (p *primal) fullStep(ops dense.Ops, from *primalState) *primalState {
	_, isFull := from.cov.(*covar.Cholesky)
	if !isFull && p.Groups == nil || !slices.Equal(from.target.Data, from.precision.Data) {
		return p.along(ops, from, 1)
	}
	to := &primalState{mean: make([]float64, len(from.mean)), precision: from.precision, cov: from.cov, variance: from.variance, moments: from.moments}
	from.cov.Mul(to.mean, from.slope)
	simd.Add(to.mean, to.mean, from.mean)
	return to
}

func (p *primal) try(ctx context.Context, step float64) (float64, error) {
	switch step {
	case 0:
		again := *p.accepted
		p.tried = &again
	case 1:
		p.tried = p.ahead
	default:
		p.tried = p.along(dense.On(ctx), p.accepted, step)
	}
	return p.evaluate(ctx, p.tried)
}

// evaluate sums the sites at s, keeping the sums of each term whose site has not changed.
func (p *primal) evaluate(ctx context.Context, s *primalState) (float64, error) {
	if s == nil {
		return math.Inf(-1), nil
	}
	m := p.model
	s.prior = site.NewTerms(m.d)
	s.objective = m.constant + m.priors.apply(dense.On(ctx), m.method.Rule, site.Batch{Mean: s.mean, Variance: s.variance}, s.prior)
	s.slope, s.target = slices.Clone(s.prior.Slope), p.zeros()
	p.addDiagonal(s.target, s.prior.Curvature)

	sites, terms := make([]site.Site, len(m.terms)), make([]sums, len(m.terms))
	for i, t := range m.terms {
		var err error
		if sites[i] = t.Site; s.sites != nil && s.sites[i] == t.Site {
			terms[i] = s.terms[i]
		} else if terms[i], err = p.sum(ctx, i, s); err != nil {
			return 0, err
		}
		s.objective += terms[i].totals[totalValue]
		simd.Add(s.slope, s.slope, terms[i].slope)
		simd.Add(s.target.Data, s.target.Data, terms[i].gram.Data)
	}
	s.sites, s.terms = sites, terms
	if !p.atMode() {
		s.objective += entropy(m.d, s.cov.LogDet())
	}
	return s.objective, nil
}

func (p *primal) atMode() bool { return p.model.method.Method == site.LaplaceMethod }

// sum returns the sums of term i at s.
func (p *primal) sum(ctx context.Context, i int, s *primalState) (sums, error) {
	likelihood, source := p.model.terms[i].Site, p.sources[i]
	if classes := p.model.outputs(); classes > 1 {
		return sumSoftmax(ctx, source, classes, p.Width, s.mean, s.cov)
	}
	if likelihood.Traits().Quadratic && !p.atMode() {
		if p.squares[i] == nil {
			q, err := sumSquares(ctx, source, p.Groups, likelihood, s.mean)
			if err != nil {
				return sums{}, err
			}
			p.squares[i] = q
		}
		return p.squares[i].expect(ctx, source, likelihood, s.mean, s.packedMoments(dense.On(ctx), p.packing))
	}
	pass := &sitePass{Packing: p.packing, Rule: p.model.method.Rule, Site: likelihood, Mean: s.mean}
	if !p.atMode() {
		pass.Covariance = s.cov
	}
	reply, err := source.Sum(ctx, pass)
	if err != nil {
		return sums{}, err
	}
	return viewSums(reply, p.packing), nil
}

func (p *primal) accept(ctx context.Context) (float64, error) {
	s, before := p.tried, p.accepted
	p.accepted = s
	if p.growth.unbounded(&p.model.priors, s.variance) {
		return 0, ErrImproper
	}
	if p.ahead = p.fullStep(dense.On(ctx), s); p.ahead == nil {
		return math.Inf(1), nil
	}
	moved := make([]float64, len(s.mean))
	simd.Sub(moved, p.ahead.mean, s.mean)
	promise := simd.Dot(moved, s.slope)
	if !p.atMode() {
		// The gain in log det S − tr(A*·S); a form's best member has tr(A*·S) = d.
		excess := simd.Dot(s.prior.Curvature, s.variance) - float64(len(s.mean))
		for _, t := range s.terms {
			excess += t.totals[totalTrace]
		}
		promise += max(0, p.ahead.cov.LogDet()-s.cov.LogDet()+excess)
	}
	if promise < 8*p.rounding() {
		return 0, nil
	}
	if cov, isFull := p.ahead.cov.(*covar.Cholesky); isFull && !p.model.quadratic() {
		p.anticipate(dense.On(ctx), cov, moved, before)
	}
	return promise / 2, nil
}

// rounding returns the noise in the bound, in nats, that comes of holding A. It matters only where
// columns are collinear and the rows nearly free of noise.
func (p *primal) rounding() float64 {
	const epsilon = 0x1p-52
	s, inflation := p.accepted, 0.0
	for j, v := range s.variance {
		inflation += *p.diagonal(s.precision, j)*v - 1
	}
	return epsilon * inflation
}

func (p *primal) gradient() []float64 {
	var gradient []float64
	for _, t := range p.accepted.terms {
		gradient = append(gradient, t.further...)
	}
	return append(gradient, p.model.priors.gradient(p.accepted.mean, p.accepted.variance, p.accepted.prior)...)
}

func (p *primal) posterior(_ context.Context, settled bool) (*Posterior, error) {
	s, evidence := p.accepted, p.accepted.objective
	if p.ahead != nil && (settled || p.atMode()) {
		s = &primalState{mean: s.mean, cov: p.ahead.cov}
		if settled {
			s.mean = p.ahead.mean
		}
	}
	if p.atMode() {
		evidence += entropy(p.model.d, s.cov.LogDet()) - float64(p.model.d)/2
	}
	result := &Posterior{Mean: s.mean, Covariance: s.cov}
	_, result.Exact = s.cov.(*covar.Cholesky)
	result.Report.LogEvidence = evidence
	if p.Width < p.model.d {
		result.Report.Covariance = "independent classes"
	}
	return result, nil
}
