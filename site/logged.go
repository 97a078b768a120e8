package site

import (
	"math"
	"math/rand/v2"

	"github.com/vgauss/vgauss/internal/simd"
)

// LogNormal is the likelihood of a positive y whose logarithm is N(f, scale²).
func LogNormal(scale float64) Site { return logNormalFamily.fixed(scale) }

// Weibull is the likelihood of a time y with P(y > t) = exp(−(t/e^f)^(1/scale)).
func Weibull(scale float64) Site { return weibullFamily.fixed(scale) }

// LogLogistic is the likelihood of a time y with P(y > t) = 1/(1 + (t/e^f)^(1/scale)).
func LogLogistic(scale float64) Site { return logLogisticFamily.fixed(scale) }

var (
	logNormalFamily   = loggedFamily("lognormal", func(scale float64) logBase { return newGaussian(scale) })
	weibullFamily     = loggedFamily("weibull", func(scale float64) logBase { return newGumbel(scale) })
	logLogisticFamily = loggedFamily("loglogistic", func(scale float64) logBase { return newLogisticNoise(scale) })
)

// logBase is the distribution of log y.
type logBase interface {
	scaled
	smooth
	inverter
	cdf(y, trials, m, v float64) float64
	draw(rng *rand.Rand, trials, f float64) float64
	// logMoment is log E exp(k·e), which may be +Inf.
	logMoment(k float64) float64
}

func loggedFamily(name string, base func(scale float64) logBase) *family {
	return &family{
		name:       name,
		traits:     Traits{Link: LogLink, Target: Positive, LogConcave: true, Indirect: true},
		parameters: []Parameter{{Name: "scale", Value: 1, Learned: true, Lower: 1e-6, Upper: 1e3}},
		density:    func(p []Parameter) density { return &logged{base(p[0].Value)} },
		start: func(s summary, p []Parameter) float64 {
			mean, variance := s.linked()
			p[0].Value = max(0.8*math.Sqrt(variance), 0.5) // a narrow start would make the first marginals far too wide for it
			return mean
		},
	}
}

// logged is the density of y when log y has the base's.
type logged struct{ base logBase }

func (l *logged) observe(y, _ float64) observation {
	o := l.base.observe(math.Log(y), 1)
	o.constant = -o.y
	return o
}

func (l *logged) log(o observation, f float64) float64 { return l.base.log(o, f) + o.constant }

func (l *logged) derivatives(o observation, f float64) expectation {
	e := l.base.derivatives(o, f)
	e.value += o.constant
	return e
}

func (l *logged) tilt(o observation, power, m, v float64) (tilted, bool) {
	t := tilt(l.base, o, power, m, v)
	t.logZ += power * o.constant
	return t, true
}

// logBatch returns b with the logarithms of its times, in the first three columns of w.
func logBatch(b Batch, w *workspace) Batch {
	for j, line := range []*[]float64{&b.Y, &b.Limit, &b.Entry} {
		if *line != nil {
			logs := w.column(j, len(b.Mean))
			simd.Clamp(logs, *line, 0, math.Inf(1))
			simd.Log(logs, logs)
			*line = logs
		}
	}
	return b
}

func (l *logged) expectGiven(b Batch, g given, out Terms, w *workspace) {
	logs := logBatch(b, w)
	expectGiven(l.base, logs, g, out)
	for i, logY := range logs.Y {
		if at(logs.Limit, i, logY) == logY {
			out.Value[i] -= logY
		}
	}
}

func (l *logged) moments(_, m, v float64) (mean, variance float64) {
	first := l.base.logMoment(1)
	if math.IsInf(first, 1) {
		return first, first
	}
	mean = math.Exp(m + v/2 + first)
	return mean, mean * mean * math.Expm1(v+l.base.logMoment(2)-2*first)
}

func (l *logged) cdf(y, _, m, v float64) float64 {
	if y <= 0 {
		return 0
	}
	return l.base.cdf(math.Log(y), 1, m, v)
}

func (l *logged) quantile(p, _, m, v float64) (float64, bool) {
	logY, known := l.base.quantile(p, 1, m, v)
	return math.Exp(logY), known
}

func (l *logged) draw(rng *rand.Rand, _, f float64) float64 { return math.Exp(l.base.draw(rng, 1, f)) }

func (l *logged) information(v float64) float64 {
	if closed, ok := l.base.(informer); ok {
		return closed.information(v)
	}
	return shiftInformation(l.base.(shifted), v)
}

func (g *gaussian) logMoment(k float64) float64 { return k * k * g.scale * g.scale / 2 }

// gumbel is the distribution of the logarithm of a Weibull time: log φ = u − eᵘ − log scale, for u = (y − f)/scale.
type gumbel struct{ locationScale }

func newGumbel(scale float64) *gumbel {
	return &gumbel{locationScale{scale: scale, constant: -math.Log(scale)}}
}

var unitGumbel = newGumbel(1)

// survival is the expectation of log P(noise > r − f) = −eᵘ when f is N(0, v).
func (g *gumbel) survival(r, v float64) expectation {
	rate := 1 / g.scale
	hazard := math.Exp(rate * (r + rate*v/2))
	return expectation{-hazard, rate * hazard, rate * rate * hazard}
}

