package site

import "math"

// The functions here serve counts of mean μ = e^f and variance μ + dispersion·μ²:
// the negative binomial, and the Poisson at dispersion 0.

// countBend is where, and how sharply, P(y ≤ k | f) falls in f.
func countBend(k, dispersion float64) feature {
	return feature{math.Log(k + 1), min(1.2, 2*math.Sqrt(1/(k+1)+dispersion))}
}

// countCDF averages given(k, μ) = P(y ≤ k | μ) over f.
func countCDF(y, dispersion, m, v float64, given func(k, mean float64) float64) float64 {
	if y < 0 {
		return 0
	}
	k := math.Floor(y)
	return average(func(f float64) float64 { return given(k, math.Exp(min(f, 700))) }, m, v, countBend(k, dispersion))
}

// walkCounts finds the p quantile by adding up probabilities from zero, with a
// recurrence at each Gauss-Hermite node. Where that would be slow or inexact it
// declines, and hands back the guess.
func walkCounts(p, dispersion, m, v, guess float64) (float64, bool) {
	const longest = 400
	s := math.Sqrt(v)
	reachable := min(2*guess+10, longest)
	rule := hermiteFor(s / countBend(reachable, dispersion).width)
	if !(guess < 0.8*longest) || rule == nil {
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
