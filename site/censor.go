package site

import (
	"math"

	"gonum.org/v1/gonum/mathext"

	"github.com/vgauss/vgauss/internal/simd"
	"github.com/vgauss/vgauss/internal/spec"
)

// Censored returns s for rows that have a [Batch.Limit] or a [Batch.Entry]. The error is a *spec.Error.
func Censored(s Site) (Site, error) {
	m := *s.concrete()
	if bracketOf(m.density, 0, 1) == nil {
		return nil, spec.Errorf("the %s likelihood takes no Surv(): use cox, weibull, lognormal, loglogistic, gamma, beta or gaussian", m.Name())
	}
	m.censored = true
	return &m, nil
}

// noise is the distribution of e = y − f, or of log y − f.
type noise interface {
	// logNoise returns the log density at e, and its derivative.
	logNoise(e float64) (logDensity, slope float64)
	// logTail is the log probability of a value above e, or else of one below.
	logTail(e float64, above bool) float64
	// width is the scale on which the density changes.
	width() float64
}

// bracketOf returns the probability of a target in (lo, hi) as a density of f, or nil if d cannot be censored.
func bracketOf(d density, lo, hi float64) smooth {
	switch d := d.(type) {
	case *logged:
		return bracket{d.base, logOfTime(lo), logOfTime(hi)}
	case *gamma:
		return bracket{d, logOfTime(lo), logOfTime(hi)}
	case *hazard:
		return reflected{bracket{unitGumbel, d.logCumulative(lo), d.logCumulative(hi)}}
	case *beta:
		return betaBracket{d, lo, hi}
	case scaled:
		return bracket{d, lo, hi}
	}
	return nil
}

// reflected is a bracket as a density of −f.
type reflected struct{ of bracket }

func (r reflected) observe(y, trials float64) observation {
	o := r.of.observe(y, trials)
	o.centre = -o.centre
	return o
}

func (r reflected) log(o observation, f float64) float64 { return r.of.log(o, -f) }

func (r reflected) derivatives(o observation, f float64) expectation {
	return r.of.derivatives(o, -f).mirrored()
}

func logOfTime(y float64) float64 { return math.Log(max(y, 0)) }

// bracket is the probability, as a density of f, that f plus noise lies in (lo, hi).
type bracket struct {
	noise  noise
	lo, hi float64
}

func (b bracket) observe(_, _ float64) observation {
	o := observation{centre: b.lo, width: b.noise.width()}
	if math.IsInf(b.lo, -1) {
		o.centre = b.hi
	}
	return o
}

func (b bracket) log(_ observation, f float64) float64 {
	lo, hi := b.lo-f, b.hi-f
	above := lo+hi > 0 // the nearer tail keeps more digits
	if !above {
		lo, hi = hi, lo
	}
	logP := b.noise.logTail(lo, above)
	if math.IsInf(hi, 0) {
		return logP
	}
	return logP + math.Log(-math.Expm1(b.noise.logTail(hi, above)-logP))
}

// point also returns the derivative in the noise's log scale.
func (b bracket) point(f float64) (e expectation, stretch float64) {
	e.value = b.log(observation{}, f)
	for _, end := range [...]struct{ at, sign float64 }{{b.lo - f, 1}, {b.hi - f, -1}} {
		if math.IsInf(end.at, 0) {
			continue
		}
		logDensity, slope := b.noise.logNoise(end.at)
		if ratio := end.sign * math.Exp(logDensity-e.value); ratio != 0 {
			e.slope, e.curvature, stretch = e.slope+ratio, e.curvature+ratio*slope, stretch+ratio*end.at
		}
	}
	e.curvature += e.slope * e.slope
	return e, stretch
}

func (b bracket) derivatives(_ observation, f float64) expectation {
	e, _ := b.point(f)
	return e
}

