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
	target := p.traits().Target
	if target == NonNegative && p.CDF(0) >= prob {
		return 0
	}
	guess, known := 0.0, false
	closed, isClosed := d.(inverter)
	switch {
	case isClosed && (target == Binary || !heaviest.Site.concrete().passing):
		guess, known = closed.quantile(prob, p.trials(), heaviest.Mean, heaviest.Variance)
	case target == Real || target == Proportion:
		guess = heaviest.Mean
	}
	if guess == 0 && !known && p.traits().Link == LogLink || guess == 0 && target == NonNegative {
		guess, known, isClosed = math.Exp(heaviest.Mean), false, false
	}
	if known && len(p.Components) == 1 {
		return guess
	}
	spread := math.Hypot(d.observe(0, 1).width, math.Sqrt(heaviest.Variance))
	switch {
	case target.Discrete():
		return searchCounts(p.CDF, prob, guess)
	case target == Proportion:
		return sigmoid(solveCDF(func(x float64) float64 { return p.CDF(sigmoid(x)) }, prob, guess, spread/3))
	case target == Positive || target == NonNegative:
		if !isClosed {
			spread *= 50
		}
		cdf := func(x float64) float64 { return p.CDF(math.Exp(x)) }
		return math.Exp(solveCDF(cdf, prob, math.Log(guess), math.Abs(math.Log(guess)-heaviest.Mean)/2+0.01*spread))
	default:
		return solveCDF(p.CDF, prob, guess, max(spread, math.Abs(guess-heaviest.Mean)/2))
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
	}, prob, guess, sd)
}

// probe is a point of a root search: the distribution function at x misses its goal by so many
// standard normal deviations.
type probe struct{ x, miss float64 }

// solveCDF inverts a continuous distribution function, from a guess and the rough spread of the
// distribution. It interpolates x through the last three probes on the normal scale, where most
// distributions are nearly straight. If that fails to close in, it widens or halves the bracket.
func solveCDF(cdf func(float64) float64, prob, x, spread float64) float64 {
	goal, lo, hi := normalQuantile(prob), math.Inf(-1), math.Inf(1)
	var a, b, c probe // the newest first
	for i := 0; i < 2000 && !math.IsInf(x, 0); i++ {
		p := cdf(x)
		if math.IsNaN(p) {
			return p
		}
		a, b, c = probe{x, normalQuantile(min(max(p, 1e-300), 1-1e-16)) - goal}, a, b
		if a.miss < 0 {
			lo = x
		} else {
			hi = x
		}
		if math.Abs(a.miss) < 1e-11 || hi-lo <= 1e-15*math.Abs(x) {
			break
		}
		if i == 0 {
			x -= a.miss * spread
			continue
		}
		slope := (a.x - b.x) / (a.miss - b.miss)
		next := x - a.miss*slope
		if i > 1 {
			next += a.miss * b.miss * (slope - (b.x-c.x)/(b.miss-c.miss)) / (a.miss - c.miss)
		}
		switch closing := lo < next && next < hi && math.Abs(a.miss) < 0.75*math.Abs(b.miss); {
		case closing && i > 1 && math.Abs(a.miss*b.miss*c.miss) < 1e-12:
			return next // its error is about the product of the three misses
		case closing:
			x = next
		case math.IsInf(hi-lo, 1):
			x -= math.Copysign(max(3*math.Abs(a.x-b.x), 1e-15*math.Abs(x)), a.miss)
		default:
			x = lo + (hi-lo)/2
		}
	}
	return x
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
