package site

import (
	"math"
	"math/rand/v2"
)

// Gaussian is N(y | f, scale²). Like the other constructors it fixes its
// parameters, and panics if one is out of range; Parse leaves them to be learned.
func Gaussian(scale float64) Site { return gaussianFamily.fixed(scale) }

var gaussianFamily = &family{
	name:       "gaussian",
	traits:     Traits{Link: IdentityLink, Scaled: true, LogConcave: true, Quadratic: true},
	parameters: []Parameter{scaleParameter},
	density:    func(p []Parameter) density { return newGaussian(p[0].Value) },
	start:      startScale(0.5),
}

type gaussian struct {
	locationScale
	precision float64
}

func newGaussian(scale float64) *gaussian {
	return &gaussian{locationScale{scale: scale, constant: -math.Log(scale) - logRoot2Pi}, 1 / (scale * scale)}
}

func (g *gaussian) log(o observation, f float64) float64 { return g.localBound(o, f, 0).value }

func (g *gaussian) derivatives(o observation, f float64) expectation { return g.localBound(o, f, 0) }

func (g *gaussian) localBound(o observation, m, v float64) expectation {
	r := o.y - m
	return expectation{g.constant - 0.5*g.precision*(r*r+v), g.precision * r, g.precision}
}

func (g *gaussian) expect(b Batch, out Terms, _ *workspace) {
	for i, m := range b.Mean {
		out.set(i, g.localBound(observation{y: at(b.Y, i, 0)}, m, b.Variance[i]))
	}
}

func (g *gaussian) tilt(o observation, power, m, v float64) (tilted, bool) {
	r, shrink := o.y-m, 1/(1+power*g.precision*v)
	curvature := power * g.precision * shrink
	return tilted{power*g.constant + 0.5*(math.Log(shrink)-curvature*r*r), curvature * r, curvature, shrink}, true
}

func (g *gaussian) moments(_, m, v float64) (mean, variance float64) { return m, v + g.scale*g.scale }

func (g *gaussian) cdf(y, _, m, v float64) float64 {
	return normalCDF((y - m) / math.Sqrt(v+g.scale*g.scale))
}

func (g *gaussian) quantile(p, _, m, v float64) (float64, bool) {
	return m + normalQuantile(p)*math.Sqrt(v+g.scale*g.scale), true
}

func (g *gaussian) draw(rng *rand.Rand, _, f float64) float64 { return f + g.scale*rng.NormFloat64() }

func (g *gaussian) information(v float64) float64 { return 0.5 * math.Log1p(v*g.precision) }
