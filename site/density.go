package site

import "math/rand/v2"

// density is a family at given values of its parameters. The interfaces below
// it are optional: each adds an ability or replaces quadrature.
type density interface {
	// observe does the work that depends on the observation and not on f.
	observe(y, trials float64) observation
	// log is log φ(f).
	log(o observation, f float64) float64
}

// observation is a prepared y. Its log φ bends most near f = centre, and is
// analytic within about width of there: quadrature places its nodes by both.
type observation struct {
	y, trials              float64
	centre, width          float64
	constant, spread, logY float64 // for the density's own use
}

// smooth is a density with two continuous derivatives.
type smooth interface {
	density
	// derivatives gives log φ, (log φ)′ and −(log φ)″.
	derivatives(o observation, f float64) expectation
}

// expecter replaces quadrature for I, a and λ. It gets at most chunk rows, and
// ignores weights and out.Gradient.
type expecter interface {
	expect(b Batch, out Terms, w *workspace)
}

// differentiator replaces finite differences for the parameters. It gets the
// weighted results of expect, and adds to out.Gradient.
type differentiator interface {
	addGradient(b Batch, out Terms, w *workspace)
}

// superGaussian is a density with a tight quadratic lower bound.
type superGaussian interface {
	// localBound is the expectation of the best such bound under N(m, v).
	localBound(o observation, m, v float64) expectation
}

// tilter replaces quadrature for the moments of φ^power × N(m, v). It may decline.
type tilter interface {
	tilt(o observation, power, m, v float64) (tilted, bool)
}

// observable is a density that is also a distribution of y given f. The moments
// and the distribution function are those of y when f is N(m, v).
type observable interface {
	moments(trials, m, v float64) (mean, variance float64)
	cdf(y, trials, m, v float64) float64
	draw(rng *rand.Rand, trials, f float64) float64
}

// inverter replaces the search for a quantile of y. If it declines, its
// result is where the search starts.
type inverter interface {
	quantile(p, trials, m, v float64) (float64, bool)
}
