package solve

import (
	"context"

	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/internal/simd"
	"github.com/vgauss/vgauss/site"
)

// Conditioner is a prior N(0, K) of function values that has its own way to take Gaussian sites, without the matrix K.
type Conditioner interface {
	// Condition fills α and the marginals given the sites, and returns log det(I + KΛ). It reports false if there is no posterior.
	Condition(shift, precision, alpha, mean, variance []float64) (logDet float64, ok bool)
	// Variance returns that of Σ weight·f given the last sites.
	Variance(weight []float64) float64
}

// FitOn is [Latent.Fit] under such a prior, which it leaves conditioned on the result. Capacitance is not set.
func (l *Latent) FitOn(ctx context.Context, prior Conditioner, b *rows.Block, s site.Site, options Options) error {
	if len(l.Alpha) != b.Len() {
		l.Alpha = make([]float64, b.Len())
	}
	l.system = &functionSpace{latent: l}
	return l.fit(ctx, conditioned{prior, l.Alpha}, b, s, options)
}

// SiteGradient returns the evidence's gradient in the likelihood's free parameters.
func (l *Latent) SiteGradient() []float64 { return l.system.gradient() }

// conditioned is a Conditioner as a space.
type conditioned struct {
	prior Conditioner
	alpha []float64
}

func (c conditioned) condition(_ dense.Ops, at *siteState) (atMean, logVolume float64, ok bool) {
	logDet, ok := c.prior.Condition(at.shift, at.precision, c.alpha, at.mean, at.variance)
	return -simd.Dot(c.alpha, at.mean) / 2, -logDet / 2, ok
}

func (c conditioned) variance(_ dense.Ops, weight []float64) float64 { return c.prior.Variance(weight) }
