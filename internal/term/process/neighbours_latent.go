package process

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/internal/simd"
	"github.com/vgauss/vgauss/internal/solve"
	"github.com/vgauss/vgauss/internal/vecchia"
)

// neighbourLatent is the nearest-neighbour solver for sites other than the Gaussian.
type neighbourLatent struct {
	setting
	*inner
	data *rows.Block
	q    solve.Latent
	kept *neighbours

	ctx       context.Context
	process   *vecchia.Process
	posterior *vecchia.Posterior // given the sites last tried
	slopes    vecchia.Likelihood
}

func (s *neighbourLatent) solve(ctx context.Context, h setting) (float64, error) {
	var ok bool
	s.setting, s.ctx = h, ctx
	if s.process, ok = h.near.latent.Under(ctx, vecchia.Prior{Kernel: h.kernel, Jitter: latentJitter}); !ok {
		return math.Inf(-1), ctx.Err()
	}
	if s.kept != nil {
		// The sites stay where they were on f, from which the mean is taken.
		s.q.Shift, s.q.Precision = slices.Clone(s.kept.shift), s.kept.precision
		simd.Axpy(s.q.Shift, s.kept.mean-h.mean, s.q.Precision)
	}
	err := s.q.FitOn(ctx, s, withMean(s.data, h.mean, new(rows.Scratch)), h.site, s.options)
	if errors.Is(err, solve.ErrNotFinite) {
		return math.Inf(-1), ctx.Err()
	}
	return s.hearLatent(ctx, &s.q, err)
}

// Condition implements [solve.Conditioner].
func (s *neighbourLatent) Condition(shift, precision, alpha, mean, variance []float64) (logDet float64, ok bool) {
	if s.posterior, ok = s.process.Given(s.ctx, s.process.Sum(shift), s.process.Sum(precision)); !ok {
		return 0, false
	}
	for i, point := range s.process.Place {
		mean[i], variance[i] = s.posterior.Mean[point], s.posterior.Variance[point]
		alpha[i] = shift[i] - precision[i]*mean[i]
	}
	return s.posterior.LogDet, true
}

// Variance implements [solve.Conditioner].
func (s *neighbourLatent) Variance(weight []float64) float64 {
	return s.posterior.VarianceOf(s.process.Sum(weight))
}

func (s *neighbourLatent) gradient(ctx context.Context) (gradient, error) {
	s.slopes = s.posterior.Slopes(ctx)
	return gradient{kernel: s.slopes.Gradient[:len(s.kernel.Parameters)], site: s.q.SiteGradient(), mean: simd.Sum(s.q.Alpha)}, ctx.Err()
}

func (s *neighbourLatent) resume(from function) { s.kept, _ = from.(*neighbours) }

func (s *neighbourLatent) keep(context.Context) function {
	s.kept = &neighbours{setting: s.setting, data: s.data, shift: s.q.Shift, precision: s.q.Precision, latent: s.posterior, method: s.options.Method}
	return s.kept
}

func (s *neighbourLatent) curvature(_ context.Context, l layout) dense.Matrix {
	c := informationIn(l, s.slopes)
	addSiteInformation(c, s.setting, &s.q, s.data.Weight)
	return c
}

// latentCavities takes each row's site out of the marginal at its point.
func (f *neighbours) latentCavities(raw *rows.Block, mean, variance []float64, scratch *rows.Scratch) {
	x := byRow(raw.X)
	for i := range x.Rows {
		if point := f.near.points.Locate(x.Row(i)); point >= 0 {
			mean[i], variance[i] = f.latent.Mean[point], f.latent.Variance[point]
		} else {
			f.field.Marginals(mean[i:], variance[i:], x.View(i, 0, 1, x.Cols))
		}
	}
	solve.LeaveOut(f.method, f.site, withMean(raw, f.mean, scratch), mean, variance)
}
