package solve

import (
	"context"
	"math"
	"slices"

	"github.com/vgauss/vgauss/internal/covar"
	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/memory"
	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/internal/simd"
	"github.com/vgauss/vgauss/site"
)

// primal is the system that holds the precision A, dense or sparse. It keeps nothing for a row, and sees the rows only
// through sums.
type primal struct {
	layout
	model   *model
	sources []rows.Source
	squares []*squares // of the Gaussian terms
	growth  growthWatch
	risks   *partial // under cox

	expansion *expansion // unless nil, it stands in for passes over the rows

	diagonalAt, couplingAt []int // in a packed matrix

	accepted, tried *primalState
	ahead           *primalState // a full step from the accepted state, not yet evaluated

	isRunning bool
	made      [][]float64 // see [primal.track]
}

// primalState is never changed once it is accepted.
type primalState struct {
	mean      []float64
	precision []float64
	cov       covar.Covariance
	variance  []float64
	moments   []float64 // of cov, packed; nil until needed

	sites     []site.Site // at which terms was summed
	terms     []sums
	prior     site.Terms
	couplings []float64 // see marginals
	objective float64
	target    []float64 // A*
	slope     []float64 // ∂B/∂m
}

func (s *primalState) packedMoments(l layout) []float64 {
	if s.moments == nil {
		s.moments = l.moments(nil, s.cov)
	}
	return s.moments
}

func newPrimal(ops dense.Ops, m *model, l layout) *primal {
	p := &primal{layout: l, model: m, squares: make([]*squares, len(m.terms)), diagonalAt: make([]int, m.d)}
	for _, t := range m.terms {
		p.sources = append(p.sources, t.source(ops))
	}
	for j := range p.diagonalAt {
		p.diagonalAt[j] = l.index(j, j)
	}
	for c, i := range m.priors.left {
		p.couplingAt = append(p.couplingAt, l.index(int(i), int(m.priors.right[c])))
	}
	return p
}

// priorPrecision packs that of the priors, given its diagonal.
func (p *primal) priorPrecision(diagonal []float64) []float64 {
	a := p.track(memory.Zeros(p.size()))
	for j, at := range p.diagonalAt {
		a[at] = diagonal[j]
	}
	for c, at := range p.couplingAt {
		a[at] += p.model.priors.coupling[c]
	}
	return a
}

// state returns the state with the given precision and the mean origin + A⁻¹·slope, or nil if A is
// not positive definite.
func (p *primal) state(ops dense.Ops, origin, precision, slope []float64, previous covar.Covariance) *primalState {
	mean := slices.Clone(slope)
	cov, ok := p.invert(ops, precision, mean, previous)
	if !ok {
		return nil
	}
	s := &primalState{mean: mean, precision: precision, cov: cov, variance: make([]float64, len(slope))}
	p.track(rootOf(cov))
	simd.Add(mean, mean, origin)
	cov.Diagonal(s.variance)
	return s
}

// independentClasses reports whether the precision leaves out the links between outputs.
func (p *primal) independentClasses() bool {
	l, isDense := p.layout.(*denseLayout)
	return isDense && l.Independent
}

// along returns the state a step from the given one.
func (p *primal) along(ops dense.Ops, from *primalState, step float64) *primalState {
	precision, slope := from.target, slices.Clone(from.slope)
	if step != 1 {
		precision = p.track(memory.Floats(p.size()))
		copy(precision, from.precision)
		simd.Axpby(precision, step, from.target, 1-step)
		simd.Scale(slope, step, slope)
	}
	to := p.state(ops, from.mean, precision, slope, from.cov)
	if to != nil && p.independentClasses() && p.model.priors.quadratic() && p.couplingAt == nil {
		centreClasses(to.mean, from.prior.Curvature, p.model.outputs())
	}
	return to
}

