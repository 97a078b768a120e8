package site

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/vgauss/vgauss/internal/simd"
)

var (
	zeroInflatedPoissonFamily          = withZeros("zero_inflated_", poissonFamily)
	zeroInflatedNegativeBinomialFamily = withZeros("zero_inflated_", negativeBinomialFamily)
	hurdlePoissonFamily                = withZeros(hurdlePrefix, poissonFamily)
	hurdleNegativeBinomialFamily       = withZeros(hurdlePrefix, negativeBinomialFamily)
	hurdleGammaFamily                  = withZeros(hurdlePrefix, gammaFamily)
	hurdleLogNormalFamily              = withZeros(hurdlePrefix, logNormalFamily)
)

const hurdlePrefix = "hurdle_"

// withZeros adds to a family a last parameter, the chance that y is 0 whatever f. The base may give a zero too unless
// that is a hurdle, where it is held above 0.
func withZeros(prefix string, base *family) *family {
	last, counts := len(base.parameters), base.traits.Target == Count
	f := &family{
		name:       prefix + base.name,
		traits:     Traits{Link: LogLink, Target: NonNegative, Indirect: true},
		parameters: append(slices.Clone(base.parameters), Parameter{Name: "zero", Value: 0.5, Learned: true, Lower: 1e-6, Upper: 1 - 1e-6, domain: fraction}),
		density: func(p []Parameter) density {
			z := &zeros{base: base.density(p[:last]).(zerosBase), logOdds: logit(p[last].Value), chance: p[last].Value, hurdle: prefix == hurdlePrefix}
			z.counts, _ = z.base.(counter)
			return z
		},
		start: func(s summary, p []Parameter) float64 {
			share := (s[sumZeros] + 0.5) / (s[sumWeight] + 1)
			if prefix != hurdlePrefix {
				share /= 2
			}
			p[last].Value = min(max(share, 1e-3), 1-1e-3)
			rest := slices.Clone(s)
			rest[sumWeight], rest[sumExposure], rest[sumZeros] = s[sumWeight]*(1-share), s[sumExposure]*(1-share), max(s[sumZeros]-share*s[sumWeight], 0)
			rest[sumY] = max(s[sumY], 1e-30)
			return base.start(rest, p[:last])
		},
	}
	if counts {
		f.traits.Target = Count
	}
	return f
}

type zerosBase interface {
	smooth
	observable
}

// counter is a density of counts.
type counter interface {
	// logZero replaces each f by log P(y = 0 | f), and fills its derivatives. shift moves the log shape.
	logZero(f, slope, curvature, score, shift []float64)
}

func (poisson) logZero(f, slope, curvature, score, _ []float64) {
	simd.Clamp(f, f, math.Inf(-1), 300)
	simd.Exp(curvature, f)
	simd.Scale(f, -1, curvature)
	copy(slope, f)
	clear(score)
}

// logZero is −shape·softplus(f − log shape).
func (n *negativeBinomial) logZero(f, slope, curvature, score, shift []float64) {
	simd.Affine(f, 1, f, -n.logShape)
	if shift != nil {
		simd.Sub(f, f, shift)
	}
	simd.LogisticTail(score, slope, curvature, f)
	for i, eta := range f {
		sign := math.Copysign(1, eta)
		f[i], slope[i] = score[i]+(eta+math.Abs(eta))/2, (1+sign)/2-sign*slope[i]
	}
	if simd.Fill(score, n.shape); shift != nil {
		simd.ExpAffine(score, 1, shift, n.logShape)
	}
	simd.Mul(curvature, curvature, score)
	simd.Scale(score, -1, score)
	simd.Mul(f, f, score)
	simd.Mul(slope, slope, score)
	simd.Sub(score, f, slope)
}

// zeros is a density with extra zeros. With π their chance and p₀ the base's, log φ is a sum of up to three parts:
//
//	                 y = 0                                    y > 0
//	zero-inflated    log(1 − π) + log(π/(1 − π) + p₀)         log(1 − π) + base
//	hurdle           log π                                    log(1 − π) + base − log(1 − p₀)
type zeros struct {
	base            zerosBase
	counts          counter // nil if the base never gives 0
	logOdds, chance float64
	hurdle          bool
}

// usesZero reports whether the log density of y has a part in p₀.
func (z *zeros) usesZero(y float64) bool { return z.counts != nil && (y > 0) == z.hurdle }

// zeroPoints holds values of f, and then that part at each.
type zeroPoints struct {
	value, slope, curvature []float64
	score                   [slots][]float64
	spare                   []float64
}