// expectBracket gives I, a and λ of a bracket, and the derivative of I in the noise's log scale.
func expectBracket(n noise, lo, hi, m, v float64) (sum expectation, stretch float64) {
	b := bracket{n, lo, hi}
	o := b.observe(0, 1)
	_, isKinked := n.(*kinked)
	if isKinked = isKinked && v > 1e-12*o.width*o.width; isKinked {
		o.width = min(o.width, math.Sqrt(v))
	}
	gaussianNodes(m, math.Sqrt(v), feature{o.centre, o.width}, func(f, w float64) {
		e, own := b.point(f)
		if isKinked { // its curvature jumps, so take that from the slope
			e.curvature = (m - f) * e.slope / v
		}
		sum, stretch = sum.plus(w, e), stretch+w*own
	})
	return sum, stretch
}

// censor puts the probability of its bracket in place of each censored row's density, and divides by that of
// surviving to a late entry.
func censor(b Batch, out Terms, score []float64, expect func(i int, lo, hi float64) (expectation, float64)) {
	for i, limit := range b.Limit {
		if y := b.Y[i]; limit != y {
			e, own := expect(i, min(y, limit), max(y, limit))
			out.set(i, e)
			score[i] = own
		}
	}
	for i, entry := range b.Entry {
		if !math.IsInf(entry, -1) {
			e, own := expect(i, entry, math.Inf(1))
			out.set(i, out.row(i).plus(-1, e))
			score[i] -= own
		}
	}
}

// LogLikelihood is [Predictive.LogDensity] for a row with the given [Batch.Limit] and [Batch.Entry].
func (p Predictive) LogLikelihood(y, limit, entry float64) float64 {
	total := math.Inf(-1)
	for _, c := range p.Components {
		total = logAddExp(total, math.Log(c.Weight)+c.logLikelihood(y, p.trials(), limit, entry))
	}
	return total
}

func (c Component) logLikelihood(y, trials, limit, entry float64) float64 {
	if limit == y && math.IsInf(entry, -1) || math.IsNaN(c.Mean+c.Variance) {
		return c.logDensity(y, trials)
	}
	row := c.density()
	if limit != y {
		row = bracketOf(row, min(y, limit), max(y, limit))
	}
	if !math.IsInf(entry, -1) {
		alive := bracketOf(c.density(), entry, math.Inf(1))
		_, isSmooth := row.(smooth)
		row = entered{row, alive, alive.observe(0, 1)}
		if !isSmooth {
			row = struct{ density }{row}
		}
	}
	return tilt(row, row.observe(y, 1), 1, c.Mean, c.Variance).logZ
}

// entered is the likelihood of one row, given that it survived to its entry.
type entered struct {
	row     density
	alive   smooth
	atEntry observation
}

func (r entered) observe(y, trials float64) observation { return r.row.observe(y, trials) }

func (r entered) log(o observation, f float64) float64 {
	value := r.row.log(o, f)
	if math.IsInf(value, -1) {
		return value
	}
	return value - r.alive.log(r.atEntry, f)
}

func (r entered) derivatives(o observation, f float64) expectation {
	e := r.row.(smooth).derivatives(o, f)
	if math.IsInf(e.value, -1) {
		return e
	}
	return e.plus(-1, r.alive.derivatives(r.atEntry, f))
}

func (l *locationScale) width() float64 { return l.scale }

func (g *gaussian) width() float64 { return probitWidth * g.scale }

func (g *gaussian) logNoise(e float64) (logDensity, slope float64) {
	return g.constant - g.precision*e*e/2, -g.precision * e
}

func (g *gaussian) logTail(e float64, above bool) float64 {
	return logNormalCDF(facing(e, above) / g.scale).value
}

// facing returns the e whose lower tail, under a symmetric noise, is the one asked for.
func facing(e float64, above bool) float64 {
	if above {
		return -e
	}
	return e
}

func (t *student) logNoise(e float64) (logDensity, slope float64) {
	own := t.localBound(observation{y: e}, 0, 0)
	return own.value, -own.slope
}

