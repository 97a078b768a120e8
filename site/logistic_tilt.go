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
