package sensing

import (
	"cmp"
	"context"
	"errors"
	"math"

	panels "github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/rows"

	"github.com/vgauss/vgauss/internal/ascent"
	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/simd"
	"github.com/vgauss/vgauss/site"
)

// MAP returns the most probable signal: for Laplace sites, that of ℓ₁-penalised least squares. It rounds each site's peak
// and sharpens it in stages, down to a five-hundredth of the site's scale. With Student-t sites the mode is a local one.
func (m Model) MAP(ctx context.Context, h rows.Operator, values []float64) ([]float64, error) {
	if err := checkMeasurements(h, values); err != nil {
		return nil, err
	}
	_, d := h.Dims()
	if err := m.check(d); err != nil {
		return nil, err
	}
	terms := []*modeTerm{newModeTerm(h, site.Gaussian(m.Noise), values)}
	for _, f := range m.Filters {
		if err := (site.Rule{Method: site.LocalBound}).Check(f.Site); err != nil {
			return nil, errors.New("the MAP estimate needs filters whose sites have a quadratic bound, such as laplace or student_t")
		}
		terms = append(terms, newModeTerm(f.operator(d), f.Site, nil))
	}
	ops, signal := dense.On(ctx), make([]float64, d)
	for _, rounding := range []float64{1, 0.2, 0.04, 0.01, 0.002} {
		result, err := ascent.Maximize(func(w, gradient []float64) (value float64, err error) {
			clear(gradient)
			for _, t := range terms {
				value += t.add(ops, gradient, w, rounding)
			}
			return value, ctx.Err()
		}, signal, ascent.Settings{Tolerance: cmp.Or(m.Tolerance, 1e-3), Window: 10, Memory: 10, MaxStep: math.Inf(1), MaxIterations: m.MaxIterations})
		if err != nil {
			return nil, err
		}
		signal = result.X
	}
	return signal, nil
}

type modeTerm struct {
	h     panels.Operator
	site  site.Site
	batch site.Batch
	out   site.Terms
}

func newModeTerm(h rows.Operator, s site.Site, values []float64) *modeTerm {
	n, _ := h.Dims()
	return &modeTerm{panels.Import(h), s, site.Batch{Y: values, Mean: make([]float64, n), Variance: make([]float64, n)}, site.NewTerms(n)}
}

// add returns Σ log φ(√(f² + ε²)) and adds its gradient. That is the local bound at the variance ε², for ε = rounding·scale.
func (t *modeTerm) add(ops dense.Ops, gradient, w []float64, rounding float64) float64 {
	scale, _ := t.site.Parameter("scale")
	width := rounding * cmp.Or(scale.Value, 1)
	simd.Fill(t.batch.Variance, width*width)
	clear(t.batch.Mean)
	t.h.AddProduct(ops, panels.Vector(t.batch.Mean), panels.Vector(w))
	site.Rule{Method: site.LocalBound}.Apply(t.site, t.batch, t.out)
	t.h.AddTransposed(ops, panels.Vector(gradient), panels.Vector(t.out.Slope))
	return simd.Sum(t.out.Value)
}
