package site

import (
	"math"
	"math/rand/v2"

	"github.com/vgauss/vgauss/internal/simd"
)

// Cloglog is the binomial likelihood with chance of success 1 − exp(−e^f): that of an event within a period, under
// proportional hazards.
func Cloglog() Site { return cloglogFamily.fixed() }

var cloglogFamily = &family{
	name:    "cloglog",
	traits:  Traits{Link: CloglogLink, Target: Binary, Classes: 2, LogConcave: true},
	density: func([]Parameter) density { return cloglog{} },
	start:   func(s summary, _ []Parameter) float64 { return cloglog{}.inverse(s.successRate()) - s.meanOffset() },
}

// cloglogBend is where exp(−e^f) falls. It is bounded within π/2 of the real line.
var cloglogBend = feature{0.7, 0.9}

// cloglog keeps the log binomial coefficient as an observation's constant.
type cloglog struct{}

// logCloglog gives log(1 − exp(−e^f)) with its derivatives.
func logCloglog(f float64) expectation {
	rate := math.Exp(min(f, 6.5))
	if f < -12 {
		return expectation{f - rate/2, 1 - rate/2, rate / 2}
	}
	odds := math.Expm1(rate)
	slope := rate / odds
	return expectation{-math.Log1p(1 / odds), slope, slope * (rate + slope - 1)}
}

func (cloglog) observe(y, trials float64) observation {
	return observation{y: y, trials: trials, centre: cloglogBend.at, width: cloglogBend.width, constant: peakOfTrials(y, trials).coefficient}
}

func (c cloglog) log(o observation, f float64) float64 { return c.derivatives(o, f).value }

func (c cloglog) derivatives(o observation, f float64) expectation { return c.terms(o, f, 0) }

// terms is the expectation. That of the failures is closed.
func (cloglog) terms(o observation, m, v float64) expectation {
	e := expectation{value: o.constant}
	if o.y > 0 {
		gaussianNodes(m, math.Sqrt(v), cloglogBend, func(f, w float64) { e = e.plus(w*o.y, logCloglog(f)) })
	}
	if o.y < o.trials {
		rate := math.Exp(m + v/2)
		e = e.plus(o.trials-o.y, expectation{-rate, -rate, rate})
	}
	return e
}

func (c cloglog) expect(b Batch, out Terms, w *workspace) {
	expectLogCloglog(b.Y, b.Mean, b.Variance, out, w)
	rates := w.column(0, len(b.Mean))
	copy(rates, b.Mean)
	simd.Axpy(rates, 0.5, b.Variance)
	simd.Exp(rates, rates)
	for i, rate := range rates {
		o := b.observe(c, i)
		e := expectation{value: o.constant}.plus(o.y, out.row(i))
		if o.y < o.trials {
			e = e.plus(o.trials-o.y, expectation{-rate, -rate, rate})
		}
		out.set(i, e)
	}
}

// expectLogCloglog fills out for logCloglog. A row with no success has no use for it, and may be left rough.
func expectLogCloglog(y, mean, variance []float64, out Terms, w *workspace) {
	const small = 0.02 // a rate below which the chance comes from its series
	n := len(mean)
	rate, rest, chance, point := w.column(0, n), w.column(1, n), w.column(2, n), w.someTerms(3, n)
	out.clearAll()
	acrossLanes(mean, variance, cloglogBend.width, func(f []float64, weight float64) {
		simd.Clamp(rate, f, -600, 6.5)
		simd.Exp(rate, rate)
		simd.ExpAffine(rest, -1, rate, 0)
		for i, r := range rate {
			if chance[i] = 1 - rest[i]; r < small {
				chance[i] = r * (1 - r/2*(1-r/3*(1-r/4*(1-r/5*(1-r/6*(1-r/7))))))
			}
		}
		simd.Log(point.Value, chance)
		simd.Clamp(f, f, math.Inf(-1), -600)
		simd.Affine(f, 1, f, 600)
		simd.Add(point.Value, point.Value, f)
		simd.Div(point.Curvature, rate, chance)
		simd.Mul(point.Slope, point.Curvature, rest)
		simd.Affine(point.Curvature, 1, point.Curvature, -1)
		simd.Mul(point.Curvature, point.Curvature, point.Slope)
		out.addAll(weight, point)
	})
	for i, m := range mean {
		if at(y, i, 1) > 0 && isWide(variance[i], cloglogBend.width) {
			out.set(i, cloglog{}.terms(observation{y: 1, trials: 1}, m, variance[i]))
		}
	}
}

func (cloglog) chance(f float64) float64 { return -math.Expm1(-math.Exp(f)) }

func (cloglog) inverse(p float64) float64 { return math.Log(-math.Log1p(-p)) }

func (c cloglog) meanChance(m, v float64) float64 { return c.meanOf(1, c.chance, m, v) }

// meanOf averages the chance of y in one trial.
func (c cloglog) meanOf(y float64, chance func(float64) float64, m, v float64) float64 {
	if mean := average(chance, m, v, cloglogBend); mean > preciseMass {
		return min(mean, 1)
	}
	return math.Exp(tilt(c, c.observe(y, 1), 1, m, v).logZ)
}

func (c cloglog) meanChances(dst, mean, variance []float64, _ *workspace) {
	for i, m := range mean {
		dst[i] = c.meanChance(m, variance[i])
	}
}

func (c cloglog) moments(trials, m, v float64) (mean, variance float64) {
	return binomialMoments(c, trials, m, v)
}

func (c cloglog) cdf(y, trials, m, v float64) float64 { return binomialCDF(c, y, trials, m, v) }

func (c cloglog) quantile(p, trials, m, v float64) (float64, bool) {
	return binomialGuess(c, p, trials, m, v), false
}

func (c cloglog) draw(rng *rand.Rand, trials, f float64) float64 {
	return drawBinomial(rng, trials, c.chance(f))
}

// loglog is the mirror of cloglog.
type loglog struct{}

func (loglog) chance(f float64) float64 { return math.Exp(-math.Exp(-f)) }

func (l loglog) meanChance(m, v float64) float64 {
	return cloglog{}.meanOf(0, func(f float64) float64 { return l.chance(-f) }, -m, v)
}
