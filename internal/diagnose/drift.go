package diagnose

import (
	"math"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
)

// Errors returns the most by which the weights move the mean of a column of the draws, and its
// standard deviation, as shares of that deviation. Each is less two standard errors, so that it
// shows only what chance does not explain.
func (s Importance) Errors(draws mat.Matrix) (mean, sd float64) {
	n, d := draws.Dims()
	z := make([]float64, n)
	for j := range d {
		centre, spread := stat.PopMeanStdDev(mat.Col(z, j, draws), nil)
		// Measuring from the unweighted draws cancels most of the noise.
		var shift, shiftNoise, growth, growthNoise float64
		for i, w := range s.Weights {
			u, excess := (z[i]-centre)/spread, w-1/float64(n)
			first, second := excess*u, excess*(u*u-1)
			shift, shiftNoise = shift+first, shiftNoise+first*first
			growth, growthNoise = growth+second, growthNoise+second*second
		}
		stretch := math.Sqrt(max(1+growth-shift*shift, 1e-12))
		mean = max(mean, (math.Abs(shift)-2*math.Sqrt(shiftNoise))/stretch)
		sd = max(sd, (math.Abs(stretch-1)-math.Sqrt(growthNoise)/stretch)/stretch)
	}
	return mean, sd
}
