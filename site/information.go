package site

import "math"

// Information is the mutual information between y and f, in nats: what observing
// this row is expected to teach. For a mixture it is the mean over components.
// It is good to about four digits, but for amounts with zeros and proportions, where it is that of Gaussian noise of
// the same variance.
func (p Predictive) Information() float64 {
	return p.mix(func(c Component) float64 {
		d, traits := c.density(), c.Site.Traits()
		if _, ok := d.(observable); !ok || math.IsNaN(c.Mean+c.Variance) {
			return math.NaN()
		}
		if closed, ok := d.(informer); ok {
			return closed.information(c.Variance)
		}
		last := p.trials()
		switch traits.Target {
		case Ordered:
			last = float64(traits.Classes - 1)
		case Count:
			last = math.Inf(1)
		case NonNegative, Proportion:
			const step = 1e-4
			at, variance := d.(observable).moments(1, c.Mean, 0)
			moved, _ := d.(observable).moments(1, c.Mean+step, 0)
			slope := (moved - at) / step
			return 0.5 * math.Log1p(c.Variance*slope*slope/max(variance, 1e-300))
		case Binary:
		default:
			return shiftInformation(d.(shifted), c.Variance)
		}
		given := func(f float64) float64 { return Component{1, c.Site, f, 0}.entropy(p.trials(), last) }
		return max(c.entropy(p.trials(), last)-average(given, c.Mean, c.Variance, feature{0, 3}), 0)
	})
}

// informer replaces integration for the mutual information.
type informer interface{ information(v float64) float64 }

// shifted is a density under which y, or log y, is f plus noise.
type shifted interface {
	// logShifted is the log density of x = f + noise when f is N(0, v).
	logShifted(x, v float64) float64
	// noise gives the width of the noise's peak, and its store of interpolants.
	noise() (width float64, c *curves)
}

// informationLabel is not a probability, so no quantile shares its curve.
const informationLabel = -1

// shiftInformation is the entropy of f + noise less that of the noise. It is
// tabulated against the Gaussian formula, whose limits it shares.
func shiftInformation(d shifted, v float64) float64 {
	width, curves := d.noise()
	entropy := func(s float64) float64 {
		return integrate(func(u float64) float64 {
			return (width + s) * math.Cosh(u) * surprise(d.logShifted((width+s)*math.Sinh(u), s*s))
		}, -60, 60, 20, 1e-10, feature{0, 0.5})[0]
	}
	ratio := math.Sqrt(v) / width
	return math.Log1p(ratio*ratio) * curves.at(informationLabel, max(ratio, 0.004), func(ratio float64) float64 {
		return (entropy(ratio*width) - entropy(0)) / math.Log1p(ratio*ratio)
	})
}

// surprise is −p·log p.
func surprise(logP float64) float64 {
	if !(logP > -700) {
		return 0
	}
	return -logP * math.Exp(logP)
}

// entropy is that of a y in 0 to last. Values near either end are summed; between
// them the probabilities vary slowly, and the sum is an integral.
func (c Component) entropy(trials, last float64) (nats float64) {
	const edge = 48
	mass := 0.0
	add := func(y float64) {
		logP := c.logDensity(y, trials)
		nats, mass = nats+surprise(logP), mass+math.Exp(logP)
	}
	summed := last <= 2*edge || c.Site.Traits().Target == Ordered
	for y := 0.0; y <= last && (summed || y < edge); y++ {
		if add(y); mass > 1-1e-10 {
			return nats
		}
	}
	if summed {
		return nats
	}
	d := c.density().(observable)
	centre, variance := d.moments(trials, c.Mean, 0)
	end := last - edge + 0.5
	if math.IsInf(last, 1) {
		mean, variance := d.moments(trials, min(c.Mean+7*math.Sqrt(c.Variance), 40), 0)
		end = mean + 8*math.Sqrt(variance) + 30*variance/mean + edge
	} else {
		for y := range edge {
			add(last - float64(y))
		}
	}
	return nats + integrate(func(y float64) float64 { return surprise(c.logDensity(y, trials)) }, edge-0.5, end, end, 1e-6,
		feature{0, edge}, feature{min(last, 4*end), edge}, feature{centre, 3*math.Sqrt(variance) + 1})[0]
}
