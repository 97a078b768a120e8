package solve

import (
	"context"
	"math"
	"slices"

	"github.com/vgauss/vgauss/internal/covar"
	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/krylov"
	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/internal/simd"
	"github.com/vgauss/vgauss/site"
)

// matrixFree is the sitewise system that never forms the precision: it holds each site's λ, and reaches A through
// products with the rows. Its solves are warm-started and stopped early, which still leaves a valid q and so a strict bound.
type matrixFree struct {
	sitewise
	form      covar.Form
	blends    bool // see model.blendable
	operators []rows.Operator
	steady    []covar.Weighted // see steadyTerm
	space     covar.Workspace
	growth    growthWatch

	productWork float64 // of A times a panel of probes

	cov, triedCov *covar.Structured
	slope         []float64 // ∂B/∂m at the accepted state
	ahead         *advance  // a full step from the accepted state, not yet evaluated
	trials        int       // since the last accepted one
	pace          pace
	ascent        *covar.Ascent // of a chevron's full rows; nil for other forms
	rowsGain      float64       // what they last promised
}

func newMatrixFree(ops dense.Ops, m *model, form covar.Form) *matrixFree {
	m.addCouplingRows()
	s := &matrixFree{form: form, blends: m.blendable(form), pace: pace{length: 1}, steady: make([]covar.Weighted, len(m.terms))}
	var blocks []*rows.Block
	var sizes []int
	for _, t := range m.terms {
		n, _ := t.dims()
		operator, b := t.Operator, &rows.Block{X: rows.Dense{Matrix: dense.Matrix{Rows: n}}, Y: t.Y}
		if _, explicit := operator.(rows.Explicit); operator == nil || !explicit && form.Traits().NeedsEntries {
			operator, b = t.source(ops).(*rows.Local).Operator(ops)
		}
		blocks, sizes, s.operators = append(blocks, b), append(sizes, n), append(s.operators, operator)
	}
	s.sitewise = newSitewise(m, nil, blocks, sizes)
	return s
}

func (s *matrixFree) atMode() bool { return s.model.method.Method == site.LaplaceMethod }

// of returns term i's part of a vector over all sites.
func (s *matrixFree) of(i int, all []float64) []float64 { return all[s.bounds[i]:s.bounds[i+1]] }

func (s *matrixFree) precision(ops dense.Ops, lambda []float64) *covar.Implicit {
	terms := make([]covar.Weighted, len(s.operators))
	for i, h := range s.operators {
		terms[i] = covar.Weighted{H: h, Lambda: s.of(i, lambda)}
		if s.model.terms[i].Site.Traits().Quadratic {
			terms[i] = s.steadyTerm(ops, i, terms[i].Lambda)
		}
	}
	a := covar.NewImplicit(ops, lambda[s.rows():], terms, &s.space)
	a.Effort = covarianceEffort
	return a
}

// steadyTerm returns a Gaussian term with its diagonal, which changes only with the noise.
func (s *matrixFree) steadyTerm(ops dense.Ops, i int, lambda []float64) covar.Weighted {
	if t := &s.steady[i]; t.Diagonal == nil || !slices.Equal(t.Lambda, lambda) {
		*t = covar.Weighted{H: s.operators[i], Lambda: slices.Clone(lambda), Diagonal: make([]float64, s.model.d)}
		t.H.AddSquaresTransposed(ops, t.Diagonal, lambda)
	}
	return s.steady[i]
}

// gather sets s.slope to the sum of each site's row times its weight.
func (s *matrixFree) gather(ops dense.Ops, weight []float64) {
	s.slope = append(s.slope[:0], weight[s.rows():]...)
	for i, h := range s.operators {
		h.AddTransposed(ops, rows.Vector(s.slope), rows.Vector(s.of(i, weight)))
	}
}

