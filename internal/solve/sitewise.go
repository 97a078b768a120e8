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

// space is the linear algebra that turns Gaussian sites exp(νf − λf²/2) into q.
type space interface {
	// condition fills the marginals of each site's f. The log density of q's base measure at the
	// mean is atMean, and logVolume is ½ log det 2πS. It reports false if there is no such q.
	condition(ops dense.Ops, s *siteState) (atMean, logVolume float64, ok bool)
	// variance returns that of Σ weight·f under the q last conditioned.
	variance(ops dense.Ops, weight []float64) float64
}

// siteState describes q by one Gaussian site for each row, then one for each coefficient's prior.
type siteState struct {
	shift, precision []float64 // ν and λ
	mean, variance   []float64 // of f, without Offset and Extra
	terms            site.Terms
	evidence         float64
}

func newSiteState(n int) *siteState {
	all := dense.New(4, n)
	return &siteState{shift: all.Row(0), precision: all.Row(1), mean: all.Row(2), variance: all.Row(3), terms: site.NewTerms(n)}
}

// sitewise is the part common to the systems that keep a Gaussian site for each row: the dual
// ones, whose cost is cubic in the rows, and all of EP.
type sitewise struct {
	model  *model
	space  space
	blocks []*rows.Block // of each term; X is not read
	bounds []int         // term i has the sites [bounds[i], bounds[i+1])

	accepted, tried *siteState
	inStep          bool // the space was last conditioned on the accepted state
}

func newSitewise(m *model, s space, blocks []*rows.Block, sizes []int) sitewise {
	w := sitewise{model: m, space: s, blocks: blocks, bounds: []int{0}}
	for i, n := range sizes {
		w.bounds = append(w.bounds, w.bounds[i]+n)
	}
	if m.priors.asRows {
		blocks[len(blocks)-1].Weight = m.priors.weights // which follow θ
	}
	w.accepted, w.tried = newSiteState(w.rows()+m.d), newSiteState(w.rows()+m.d)
	return w
}

func (w *sitewise) rows() int { return w.bounds[len(w.blocks)] }

// startCold sets the accepted state to the stand-ins. With parameters set it starts the terms' too.
func (w *sitewise) startCold(parameters bool) {
	for i, b := range w.blocks {
		t := &w.model.terms[i]
		summary := make([]float64, site.SummarySize(t.Site))
		t.Site.Summarize(summary, b.Y, b.Trials, b.Weight, b.Offset)
		if parameters {
			t.Site = w.model.started(t.Site, summary)
		}
		w.standIn(w.accepted, i, startPrecision(t.Site, summary, b.Y != nil))
	}
	w.model.priors.startShift(w.accepted.shift[w.rows():])
	w.model.priors.startPrecision(w.accepted.precision[w.rows():])
}

func (w *sitewise) standIn(s *siteState, i int, factor float64) {
	shift, precision := s.shift[w.bounds[i]:w.bounds[i+1]], s.precision[w.bounds[i]:w.bounds[i+1]]
	standIn(w.model.terms[i].Site, w.blocks[i], shift, precision)
	simd.Scale(precision, factor, precision)
	simd.Mul(shift, shift, precision)
}

// move sets the sites of to a step from those of from, towards the ones that its terms ask for.
func move(to, from *siteState, step float64) {
	for i, lambda := range from.terms.Curvature {
		to.shift[i] = (1-step)*from.shift[i] + step*(from.terms.Slope[i]+lambda*from.mean[i])
		to.precision[i] = (1-step)*from.precision[i] + step*lambda
	}
}

// holdGaussians gives each Gaussian site its exact value, which no marginal changes.
func (w *sitewise) holdGaussians(s *siteState) {
	for i, t := range w.model.terms {
		if t.Site.Traits().Quadratic {
			w.standIn(s, i, startPrecision(t.Site, nil, false))
		}
	}
	if w.model.priors.quadratic() {
		w.model.priors.startShift(s.shift[w.rows():])
		w.model.priors.startPrecision(s.precision[w.rows():])
	}
}

func (w *sitewise) try(ctx context.Context, step float64) (float64, error) {
	s := w.tried
	if step == 0 {
		copy(s.shift, w.accepted.shift)
		copy(s.precision, w.accepted.precision)
	} else {
		move(s, w.accepted, step)
	}
	return w.evaluate(dense.On(ctx), s)
}

