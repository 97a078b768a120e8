package site

import "math"

// tilted describes Z = ∫ φ(f)^power N(f | m, v) df and the distribution that it
// normalises, whose mean is m + v·slope and whose variance is v·shrink.
type tilted struct {
	logZ      float64
	slope     float64 // ∂ log Z/∂m
	curvature float64 // −∂² log Z/∂m²
	shrink    float64 // 1 − v·curvature, without the cancellation
}

func tilt(d density, o observation, power, m, v float64) tilted {
	if closed, ok := d.(tilter); ok {
		if t, ok := closed.tilt(o, power, m, v); ok {
			return t
		}
	}
	s := math.Sqrt(v)
	if sd, ok := d.(smooth); ok {
		if t, ok := tiltNearMode(sd, o, power, m, s); ok {
			return t
		}
	} else if least := leastDeviation(o, m); s < least {
		t := tiltAdaptively(d, o, power, m, least)
		t.logZ, t.shrink = power*d.log(o, m), 1-v*t.curvature
		if s > 0 {
			t.logZ = tiltAdaptively(d, o, power, m, s).logZ
		}
		return t
	}
	return tiltAdaptively(d, o, power, m, s)
}

// tiltNearMode centres Gauss-Hermite rules on the tilted mode, and succeeds when
// two in a row agree. Its moments come from the derivatives of log φ, which keep
// their accuracy as s → 0.
func tiltNearMode(d smooth, o observation, power, m, s float64) (tilted, bool) {
	if s == 0 {
		g := d.derivatives(o, m)
		return tilted{power * g.value, power * g.slope, power * g.curvature, 1}, true
	}
	mode, precision, peak, ok := newtonMode(d, o, power, m, s)
	if !ok {
		return tilted{}, false
	}
	spread, previous := 1/math.Sqrt(precision), math.NaN()
	orders := []int{2, 3, 5, 8, 12, 16}
	if bend := (o.centre - m) / s; s*spread > 0.5*o.width {
		// Small rules could agree by both missing the bend, and any rule could
		// miss a second mode that a heavy-tailed site puts there.
		if peak.curvature < 0 && power*(d.log(o, o.centre)-peak.value) > (bend*bend-mode*mode)/2-25 {
			return tilted{}, false
		}
		if math.Abs(bend-mode) < 8*spread {
			if s*spread > 1.5*o.width {
				return tilted{}, false
			}
			orders = orders[4:]
		}
	}
	for _, pairs := range orders {
		var nodes, slopes moments
		curvature := 0.0
		for _, n := range hermiteRules()[pairs] {
			dz := spread * n.x
			g := d.derivatives(o, m+s*(mode+dz))
			w := n.w * math.Exp(power*(g.value-peak.value)-dz*(mode+dz/2)+n.x*n.x/2)
			nodes.add(dz, w)
			slopes.add(power*(g.slope-peak.slope), w)
			curvature += w * power * g.curvature
		}
		if math.Abs(nodes[0]-previous) < 1e-9 {
			t := tilted{
				logZ:      power*peak.value - mode*mode/2 + math.Log(nodes[0]*spread),
				slope:     power*peak.slope + slopes.mean(),
				curvature: curvature/nodes[0] - slopes.variance(),
				shrink:    nodes.variance(),
			}
			if t.shrink < 0.9 {
				t.slope, t.curvature = (mode+nodes.mean())/s, (1-t.shrink)/(s*s)
			}
			return t, true
		}
		previous = nodes[0]
	}
	return tilted{}, false
}

func (m moments) mean() float64 { return m[1] / m[0] }

func (m moments) variance() float64 { return m[2]/m[0] - m.mean()*m.mean() }

// newtonMode seeks the maximum of power·log φ(m + sz) − z²/2 over z.
func newtonMode(d smooth, o observation, power, m, s float64) (z, precision float64, g expectation, ok bool) {
	g = d.derivatives(o, m)
	for range 30 {
		precision = 1 + power*s*s*g.curvature
		if !(precision > 0.5) {
			break
		}
		step := (power*s*g.slope - z) / precision
		if step*step*precision < 1e-4 {
			return z, precision, g, true
		}
		next := d.derivatives(o, m+s*(z+step))
		for tries := 0; tries < 40 && !(power*(next.value-g.value) >= step*(z+step/2)); tries++ {
			step /= 2
			next = d.derivatives(o, m+s*(z+step))
		}
		z, g = z+step, next
	}
	return 0, 0, g, false
}

// tiltAdaptively integrates over every place that can hold mass: the mode
// nearest the Gaussian's mean, and the site's own centre.
func tiltAdaptively(d density, o observation, power, m, s float64) tilted {
	height := func(z float64) float64 { return power*d.log(o, m+s*z) - z*z/2 }
	mode, bend := climb(height, 0, 1), feature{(o.centre - m) / s, o.width / s}
	other := mode
	if height(bend.at) > height(mode.at)-40 {
		other = climb(height, bend.at, min(bend.width, 1))
	}
	if height(other.at) > height(mode.at) {
		mode, other = other, mode
	}
	top := height(mode.at)
	if math.IsInf(top, -1) {
		return tilted{logZ: top, shrink: 1}
	}
	lo, hi := min(other.at-mode.at, 0)-reach, max(other.at-mode.at, 0)+reach
	sum := integrate(func(dz float64) float64 { return math.Exp(height(mode.at+dz) - top) },
		lo, hi, max(4, (hi-lo)/50), mode.width*(1e-11+1e-15*math.Abs(top)),
		feature{0, 3 * mode.width}, feature{other.at - mode.at, 3 * other.width}, feature{bend.at - mode.at, 2 * bend.width})
	shrink := sum.variance()
	return tilted{top + math.Log(sum[0]) - logRoot2Pi, (mode.at + sum.mean()) / s, (1 - shrink) / (s * s), shrink}
}

// climb finds a local maximum of height by compass search from x, and the
// distance over which height falls by about 1 on its steeper side.
func climb(height func(float64) float64, x, step float64) feature {
	here := height(x)
	for range 2000 {
		left, right := height(x-step), height(x+step)
		switch {
		case left > here && left >= right:
			x, here, step = x-step, left, 2*step
		case right > here:
			x, here, step = x+step, right, 2*step
		case here-min(left, right) < 1 || step < 1e-14*math.Abs(x)+1e-100:
			return feature{x, step}
		default:
			step /= 2
		}
	}
	return feature{x, step}
}
