package vdmgp

import (
	"context"
	"math"

	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/posterior"
	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/internal/simd"
)

// Cavities fills the leave-one-out marginals, offset included, of a block of training rows. A row is taken out of the
// inducing values as in a linear model, and out of q(W) to first order. The choice of directions and the
// hyperparameters stay, and so does SPGP-DR's projection.
func (p *Conditional) Cavities(ctx context.Context, b *rows.Block, mean, variance []float64) error {
	f, noise := p.function, scaleOf(p.model.site)
	prior, given, ok := f.parts()
	if !ok {
		return posterior.ErrNoCavity
	}
	eachTile(b.Len(), func(from, to int, scratch *rows.Scratch) {
		if ctx.Err() != nil {
			return
		}
		e := f.Geometry.tile(b.X, from, to, scratch).expectations()
		m, v, left, conditional := mean[from:to], variance[from:to], e.vector(), e.vector()
		prior.moments(&e, m, left, dense.Matrix{})
		given.moments(&e, m, conditional, dense.Matrix{})
		f.moments(&e, m, v, dense.Matrix{})
		terms, weight := siteTerms(p.model.site, b, from, m, v, nil, scratch), weightsOf(b, from, to, scratch)
		for i := range m {
			share := 1 / max(1, weight[i])
			if p.PointEstimate { // what the inducing points leave counts as noise
				share /= 1 + left[i]/(noise*noise)
			}
			cavity := widen(share*terms.Curvature[i], max(conditional[i]-left[i], 0), max(v[i]-conditional[i], 0))
			m[i], v[i] = m[i]-share*terms.Slope[i]*cavity, cavity+left[i]
		}
	})
	if b.Offset != nil {
		simd.Add(mean, mean, b.Offset)
	}
	return ctx.Err()
}

// widen returns the variance that the inducing values and W give a row once its site, of precision λ, is removed.
// The independent entries of q(W) can overstate a leverage, even beyond 1, so that one is capped.
func widen(lambda, values, projection float64) float64 {
	if lambda*values >= 1 {
		return math.NaN()
	}
	return values/(1-lambda*values) + projection/(1-min(lambda*projection, 0.5))
}

// parts returns two functions of mean zero. The variance of prior is what the inducing points leave of the
// prior's, and that of given is the mean of the variance of f given W.
func (f *function) parts() (prior, given *function, ok bool) {
	m := f.Geometry.points()
	w, ok := whiten(dense.Serial, f.Geometry)
	prior = collapsed{mean: make([]float64, m), form: dense.Identity(m)}.function(dense.Serial, f.Geometry, w, f.Amplitude)
	given = &function{f.Geometry, f.Amplitude, prior.Weights, f.Form.Clone()}
	for i, weight := range f.Weights {
		simd.Axpy(given.Form.Row(i), weight, f.Weights)
	}
	return prior, given, ok
}
