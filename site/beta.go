package site

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/stat/distuv"
)

// Beta is the likelihood of a y strictly between 0 and 1, with mean μ = σ(f) and variance μ(1 − μ)/(1 + precision).
func Beta(precision float64) Site { return betaFamily.fixed(precision) }

// BetaBinomial is the binomial likelihood whose chance of success is drawn, for each row, from [Beta].
func BetaBinomial(precision float64) Site { return betaBinomialFamily.fixed(precision) }

var precisionParameter = Parameter{Name: "precision", Value: 10, Learned: true, Lower: 1e-2, Upper: 1e7}

var betaFamily = &family{
	name:       "beta",
	traits:     Traits{Link: LogitLink, Target: Proportion},
	parameters: []Parameter{precisionParameter},
	density:    func(p []Parameter) density { return &beta{newPrecision(p[0].Value)} },
	start: func(s summary, p []Parameter) float64 {
		p[0].Value = min(max(s.mean()*(1-s.mean())/max(s.variance(), 1e-300)-1, 0.5), 1000)
		return logit(s.mean()) - s.meanOffset()
	},
}

var betaBinomialFamily = &family{
	name:       "beta_binomial",
	traits:     Traits{Link: LogitLink, Target: Binary, Classes: 2},
	parameters: []Parameter{precisionParameter},
	density:    func(p []Parameter) density { return &betaBinomial{beta{newPrecision(p[0].Value)}} },
	start:      logisticFamily.start,
}

// precision is a value φ with log Γ(φ) and its derivative in log φ.
type precision struct{ value, logGamma, slope float64 }

func newPrecision(value float64) precision {
	lg, digamma, _ := logGamma(value)
	return precision{value, lg, value * digamma}
}

func (p precision) moved(shift float64) precision {
	if shift == 0 {
		return p
	}
	return newPrecision(p.value * math.Exp(shift))
}

// betaWidth is less than the distance π to the nearest poles, since the precision multiplies the error.
const betaWidth = 1.2

// betaSide is a function of one of the shapes a = φ·σ(f) and b = φ·σ(−f), with two derivatives in that shape's logarithm.
type betaSide struct{ value, first, second float64 }

// lessLogGamma is −log Γ(a), which stays finite where a underflows.
func lessLogGamma(a, logA float64) betaSide {
	lg, digamma, trigamma := logGamma(1 + a)
	return betaSide{logA - lg, 1 - a*digamma, -a * (digamma + a*trigamma)}
}

// betaTerms adds up the two sides, and returns their derivative in log φ too.
func betaTerms(o observation, f float64, side func(shape, logShape float64, first bool) betaSide) (expectation, float64) {
	p, q, logP := sigmoid(f), sigmoid(-f), -softplus(-f)
	logPrecision := math.Log(o.spread)
	a, b := side(o.spread*p, logPrecision+logP, true), side(o.spread*q, logPrecision+logP-f, false)
	return expectation{
		o.constant + a.value + b.value, q*a.first - p*b.first, p*q*(a.first+b.first) - q*q*a.second - p*p*b.second,
	}, a.first + b.first
}

type beta struct{ precision }

func (b *beta) observeGiven(y, _, shift float64) (observation, float64) {
	p, logY, logRest := b.moved(shift), math.Log(y), math.Log1p(-y)
	return observation{y: y, logY: logY, centre: logY - logRest, width: betaWidth, spread: p.value, constant: p.logGamma - logY - logRest}, p.slope
}

func (b *beta) point(o observation, f float64) (expectation, float64) {
	return betaTerms(o, f, func(shape, logShape float64, first bool) betaSide {
		s, power := lessLogGamma(shape, logShape), shape*o.logY
		if !first {
			power = shape * (o.logY - o.centre)
		}
		return betaSide{s.value + power, s.first + power, s.second + power}
	})
}

func (b *beta) observe(y, trials float64) observation { return first(b.observeGiven(y, trials, 0)) }

func (b *beta) log(o observation, f float64) float64 { return b.derivatives(o, f).value }

func (b *beta) derivatives(o observation, f float64) expectation { return first(b.point(o, f)) }

func first[T any](value T, _ float64) T { return value }

func (b *beta) shapes(f float64) (alpha, beta float64) {
	return max(b.value*sigmoid(f), 1e-300), max(b.value*sigmoid(-f), 1e-300)
}

// moments uses that the variance of a binomial of two trials holds that of its chance.
func (b *beta) moments(_, m, v float64) (mean, variance float64) {
	mean, one := binomialMoments(logistic{}, 1, m, v)
	_, two := binomialMoments(logistic{}, 2, m, v)
	between := max(two/2-one, 0)
	return mean, between + (one-between)/(1+b.value)
}

