package site

import (
	"math"
	"sync"

	"gonum.org/v1/gonum/floats"

	"github.com/vgauss/vgauss/internal/simd"
)

const probitsMixed = 24

// probitMixture writes σ(f) as E Φ(f/s), where s is twice a Kolmogorov variable (Andrews and Mallows 1974): the trapezoid rule in log s.
var probitMixture = sync.OnceValue(func() (mixed normals) {
	const least, step = 0.42, 0.131
	for node := range probitsMixed {
		square, weight := least*least*math.Exp(2*step*float64(node)), 0.0
		for k := 31.0; k > 0; k-- {
			weight = 2*k*k*math.Exp(-k*k*square/2) - weight
		}
		mixed.variance, mixed.weight = append(mixed.variance, square), append(mixed.weight, step*square*weight)
	}
	return mixed
})

// tilt sums over that mixture, for one trial. Since σ(f) = eᶠ·σ(−f), a mean below −v/2 has a mirror image above, where
// the sum keeps its digits.
func (logistic) tilt(o observation, power, m, v float64) (t tilted, _ bool) {
	if power != 1 || o.trials != 1 || o.y != 0 && o.y != 1 {
		return t, false
	}
	sign := 2*o.y - 1
	if m *= sign; m >= -v/2 {
		t = tiltProbits(m, v)
	} else {
		t = tiltProbits(-m-v, v)
		t.logZ, t.slope = t.logZ+m+v/2, 1-t.slope
	}
	t.slope *= sign
	return t, true
}

func tiltProbits(m, v float64) tilted {
	var space [5][normalsRun]float64
	mixed := probitMixture()
	unit, x := mixed.inverseDeviations(&space[0], v), space[1][:probitsMixed]
	w, slope, curvature := space[2][:probitsMixed], space[3][:probitsMixed], space[4][:probitsMixed]
	simd.Scale(x, m, unit)
	simd.LogNormalCDF(w, slope, curvature, x)
	top := floats.Max(w)
	simd.ExpAffine(w, 1, w, -top)
	simd.Mul(w, w, mixed.weight)
	simd.Mul(slope, slope, unit)
	simd.Mul(curvature, curvature, unit)
	slopes := moments{simd.Sum(w), simd.Dot(w, slope), simd.Dot3(w, slope, slope)}
	bend := simd.Dot3(w, curvature, unit)/slopes[0] - slopes.variance()
	return tilted{top + math.Log(slopes[0]), slopes.mean(), bend, 1 - v*bend}
}

// tilt takes a class's chance as the difference of two logistic ones, on the side where they are smaller. It declines where
// they nearly cancel.
func (d *ordinal) tilt(o observation, power, m, v float64) (tilted, bool) {
	const leastLeft = 1e-3
	c, side := d.classes[int(o.y)], observation{y: 1, trials: 1}
	near, far := c.lower, c.upper
	if m > (c.lower+c.upper)/2 {
		near, far, side.y = far, near, 0
	}
	if math.IsInf(near, 0) {
		return tilted{}, false
	}
	t, ok := logistic{}.tilt(side, power, m-near, v)
	if !ok || math.IsInf(far, 0) {
		return t, ok
	}
	beyond, _ := logistic{}.tilt(side, power, m-far, v)
	left := -math.Expm1(beyond.logZ - t.logZ)
	odds, apart := (1-left)/left, t.slope-beyond.slope
	bend := t.curvature + odds*(t.curvature-beyond.curvature+apart*apart/left)
	return tilted{t.logZ + math.Log(left), t.slope + odds*apart, bend, 1 - v*bend}, left > leastLeft
}
