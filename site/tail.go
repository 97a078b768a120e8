package site

import "math"

// BodyMoments is [Predictive.Moments], unless a far tail of f rules those. Under a log link it can: a mean may be many
// times the upper limit of the interval. So the mean of e^f is held to 1.25 times, and that of its square to 4 times,
// what they are with f cut off at its 97.5% point. For a normal f of deviation under 1.4 that changes nothing.
func (p Predictive) BodyMoments() (mean, sd float64) {
	const body, meanRoom, squareRoom, narrow = 0.975, 1.25, 4, 0.5
	if p.traits().Link != LogLink {
		return p.Moments()
	}
	centre, _ := p.LatentMoments()
	widest := 0.0
	for _, c := range p.Components {
		widest = max(widest, c.Variance+(c.Mean-centre)*(c.Mean-centre))
	}
	if !(widest > narrow) {
		return p.Moments()
	}
	top := p.LatentQuantile(body)
	// moment returns E e^(k·(f − top)), held to so many times its value without the tail.
	moment := func(k, room float64) (value float64, isHeld bool) {
		var whole, cut float64
		for _, c := range p.Components {
			s := math.Sqrt(max(c.Variance, 1e-300))
			z, log := (top-c.Mean)/s, k*(c.Mean-top)+k*k*c.Variance/2
			below := math.Exp(log) * normalCDF(z-k*s)
			if far := k*s - z; far > 20 { // by Mills' ratio, where that product is ∞·0
				below = math.Exp(-z*z/2-logRoot2Pi) / far
			}
			whole, cut = whole+c.Weight*math.Exp(log), cut+c.Weight*(below+normalCDF(-z))
		}
		return min(whole, room*cut), !(whole <= room*cut)
	}
	first, isHeld := moment(1, meanRoom)
	second, isSquareHeld := moment(2, squareRoom)
	if !isHeld && !isSquareHeld {
		return p.Moments()
	}
	v := max(math.Log(second/(first*first)), 0) // of the normal f that has those moments
	return p.mixMoments(func(c Component) (float64, float64) {
		if d, ok := c.density().(observable); ok {
			return d.moments(p.trials(), top+math.Log(first)-v/2, v)
		}
		return math.NaN(), math.NaN()
	})
}