// bend is where, and how sharply, the chance of a share below y falls in f.
func (b *beta) bend(y, trials float64) feature {
	return feature{logit(y), min(betaWidth, 2*math.Sqrt((1/b.value+1/trials)/(y*(1-y))))}
}

func (b *beta) cdf(y, _, m, v float64) float64 {
	if !(y > 0 && y < 1) {
		return min(max(y, 0), 1)
	}
	return average(func(f float64) float64 {
		alpha, beta := b.shapes(f)
		return betaCDF(alpha, beta, y)
	}, m, v, b.bend(y, math.Inf(1)))
}

// draw takes each gamma variable as one of a larger shape times a power of a uniform, in logarithms, so that small
// shapes do not underflow.
func (b *beta) draw(rng *rand.Rand, _, f float64) float64 {
	logGammaDraw := func(shape float64) float64 {
		return math.Log(distuv.Gamma{Alpha: shape + 1, Beta: 1, Src: rng}.Rand()) - rng.ExpFloat64()/shape
	}
	alpha, beta := b.shapes(f)
	return min(max(sigmoid(logGammaDraw(alpha)-logGammaDraw(beta)), 1e-300), 1-0x1p-53)
}

// betaBinomial has the probability C(n, y)·(a)_y·(b)_(n−y)/(φ)_n, in rising factorials.
type betaBinomial struct{ mixing beta }

func (b *betaBinomial) observeGiven(y, trials, shift float64) (observation, float64) {
	p := b.mixing.moved(shift)
	lg, digamma, _ := logGamma(p.value + trials)
	return observation{
		y: y, trials: trials, centre: math.Log((y + 0.5) / (trials - y + 0.5)), width: betaWidth, spread: p.value,
		constant: peakOfTrials(y, trials).coefficient + p.logGamma - lg,
	}, p.slope - p.value*digamma
}

func (b *betaBinomial) point(o observation, f float64) (expectation, float64) {
	return betaTerms(o, f, func(shape, logShape float64, first bool) betaSide {
		count := o.y
		if !first {
			count = o.trials - o.y
		}
		if count == 0 {
			return betaSide{}
		}
		s := lessLogGamma(shape, logShape)
		lg, digamma, trigamma := logGamma(shape + count)
		return betaSide{s.value + lg, s.first + shape*digamma, s.second + shape*(digamma+shape*trigamma)}
	})
}

func (b *betaBinomial) observe(y, trials float64) observation {
	return first(b.observeGiven(y, trials, 0))
}

func (b *betaBinomial) log(o observation, f float64) float64 { return b.derivatives(o, f).value }

func (b *betaBinomial) derivatives(o observation, f float64) expectation { return first(b.point(o, f)) }

func (*betaBinomial) chance(f float64) float64 { return sigmoid(f) }

func (*betaBinomial) inverse(p float64) float64 { return logit(p) }

func (*betaBinomial) meanChance(m, v float64) float64 { return meanSigmoid(m, v) }

func (*betaBinomial) meanChances(dst, mean, variance []float64, w *workspace) {
	logistic{}.meanChances(dst, mean, variance, w)
}

func (b *betaBinomial) moments(trials, m, v float64) (mean, variance float64) {
	p, spread := b.mixing.moments(1, m, v)
	return trials * p, trials * (p*(1-p) + (trials-1)*spread)
}

// cdf adds up the probabilities from the nearer end, each from the one before.
func (b *betaBinomial) cdf(y, trials, m, v float64) float64 {
	switch y = math.Floor(y); {
	case y < 0:
		return 0
	case y >= trials:
		return 1
	case y > trials/2:
		return max(1-b.cdf(trials-y-1, trials, -m, v), 0)
	}
	none := b.observe(0, trials)
	return average(func(f float64) float64 {
		alpha, beta := b.mixing.shapes(f)
		logUnit, mass, sum := b.log(none, f), 1.0, 1.0
		for k := 0.0; k < y; k++ {
			mass *= (trials - k) * (k + alpha) / ((k + 1) * (trials - k - 1 + beta))
			if sum += mass; sum > 1e100 {
				logUnit, mass, sum = logUnit+math.Log(sum), mass/sum, 1
			}
		}
		return math.Exp(logUnit + math.Log(sum))
	}, m, v, b.mixing.bend((y+1)/(trials+1), trials))
}

func (b *betaBinomial) quantile(p, trials, m, v float64) (float64, bool) {
	return max(binomialGuess(logistic{}, p, trials, m, v+4/b.mixing.value), 0), false
}

func (b *betaBinomial) draw(rng *rand.Rand, trials, f float64) float64 {
	return drawBinomial(rng, trials, b.mixing.draw(rng, 1, f))
}
