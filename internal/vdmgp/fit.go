package vdmgp

import (
	"cmp"
	"context"
	"errors"
	"math"
	"math/rand/v2"

	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/posterior"
	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/internal/simd"
	"github.com/vgauss/vgauss/internal/warp"
)

var errNotFinite = errors.New("the bound is not finite for these rows; look for extreme values in the target")

// Fit finds the directions on a sample of the rows, and then maximises the bound on all of them.
func Fit(ctx context.Context, source rows.Source, o Options) (*posterior.Posterior, error) {
	n, d := source.Dims()
	if err := o.check(n, d); err != nil {
		return nil, err
	}
	prior, err := parsePrior(o.priorText())
	if err != nil {
		return nil, err
	}
	o.Units = o.Units.Completed(d)
	if source, err = o.withoutStrays(ctx, source); err != nil {
		return nil, err
	}
	data, err := surveySource(ctx, source, o.Site)
	if err != nil {
		return nil, err
	}
	o.Site = data.site
	s, err := newSearch(ctx, source, o, data.columns, prior)
	if err != nil {
		return nil, err
	}
	exact := objective{source: source, columns: data.columns, weight: data.weight, prior: prior}
	best, err := s.run(exact, n)
	if err != nil {
		return nil, err
	}
	mode, err := s.posterior(best)
	if err != nil {
		return nil, err
	}
	if o.PointEstimate {
		exact.prior = nil
	}
	return s.integrate(&exact, best, mode)
}

// withoutStrays returns the rows with the stray values of each input drawn in, and updates the units. A projection is
// linear in the inputs, so that one such value would hide an input's whole range.
func (o *Options) withoutStrays(ctx context.Context, source rows.Source) (rows.Source, error) {
	const sampleRows = 2048
	if o.Warp == nil {
		return source, nil
	}
	sample, err := source.Sample(ctx, sampleRows, o.Control.Seed)
	if err != nil {
		return nil, err
	}
	var warps warp.Set
	warps.Inputs, _ = warp.Inputs(sample, o.Units.Numbers())
	o.Units = warps.Units(o.Units)
	return o.Warp(warps)
}

func newSearch(ctx context.Context, source rows.Source, o Options, c *columns, p prior) (*search, error) {
	drawn, err := drawSample(ctx, source, c, o.Control.Seed)
	if err != nil {
		return nil, err
	}
	if drawn.total == 0 {
		return nil, errors.New("nearly all rows have weight zero: leave them out")
	}
	s := &search{Options: o, ctx: ctx, random: rand.New(rand.NewPCG(o.Control.Seed, 1)), sample: drawn, varying: c.varying()}
	s.rough = &objective{source: rows.NewLocal(drawn.Block), columns: c, weight: drawn.total, prior: p, pooled: true}
	s.targetMean, s.targetSpread = drawn.targetSize(o.Site)
	return s, nil
}

// run returns the best state for the exact objective on all n rows.
func (s *search) run(exact objective, n int) (*state, error) {
	constant, err := s.maximize(s.rough, s.constant(), nil, effort{stage: "noise alone", iterations: 100})
	if err != nil || constant.function == nil {
		return nil, cmp.Or(err, errNotFinite)
	}
	best, err := s.findDirections(constant)
	if err != nil {
		return nil, err
	}
	if s.PointEstimate {
		return s.finishPoint(exact, best)
	}
	pooled := exact
	pooled.pooled = true
	if n > s.sample.Len() {
		m := best.at(best.flatten())
		simd.Affine(m.logVariance.Data, 1, m.logVariance.Data, math.Log(s.sample.total/exact.weight))
		if best, err = s.maximize(&pooled, m, best.function, effort{stage: "all rows", iterations: 30, tolerance: 5e-4}); err != nil {
			return nil, err
		}
	}
	if best, err = s.addPoints(&pooled, best, cmp.Or(s.Inducing, mostPoints)); err != nil {
		return nil, err
	}
	return s.maximize(&exact, best.model, best.function, s.lastEffort())
}

func (s *search) lastEffort() effort {
	return effort{iterations: cmp.Or(s.Control.MaxIterations, 1000), tolerance: 4e-4, priors: !s.Control.Optimize}
}

// constant returns the model with no directions.
func (s *search) constant() *model {
	width, axes := s.sample.x.Rows, []int(nil)
	if s.diagonal() {
		width, axes = 1, []int{}
	}
	return &model{dense.New(0, width), dense.New(0, width), axes, dense.New(1, 0), math.Log(math.Hypot(s.targetMean, s.targetSpread/10)), s.Site}
}

// addPoints gives the model the inducing points asked for. Otherwise it doubles them while they leave much
// unexplained. Either way it stops at limit.
func (s *search) addPoints(o *objective, best *state, limit int) (*state, error) {
	const enough = 0.015 // nats for each row
	for best.dimensions() > 0 && best.function != nil {
		points := best.inducing.Rows
		want := min(s.Inducing, limit)
		if want == 0 && best.unresolved > max(enough*o.weight, 2) {
			want = min(2*points, limit)
		}
		m := s.withPoints(best.model, max(want, points))
		if m.inducing.Rows == points {
			break
		}
		next, err := s.maximize(o, m, best.function, effort{stage: "more inducing points", iterations: 100, tolerance: 5e-4})
		if err != nil || next.function == nil {
			return best, err
		}
		best = next
	}
	return best, nil
}

// finishPoint fits SPGP-DR from VDMGP's directions, made up to the number asked for.
func (s *search) finishPoint(exact objective, from *state) (*state, error) {
	m := from.model
	if missing := min(max(s.Dimensions, 1), len(s.varying)) - m.dimensions(); missing > 0 {
		m = s.extend(m, s.newHints(from).filler(missing), 0.1)
	}
	m = s.withPoints(m.at(m.flatten()), cmp.Or(s.Inducing, s.firstPoints()))
	simd.Fill(m.logVariance.Data, certain)
	exact.prior = nil
	e := s.lastEffort()
	e.tolerance *= 2
	return s.maximize(&exact, m, nil, e)
}