func (t *student) logTail(e float64, above bool) float64 {
	var tail float64
	if e*e < t.scale*t.scale {
		tail = (1 - betaCDF(0.5, t.df/2, e*e/(t.square+e*e))) / 2
	} else {
		tail = betaCDF(t.df/2, 0.5, t.square/(t.square+e*e)) / 2
	}
	switch {
	case facing(e, above) > 0:
		return math.Log1p(-tail)
	case tail < leastTail:
		return millsTail(t, e)
	}
	return math.Log(tail)
}

// leastTail is the probability below which a tail comes from millsTail.
const leastTail = 1e-280

// millsTail is the log of the density over the rate at which it falls.
func millsTail(n noise, e float64) float64 {
	logDensity, slope := n.logNoise(e)
	return logDensity - math.Log(math.Abs(slope))
}

func (k *kinked) logNoise(e float64) (logDensity, slope float64) {
	return k.constant - k.rate(e)*e, -k.rate(e)
}

func (k *kinked) logTail(e float64, above bool) float64 {
	outer := millsTail(k, e) // which is exact for an exponential
	if above != math.Signbit(e) {
		return outer
	}
	return math.Log(-math.Expm1(outer))
}

func (g *gamma) width() float64 { return g.logWidth() }

func (g *gamma) logNoise(e float64) (logDensity, slope float64) {
	excess := math.Expm1(min(e, 700))
	return g.saturated - g.shape*(excess-e), -g.shape * excess
}

func (g *gamma) logTail(e float64, above bool) float64 {
	x, tail := g.shape*math.Exp(min(e, 600)), mathext.GammaIncReg
	if above {
		tail = mathext.GammaIncRegComp
	}
	if math.IsNaN(x) {
		return x
	}
	if p := tail(g.shape, x); p >= leastTail {
		return math.Log(p)
	}
	return millsTail(g, e)
}

// expectGiven takes the score of a censored row by differences: the incomplete gamma function has no simple
// derivative in its shape.
func (g *gamma) expectGiven(b Batch, moved given, out Terms, w *workspace) {
	const step = 1e-4
	logs, shift, score := logBatch(b, w), moved.shift[spreadSlot], moved.score[spreadSlot]
	own, each := &gamma{shape: g.shape, saturated: g.saturated}, g.saturatedSlope()
	n := len(b.Mean)
	ratio, shapes, logShapes, moving := w.column(3, n), w.column(4, n), w.column(5, n), w.gammas(6, n)
	simd.Sub(ratio, logs.Y, b.Mean)
	simd.Axpy(ratio, 0.5, b.Variance)
	simd.Exp(ratio, ratio)
	if shift != nil {
		simd.Affine(logShapes, 1, shift, math.Log(g.shape))
		simd.Exp(shapes, logShapes)
		moving.fill(shapes)
	}
	for i, m := range b.Mean {
		switch k := shapes[i]; {
		case shift == nil:
		case k > 1e-100 && k < fewCounts:
			own.shape, own.saturated, each = k, k*(logShapes[i]-1)-moving.value[i], k*(logShapes[i]-moving.digamma[i])
		default:
			own.setShape(k)
			each = own.saturatedSlope()
		}
		out.set(i, own.terms(logs.Y[i], m, b.Variance[i], ratio[i]))
		score[i] = out.Value[i] + logs.Y[i] - own.saturated + each
	}
	censor(logs, out, score, func(i int, lo, hi float64) (expectation, float64) {
		with := func(change float64) expectation {
			own.setShape(min(max(g.shape*math.Exp(at(shift, i, 0)+change), 1e-100), 1e100))
			e, _ := expectBracket(own, lo, hi, b.Mean[i], b.Variance[i])
			return e
		}
		return with(0), (with(step).value - with(-step).value) / (2 * step)
	})
}
