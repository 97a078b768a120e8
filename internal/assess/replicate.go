package assess

import (
	"context"
	"math"
	"math/rand/v2"

	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/formula"
	"github.com/vgauss/vgauss/internal/posterior"
	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/site"
)

// Replicate returns joint draws at the observed rows. Each line holds the log likelihood of every row's target, times
// its weight, and then a new target for every row. All are in the user's units.
func (m *Model) Replicate(ctx context.Context, observed *formula.Encoded, s posterior.Sampling) (dense.Matrix, error) {
	b := observed.Source.Whole()
	n, k, logSlopes := b.Len(), site.Latents(m.Posterior.Mode.Site()), make([]float64, b.Len())
	for i, y := range b.Y {
		if b.Seen(i) {
			logSlopes[i] = math.Log(m.Recipe.UserSlope(y))
		}
	}
	return m.Posterior.Draws(ctx, s, 2*n, func(c int) (posterior.Drawer, error) {
		drawLatent, err := m.Posterior.LatentsSampler(ctx, b, c)
		likelihoods := m.Posterior.RowSites(b, c)
		return func(dst []float64, random *rand.Rand) {
			latent, chances := make([]float64, n*k), make([]float64, k)
			drawLatent(latent, random)
			for i, y := range b.Y {
				if m.traits.Target == site.Categorical {
					softmax(chances, k, latent[i*k:][:k], nil)
					dst[i], dst[n+i] = math.Log(chances[int(y)]), float64(site.DrawClass(random, chances))
				} else {
					f, trials, own := latent[i*k]+valueOr(b.Offset, i, 0), valueOr(b.Trials, i, 1), site.Given(likelihoods[i], latent[i*k+1:][:k-1])
					dst[i], dst[n+i] = own.LogDensity(y, trials, f)-logSlopes[i], m.Recipe.UserValue(site.Draw(random, own, trials, f))
					if m.traits.Censored {
						known := site.Predictive{Components: []site.Component{{Weight: 1, Site: own, Mean: f}}}
						dst[i] = known.LogLikelihood(y, b.Limit[i], valueOr(b.Entry, i, math.Inf(-1))) - logSlopes[i]
					}
				}
				if b.Weighting != rows.Precisions {
					dst[i] *= valueOr(b.Weight, i, 1)
				}
			}
		}, err
	})
}