// zeroPart evaluates the part in p₀, at the given log odds and shifts of the log shape.
func (z *zeros) zeroPart(p zeroPoints, logOdds, shift []float64) {
	const least = -200 // below which 1 − p₀ is e^f
	for i := 0; z.hurdle && i < len(p.value); i++ {
		p.spare[i], p.value[i] = min(p.value[i]-least, 0), max(p.value[i], least)
	}
	z.counts.logZero(p.value, p.slope, p.curvature, p.score[spreadSlot], shift)
	if z.hurdle {
		for i, logZero := range p.value {
			odds := 1 / math.Expm1(-logZero)
			slope := odds * p.slope[i]
			p.value[i], p.curvature[i] = math.Log1p(odds)-p.spare[i], odds*p.curvature[i]-slope*(slope+p.slope[i])
			p.slope[i], p.score[spreadSlot][i], p.score[fractionSlot][i] = slope, odds*p.score[spreadSlot][i], 0
		}
		return
	}
	// The base's share of the zeros is σ(log p₀ − logOdds).
	gap, tail := p.spare, p.score[fractionSlot]
	simd.Sub(gap, p.value, logOdds)
	for i, d := range gap {
		p.value[i] = logOdds[i] + (d+math.Abs(d))/2
	}
	var space [2][chunk]float64
	soft, bend := space[0][:len(gap)], space[1][:len(gap)]
	simd.LogisticTail(soft, tail, bend, gap)
	for i, d := range gap {
		sign := math.Copysign(1, d)
		share := (1+sign)/2 - sign*tail[i]
		p.value[i] += soft[i]
		p.curvature[i] = share*p.curvature[i] - bend[i]*p.slope[i]*p.slope[i]
		p.slope[i] *= share
		p.score[spreadSlot][i] *= share
		tail[i] = 1 - share
	}
}

// zeroBend is where the part in p₀ turns.
func (z *zeros) zeroBend(logOdds float64) feature {
	if z.hurdle || logOdds > -1 {
		return cloglogBend
	}
	if _, isPoisson := z.base.(poisson); !isPoisson && logOdds > -3 {
		return feature{math.Log(-logOdds) + 0.5, cloglogBend.width}
	}
	return feature{math.Log(-logOdds), min(cloglogBend.width, -2/logOdds)}
}

func (z *zeros) expectGiven(b Batch, g given, out Terms, w *workspace) {
	n := len(b.Mean)
	y, logOdds, soft, tail, bend := w.column(0, n), w.column(1, n), w.column(2, n), w.column(3, n), w.column(4, n)
	simd.Fill(logOdds, z.logOdds)
	if shift := g.shift[fractionSlot]; shift != nil {
		simd.Add(logOdds, logOdds, shift)
	}
	simd.LogisticTail(soft, tail, bend, logOdds)
	for i := range y {
		if y[i] = b.Y[i]; y[i] == 0 {
			y[i] = 1
		}
	}
	expectGiven(z.base, Batch{Y: y, Mean: b.Mean, Variance: b.Variance}, g, out)
	for i, x := range logOdds {
		if b.Y[i] == 0 {
			out.set(i, expectation{value: 0 * b.Mean[i]})
			g.score[spreadSlot][i] = 0
		}
		sign := math.Copysign(1, x)
		out.Value[i] -= soft[i] + (x+math.Abs(x))/2
		g.score[fractionSlot][i] = sign*tail[i] - (1+sign)/2
		if b.Y[i] == 0 && z.hurdle {
			out.Value[i] += x
			g.score[fractionSlot][i]++
		}
	}
	if z.counts != nil {
		z.addZeroParts(b, g, logOdds, out, w)
	}
}

// addZeroParts gathers the quadrature nodes of all the rows that need them, to evaluate a chunk of them at a time.
func (z *zeros) addZeroParts(b Batch, g given, logOdds []float64, out Terms, w *workspace) {
	f, weights, odds, shifts, count := &w.nodes[0], &w.nodes[1], &w.nodes[2], &w.nodes[3], 0
	flush := func() {
		p := zeroPoints{f[:count], w.column(5, count), w.column(6, count), [slots][]float64{w.column(7, count), w.column(8, count)}, w.column(9, count)}
		var shift []float64
		if g.shift[spreadSlot] != nil {
			shift = shifts[:count]
		}
		z.zeroPart(p, odds[:count], shift)
		for k, i := range w.index[:count] {
			weight := weights[k]
			out.Value[i] += weight * p.value[k]
			out.Slope[i] += weight * p.slope[k]
			out.Curvature[i] += weight * p.curvature[k]
			g.score[spreadSlot][i] += weight * p.score[spreadSlot][k]
			g.score[fractionSlot][i] += weight * p.score[fractionSlot][k]
		}
		count = 0
	}
	for i, m := range b.Mean {
		if !z.usesZero(b.Y[i]) {
			continue
		}
		gaussianNodes(m, math.Sqrt(b.Variance[i]), z.zeroBend(logOdds[i]), func(node, weight float64) {
			f[count], weights[count], odds[count], shifts[count], w.index[count] = node, weight, logOdds[i], at(g.shift[spreadSlot], i, 0), i
			if count++; count == chunk {
				flush()
			}
		})
	}
	flush()
}

