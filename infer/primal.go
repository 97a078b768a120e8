package infer

import (
	"context"
	"math"
	"slices"

	"github.com/vgauss/vgauss/covar"
	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/simd"
	"github.com/vgauss/vgauss/rows"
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

	sites     []site.Site // at which terms was summed
	terms     []sums
	prior     site.Terms
	objective float64
	target    dense.Matrix // A*
	slope     []float64    // ∂B/∂m
}

func newPrimal(ops dense.Ops, m *model, options Options) *primal {
	p := &primal{model: m, form: options.Form, packing: packing{D: m.d, Width: m.d}, squares: make([]*squares, len(m.terms))}
	p.Groups, _ = p.form.(*covar.Groups)
	for _, t := range m.terms {
		p.sources = append(p.sources, t.source(ops))
	}
	return p
}

func (p *primal) start(ctx context.Context, from *Posterior) error {
	ops, d := dense.On(ctx), p.model.d
	if from != nil {
		if precision, ok := p.precisionOf(ctx, from); ok && len(precision.Data) == p.size() {
			p.accepted = p.state(ops, from.Mean, precision, make([]float64, d), from.Covariance)
		}
		if p.accepted != nil {
			return nil
		}
	}
	precision, slope := p.zeros(), make([]float64, d)
	p.model.priors.startPrecision(slope)
	p.addDiagonal(precision, slope)
	clear(slope)
	for i := range p.model.terms {
		t := &p.model.terms[i]
		q, err := sumSquares(ctx, p.sources[i], p.Groups, t.Site, nil)
		if err != nil {
			return err
		}
		if from == nil {
			t.Site, _ = t.Site.Start(q.further)
		}
		if t.Site.Traits().Quadratic {
			p.squares[i] = q
		}
		if p.model.outputs() > 1 {
			addSoftmaxStart(precision, q.gram)
			break
		}
		factor := startPrecision(t.Site, q.further, q.totals[totalTargets] > 0)
		simd.Axpy(precision.Data, factor, q.gram.Data)
		simd.Axpy(slope, factor, q.slope)
	}
	p.accepted = p.state(ops, make([]float64, d), precision, slope, nil)
	if p.accepted == nil || p.model.priors.singular(p.packing, precision, p.accepted.variance) {
		return p.model.priors.startError()
	}
	return nil
}

// precisionOf returns the precision of an earlier posterior.
func (p *primal) precisionOf(ctx context.Context, from *Posterior) (a dense.Matrix, ok bool) {
	if p.Groups != nil {
		return p.arrowPrecision(ctx, from)
	}
	ops, s := dense.On(ctx), from.Covariance
	if full, isFull := s.(*covar.Cholesky); isFull {
		s = covar.Blocks{full}
	}
	if blocks, isFull := s.(covar.Blocks); isFull {
		a = dense.New(s.Dim(), blocks[0].Dim())
		for k, block := range blocks {
			factor := block.Root.Clone()
			ops.InvertLower(factor)
			ops.GemmLower(1, factor, factor.T(), 0, a.View(k*a.Cols, 0, a.Cols, a.Cols))
		}
		return a, true
	}
	a = explicit(s)
	if ok = ops.Cholesky(a); ok {
		ops.CholeskyInverse(a)
		a.ZeroUpper()
	}
	return a, ok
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

// point is the mean and A, with the pull ∂B/∂m and A* − A.
func (p *primal) point() point {
	s, d := p.accepted, p.model.d
	at := newPoint(d + p.size())
	copy(at.position, s.mean)
	copy(at.position[d:], s.precision.Data)
	copy(at.pull, s.slope)
	simd.Sub(at.pull[d:], s.target.Data, s.precision.Data)
	copy(at.moments, s.mean)
	if p.Groups != nil && !p.atMode() {
		simd.Scale(at.moments[d:], -0.5, p.Groups.Pack(dense.Serial, s.cov.(*covar.Structured)))
		return at
	}
	parts := []covar.Covariance{s.cov}
	if blocks, ok := s.cov.(covar.Blocks); ok {
		parts = parts[:0]
		for _, block := range blocks {
			parts = append(parts, block)
		}
	}
	for k := 0; k < len(parts) && !p.atMode(); k++ {
		cov := explicit(parts[k])
		for i := range p.Width {
			row := at.moments[d+(k*p.Width+i)*p.Width:][:i+1]
			simd.Scale(row, -1, cov.Row(i)) // an entry below the diagonal stands for two
			row[i] /= 2
		}
	}
	return at
}

func (p *primal) tryFrom(ctx context.Context, at point, step float64) (float64, error) {
	d := p.model.d
	simd.Add(at.pull[d:], at.pull[d:], at.position[d:])
	from := *p.accepted
	from.mean, from.precision = at.position[:d], p.view(at.position[d:])
	from.slope, from.target = at.pull[:d], p.view(at.pull[d:])
	p.tried = p.along(dense.On(ctx), &from, step)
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
		return p.squares[i].expect(ctx, source, likelihood, s.mean, s.cov)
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
	if p.ahead = p.along(dense.On(ctx), p.accepted, 1); p.ahead == nil {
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
	if cov, isFull := p.ahead.cov.(*covar.Cholesky); isFull && !p.model.quadratic() {
		p.anticipate(dense.On(ctx), cov, moved, before)
	}
	return promise / 2, nil
}

// anticipate corrects the full step of the mean, next, to third order. Where it continues the last
// step, the curvature will go on changing as it did from A to A*, and half of that change counts.
func (p *primal) anticipate(ops dense.Ops, cov *covar.Cholesky, next []float64, before *primalState) {
	s := p.accepted
	last, pushed := slices.Clone(s.mean), make([]float64, len(next))
	if before.sites != nil { // the start counts as a step from zero
		simd.Sub(last, s.mean, before.mean)
	}
	ops.Symv(1, s.precision, last, 0, pushed)
	if share := simd.Dot(next, pushed) / simd.Dot(last, pushed); share > 0 {
		ops.Symv(1, s.precision, next, 0, pushed)
		simd.Sub(pushed, pushed, s.slope)
		cov.Mul(last, pushed)
		simd.Axpy(p.ahead.mean, min(share, 1)/2, last)
	}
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
