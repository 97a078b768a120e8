package site

import (
	"math"
	"math/rand/v2"

	"github.com/vgauss/vgauss/internal/simd"
)

// Laplace is exp(−|y − f|/scale)/(2·scale).
func Laplace(scale float64) Site { return laplaceFamily.fixed(scale) }

// Quantile is the asymmetric Laplace density q(1−q)/scale·exp(−ρ((y − f)/scale)),
// where ρ(r) = r·(q − [r < 0]). Under it f is the q quantile of y.
func Quantile(q, scale float64) Site { return quantileFamily.fixed(q, scale) }

var laplaceFamily = &family{
	name:       "laplace",
	traits:     Traits{Link: IdentityLink, Scaled: true, LogConcave: true},
	parameters: []Parameter{scaleParameter},
	density:    func(p []Parameter) density { return newKinked(1/p[0].Value, 1/p[0].Value) },
	start:      startScale(0.4),
}

var quantileFamily = &family{
	name:       "quantile",
	traits:     Traits{Link: IdentityLink, Scaled: true, LogConcave: true, Quantile: true},
	parameters: []Parameter{{Name: "q", Value: math.NaN(), domain: probability}, scaleParameter},
	density: func(p []Parameter) density {
		return newKinked(p[0].Value/p[1].Value, (1-p[0].Value)/p[1].Value)
	},
	start: func(s summary, p []Parameter) float64 {
		z := normalQuantile(p[0].Value)
		return startScale(0.5*normalPDF(z))(s, p) + z*math.Sqrt(s.variance())
	},
}

// kinked is a density of r = y − f that falls as exp(−above·r) for r > 0 and as
// exp(below·r) for r < 0.
type kinked struct {
	locationScale
	above, below float64
	sliver       float64 // a variance too small to matter, which keeps λ finite at the kink
}

func newKinked(above, below float64) *kinked {
	scale := 1 / max(above, below)
	return &kinked{
		locationScale: locationScale{scale: scale, constant: -math.Log(1/above + 1/below)},
		above:         above, below: below, sliver: max(1e-20*scale*scale, 1e-305),
	}
}

// rate is the derivative of log φ in f, away from the kink.
func (k *kinked) rate(r float64) float64 {
	if math.Signbit(r) {
		return -k.below
	}
	return k.above
}

func (k *kinked) log(o observation, f float64) float64 { return k.constant - k.rate(o.y-f)*(o.y-f) }

func (k *kinked) expect(b Batch, out Terms, w *workspace) {
	n := len(b.Mean)
	residual, value, tail := w.column(0, n), w.zeros(1, n), w.zeros(2, n)
	for i, m := range b.Mean {
		residual[i] = at(b.Y, i, 0) - m
	}
	clear(out.Curvature)
	simd.AddHinge(value, tail, out.Curvature, residual, b.Variance, k.sliver, k.above+k.below)
	even, odd := (k.above+k.below)/2, (k.above-k.below)/2
	for i, r := range residual {
		sign := math.Copysign(1, r)
		rate := odd + sign*even
		out.Value[i], out.Slope[i] = k.constant-rate*r-value[i], rate-sign*tail[i]
	}
}

// localBound uses |r| ≤ (r²/ξ + ξ)/2, with ξ² = E r².
func (k *kinked) localBound(o observation, m, v float64) expectation {
	r, even, odd := o.y-m, (k.above+k.below)/2, (k.above-k.below)/2
	xi := math.Sqrt(r*r + v + k.sliver)
	return expectation{k.constant - even*xi - odd*r, even*r/xi + odd, even / xi}
}

// side describes ∫ exp(−rate·r)·N(r | mean, s²) over r > 0, a truncated normal.
type side struct {
	logMass        float64
	hazard         float64 // s times its density at 0
	mean, variance float64 // in units of s
}

func newSide(rate, mean, s float64) side {
	t := mean/s - rate*s
	g := logNormalCDF(t)
	if t < 0 {
		logMass := -mean*mean/(2*s*s) - logRoot2Pi - math.Log(g.slope)
		if t < -1e3 {
			return side{logMass, g.slope, g.curvature / g.slope, (1 - 6/(t*t)) / (t * t)}
		}
		return side{logMass, g.slope, g.curvature / g.slope, 1 - g.curvature}
	}
	return side{rate*(rate*s*s/2-mean) + g.value, g.slope, t + g.slope, 1 - g.curvature}
}

func (k *kinked) tilt(o observation, power, m, v float64) (tilted, bool) {
	v += k.sliver
	s, above, below := math.Sqrt(v), power*k.above, power*k.below
	up, down := newSide(above, o.y-m, s), newSide(below, m-o.y, s)
	p, q := down.hazard/(up.hazard+down.hazard), up.hazard/(up.hazard+down.hazard)
	gap, jump := up.mean+down.mean, above+below
	t := tilted{
		logZ:      power*k.constant + logAddExp(up.logMass, down.logMass),
		slope:     above*p - below*q,
		curvature: jump * p * (up.hazard/s - jump*q),
		shrink:    p*up.variance + q*down.variance + p*q*gap*gap,
	}
	if t.shrink < 0.9 {
		t.curvature = (1 - t.shrink) / v
	}
	return t, true
}

func (k *kinked) moments(_, m, v float64) (mean, variance float64) {
	return m + 1/k.above - 1/k.below, v + 1/(k.above*k.above) + 1/(k.below*k.below)
}

func (k *kinked) cdf(y, _, m, v float64) float64 {
	s := math.Sqrt(v + k.sliver)
	up, down := math.Exp(newSide(k.above, y-m, s).logMass), math.Exp(newSide(k.below, m-y, s).logMass)
	return normalCDF((y-m)/s) + (k.above*down-k.below*up)/(k.above+k.below)
}

func (k *kinked) quantile(p, _, m, v float64) (float64, bool) {
	return m + k.curves.quantile(k, k.scale, p, v), true
}

func (k *kinked) draw(rng *rand.Rand, _, f float64) float64 {
	return f + rng.ExpFloat64()/k.above - rng.ExpFloat64()/k.below
}

func (k *kinked) logShifted(x, v float64) float64 { return tilt(k, k.observe(x, 1), 1, 0, v).logZ }