func (z *zeros) observe(y, _ float64) observation {
	if y > 0 {
		o := z.base.observe(y, 1)
		o.trials = 1
		return o
	}
	bend := z.zeroBend(z.logOdds)
	return observation{centre: bend.at, width: bend.width} // whose trials of 0 mark it as a zero
}

func (z *zeros) log(o observation, f float64) float64 { return z.derivatives(o, f).value }

// noCount is log p₀ with its derivatives, at one f.
func (z *zeros) noCount(f float64) expectation {
	return z.base.derivatives(observation{}, min(f, 300))
}

func (z *zeros) derivatives(o observation, f float64) (e expectation) {
	switch {
	case o.trials == 0 && z.hurdle:
		return expectation{value: math.Log(z.chance) + 0*f} // a NaN must show
	case o.trials == 0:
		none := z.noCount(f)
		share := sigmoid(none.value - z.logOdds)
		e = expectation{logAddExp(z.logOdds, none.value), share * none.slope, share * (none.curvature - (1-share)*none.slope*none.slope)}
	case z.hurdle && z.counts != nil:
		none := z.noCount(max(f, -200))
		odds := 1 / math.Expm1(-none.value)
		slope := odds * none.slope
		e = expectation{math.Log1p(odds) - min(f+200, 0), slope, odds*none.curvature - slope*(slope+none.slope)}
		fallthrough
	default:
		e = e.plus(1, z.base.derivatives(o, f))
	}
	e.value += math.Log1p(-z.chance)
	return e
}

func (z *zeros) tilt(o observation, power, m, v float64) (tilted, bool) {
	switch {
	case z.usesZero(o.trials):
		if z.hurdle || power != 1 {
			return tilted{}, false
		}
		return z.tiltZero(m, v), true
	case o.trials == 0:
		return tilted{logZ: power*math.Log(z.chance) + 0*m, shrink: 1}, true
	}
	t := tilt(z.base, o, power, m, v)
	t.logZ += power * math.Log1p(-z.chance)
	return t, true
}

// tiltZero mixes the two sources of a zero.
func (z *zeros) tiltZero(m, v float64) tilted {
	t := tilt(z.base, z.base.observe(0, 1), 1, m, v)
	share := sigmoid(t.logZ - z.logOdds)
	curvature := share * (t.curvature - (1-share)*t.slope*t.slope)
	return tilted{logAddExp(z.logOdds, t.logZ) + math.Log1p(-z.chance), share * t.slope, curvature, 1 - v*curvature}
}

// truncates reports whether the base's zeros are taken out.
func (z *zeros) truncates() bool { return z.hurdle && z.counts != nil }

// some is 1 − p₀.
func (z *zeros) some(f float64) float64 { return -math.Expm1(z.noCount(f).value) }

func (z *zeros) moments(_, m, v float64) (mean, variance float64) {
	mean, variance = z.base.moments(1, m, v)
	square := variance + mean*mean
	if z.truncates() { // each moment gains its value given f times p₀/(1 − p₀)
		gaussianNodes(m, math.Sqrt(v), cloglogBend, func(f, w float64) {
			f = min(max(f, -200), 300)
			own, spread := z.base.moments(1, f, 0)
			w /= math.Expm1(-z.noCount(f).value)
			mean, square = mean+w*own, square+w*(spread+own*own)
		})
	}
	mean *= 1 - z.chance
	return mean, max((1-z.chance)*square-mean*mean, 0)
}

// above is P(y > k | f, y > 0) for counts.
func (z *zeros) above(k, f float64) float64 {
	some := z.some(max(f, -200))
	if some < 1e-9 { // nearly all are 1
		return 0
	}
	return min((1-z.base.cdf(k, 1, f, 0))/some, 1)
}

func (z *zeros) cdf(y, _, m, v float64) float64 {
	switch {
	case y < 0:
		return 0
	case !z.truncates():
		return z.chance + (1-z.chance)*z.base.cdf(y, 1, m, v)
	case y < 1:
		return z.chance
	}
	bend := countBend(math.Floor(y), 0)
	if n, ok := z.base.(*negativeBinomial); ok {
		bend = countBend(math.Floor(y), 1/n.shape)
	}
	return 1 - (1-z.chance)*average(func(f float64) float64 { return z.above(y, f) }, m, v, bend)
}

func (z *zeros) quantile(p, _, m, v float64) (float64, bool) {
	if p <= z.chance {
		return 0, true
	}
	guess, known := z.base.(inverter).quantile((p-z.chance)/(1-z.chance), 1, m, v)
	return guess, known && !z.truncates()
}

func (z *zeros) draw(rng *rand.Rand, _, f float64) float64 {
	if rng.Float64() < z.chance {
		return 0
	}
	y := z.base.draw(rng, 1, f)
	if y > 0 || !z.truncates() {
		return y
	}
	return searchCounts(func(k float64) float64 { return min(k, 1-z.above(k, f)) }, 1-rng.Float64(), 1)
}