// marginals fills those of every site, from the coefficients' means in at and their covariance.
func (s *matrixFree) marginals(ops dense.Ops, at *siteState, cov *covar.Structured) {
	n := s.rows()
	clear(at.mean[:n])
	for i, h := range s.operators {
		h.AddProduct(ops, rows.Vector(s.of(i, at.mean)), rows.Vector(at.mean[n:]))
	}
	if at != s.accepted && cov == s.cov {
		copy(at.variance, s.accepted.variance)
		return
	}
	cov.Diagonal(at.variance[n:])
	if s.ascent != nil && s.ascent.Variances(ops, at.variance[:n], cov) {
		return
	}
	for i, h := range s.operators {
		s.space.Variances(ops, s.of(i, at.variance), h, cov)
	}
}

// begin makes cov the accepted state's covariance, and the start of a chevron's ascent.
func (s *matrixFree) begin(ops dense.Ops, cov *covar.Structured) {
	if s.cov = cov; s.blends && !s.holds() && cov.Lead != nil {
		s.space.Release()
		s.ascent = covar.NewAscent(ops, rows.Stack(s.operators...), cov)
	}
	s.marginals(ops, s.accepted, cov)
}

func (s *matrixFree) start(ctx context.Context, from *Posterior) error {
	ops, at, n := dense.On(ctx), s.accepted, s.rows()
	if len(s.model.priors.flat) > n {
		return ErrImproper
	}
	if from != nil && from.Covariance != nil && s.startFrom(ops, from) {
		return nil
	}
	s.cov = nil
	s.startCold(from == nil)
	s.gather(ops, at.shift)
	a := s.precision(ops, at.precision)
	first := s.follow(ops, a, s.best(ops, a))
	if first == nil {
		return s.model.priors.startError()
	}
	copy(at.mean[n:], first.direction)
	s.begin(ops, first.cov)
	return nil
}

// startFrom takes the earlier mean, and the precision that the sites ask for under the earlier posterior.
func (s *matrixFree) startFrom(ops dense.Ops, from *Posterior) bool {
	at, n := s.accepted, s.rows()
	if s.cov, _ = from.Covariance.(*covar.Structured); s.cov == nil || s.cov.Root != nil && !s.form.Traits().NeedsEntries {
		s.cov = &covar.Structured{Order: s.model.d, Independent: make([]float64, s.model.d)}
		from.Covariance.Diagonal(s.cov.Independent)
	}
	copy(at.mean[n:], from.Mean)
	resumes := s.cov.Form == s.form.String() && s.blends && !s.atMode() // steps then lead from this very covariance
	if resumes {
		s.begin(ops, s.cov)
	} else {
		s.marginals(ops, at, s.cov)
	}
	s.applySites(ops, s.model.method.Rule, at)
	if copy(at.precision, at.terms.Curvature); resumes {
		return true
	}
	cov := s.best(ops, s.precision(ops, at.precision))
	if cov == nil {
		simd.Abs(at.precision, at.precision)
		cov = s.best(ops, s.precision(ops, at.precision))
	}
	if cov != nil {
		s.begin(ops, cov)
	}
	return cov != nil
}

func (s *matrixFree) try(ctx context.Context, step float64) (float64, error) {
	ops, at, from := dense.On(ctx), s.tried, s.accepted
	copy(at.precision, from.precision)
	copy(at.mean, from.mean)
	if step == 0 {
		copy(at.variance, from.variance)
		s.triedCov, s.pace.taken = s.cov, 0
		return s.score(ops), nil
	}
	step = s.pace.stretch(step, s.ahead != nil && (s.blends || s.holds()))
	simd.Axpby(at.precision, min(step, 1), from.terms.Curvature, 1-min(step, 1))
	return s.reach(ops, s.along(ops, step, at.precision), step), nil
}

