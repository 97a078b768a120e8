package site

import (
	"math"

	"github.com/vgauss/vgauss/internal/simd"
)

// The functions here serve counts of mean μ = e^f and variance μ + dispersion·μ²:
// the negative binomial, and the Poisson at dispersion 0.

// countBend is where, and how sharply, P(y ≤ k | f) falls in f.
func countBend(k, dispersion float64) feature {
	return feature{math.Log(k + 1), min(1.2, 2*math.Sqrt(1/(k+1)+dispersion))}
}

// countCDF is P(y ≤ k) under N(m, v), given that probability at a known mean.
func countCDF(y, dispersion, m, v float64, given func(k, mean float64) float64) float64 {
	if y < 0 {
		return 0
	}
	k := math.Floor(y)
	if above, ok := countTail(k+1, dispersion, m, v); ok {
		return max(1-above, 0)
	}
	return average(func(f float64) float64 { return given(k, math.Exp(min(f, 700))) }, m, v, countBend(k, dispersion))
}

// countTail is P(y ≥ a) with no incomplete gamma or beta function. Given f, that
// probability has the derivative a·φ(a | f), so by parts it is
// a·∫ φ(a | t)·Φ((m − t)/s) dt, which the trapezoid rule takes in δ = t − log a.
// It declines where s is so small that the rule would be long.
func countTail(a, dispersion, m, v float64) (float64, bool) {
	s, spread, gap := math.Sqrt(v), math.Sqrt(1/a+dispersion), m-math.Log(a)
	step := 1 / math.Sqrt(7+1.4/(spread*spread)+1.4/v)
	lo, hi := -7*spread-24/a, min(7*spread+24*dispersion, gap+7*s)
	var space [2][chunk]float64
	if !(hi-lo < chunk*step) || a > 1e5 || hi > 600 {
		return 0, false
	}
	n := int(max((hi-lo)/step+1, 0))
	delta, logMass := space[0][:n], space[1][:n]
	for j := range delta {
		delta[j] = lo + float64(j)*step
	}
	simd.Exp(logMass, delta)
	saturated := poisson{}.observe(a, 1).constant
	if dispersion == 0 {
		simd.Affine(logMass, -a, logMass, a)
	} else {
		r := 1 / dispersion
		saturated = logSaturatedBinomial(a, r) - math.Log1p(a/r)
		simd.Affine(logMass, a/(a+r), logMass, -a/(a+r))
		simd.Log1p(logMass, logMass)
		simd.Scale(logMass, -a-r, logMass)
	}
	simd.Axpy(logMass, a, delta)
	simd.ExpAffine(logMass, 1, logMass, saturated)
	simd.Affine(delta, -1/s, delta, gap/s)
	simd.NormalCDF(delta, delta)
	return a * step * simd.Dot(logMass, delta), true
}

// walkCounts finds the p quantile by adding up probabilities from zero, with a
// recurrence at each Gauss-Hermite node. Where that would be slow or inexact it
// declines, and hands back the guess.
func walkCounts(p, dispersion, m, v, guess float64) (float64, bool) {
	const longest = 400
	s := math.Sqrt(v)
	reachable := min(1.2*guess+5, longest)
	// A whole-number answer needs fewer digits of the CDF than an expectation does.
	rule := hermiteFor(0.6 * s / countBend(reachable, dispersion).width)
	if !(guess < 0.8*longest) || len(rule) == 0 || len(rule) > 4 && guess*float64(len(rule)) > 800 {
		return guess, false
	}
	var masses, ratios [2 * maxPairs]float64
	mass, ratio := masses[:len(rule)], ratios[:len(rule)]
	total := 0.0
	for j, n := range rule {
		mean := math.Exp(min(m+s*n.x, 700))
		logZero := -mean
		if dispersion > 0 {
			logZero = -math.Log1p(mean*dispersion) / dispersion
		}
		if logZero > -700 { // otherwise the node has no mass within reach
			mass[j], ratio[j] = n.w*math.Exp(logZero), mean/(1+mean*dispersion)
			total += mass[j]
		}
	}
	for k := 0.0; k <= reachable; k++ {
		if total >= p {
			return k, true
		}
		factor, added := (1+k*dispersion)/(k+1), 0.0
		for j := range mass {
			mass[j] *= ratio[j] * factor
			added += mass[j]
		}
		total += added
	}
	return reachable, false
}
