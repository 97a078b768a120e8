package site

import (
	"math"
	"math/rand/v2"
	"sync"
)

// Logistic is the binomial likelihood with chance of success 1/(1 + e^−f).
func Logistic() Site { return logisticFamily.fixed() }

var logisticFamily = &family{
	name:    "logistic",
	traits:  Traits{Link: LogitLink, Target: Binary, Classes: 2, LogConcave: true},
	density: func([]Parameter) density { return logistic{} },
	start:   func(s summary, _ []Parameter) float64 { return logit(s.successRate()) - s.meanOffset() },
}

// logistic keeps the saturated model's f as an observation's centre, and its log
// probability as the constant.
type logistic struct{}

func (logistic) observe(y, trials float64) observation {
	peak := peakOfTrials(y, trials)
	return observation{y: y, trials: trials, width: 2.5, centre: peak.best, constant: peak.saturated}
}

// binomialPeak is the work on coefficient + a·log σ(f) + b·log σ(−f) that does not depend on f.
type binomialPeak struct {
	best, saturated float64 // the f at which it is greatest, and its value there
	coefficient     float64
}

func newBinomialPeak(a, b, saturated float64) binomialPeak {
	return binomialPeak{math.Log(a / b), saturated, saturated + a*math.Log1p(b/a) + b*math.Log1p(a/b)}
}

func peakOfTrials(y, trials float64) binomialPeak {
	if !(y > 0 && y < trials) {
		return binomialPeak{}
	}
	if isIndex(trials, len(fewTrials)) && y == float64(int(y)) {
		return fewTrials[int(trials)]()[int(y)]
	}
	return newBinomialPeak(y, trials-y, logSaturatedBinomial(y, trials-y))
}

// fewTrials holds the peaks by trials and successes.
var fewTrials = func() (table [128]func() []binomialPeak) {
	for trials := range table {
		table[trials] = sync.OnceValue(func() []binomialPeak {
			peaks := make([]binomialPeak, trials)
			for y := 1; y < trials; y++ {
				a, b := float64(y), float64(trials-y)
				peaks[y] = newBinomialPeak(a, b, logSaturatedBinomial(a, b))
			}
			return peaks
		})
	}
	return table
}()

func (logistic) log(o observation, f float64) float64 {
	return o.constant - binomialDeviance(o.y, o.trials-o.y, o.centre, f)
}

// binomialDeviance is how far a·log σ(f) + b·log σ(−f) lies below its supremum,
// which for a, b > 0 is at best = log(a/b).
func binomialDeviance(a, b, best, f float64) float64 {
	switch {
	case a == 0:
		return b * softplus(f)
	case b == 0:
		return a * softplus(-f)
	}
	delta := f - best
	if a > b {
		a, b, delta = b, a, -delta
	}
	p := a / (a + b)
	if delta > 500 {
		return (a+b)*math.Log(p) + b*delta
	}
	return (a+b)*math.Log1p(p*math.Expm1(delta)) - a*delta
}

func (l logistic) derivatives(o observation, f float64) expectation {
	slope, curvature := binomialDerivatives(o.y, o.trials-o.y, f)
	return expectation{l.log(o, f), slope, curvature}
}

func binomialDerivatives(a, b, f float64) (slope, curvature float64) {
	u := math.Exp(-math.Abs(f))
	p, q := 1/(1+u), u/(1+u)
	if f < 0 {
		p, q = q, p
	}
	return a*q - b*p, (a + b) * p * q
}

func (logistic) expect(b Batch, out Terms, w *workspace) {
	if b.Trials != nil {
		s := preciseSoftplus(b.Mean, b.Variance, w)
		for i, m := range b.Mean {
			y, trials := at(b.Y, i, 0), b.Trials[i]
			out.set(i, s.binomial(i, y, trials-y, m, peakOfTrials(y, trials)))
		}
		return
	}
	s := expectSoftplus(b.Mean, b.Variance, w)
	for i, m := range b.Mean {
		sign := 2*at(b.Y, i, 0) - 1
		e := s.logSigmoid(i, sign*m)
		out.set(i, expectation{e.value, sign * e.slope, e.curvature})
	}
}

// localBound is Jaakkola and Jordan's bound, tight at f = ±ξ with ξ² = E f².
func (l logistic) localBound(o observation, m, v float64) expectation {
	xi, curvature := math.Sqrt(m*m+v), 0.25
	if xi > 1e-8 {
		curvature = math.Tanh(xi/2) / (2 * xi)
	}
	tight, pull := math.Copysign(xi, m), o.y-o.trials/2
	return expectation{l.log(o, tight) + pull*(m-tight), pull - o.trials*curvature*m, o.trials * curvature}
}

func (logistic) chance(f float64) float64 { return sigmoid(f) }

func (logistic) meanChance(m, v float64) float64 { return meanSigmoid(m, v) }

func (logistic) meanChances(dst, mean, variance []float64, w *workspace) {
	s, _ := narrowSoftplus(mean, variance, sigmoidByHermite, 1, w)
	for i, m := range mean {
		sign := math.Copysign(1, m)
		if dst[i] = 0.5*(1+sign) - sign*s.tail[i]; !(variance[i] <= sigmoidByHermite) {
			dst[i] = meanSigmoid(m, variance[i])
		}
	}
}

func (l logistic) quantile(p, trials, m, v float64) (float64, bool) {
	return binomialGuess(l, p, trials, m, v), false
}

func (l logistic) moments(trials, m, v float64) (mean, variance float64) {
	return binomialMoments(l, trials, m, v)
}

func (l logistic) cdf(y, trials, m, v float64) float64 {
	if k := math.Floor(y); trials > 1 && k >= 0 && k < trials {
		// At most k successes come before failure number trials − k: a negative binomial.
		if above, ok := countTail(k+1, 1/(trials-k), m+math.Log(trials-k), v); ok {
			return max(1-above, 0)
		}
	}
	return binomialCDF(l, y, trials, m, v)
}

func (logistic) draw(rng *rand.Rand, trials, f float64) float64 {
	return drawBinomial(rng, trials, sigmoid(f))
}

func (logistic) inverse(p float64) float64 { return logit(p) }
