package mcmc

import (
	"math"

	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/simd"
)

// Diagnostics say how well chains have mixed.
type Diagnostics struct {
	RHat           float64
	EffectiveDraws float64
	SDError        float64 // the Monte Carlo error of a standard deviation, as a share of it
}

// Diagnose takes a row for each chain, of the draws and of the same with their controls, and overwrites both. It judges
// the plain values, and their squared distances from the mean (Vehtari, Gelman, Simpson, Carpenter and Bürkner 2021).
func Diagnose(series, controlled dense.Matrix) Diagnostics {
	plain, products := series.Data[:series.Rows*series.Cols], controlled.Data[:series.Rows*series.Cols]
	variance := centre(plain)
	centre(products)
	simd.Mul(products, products, plain)
	noise := math.Sqrt(centre(products)) / variance
	simd.Mul(products, plain, plain)
	d, spread := splitDiagnostics(series), splitDiagnostics(controlled)
	d.RHat, d.SDError = max(d.RHat, spread.RHat), noise/math.Sqrt(spread.EffectiveDraws)/2
	return d
}

// centre takes the mean from x, and returns the variance.
func centre(x []float64) float64 {
	n := float64(len(x))
	simd.Affine(x, 1, x, -simd.Sum(x)/n)
	return simd.Dot(x, x) / n
}

// splitDiagnostics takes each half of a chain as one, and sums autocorrelations by Geyer's initial monotone sequence.
func splitDiagnostics(series dense.Matrix) Diagnostics {
	n, m := series.Cols/2, 2*series.Rows
	halves, means := make([][]float64, m), make([]float64, m)
	for k := range halves {
		halves[k] = series.Row(k / 2)[k%2*n:][:n]
		means[k] = simd.Sum(halves[k]) / float64(n)
		simd.Affine(halves[k], 1, halves[k], -means[k])
	}
	autocovariance := func(lag int) (sum float64) {
		for _, half := range halves {
			sum += simd.Dot(half[lag:], half)
		}
		return sum / float64(n*m)
	}
	simd.Affine(means, 1, means, -simd.Sum(means)/float64(m))
	within := autocovariance(0) * float64(n) / float64(n-1)
	total := autocovariance(0) + simd.Dot(means, means)/float64(m-1)
	if !(within > 0) {
		return Diagnostics{RHat: math.MaxFloat64, EffectiveDraws: 1}
	}
	time, pair := -1.0, math.Inf(1)
	for lag := 0; lag+1 < n; lag += 2 {
		if pair = min(pair, 2-(2*within-autocovariance(lag)-autocovariance(lag+1))/total); pair <= 0 {
			break
		}
		time += 2 * pair
	}
	const mostAntithetic = 0.25
	return Diagnostics{RHat: math.Sqrt(total / within), EffectiveDraws: float64(n*m) / max(time, mostAntithetic)}
}
