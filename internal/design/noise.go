package design

import (
	"math"

	"github.com/vgauss/vgauss/site"
)

// WorkingNoise returns the variance of the Gaussian measurement of f that teaches about as much as a row's target.
func WorkingNoise(p site.Predictive) float64 {
	_, sd := p.LatentMoments()
	variance := max(sd*sd, 1e-12)
	if p.Components[0].Site.Traits().Link == site.IdentityLink { // ½·log(1 + s²/ν²) is the information
		return variance / math.Expm1(2*max(p.Information(), 1e-300))
	}
	// The best linear estimate of f from y removes Cov(f, y)²/Var y, and Cov(f, y) = s²·∂E y/∂m by Stein's lemma.
	const step = 1e-3
	mean, spread := p.Moments()
	for c := range p.Components {
		p.Components[c].Mean += step
	}
	moved, _ := p.Moments()
	for c := range p.Components {
		p.Components[c].Mean -= step
	}
	if ratio := spread * step / math.Abs(moved-mean); ratio > 0 { // a greater hazard lowers the mean
		return max(ratio*ratio-variance, variance/1e4)
	}
	return math.Inf(1)
}
