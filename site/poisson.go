package site

import (
	"math"
	"math/rand/v2"
	"sync"

	"github.com/vgauss/vgauss/internal/simd"
	"gonum.org/v1/gonum/mathext"
	"gonum.org/v1/gonum/stat/distuv"
)

// Poisson is the likelihood of a count with mean e^f.
func Poisson() Site { return poissonFamily.fixed() }

var poissonFamily = &family{
	name:    "poisson",
	traits:  Traits{Link: LogLink, Target: Count, LogConcave: true},
	density: func([]Parameter) density { return poisson{} },
	start:   func(s summary, _ []Parameter) float64 { return s.logRate() },
}

// poisson measures log φ from the saturated model: an observation's centre is
// log y and its constant the log probability there.
type poisson struct{}

func observeCount(y float64) observation {
	if y == 0 {
		return observation{width: 1}
	}
	logY := math.Log(y)
	return observation{y: y, centre: logY, width: 1, constant: -stirlingError(y) - logY/2 - logRoot2Pi}
}

func isIndex(y float64, n int) bool { return y >= 0 && y < float64(n) && y == float64(int(y)) }

var smallCounts = sync.OnceValue(func() *[128]observation {
	var table [128]observation
	for y := range table {
		table[y] = observeCount(float64(y))
	}
	return &table
})

func (poisson) observe(y, _ float64) observation {
	if table := smallCounts(); isIndex(y, len(table)) {
		return table[int(y)]
	}
	return observeCount(y)
}

func (p poisson) log(o observation, f float64) float64 { return p.derivatives(o, f).value }

func (poisson) derivatives(o observation, f float64) expectation {
	return poissonTerms(o, f, 0, math.Exp(f))
}

// poissonTerms is the expectation, given rate = exp(m + v/2).
func poissonTerms(o observation, m, v, rate float64) expectation {
	delta, excess := m-o.centre, rate-o.y
	if o.y > 1000 && math.Abs(delta+v/2) < 1 {
		excess = o.y * math.Expm1(delta+v/2)
	}
	return expectation{o.constant + (o.y*delta - excess), -excess, rate}
}

func (poisson) expect(b Batch, out Terms, _ *workspace) {
	copy(out.Curvature, b.Mean)
	simd.Axpy(out.Curvature, 0.5, b.Variance)
	simd.Exp(out.Curvature, out.Curvature)
	table := smallCounts()
	for i, m := range b.Mean {
		if y := at(b.Y, i, 0); isIndex(y, len(table)) {
			o, excess := &table[int(y)], out.Curvature[i]-y
			out.Value[i], out.Slope[i] = o.constant+(y*(m-o.centre)-excess), -excess
		} else {
			out.set(i, poissonTerms(observeCount(y), m, b.Variance[i], out.Curvature[i]))
		}
	}
}

func (p poisson) expectGiven(b Batch, g given, out Terms, w *workspace) {
	p.expect(b, out, w)
	clear(g.score[spreadSlot])
}

func (poisson) moments(_, m, v float64) (mean, variance float64) {
	mean, variance = logNormalMoments(m, v, 0)
	return mean, mean + variance
}

// logNormalMoments describes e^f times independent noise of mean 1 and the given variance.
func logNormalMoments(m, v, noise float64) (mean, variance float64) {
	mean = math.Exp(m + v/2)
	return mean, mean * mean * (math.Expm1(v)*(1+noise) + noise)
}

func (poisson) cdf(y, _, m, v float64) float64 {
	return countCDF(y, 0, m, v, func(k, rate float64) float64 { return mathext.GammaIncRegComp(k+1, rate) })
}

func (poisson) quantile(p, _, m, v float64) (float64, bool) {
	z := normalQuantile(p)
	guess := math.Exp(m + z*math.Sqrt(v))
	if rate := math.Exp(m); rate > 1 {
		share := 1 / (1 + v*rate) // the counting noise's share of the variance
		guess = math.Exp(m + z*math.Sqrt(v+1/rate) - share*(2*z*z+1)/(6*rate))
	}
	return walkCounts(p, 0, m, v, guess)
}

func (poisson) draw(rng *rand.Rand, _, f float64) float64 { return drawPoisson(rng, math.Exp(f)) }

func drawPoisson(rng *rand.Rand, rate float64) float64 {
	if rate > 1e10 {
		return math.Round(rate * (1 + rng.NormFloat64()/math.Sqrt(rate)))
	}
	return distuv.Poisson{Lambda: rate, Src: rng}.Rand()
}