func (g *gumbel) log(o observation, f float64) float64 { return g.derivatives(o, f).value }

func (g *gumbel) derivatives(o observation, f float64) expectation {
	e := g.survival(o.y-f, 0)
	return expectation{e.value + g.constant + (o.y-f)/g.scale, e.slope - 1/g.scale, e.curvature}
}

func (g *gumbel) expect(b Batch, out Terms, _ *workspace) {
	rate, hazard := 1/g.scale, out.Curvature
	simd.Sub(out.Value, b.Y, b.Mean)
	simd.Scale(hazard, rate/2, b.Variance)
	simd.Add(hazard, hazard, out.Value)
	simd.ExpAffine(hazard, rate, hazard, 0)
	simd.Affine(out.Value, rate, out.Value, g.constant)
	simd.Sub(out.Value, out.Value, hazard)
	simd.Affine(out.Slope, rate, hazard, -rate)
	simd.Scale(out.Curvature, rate*rate, hazard)
}

func (g *gumbel) logNoise(e float64) (logDensity, slope float64) {
	own := g.derivatives(observation{y: e}, 0)
	return own.value, -own.slope
}

func (g *gumbel) logTail(e float64, above bool) float64 {
	if above {
		return -math.Exp(e / g.scale)
	}
	return logCloglog(e / g.scale).value
}

func (g *gumbel) logMoment(k float64) float64 {
	value, _, _ := logGamma(1 + k*g.scale)
	return value
}

func (g *gumbel) cdf(y, _, m, v float64) float64 {
	return cloglog{}.meanChance((y-m)/g.scale, v/(g.scale*g.scale))
}

func (g *gumbel) quantile(p, _, m, v float64) (float64, bool) {
	return m + g.curves.invert(func(x, v float64) float64 { return g.cdf(x, 1, 0, v) }, g.scale, p, v), true
}

func (g *gumbel) draw(rng *rand.Rand, _, f float64) float64 {
	return f + g.scale*math.Log(rng.ExpFloat64())
}

func (g *gumbel) logShifted(x, v float64) float64 { return logShiftedLight(g, g.scale, x, v) }

// logShiftedLight is logShifted for noise of the given scale whose tails are exponential or lighter.
func logShiftedLight(d density, scale, x, v float64) float64 {
	if math.Abs(x) > 10*math.Sqrt(v)+50*scale {
		return math.Inf(-1)
	}
	return tilt(d, d.observe(x, 1), 1, 0, v).logZ
}

// logisticNoise has log φ = log σ(u) + log σ(−u) − log scale, for u = (y − f)/scale.
type logisticNoise struct{ locationScale }

func newLogisticNoise(scale float64) *logisticNoise {
	return &logisticNoise{locationScale{scale: scale, constant: -math.Log(scale)}}
}

func (l *logisticNoise) width() float64 { return 2.5 * l.scale }

func (l *logisticNoise) log(o observation, f float64) float64 {
	u := math.Abs(o.y-f) / l.scale
	return l.constant - u - 2*softplus(-u)
}

func (l *logisticNoise) derivatives(o observation, f float64) expectation {
	slope, curvature := binomialDerivatives(1, 1, (f-o.y)/l.scale)
	return expectation{l.log(o, f), slope / l.scale, curvature / (l.scale * l.scale)}
}

func (l *logisticNoise) expect(b Batch, out Terms, w *workspace) {
	rate, u, variance := 1/l.scale, w.column(softplusColumns, len(b.Mean)), w.column(softplusColumns+1, len(b.Mean))
	simd.Sub(u, b.Mean, b.Y)
	simd.Scale(u, rate, u)
	simd.Scale(variance, rate*rate, b.Variance)
	s := expectSoftplus(u, variance, w)
	for i, m := range u {
		e := s.binomial(i, 1, 1, m, binomialPeak{coefficient: l.constant})
		out.set(i, expectation{e.value, rate * e.slope, rate * rate * e.curvature})
	}
}

func (l *logisticNoise) logNoise(e float64) (logDensity, slope float64) {
	own := l.derivatives(observation{y: e}, 0)
	return own.value, -own.slope
}

func (l *logisticNoise) logTail(e float64, above bool) float64 {
	return -softplus(-facing(e, above) / l.scale)
}

func (l *logisticNoise) logMoment(k float64) float64 {
	if k*l.scale >= 1 {
		return math.Inf(1)
	}
	angle := math.Pi * k * l.scale
	return math.Log(angle / math.Sin(angle))
}

func (l *logisticNoise) cdf(y, _, m, v float64) float64 {
	return meanSigmoid((y-m)/l.scale, v/(l.scale*l.scale))
}

func (l *logisticNoise) quantile(p, _, m, v float64) (float64, bool) {
	return m + l.curves.invert(func(x, v float64) float64 { return l.cdf(x, 1, 0, v) }, l.scale, p, v), true
}

func (l *logisticNoise) draw(rng *rand.Rand, _, f float64) float64 {
	return f + l.scale*math.Log(rng.ExpFloat64()/rng.ExpFloat64())
}

func (l *logisticNoise) logShifted(x, v float64) float64 { return logShiftedLight(l, l.scale, x, v) }
