package site

import (
	"math"
	"math/rand/v2"
)

// Component is one part of a predictive mixture: y follows Site, and f follows
// N(Mean, Variance), offset included.
type Component struct {
	Weight         float64
	Site           Site
	Mean, Variance float64
}

// Predictive is the distribution of one new observation. Its methods allocate
// nothing. What is undefined is NaN: the mean under Cauchy noise, and all but
// the log density and the latent summaries under a custom site.
type Predictive struct {
	// Components are of one family, with weights that sum to 1.
	Components []Component
	// Trials is for a binomial likelihood; zero means 1.
	Trials float64
}

// preciseMass is the least probability that a difference of two CDFs gives with a small relative error.
const preciseMass = 0.003

func (p Predictive) trials() float64 { return max(p.Trials, 1) }

func (p Predictive) traits() Traits { return p.Components[0].Site.Traits() }

func (c Component) density() density { return c.Site.concrete().density }

// mix is the weighted mean of a quantity over the components.
func (p Predictive) mix(of func(Component) float64) (sum float64) {
	for _, c := range p.Components {
		if c.Weight > 0 {
			sum += c.Weight * of(c)
		}
	}
	return sum
}

// mixMoments combines the components' means and variances.
func (p Predictive) mixMoments(of func(Component) (mean, variance float64)) (mean, sd float64) {
	total, within, between := 0.0, 0.0, 0.0
	for _, c := range p.Components {
		if c.Weight == 0 {
			continue
		}
		m, v := of(c)
		within += c.Weight * v
		if total == 0 {
			total, mean = c.Weight, m
			continue
		}
		gap := m - mean
		between += gap * gap * c.Weight * total / (total + c.Weight)
		total += c.Weight
		mean += gap * c.Weight / total
	}
	return mean, math.Sqrt((within + between) / total)
}

// Moments gives the mean and standard deviation of y; the latter may be +Inf.
func (p Predictive) Moments() (mean, sd float64) {
	return p.mixMoments(func(c Component) (float64, float64) {
		if d, ok := c.density().(observable); ok {
			return d.moments(p.trials(), c.Mean, c.Variance)
		}
		return math.NaN(), math.NaN()
	})
}

// LatentMoments gives the mean and standard deviation of f.
func (p Predictive) LatentMoments() (mean, sd float64) {
	return p.mixMoments(func(c Component) (float64, float64) { return c.Mean, c.Variance })
}

// LogDensity is the log of the density at y, or of its probability if discrete.
// y must pass Site.Check.
func (p Predictive) LogDensity(y float64) float64 {
	total := math.Inf(-1)
	for _, c := range p.Components {
		if c.Weight == 1 {
			return c.logDensity(y, p.trials())
		}
		total = logAddExp(total, math.Log(c.Weight)+c.logDensity(y, p.trials()))
	}
	return total
}

func (c Component) logDensity(y, trials float64) float64 {
	d := c.density()
	if math.IsNaN(c.Mean + c.Variance) {
		return math.NaN()
	}
	if l, ok := d.(binaryLink); ok && trials == 1 {
		side := chances(l)
		if y == 0 {
			side = mirror(l)
		}
		if chance := side.meanChance((2*y-1)*c.Mean, c.Variance); chance > 1e-300 {
			return math.Log(chance)
		}
	}
	if o, ok := d.(*ordinal); ok {
		if mass := o.mass(y, c.Mean, c.Variance); mass > preciseMass {
			return math.Log(mass)
		}
	}
	return tilt(d, d.observe(y, trials), 1, c.Mean, c.Variance).logZ
}

// CDF is the probability of an observation at most y.
func (p Predictive) CDF(y float64) float64 {
	return min(1, p.mix(func(c Component) float64 {
		if d, ok := c.density().(observable); ok {
			return d.cdf(y, p.trials(), c.Mean, c.Variance)
		}
		return math.NaN()
	}))
}

// CDFRange gives the probabilities of an observation below y and at most y. They
// differ only where y has a probability of its own.
func (p Predictive) CDFRange(y float64) (below, atMost float64) {
	atMost = p.CDF(y)
	if p.traits().Target.Discrete() {
		return p.CDF(y - 1), atMost
	}
	if y == 0 && p.traits().Target == NonNegative {
		return 0, atMost
	}
	return atMost, atMost
}

// Interval is the central interval of y with probability at least level.
func (p Predictive) Interval(level float64) (lower, upper float64) {
	return p.Quantile((1 - level) / 2), p.Quantile((1 + level) / 2)
}

// Covers reports whether y lies in the Interval, which for a mixture it does not need to find.
// It is 1 or 0, or NaN if the interval is undefined.
func (p Predictive) Covers(y, level float64) float64 {
	var fromLower, toUpper float64
	if len(p.Components) == 1 {
		lower, upper := p.Interval(level)
		fromLower, toUpper = y-lower, upper-y
	} else {
		below, atMost := p.CDFRange(y)
		fromLower, toUpper = atMost-(1-level)/2, (1+level)/2-below
	}
	switch {
	case math.IsNaN(fromLower) || math.IsNaN(toUpper):
		return math.NaN()
	case fromLower >= 0 && toUpper >= 0:
		return 1
	}
	return 0
}

// LatentInterval is the central interval of f with probability level.
func (p Predictive) LatentInterval(level float64) (lower, upper float64) {
	return p.LatentQuantile((1 - level) / 2), p.LatentQuantile((1 + level) / 2)
}

// Probability is the chance of success in one trial of a Binary target.
func (p Predictive) Probability() float64 {
	return p.mix(func(c Component) float64 { return c.density().(binaryLink).meanChance(c.Mean, c.Variance) })
}

// ProbabilityInterval is the central credible interval of that chance.
func (p Predictive) ProbabilityInterval(level float64) (lower, upper float64) {
	l := p.Components[0].density().(binaryLink)
	lower, upper = p.LatentInterval(level)
	return l.chance(lower), l.chance(upper)
}

// ClassProbabilities fills dst, with an entry a class, for a Binary or Ordered
// target. For a Categorical one see ClassAverager.
func (p Predictive) ClassProbabilities(dst []float64) {
	p.Trials = 1
	below := 0.0
	for k := range dst {
		atMost := p.CDF(float64(k))
		if dst[k], below = atMost-below, atMost; !(dst[k] > preciseMass) {
			dst[k] = math.Exp(p.LogDensity(float64(k)))
		}
	}
}

// Draw samples y.
func (p Predictive) Draw(rng *rand.Rand) float64 {
	c := p.Components[0]
	if len(p.Components) > 1 {
		u := rng.Float64()
		for _, c = range p.Components {
			if u -= c.Weight; u < 0 {
				break
			}
		}
	}
	return Draw(rng, c.Site, p.trials(), c.Mean+math.Sqrt(c.Variance)*rng.NormFloat64())
}

// Draw samples y given f. It is NaN for a custom site.
func Draw(rng *rand.Rand, s Site, trials, f float64) float64 {
	if d, ok := s.concrete().density.(observable); ok && !math.IsNaN(f) {
		return d.draw(rng, trials, f)
	}
	return math.NaN()
}
