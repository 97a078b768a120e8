package process

import (
	"math"
	"slices"

	"github.com/vgauss/vgauss/internal/kernel"
	"github.com/vgauss/vgauss/internal/simd"
	"github.com/vgauss/vgauss/site"
)

// A learned scale can collapse in three ways, and the pilot, which sees each distinct row once,
// guards against each.
//
// Rows that repeat exactly, or have weights above 1, make the evidence grow without limit as the
// noise vanishes, whatever the other rows say. So there the scale has a floor.
//
// A target that often takes one value, such as zero, does the same through rows that are close in the
// inputs that matter. So there the floor is a share of the leave-one-out error.
//
// Few rows can be fitted exactly by chance, and under heavy tails the rest can be called outliers.
// So there the scale has a weak prior against falling far below the typical leave-one-out error.

// guardScale starts and bounds the learned scale of s, given a pilot's result.
func (p pilot) guardScale(s site.Site, best optimum) site.Site {
	scale, ok := s.Parameter("scale")
	if !ok || !scale.Learned || !s.Traits().Scaled {
		return s
	}
	fitted, noise := best.function.(*exact), math.Sqrt(noiseVariance(best.site))
	floor, misses := 0.7*noise, fitted.misses()
	if typical := misses[len(misses)/2]; !p.gaussian() {
		p.scalePrior, scale.Value, floor = typical, max(0.6*noise, typical/2), 0.2*typical
	} else if p.Units.Standardized && p.data.Len() <= pilotFirst {
		p.scalePrior, scale.Value = typical, max(noise, typical/2)
	}
	if p.repeats && fitted.data.Len() == p.data.Len() {
		scale.Lower = max(scale.Lower, floor)
	}
	if p.gaussian() && p.Units.Standardized && fitted.data.Len() == p.data.Len() && piledUp(p.data.Y) {
		scale.Lower = max(scale.Lower, 0.4*math.Sqrt(simd.Dot(misses, misses)/float64(len(misses))))
	}
	scale.Value = min(max(scale.Value, scale.Lower), scale.Upper)
	return s.With(scale)
}

// piledUp reports whether more than a fifth of the targets, and more than five, are equal.
func piledUp(y []float64) bool {
	sorted, span := slices.Sorted(slices.Values(y)), max(len(y)/5, 5)
	for i := span; i < len(sorted); i++ {
		if sorted[i] == sorted[i-span] {
			return true
		}
	}
	return false
}

// misses returns the sizes of the leave-one-out errors, in rising order.
func (e *exact) misses() []float64 {
	sizes := make([]float64, e.data.Len())
	for i, y := range e.data.Y {
		sizes[i] = math.Abs(y - at(e.data.Offset, i, 0) - e.mean - e.cavityMean[i])
	}
	slices.Sort(sizes)
	return sizes
}

// hyperprior returns the log of the prior on the scale, and adds its slope to g. It is flat
// above the typical error, and below it falls as a Cauchy density in log scale, so that data
// that are precise overrule it.
func (s *search) hyperprior(h setting, g gradient) float64 {
	const strength, width = 2, 1
	scale, _ := h.site.Parameter("scale")
	if !scale.Learned || scale.Value >= s.scalePrior {
		return 0
	}
	z := math.Log(scale.Value/s.scalePrior) / width
	g.site[len(g.site)-1] -= 2 * strength * z / (1 + z*z) / width
	return -strength * math.Log1p(z*z)
}

// widen returns h with the noise and the amplitudes raised by one factor, which changes no mean, if
// the default kernel has few rows for what it learned. Rows that chose p hyperparameters are closer
// to the fit than new ones will be: after Akaike, by 2p/n in the log of the variance.
func (s *search) widen(h setting, silent bool) (_ setting, widened bool) {
	const rowsForEach = 25
	scale, _ := h.site.Parameter("scale")
	n, p := float64(s.rows()), 2.0                 // the noise and the mean
	if s.sample.Weight != nil && n <= pilotLimit { // the sample is then all rows
		n = simd.Sum(s.sample.Weight)
	}
	for k := range h.learned {
		if !silent && math.Abs(h.reach(k)) < math.Log(100) { // it has not run away
			p++
		}
	}
	if !s.gaussian() || !scale.Learned || s.Kernel != "" || !s.Units.Standardized || n >= rowsForEach*p {
		return h, false
	}
	factor := math.Exp(min(p/n, 1))
	scale.Value = min(factor*scale.Value, scale.Upper)
	h.site = h.site.With(scale)
	return h.shift(kernel.Amplitude, factor), true
}

// siteInformation guesses the curvature of the bound in each of a site's learned parameters,
// given so many rows.
func siteInformation(s site.Site, rows float64) float64 {
	each := 0.3 / float64(s.NumFree())
	if traits := s.Traits(); traits.Quadratic {
		each = 2
	} else if traits.Scaled {
		each = 1
	}
	return max(each*rows, 1)
}