// point is each site's mean and λ, with the residual a and λ* − λ. A form that blends keeps no history: a step
// from a combination of points takes a second solve, while its pace costs nothing.
func (s *matrixFree) point() point {
	if s.blends || s.holds() {
		return point{}
	}
	from, n := s.accepted, len(s.accepted.mean)
	at := newPoint(2 * n)
	copy(at.position, from.mean)
	copy(at.position[n:], from.precision)
	copy(at.residual, from.terms.Slope)
	simd.Sub(at.residual[n:], from.terms.Curvature, from.precision)
	if copy(at.moments, from.mean); !s.atMode() {
		simd.Scale(at.moments[n:], -0.5, from.variance)
	}
	return at
}

func (s *matrixFree) tryFrom(ctx context.Context, from point, step float64) (float64, error) {
	ops, at, held := dense.On(ctx), s.tried, s.slope
	n := copy(at.mean, from.position)
	copy(at.precision, from.position[n:])
	simd.Axpy(at.precision, step, from.residual[n:])
	s.slope = nil
	s.gather(ops, from.residual[:n])
	a := s.precision(ops, at.precision)
	next := s.follow(ops, a, s.best(ops, a))
	s.pace.taken = 0
	s.slope = held
	return s.reach(ops, next, step), nil
}

// reach moves the tried state a step towards next, which may be nil, and scores it.
func (s *matrixFree) reach(ops dense.Ops, next *advance, step float64) float64 {
	if next == nil {
		return math.Inf(-1)
	}
	s.triedCov = next.cov
	simd.Axpy(s.tried.mean[s.rows():], step, next.direction)
	s.marginals(ops, s.tried, next.cov)
	return s.score(ops)
}

func (s *matrixFree) score(ops dense.Ops) float64 {
	at := s.tried
	at.evidence = s.model.constant + s.applySites(ops, s.model.method.Rule, at)
	if !s.atMode() {
		at.evidence += entropy(s.model.d, s.triedCov.LogDet())
	}
	return at.evidence
}

func (s *matrixFree) accept(ctx context.Context) (float64, error) {
	s.pace.learn(s.tried.evidence - s.accepted.evidence)
	s.accepted, s.tried, s.cov, s.trials = s.tried, s.accepted, s.triedCov, 0
	ops, at := dense.On(ctx), s.accepted
	if s.growth.unbounded(&s.model.priors, at.variance[s.rows():]) {
		return 0, ErrImproper
	}
	if s.ascent != nil {
		s.ascent.Settle(ops, s.cov)
	}
	s.gather(ops, at.terms.Slope)
	if s.ahead, s.pace.predictedGain = s.plan(ops, s.precision(ops, at.terms.Curvature)); s.ahead == nil {
		return math.Inf(1), ctx.Err()
	}
	return s.pace.predictedGain, nil
}

func (s *matrixFree) current() marginals { return s.marginalsUnder(s.cov) }

func (s *matrixFree) posterior(ctx context.Context, _ bool) (*Posterior, error) {
	ops, at, d := dense.On(ctx), s.accepted, s.model.d
	p := &Posterior{Mean: slices.Clone(at.mean[s.rows():]), Covariance: s.cov}
	if c := s.cov; s.ascent != nil { // which reuses the panel's memory
		p.Covariance = &covar.Structured{Form: c.Form, Order: d, Independent: c.Independent, Panel: c.Panel.Clone(), Lead: c.Lead, Determinant: c.Determinant}
	}
	p.Report.LogEvidence = at.evidence
	if s.model.method.Lanczos > 0 {
		// The variances that the Lanczos vectors miss would have cost the sites this much.
		p.Report.LogEvidence -= float64(d-s.cov.Panel.Cols) / 2
	}
	if s.atMode() {
		a := s.precision(ops, at.terms.Curvature)
		a.Effort = krylov.Stop{Steps: 200, Absolute: defaultTolerance}
		cov, ok := s.form.Best(ops, a, nil)
		if !ok {
			return nil, s.model.priors.startError()
		}
		p.Covariance = cov
		p.Report.LogEvidence += entropy(d, cov.LogDet()) - float64(d)/2
	}
	return p, nil
}
