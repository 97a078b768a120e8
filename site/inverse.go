package site

import "math"

// Quantile is the least y at which the CDF reaches prob, in (0, 1).
func (p Predictive) Quantile(prob float64) float64 {
	heaviest := p.Components[0]
	for _, c := range p.Components {
		if c.Weight > heaviest.Weight {
			heaviest = c
		}
	}
	d := heaviest.density()
	if _, ok := d.(observable); !ok || math.IsNaN(heaviest.Mean+heaviest.Variance) {
		return math.NaN()
	}
	guess, known := 0.0, false
	if closed, ok := d.(inverter); ok {
		guess, known = closed.quantile(prob, p.trials(), heaviest.Mean, heaviest.Variance)
	}
	if known && len(p.Components) == 1 {
		return guess
	}
	switch target := p.traits().Target; {
	case target.Discrete():
		return searchCounts(p.CDF, prob, guess)
	case target == Positive:
		return math.Exp(solveCDF(func(x float64) float64 { return p.CDF(math.Exp(x)) }, prob, math.Log(guess), 0.1))
	default:
		return solveCDF(p.CDF, prob, guess, 0.1*(d.observe(0, 1).width+math.Sqrt(heaviest.Variance)))
	}
}

// LatentQuantile is the quantile of f.
func (p Predictive) LatentQuantile(prob float64) float64 {
	mean, sd := p.LatentMoments()
	guess := mean + sd*normalQuantile(prob)
	if len(p.Components) == 1 || !(sd > 0) {
		return guess
	}
	return solveCDF(func(f float64) float64 {
		return p.mix(func(c Component) float64 { return normalCDF((f - c.Mean) / max(math.Sqrt(c.Variance), 1e-12*sd)) })
	}, prob, guess, 0.1*sd)
}

// solveCDF inverts a continuous distribution function: it brackets the root from
// a guess, then uses the Anderson-Björck secant rule on the normal scale, where
// most distributions are nearly straight.
func solveCDF(cdf func(float64) float64, prob, guess, step float64) float64 {
	goal := normalQuantile(prob)
	miss := func(x float64) float64 {
		if p := cdf(x); !math.IsNaN(p) {
			return normalQuantile(min(max(p, 1e-300), 1-1e-16)) - goal
		}
		return math.NaN()
	}
	a, fa := guess, miss(guess)
	step = math.Copysign(step, -fa)
	b, fb := a+step, miss(a+step)
	for fa*fb > 0 && !math.IsInf(b, 0) {
		step *= 3
		a, fa, b, fb = b, fb, b+step, miss(b+step)
	}
	for i := 0; i < 100 && math.Abs(fb) > 1e-11 && math.Abs(b-a) > 1e-15*math.Abs(b); i++ {
		x := b - fb*(b-a)/(fb-fa)
		fx := miss(x)
		switch damping := 1 - fx/fb; {
		case fx*fb < 0:
			a, fa = b, fb
		case damping > 0:
			fa *= damping
		default:
			fa /= 2
		}
		b, fb = x, fx
	}
	return b
}

// searchCounts is the least whole k ≥ 0 with cdf(k) ≥ prob, from a guess at it.
func searchCounts(cdf func(float64) float64, prob, guess float64) float64 {
	if !(guess < 1e300) {
		return guess
	}
	var lo float64 // cdf(lo) < prob ≤ cdf(hi), once bracketed
	hi := max(math.Round(guess), 0)
	step := math.Ceil(1e-4*hi + 0.5)
	if cdf(hi) >= prob {
		for lo = hi - step; lo >= 0 && cdf(lo) >= prob; lo = hi - step {
			hi, step = lo, 2*step
		}
		lo = max(lo, -1)
	} else {
		for lo, hi = hi, hi+step; hi < math.MaxFloat64 && cdf(hi) < prob; hi += step {
			lo, step = hi, 2*step
		}
	}
	for hi-lo > max(1, 1e-12*hi) {
		if mid := math.Floor((lo + hi) / 2); cdf(mid) >= prob {
			hi = mid
		} else {
			lo = mid
		}
	}
	return hi
}
