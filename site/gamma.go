package site

import (
	"math"
	"math/rand/v2"

	"github.com/vgauss/vgauss/internal/simd"
	"gonum.org/v1/gonum/mathext"
	"gonum.org/v1/gonum/stat/distuv"
)

// Gamma is the likelihood of a positive y with mean e^f and variance e^2f/shape.
func Gamma(shape float64) Site { return gammaFamily.fixed(shape) }

var gammaFamily = &family{
	name:       "gamma",
	traits:     Traits{Link: LogLink, Target: Positive, LogConcave: true},
	parameters: []Parameter{{Name: "shape", Value: 1, Learned: true, Lower: 1e-3, Upper: 1e10}},
	density:    func(p []Parameter) density { return newGamma(p[0].Value) },
	start: func(s summary, p []Parameter) float64 {
		p[0].Value = s.momentShape()
		return math.Log(s.mean())
	},
}

// momentShape is mean²/variance, kept moderate.
func (s summary) momentShape() float64 {
	if !(s.variance() > 0) {
		return 1
	}
	return min(max(s.mean()*s.mean()/s.variance(), 0.3), 100)
}

type gamma struct {
	shape     float64
	saturated float64 // log φ + log y at f = log y
	curves    curves
}

func newGamma(shape float64) *gamma {
	g := new(gamma)
	g.setShape(shape)
	return g
}

func (g *gamma) setShape(shape float64) {
	g.shape, g.saturated = shape, math.Log(shape)/2-logRoot2Pi-stirlingError(shape)
}

// saturatedSlope is the derivative of saturated in the log shape.
func (g *gamma) saturatedSlope() float64 { return 0.5 - g.shape*stirlingSlope(g.shape) }

func (g *gamma) observe(y, _ float64) observation {
	logY := math.Log(y)
	return observation{y: y, centre: logY, width: 1, constant: g.saturated - logY}
}

func (g *gamma) log(o observation, f float64) float64 { return g.derivatives(o, f).value }

func (g *gamma) derivatives(o observation, f float64) expectation {
	return g.terms(o.centre, f, 0, math.Exp(o.centre-f))
}

// terms is the expectation, given ratio = E[y·e^−f].
func (g *gamma) terms(logY, m, v, ratio float64) expectation {
	delta, excess := logY-m, ratio-1
	if g.shape > 1000 {
		excess = math.Expm1(delta + v/2)
	}
	return expectation{g.saturated - logY - g.shape*(excess-delta), g.shape * excess, g.shape * ratio}
}

func (g *gamma) expect(b Batch, out Terms, _ *workspace) {
	logY, ratio := out.Value, out.Curvature
	simd.Log(logY, b.Y)
	simd.Sub(ratio, logY, b.Mean)
	simd.Axpy(ratio, 0.5, b.Variance)
	simd.Exp(ratio, ratio)
	for i, m := range b.Mean {
		out.set(i, g.terms(logY[i], m, b.Variance[i], ratio[i]))
	}
}

// addGradient uses that I is linear in the shape, apart from its constant.
func (g *gamma) addGradient(b Batch, out Terms, w *workspace) {
	logY := w.column(0, len(b.Mean))
	simd.Log(logY, b.Y)
	each := g.saturatedSlope() - g.saturated
	for i, value := range out.Value {
		out.Gradient[0] += value + at(b.Weight, i, 1)*(each+logY[i])
	}
}

func (g *gamma) moments(_, m, v float64) (mean, variance float64) {
	return logNormalMoments(m, v, 1/g.shape)
}

// logWidth is the scale on which the density of log y − f changes.
func (g *gamma) logWidth() float64 { return min(1.2, 2/math.Sqrt(g.shape)) }

func (g *gamma) cdf(y, _, m, v float64) float64 {
	if y <= 0 {
		return 0
	}
	return g.logCDF(math.Log(y)-m, v)
}

// logCDF is the distribution function of log y when f is N(0, v).
func (g *gamma) logCDF(x, v float64) float64 {
	// It is the chance that a Poisson process of rate shape·e^(x − f) reaches shape.
	if p, ok := countTail(g.shape, 0, math.Log(g.shape)+x, v); ok && min(p, 1-p) > preciseMass {
		return p
	}
	return average(func(f float64) float64 {
		t := math.Log(g.shape) + x - f
		if t < -600 { // e^t underflows before its small power does
			lg, _ := math.Lgamma(g.shape + 1)
			return math.Exp(g.shape*t - lg)
		}
		return mathext.GammaIncReg(g.shape, math.Exp(min(t, 700)))
	}, 0, v, feature{x + min(math.Log(g.shape), 0), g.logWidth()})
}

func (g *gamma) quantile(p, _, m, v float64) (float64, bool) {
	return math.Exp(m + g.curves.invert(g.logCDF, g.logWidth(), p, v)), true
}

func (g *gamma) draw(rng *rand.Rand, _, f float64) float64 {
	return math.Exp(f) * distuv.Gamma{Alpha: g.shape, Beta: g.shape, Src: rng}.Rand()
}

func (g *gamma) logShifted(x, v float64) float64 {
	// The density of log y is that of y = 1 with f moved instead.
	if s := math.Sqrt(v); x > 10*s+10 || x < -10*s-10-50/g.shape {
		return math.Inf(-1)
	}
	return tilt(g, g.observe(1, 1), 1, -x, v).logZ
}

func (g *gamma) noise() (float64, *curves) { return g.logWidth(), &g.curves }