// point is the sites' ν and λ, pulled towards the ones that their terms ask for.
func (w *sitewise) point() point {
	s, n := w.accepted, len(w.accepted.mean)
	at := newPoint(2 * n)
	copy(at.position, s.shift)
	copy(at.position[n:], s.precision)
	move(&siteState{shift: at.residual[:n], precision: at.residual[n:]}, s, 1)
	simd.Sub(at.residual, at.residual, at.position)
	copy(at.moments, s.mean)
	if w.model.method.Method != site.LaplaceMethod {
		copy(at.moments[n:], s.variance)
	}
	simd.AddMul(at.moments[n:], s.mean, s.mean)
	simd.Scale(at.moments[n:], -0.5, at.moments[n:])
	return at
}

func (w *sitewise) tryFrom(ctx context.Context, at point, step float64) (float64, error) {
	simd.Axpy(at.position, step, at.residual)
	copy(w.tried.precision, at.position[copy(w.tried.shift, at.position):])
	return w.evaluate(dense.On(ctx), w.tried)
}

func (w *sitewise) evaluate(ops dense.Ops, s *siteState) (float64, error) {
	w.holdGaussians(s)
	if w.model.method.Method == site.EP {
		w.integrateExtra(s)
	}
	w.inStep = false
	atMean, logVolume, ok := w.space.condition(ops, s)
	if !ok {
		return math.Inf(-1), nil
	}
	objective := atMean + w.applySites(ops, w.model.method.Rule, s)
	if s.evidence = objective + logVolume; w.model.method.Method == site.LaplaceMethod {
		return objective, nil
	}
	s.evidence += simd.Dot(s.precision, s.variance) / 2
	return s.evidence, nil
}

// integrateExtra mends the sites of a start. EP holds each with the row's Extra integrated out, so that its precision
// is below 1/Extra. One that is not is weakened to half of that.
func (w *sitewise) integrateExtra(s *siteState) {
	for t, b := range w.blocks {
		for i, extra := range b.Extra {
			if at := w.bounds[t] + i; s.precision[at]*extra >= 1 {
				share := 1 / (2 * s.precision[at] * extra)
				s.shift[at], s.precision[at] = share*s.shift[at], share*s.precision[at]
			}
		}
	}
}

// applySites fills s.terms from the marginals and returns ΣI.
func (w *sitewise) applySites(ops dense.Ops, rule site.Rule, s *siteState) float64 {
	all := site.Batch{Mean: s.mean, Variance: s.variance, Shift: s.shift, Precision: s.precision}
	s.terms.Gradient = nil
	var gradient []float64
	for i, t := range w.model.terms {
		lo, hi := w.bounds[i], w.bounds[i+1]
		rule := rule
		if rule.Method == site.EP && w.model.priors.asRows && i == len(w.blocks)-1 {
			rule = site.Rule{} // a coupling's site is exact, and its weight may be negative
		}
		gradient = append(gradient, applyRows(ops, rule, t.Site, w.blocks[i], all.Slice(lo, hi), s.terms.Slice(lo, hi))...)
	}
	n := len(s.mean)
	w.model.priors.apply(ops, rule, all.Slice(w.rows(), n), s.terms.Slice(w.rows(), n))
	s.terms.Gradient = gradient
	return simd.Sum(s.terms.Value) + w.model.priors.constant
}

// applyRows applies the rule to the observations in b, given in marginals what is known of hᵀw, and
// returns the gradient in the site's parameters.
func applyRows(ops dense.Ops, rule site.Rule, s site.Site, b *rows.Block, marginals site.Batch, out site.Terms) []float64 {
	const piece, workEach = 128, 10000
	n := len(marginals.Mean)
	pieces := (n + piece - 1) / piece
	gradients := dense.New(pieces+1, s.NumFree())
	ops.For(pieces, workEach*n, func(_, i int) {
		lo, hi := i*piece, min(n, (i+1)*piece)
		scratch := rows.BorrowScratch()
		defer scratch.Release()
		terms := out.Slice(lo, hi)
		terms.Gradient = gradients.Row(i + 1)
		applyShifted(rule, s, b.Slice(lo, hi), marginals.Slice(lo, hi), terms, scratch)
	})
	for i := range pieces {
		simd.Add(gradients.Row(0), gradients.Row(0), gradients.Row(i+1))
	}
	return gradients.Row(0)
}

