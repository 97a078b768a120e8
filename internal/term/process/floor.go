package process

import (
	"math"
	"slices"

	"github.com/vgauss/vgauss/internal/simd"
	"github.com/vgauss/vgauss/site"
)

// Copies of a row, or weights above 1, make the evidence grow without limit as the noise vanishes, and so does a
// target that often takes one value. No weak prior outweighs that, since the gain is in proportion to the rows. So there
// the noise has a floor, taken from the pilot, which sees each distinct row once.

// startScale starts and bounds the learned scale of s, given a pilot's result.
func (p pilot) startScale(s site.Site, best optimum) site.Site {
	scale, ok := s.Parameter("scale")
	if !ok || !scale.Learned || !s.Traits().Scaled {
		return s
	}
	fitted, noise := best.function.(*exact), math.Sqrt(noiseVariance(best.site))
	floor, residuals := 0.7*noise, fitted.heldOutErrors()
	if median := residuals[len(residuals)/2]; !p.gaussian() {
		scale.Value, floor = max(0.6*noise, median/2), 0.2*median
	}
	if !p.Optimize {
		// More rows than the pilot saw explain more.
		share := math.Sqrt(float64(fitted.data.Len()) / float64(p.data.Len()))
		if p.repeats {
			scale.Lower = max(scale.Lower, share*floor)
		}
		if p.gaussian() && p.Units.Standardized && oftenTied(p.data.Y) {
			scale.Lower = max(scale.Lower, share*0.4*math.Sqrt(simd.Dot(residuals, residuals)/float64(len(residuals))))
		}
	}
	scale.Value = min(max(scale.Value, scale.Lower), scale.Upper)
	return s.With(scale)
}

// oftenTied reports whether more than a fifth of the targets, and more than five, are equal.
func oftenTied(y []float64) bool {
	sorted, span := slices.Sorted(slices.Values(y)), max(len(y)/5, 5)
	for i := span; i < len(sorted); i++ {
		if sorted[i] == sorted[i-span] {
			return true
		}
	}
	return false
}

// heldOutErrors returns the sizes of the leave-one-out errors, in rising order.
func (e *exact) heldOutErrors() []float64 {
	sizes := make([]float64, e.data.Len())
	for i, y := range e.data.Y {
		sizes[i] = math.Abs(y - at(e.data.Offset, i, 0) - e.mean - e.cavityMean[i])
	}
	slices.Sort(sizes)
	return sizes
}
