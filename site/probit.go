package site

import (
	"math"
	"math/rand/v2"

	"github.com/vgauss/vgauss/internal/simd"
)

// Probit is the binomial likelihood with chance of success Φ(f).
func Probit() Site { return probitFamily.fixed() }

var probitFamily = &family{
	name:    "probit",
	traits:  Traits{Link: ProbitLink, Target: Binary, Classes: 2, LogConcave: true},
	density: func([]Parameter) density { return probit{} },
	start:   func(s summary, _ []Parameter) float64 { return normalQuantile(s.successRate()) - s.meanOffset() },
}

// probitWidth is a little less than the distance from the real line to the
// nearest zero of Φ.
const probitWidth = 2.5

// probit keeps the log binomial coefficient as an observation's constant.
type probit struct{}

func (probit) observe(y, trials float64) observation {
	return observation{y: y, trials: trials, width: probitWidth, constant: peakOfTrials(y, trials).coefficient}
}

func (p probit) log(o observation, f float64) float64 { return p.derivatives(o, f).value }

func (probit) derivatives(o observation, f float64) expectation {
	e := expectation{value: o.constant}
	if o.y > 0 {
		e = e.plus(o.y, logNormalCDF(f))
	}
	if o.y < o.trials {
		e = e.plus(o.trials-o.y, logNormalCDF(-f).mirrored())
	}
	return e
}

func (p probit) expect(b Batch, out Terms, w *workspace) {
	n := len(b.Mean)
	signed := w.column(probitColumns, n)
	if b.Trials == nil {
		for i, m := range b.Mean {
			signed[i] = (2*at(b.Y, i, 0) - 1) * m
		}
		expectLogNormalCDF(signed, b.Variance, 1, out, w)
		for i := range signed {
			out.Slope[i] *= 2*at(b.Y, i, 0) - 1
		}
		return
	}
	failure := Terms{Value: w.column(probitColumns+1, n), Slope: w.column(probitColumns+2, n), Curvature: w.column(probitColumns+3, n)}
	simd.Scale(signed, -1, b.Mean)
	expectLogNormalCDF(b.Mean, b.Variance, manyTrialsMargin, out, w)
	expectLogNormalCDF(signed, b.Variance, manyTrialsMargin, failure, w)
	for i := range signed {
		o := b.observe(p, i)
		out.set(i, expectation{value: o.constant}.plus(o.y, out.row(i)).plus(o.trials-o.y, failure.row(i).mirrored()))
	}
}

// probitColumns is the number of a workspace's columns that expectLogNormalCDF uses.
const probitColumns = 5

// expectLogNormalCDF fills out for log Φ. Narrow rows share one rule and run
// across the vector lanes; a wide row runs its own nodes across them.
func expectLogNormalCDF(mean, variance []float64, margin float64, out Terms, w *workspace) {
	const limit = 1 // the variance at which the largest rule serves
	n, needed := len(mean), 0.0
	for _, v := range variance[:n] {
		if v <= limit && v > needed {
			needed = v
		}
	}
	f, s := w.column(0, n), w.column(1, n)
	value, slope, curvature := w.column(2, n), w.column(3, n), w.column(4, n)
	simd.Sqrt(s, variance)
	clear(out.Value)
	clear(out.Slope)
	clear(out.Curvature)
	for _, node := range hermiteFor(math.Sqrt(min(margin*needed, limit)) / probitWidth) {
		copy(f, mean)
		simd.Axpy(f, node.x, s)
		simd.LogNormalCDF(value, slope, curvature, f)
		simd.Axpy(out.Value, node.w, value)
		simd.Axpy(out.Slope, node.w, slope)
		simd.Axpy(out.Curvature, node.w, curvature)
	}
	for i, m := range mean {
		if variance[i] > limit {
			out.set(i, expectByNodes(simd.LogNormalCDF, m, s[i], feature{1, probitWidth}, w))
		}
	}
}

func (probit) tilt(o observation, power, m, v float64) (tilted, bool) {
	if power != 1 || o.trials != 1 {
		return tilted{}, false
	}
	k := (2*o.y - 1) / math.Sqrt(1+v)
	g := logNormalCDF(k * m)
	return tilted{g.value, k * g.slope, k * k * g.curvature, (1 + v*(1-g.curvature)) / (1 + v)}, true
}

func (probit) chance(f float64) float64 { return normalCDF(f) }

func (probit) inverse(p float64) float64 { return normalQuantile(p) }

func (probit) meanChance(m, v float64) float64 { return normalCDF(m / math.Sqrt(1+v)) }

func (probit) meanChances(dst, mean, variance []float64, _ *workspace) {
	simd.Affine(dst, 1, variance, 1)
	simd.Sqrt(dst, dst)
	simd.Div(dst, mean, dst)
	simd.NormalCDF(dst, dst)
}

func (p probit) moments(trials, m, v float64) (mean, variance float64) {
	return binomialMoments(p, trials, m, v)
}

func (p probit) cdf(y, trials, m, v float64) float64 { return binomialCDF(p, y, trials, m, v) }

func (p probit) quantile(prob, trials, m, v float64) (float64, bool) {
	return binomialGuess(p, prob, trials, m, v), false
}

func (probit) draw(rng *rand.Rand, trials, f float64) float64 {
	return drawBinomial(rng, trials, normalCDF(f))
}
