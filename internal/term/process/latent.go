package process

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/posterior"
	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/internal/simd"
	"github.com/vgauss/vgauss/internal/solve"
	"github.com/vgauss/vgauss/site"
)

// latent is the exact solver for sites other than the Gaussian.
type latent struct {
	dual
	*inner
	q    solve.Latent
	kept *exact
}

func (s *latent) solve(ctx context.Context, h setting) (float64, error) {
	if s.kept != nil {
		// The sites stay where they were on f, from which the mean is taken.
		s.q.Shift, s.q.Precision = slices.Clone(s.kept.shift), s.kept.precision
		simd.Axpy(s.q.Shift, s.kept.mean-h.mean, s.q.Precision)
	}
	if !s.choose(ctx, h) {
		return math.Inf(-1), nil
	}
	var err error
	if observed := withMean(s.data, h.mean, new(rows.Scratch)); s.filter.form != nil {
		err = s.q.FitOn(ctx, &s.filter, observed, h.site, s.options)
	} else {
		gramOf(h, s.data).Fill(ctx, s.r)
		err = s.q.Fit(ctx, s.r, observed, h.site, s.options)
	}
	if errors.Is(err, solve.ErrNotFinite) {
		return math.Inf(-1), nil
	}
	s.alpha = s.q.Alpha
	return s.hearLatent(ctx, &s.q, err)
}

// hearLatent records how a fit to function values ended, and returns its bound.
func (in *inner) hearLatent(ctx context.Context, q *solve.Latent, err error) (float64, error) {
	if err == nil && in.options.Check {
		in.gap, in.dimensions = q.Gap(ctx)
	}
	return in.hear(q.Report), err
}

// hear records how a solve ended, and returns its bound. EP's evidence means nothing before it converges, so a search must turn back.
func (in *inner) hear(report posterior.Report) float64 {
	in.report = report
	in.passes += report.Evaluations
	if in.options.Method.Method == site.EP && in.isCorrecting && !report.Converged {
		return math.Inf(-1)
	}
	return report.LogEvidence
}

// withMean returns b with the constant mean added to its offsets.
func withMean(b *rows.Block, mean float64, scratch *rows.Scratch) *rows.Block {
	shifted := *b
	shifted.Offset = scratch.Floats(b.Len())
	simd.Fill(shifted.Offset, mean)
	if b.Offset != nil {
		simd.Add(shifted.Offset, shifted.Offset, b.Offset)
	}
	return &shifted
}

func (s *latent) gradient(ctx context.Context) (gradient, error) {
	if s.filter.form == nil {
		s.q.Gradient(ctx, s.r)
	}
	g := s.kernelGradient(ctx)
	g.site = s.q.SiteGradient()
	return g, ctx.Err()
}

func (s *latent) resume(from function) { s.kept, _ = from.(*exact) }

func (s *latent) keep(context.Context) function {
	s.kept = &exact{
		setting: s.setting, data: s.data, alpha: slices.Clone(s.alpha), shift: s.q.Shift, precision: s.q.Precision,
		cavityMean: slices.Clone(s.q.Mean), cavityVariance: slices.Clone(s.q.Variance),
	}
	removeSites(s.kept.cavityMean, s.kept.cavityVariance, s.alpha, s.q.Precision, s.data.Weight)
	return s.kept
}

// removeSites turns marginals into cavities, given each row's slope a and curvature λ, by
// removing at most one unit of its weight. They are NaN where λv ≥ 1.
func removeSites(mean, variance, slope, curvature, weight []float64) {
	for i, v := range variance {
		units := max(at(weight, i, 1), 1)
		if kept := 1 - curvature[i]/units*v; kept > 0 {
			variance[i] = v / kept
		} else {
			variance[i] = math.NaN()
		}
		mean[i] -= slope[i] / units * variance[i]
	}
}

func (s *latent) curvature(ctx context.Context, l layout) dense.Matrix {
	c := s.averageInformation(ctx, l, nil)
	addSiteInformation(c, s.setting, &s.q, s.data.Weight)
	return c
}

// addSiteInformation sets that in the site's parameters. A row tells of them only so far as the fit has not absorbed it.
func addSiteInformation(c dense.Matrix, h setting, q *solve.Latent, weight []float64) {
	left := 0.0
	for i, v := range q.Variance {
		kept := min(max(1-q.Precision[i]*v, 0), 1)
		left += kept * kept * at(weight, i, 1)
	}
	for k := range h.site.NumFree() {
		c.Set(len(h.learned)+k, len(h.learned)+k, siteInformation(h.site, left))
	}
}

// siteInformation guesses the curvature of the bound in each of a site's learned parameters,
// given so many rows.
func siteInformation(s site.Site, rows float64) float64 {
	each := 0.3 / float64(s.NumFree())
	if traits := s.Traits(); traits.Quadratic {
		each = 2
	} else if traits.Scaled {
		each = 1
	}
	return max(each*rows, 1)
}