func applyShifted(rule site.Rule, s site.Site, b *rows.Block, marginals site.Batch, out site.Terms, scratch *rows.Scratch) {
	n := len(marginals.Mean)
	batch := observe(b, scratch.Floats(n), scratch.Floats(n))
	copy(batch.Mean, marginals.Mean)
	copy(batch.Variance, marginals.Variance)
	b.Shift(batch.Mean, batch.Variance)
	if rule.Method == site.EP {
		propagate(rule, s, b, batch, marginals, out, scratch)
		return
	}
	rule.Apply(s, batch, out)
}

// propagate is EP for f = hᵀw + Offset + ε, where ε has the variance Extra. The rule needs the site
// on f and f's marginal, while the state holds that site with ε integrated out.
func propagate(rule site.Rule, s site.Site, b *rows.Block, batch, held site.Batch, out site.Terms, scratch *rows.Scratch) {
	n := len(batch.Mean)
	batch.Shift, batch.Precision = scratch.Floats(n), scratch.Floats(n)
	slope := scratch.Floats(n)
	for i, lambda := range held.Precision {
		slope[i], batch.Precision[i] = held.Shift[i]-lambda*held.Mean[i], lambda
		if b.Extra != nil {
			kept := 1 - lambda*b.Extra[i]
			batch.Mean[i] += b.Extra[i] * slope[i]
			batch.Variance[i] = kept * (b.Extra[i] + kept*held.Variance[i])
			batch.Precision[i] /= kept
		}
		batch.Shift[i] = slope[i] + batch.Precision[i]*batch.Mean[i]
	}
	rule.Apply(s, batch, out)
	for i, extra := range b.Extra {
		lambda, grown := held.Precision[i], 1+out.Curvature[i]*extra
		out.Slope[i] = (out.Slope[i] + out.Curvature[i]*extra*slope[i]) / grown
		out.Curvature[i] /= grown
		// Less the divergence of ε's posterior from its prior.
		out.Value[i] += (math.Log1p(-lambda*extra) + extra*(lambda-lambda*lambda*held.Variance[i]-slope[i]*slope[i])) / 2
	}
}

func (w *sitewise) accept(ctx context.Context) (float64, error) {
	w.accepted, w.tried, w.inStep = w.tried, w.accepted, true
	if w.model.quadratic() {
		return 0, nil
	}
	// The gain in the mean is exact. That in the covariance, ¼ tr (S·ΔA)², is taken site by site.
	s, residual, spread := w.accepted, w.tried.shift, 0.0
	for i, lambda := range s.precision {
		residual[i] = s.terms.Slope[i] - (s.shift[i] - lambda*s.mean[i])
		change := (s.terms.Curvature[i] - lambda) * s.variance[i]
		if w.model.method.Method == site.LaplaceMethod {
			spread += math.Abs(change) / 100 // its evidence feels the change at first order
		} else {
			spread += change * change
		}
	}
	return w.space.variance(dense.On(ctx), residual)/2 + spread/4, nil
}

// settle leaves the space conditioned on the accepted state.
func (w *sitewise) settle(ctx context.Context) error {
	if !w.inStep {
		_, _, w.inStep = w.space.condition(dense.On(ctx), w.accepted)
	}
	if err := ctx.Err(); err != nil || w.inStep {
		return err
	}
	return ErrNotFinite
}

func (w *sitewise) gradient() []float64 {
	return slices.Concat(w.accepted.terms.Gradient, w.model.priors.gradient(w.marginalsUnder(nil)))
}

// marginalsUnder views the accepted state, which has the given covariance.
func (w *sitewise) marginalsUnder(cov covar.Covariance) marginals {
	s, n, g := w.accepted, w.rows(), &w.model.priors
	at := marginals{mean: s.mean[n:], variance: s.variance[n:], covariance: cov, prior: s.terms.Slice(n, len(s.mean))}
	for c, i := range g.left { // from the variance of wᵢ − wⱼ
		at.couplings = append(at.couplings, (at.variance[i]+at.variance[g.right[c]]-s.variance[n-len(g.left)+c])/2)
	}
	return at
}
