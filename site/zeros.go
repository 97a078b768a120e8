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
	Terms
	score              [slots][]float64
	spare, bend, cross []float64 // the last two are curvatures in the log odds
}

// truncation evaluates a hurdle's part in p₀, at the given shifts of the log shape.
func (z *zeros) truncation(p zeroPoints, shift []float64) {
	const least, small = -200, 0.02 // below the first 1 − p₀ is e^f; below the second it comes from its series
	simd.Clamp(p.spare, p.Value, math.Inf(-1), least)
	simd.Clamp(p.Value, p.Value, least, math.Inf(1))
	z.counts.logZero(p.Value, p.Slope, p.Curvature, p.score[spreadSlot], shift)
	odds, some := p.bend, p.cross
	simd.Exp(odds, p.Value)
	for i, x := range p.Value {
		if some[i] = 1 - odds[i]; x > -small {
			some[i] = -x * (1 + x/2*(1+x/3*(1+x/4*(1+x/5*(1+x/6*(1+x/7))))))
		}
	}
	simd.Div(odds, odds, some)
	simd.Log(p.Value, some)
	for i, odds := range odds {
		slope := odds * p.Slope[i]
		p.Value[i], p.Curvature[i] = least-p.spare[i]-p.Value[i], odds*p.Curvature[i]-slope*(slope+p.Slope[i])
		p.Slope[i], p.score[spreadSlot][i] = slope, odds*p.score[spreadSlot][i]
	}
	clear(p.score[fractionSlot])
	clear(p.bend)
	clear(p.cross)
}

// inflation evaluates the part g + softplus(log p₀ − g), for log odds g of the given means and variances.
func (z *zeros) inflation(p zeroPoints, logOdds, variance, shift []float64, w *workspace) {
	z.counts.logZero(p.Value, p.Slope, p.Curvature, p.score[spreadSlot], shift)
	gap := p.spare
	simd.Sub(gap, p.Value, logOdds)
	s := expectSoftplus(gap, variance, w)
	share := p.score[fractionSlot] // the base's, of the zeros
	for i, d := range gap {
		sign := math.Copysign(1, d)
		p.Value[i], share[i] = logOdds[i]+(d+math.Abs(d))/2, (1+sign)/2-sign*s.tail[i]
	}
	simd.Add(p.Value, p.Value, s.base)
	simd.Add(p.Value, p.Value, s.excess)
	simd.Scale(p.bend, -1, s.curvature)
	simd.Mul(p.cross, s.curvature, p.Slope)
	simd.Mul(p.Curvature, p.Curvature, share)
	simd.Mul(gap, p.cross, p.Slope)
	simd.Sub(p.Curvature, p.Curvature, gap)
	simd.Mul(p.Slope, p.Slope, share)
	simd.Mul(p.score[spreadSlot], p.score[spreadSlot], share)
	simd.Affine(share, -1, share, 1)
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
	own := workspaces.Get().(*workspace)
	defer workspaces.Put(own)
	n := len(b.Mean)
	y, logOdds := w.column(0, n), w.zeros(1, n)
	copy(logOdds, g.shift[fractionSlot])
	simd.Affine(logOdds, 1, logOdds, z.logOdds)
	if g.zero == nil {
		g.zero = &zeroSpread{noVariance[:n], noVariance[:n], w.column(2, n), w.column(3, n)}
	}
	zero := w.index[:n]
	count := 0
	for i, own := range b.Y[:n] {
		y[i], zero[count] = own, i
		if own == 0 {
			count++
		}
	}
	zero = zero[:count]
	for _, i := range zero {
		y[i] = 1
	}
	expectGiven(z.base, Batch{Y: y, Mean: b.Mean, Variance: b.Variance}, g, out)
	for _, i := range zero {
		out.set(i, expectation{value: 0 * b.Mean[i]})
		g.score[spreadSlot][i] = 0
	}
	s := expectSoftplus(logOdds, g.zero.variance, own)
	for i, x := range logOdds {
		e := s.logSigmoid(i, -x)
		out.Value[i] += e.value
		g.score[fractionSlot][i], g.zero.curvature[i], g.zero.cross[i] = -e.slope, e.curvature, 0
	}
	for k := 0; z.hurdle && k < count; k++ {
		out.Value[zero[k]] += logOdds[zero[k]]
		g.score[fractionSlot][zero[k]]++
	}
	if z.counts != nil {
		z.addZeroParts(b, g, logOdds, out, w, own)
	}
}

// addZeroParts gathers the quadrature nodes in f of all the rows that need them, to evaluate a chunk of them at a time.
func (z *zeros) addZeroParts(b Batch, g given, logOdds []float64, out Terms, w, own *workspace) {
	f, weights, odds, shifts, rests, count := &w.nodes[0], &w.nodes[1], &w.nodes[2], &w.nodes[3], &w.nodes[4], 0
	flush := func() {
		p := zeroPoints{
			Terms{Value: f[:count], Slope: w.column(5, count), Curvature: w.column(6, count)},
			[slots][]float64{w.column(7, count), w.column(8, count)}, w.column(9, count), w.column(10, count), w.column(11, count),
		}
		var shift []float64
		if g.shift[spreadSlot] != nil {
			shift = shifts[:count]
		}
		if z.hurdle {
			z.truncation(p, shift)
		} else {
			z.inflation(p, odds[:count], rests[:count], shift, own)
		}
		for k := 0; k < count; {
			var e, score expectation // the second holds the derivatives in the spread and the log odds
			i, cross := w.index[k], 0.0
			for ; k < count && w.index[k] == i; k++ {
				weight := weights[k]
				e, cross = e.plus(weight, p.row(k)), cross+weight*p.cross[k]
				score = score.plus(weight, expectation{p.score[spreadSlot][k], p.score[fractionSlot][k], p.bend[k]})
			}
			out.set(i, out.row(i).plus(1, e))
			g.score[spreadSlot][i] += score.value
			g.score[fractionSlot][i] += score.slope
			g.zero.curvature[i] += score.curvature
			g.zero.cross[i] += cross
		}
		count = 0
	}
	for i, m := range b.Mean {
		if !z.usesZero(b.Y[i]) {
			continue
		}
		// Given f, the log odds move by pull·(f − m), and have the variance rest.
		bend, pull, rest, shift := z.zeroBend(logOdds[i]), 0.0, g.zero.variance[i], at(g.shift[spreadSlot], i, 0)
		if c := g.zero.covariance[i]; !z.hurdle && c != 0 && b.Variance[i] > 0 {
			pull = c / b.Variance[i]
			rest, bend.width = max(rest-pull*c, 0), min(bend.width, mainWidth/math.Abs(pull))
		}
		gaussianNodes(m, math.Sqrt(b.Variance[i]), bend, func(node, weight float64) {
			f[count], weights[count], odds[count], shifts[count], rests[count], w.index[count] = node, weight, logOdds[i]+pull*(node-m), shift, rest, i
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
