package posterior

import (
	"context"

	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/site"
)

// Split is a [Conditional] whose site may have further predictors. Its [Function] is then the main one alone, and its
// cavities are those of all.
type Split interface{ Further() Predictors }

// Predictors is the posterior of all the latent values of such a site.
type Predictors interface {
	// Marginals is that of a [Function], but always fills the covariances.
	Marginals(x rows.Matrix, mean, variance []float64, scratch *rows.Scratch)
	// Sampler draws them jointly, row after row.
	Sampler(x rows.Matrix) Drawer
}

// HasFurther reports whether the site has further predictors.
func (p *Posterior) HasFurther() bool {
	return site.Latents(p.Mode.Site()) > site.Predictors(p.Mode.Site())
}

// LatentsSampler is [Posterior.LatentSampler] with any further predictors after each row's main one.
func (p *Posterior) LatentsSampler(ctx context.Context, b *rows.Block, component int) (Drawer, error) {
	if !p.HasFurther() {
		return p.LatentSampler(ctx, b, component)
	}
	return p.components[component].Conditional.(Split).Further().Sampler(b.X), nil
}

func (f *Predictor) loadFurther(c int, b *rows.Block, scratch *rows.Scratch) {
	f.components[c].Conditional.(Split).Further().Marginals(b.X, f.means[c], f.variances[c], scratch)
	for i, offset := range b.Offset {
		f.means[c][i*f.outputs] += offset
	}
}

// mainMarginals returns those of the first latent value of each loaded row.
func (f *Predictor) mainMarginals(c int, scratch *rows.Scratch) (mean, variance []float64) {
	if !f.further {
		return f.means[c], f.variances[c]
	}
	k := f.outputs
	mean, variance = scratch.Floats(len(f.means[c])/k), scratch.Floats(len(f.means[c])/k)
	for i := range mean {
		mean[i], variance[i] = f.means[c][i*k], f.variances[c][i*k*k]
	}
	return mean, variance
}
