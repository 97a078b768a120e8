package assess

import (
	"math"
	"testing"
)

func TestInterpolationIsAsGoodAsTheFunction(t *testing.T) {
	x, got, calls := make([]float64, 1000), make([]float64, 1000), 0
	for i := range x {
		x[i] = 4 * math.Sin(float64(i))
	}
	truncatedMean := func(f float64) float64 { return math.Exp(f) / -math.Expm1(-math.Exp(f)) }
	applySmooth(got, x, func(f float64) float64 {
		calls++
		return truncatedMean(f)
	})
	for i, f := range x {
		if math.Abs(got[i]/truncatedMean(f)-1) > 1e-6 || calls > len(x)/2 {
			t.Fatalf("at %v: got %v, want %v, after %d calls", f, got[i], truncatedMean(f), calls)
		}
	}
}