// fullStep is along for a step of 1. Gaussian sites ask for the same precision again, whose inverse is then at hand.
func (p *primal) fullStep(ops dense.Ops, from *primalState) *primalState {
	if !p.isInverse() || p.independentClasses() || !slices.Equal(from.target, from.precision) {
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
	s.slope, s.target = slices.Clone(s.prior.Slope), p.priorPrecision(s.prior.Curvature)
	s.objective += m.priors.addCouplings(s.slope, s.mean)
	if p.couplingAt != nil && !p.atMode() {
		s.couplings = make([]float64, len(p.couplingAt))
		for c, at := range p.couplingAt {
			s.couplings[c] = s.packedMoments(p.layout)[at] / 2
		}
		s.objective -= simd.Dot(s.couplings, m.priors.coupling)
	}

	sites, terms := make([]site.Site, len(m.terms)), make([]sums, len(m.terms))
	for i, t := range m.terms {
		var err error
		sites[i] = t.Site
		if s.sites != nil && s.sites[i] == t.Site {
			terms[i] = s.terms[i]
		} else if terms[i], err = p.sum(ctx, i, s); err != nil {
			return 0, err
		}
		s.objective += terms[i].totals[totalValue]
		simd.Add(s.slope, s.slope, terms[i].slope)
		simd.Add(s.target, s.target, terms[i].gram)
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
	if p.expansion != nil {
		return p.expansion.at(dense.On(ctx), p.layout, s), nil
	}
	likelihood, source := p.model.terms[i].Site, p.sources[i]
	if p.risks != nil {
		return p.risks.sum(ctx, p.layout, s)
	}
	if outputs := p.model.outputs(); outputs > 1 {
		pass := &jointPass{Layout: p.layout, Site: likelihood, Mean: s.mean, Covariance: newOutputCovariance(s.cov, outputs)}
		reply, err := source.Sum(ctx, pass)
		if err != nil {
			return sums{}, err
		}
		out := viewSums(reply, pass.planes(), len(s.mean))
		out.gram = p.assemble(out.gram)
		return out, nil
	}
	if likelihood.Traits().Quadratic && !p.atMode() {
		if p.squares[i] == nil {
			q, err := sumSquares(ctx, source, squaresPass{Site: likelihood, Layout: p.layout, Centre: s.mean})
			if err != nil {
				return sums{}, err
			}
			p.squares[i] = q
		}
		return p.squares[i].expect(ctx, source, likelihood, s.mean, s.packedMoments(p.layout))
	}
	pass := &sitePass{Layout: p.layout, Rule: p.model.method.Rule, Site: likelihood, Mean: s.mean}
	if !p.atMode() {
		pass.Covariance = newOutputCovariance(s.cov, 1)
	}
	reply, err := source.Sum(ctx, pass)
	if err != nil {
		return sums{}, err
	}
	return viewSums(p.track(reply), p.size(), len(s.mean)), nil
}

func (p *primal) accept(ctx context.Context) (float64, error) {
	s, before := p.tried, p.accepted
	p.accepted, p.ahead = s, nil
	p.recycle()
	if p.growth.unbounded(&p.model.priors, s.variance) {
		return 0, ErrImproper
	}
	p.ahead = p.fullStep(dense.On(ctx), s)
	if p.ahead == nil {
		return math.Inf(1), nil
	}
	moved := make([]float64, len(s.mean))
	simd.Sub(moved, p.ahead.mean, s.mean)
	predictedGain := simd.Dot(moved, s.slope)
	if !p.atMode() {
		// The gain in log det S − tr(A*·S); a form's best member has tr(A*·S) = d.
		excess := simd.Dot(s.prior.Curvature, s.variance) + 2*simd.Dot(s.couplings, p.model.priors.coupling) - float64(len(s.mean))
		for _, t := range s.terms {
			excess += t.totals[totalTrace]
		}
		predictedGain += max(0, p.ahead.cov.LogDet()-s.cov.LogDet()+excess)
	}
	if predictedGain < 8*p.rounding() {
		return 0, nil
	}
	if cov, isFull := p.ahead.cov.(*covar.Cholesky); isFull && !p.model.quadratic() {
		p.anticipate(dense.On(ctx), cov, moved, before)
	}
	return predictedGain / 2, nil
}

// rounding returns the noise in the bound, in nats, that comes of holding A. It matters only where
// columns are collinear and the rows nearly free of noise.
func (p *primal) rounding() float64 {
	const epsilon = 0x1p-52
	s, inflation := p.accepted, 0.0
	for j, v := range s.variance {
		inflation += s.precision[p.diagonalAt[j]]*v - 1
	}
	return epsilon * inflation
}

func (p *primal) gradient() []float64 {
	var gradient []float64
	for _, t := range p.accepted.terms {
		gradient = append(gradient, t.further...)
	}
	return append(gradient, p.model.priors.gradient(p.current())...)
}

func (p *primal) current() marginals {
	s := p.accepted
	return marginals{s.mean, s.variance, s.couplings, s.cov, s.prior}
}

func (p *primal) posterior(ctx context.Context, settled bool) (*Posterior, error) {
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
	result.Exact = p.isInverse() && !p.independentClasses()
	result.Report.LogEvidence = evidence
	if p.independentClasses() {
		result.Report.Covariance = "independent classes"
	}
	if p.risks != nil {
		return result, p.finishCox(ctx, s, result)
	}
	return result, nil
}
