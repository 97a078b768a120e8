package mcmc

import (
	"math"
	"slices"

	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/internal/simd"
)

// Diagnostics say how well chains have mixed.
type Diagnostics struct {
	RHat           float64
	EffectiveDraws float64
	SDError        float64 // the Monte Carlo error of a standard deviation, as a share of it
}

// diagnose returns the worst figures among the monitored values, and the root mean square of the coefficients' errors in
// standard deviations, which the chains' disagreement shows.
func (s *sampler) diagnose(ops dense.Ops) (worst Diagnostics, meanError float64) {
	columns, n, width := s.watched, s.kept.Rows, s.sums.Cols
	each, squares := make([]Diagnostics, len(columns)), make([]float64, len(columns))
	eachColumn(ops, columns, []dense.Matrix{s.kept.View(0, 0, n, width), s.kept.View(0, width, n, width)}, func(k int, series [][]float64) {
		between := centre(s.sums.View(0, columns[k], chains, 1).Clone().Data) / math.Pow(float64(s.iterations), 2)
		squares[k] = between / (chains - 1) / centre(series[0])
		each[k] = Diagnose(series[0], series[1])
	})
	worst.EffectiveDraws = math.Inf(1)
	for k, own := range each {
		if k >= len(s.Monitored) { // θ has no controls, and only needs to have mixed
			own.SDError = 0
		}
		worst = Diagnostics{max(worst.RHat, own.RHat), min(worst.EffectiveDraws, own.EffectiveDraws), max(worst.SDError, own.SDError)}
	}
	return worst, math.Sqrt(simd.Sum(squares[:len(s.Monitored)]) / float64(len(s.Monitored)))
}

// effectiveDraws returns the fewest among some columns of the draws that are kept.
func (s *sampler) effectiveDraws(ops dense.Ops, columns []int) float64 {
	each := slices.Repeat([]float64{math.Inf(1)}, len(columns)+1)
	eachColumn(ops, columns, []dense.Matrix{s.kept}, func(k int, series [][]float64) {
		centre(series[0])
		each[k] = mixing(series[0]).EffectiveDraws
	})
	return slices.Min(each)
}

// eachColumn shows visit a copy of each listed column of the row-major matrices, from several goroutines.
func eachColumn(ops dense.Ops, columns []int, matrices []dense.Matrix, visit func(k int, values [][]float64)) {
	const together, workEach = 8, 100 // neighbours share the cache's lines
	var starts []int
	for k, j := range columns {
		if k == 0 || j != columns[k-1]+1 || k-starts[len(starts)-1] == together {
			starts = append(starts, k)
		}
	}
	n, ends := matrices[0].Rows, append(starts, len(columns))[1:]
	ops.For(len(starts), workEach*n*len(columns), func(_, run int) {
		scratch, from, count := rows.BorrowScratch(), starts[run], ends[run]-starts[run]
		defer scratch.Release()
		lines, values := scratch.Matrix(len(matrices)*count, n), make([][]float64, len(matrices))
		for i, m := range matrices {
			lines.View(i*count, 0, count, n).CopyFrom(m.View(0, columns[from], n, count).T())
		}
		for k := range count {
			for i := range values {
				values[i] = lines.Row(i*count + k)
			}
			visit(from+k, values)
		}
	})
}

// Diagnose takes centred draws and the same with their controls, an iteration of all chains after another, and overwrites both.
// It judges the plain values, and their distances from the mean (Vehtari, Gelman, Simpson, Carpenter and Bürkner 2021).
func Diagnose(plain, controlled []float64) Diagnostics {
	d := mixing(plain)
	centre(controlled)
	simd.Mul(controlled, controlled, plain)
	noise := math.Sqrt(centre(controlled)) * float64(len(plain)) / simd.Dot(plain, plain)
	simd.Abs(plain, plain)
	centre(plain)
	spread := mixing(plain)
	d.RHat, d.SDError = max(d.RHat, spread.RHat), noise/math.Sqrt(spread.EffectiveDraws)/2
	return d
}

// centre takes the mean from x, and returns the variance.
func centre(x []float64) float64 {
	n := float64(len(x))
	simd.Affine(x, 1, x, -simd.Sum(x)/n)
	return simd.Dot(x, x) / n
}

// mixing returns the R-hat of centred draws, with each half of a chain as one, and their effective number by Geyer's initial
// monotone sequence. Autocovariances are about the common mean, so chains that disagree have few.
func mixing(x []float64) Diagnostics {
	const halves, mostAntithetic = 2 * chains, 0.25
	length := len(x) / halves
	autocovariance := func(lag int) float64 { return simd.Dot(x[lag*chains:], x) / float64(len(x)-lag*chains) }
	var means [halves]float64
	for half := range 2 {
		sumChains((*[chains]float64)(means[half*chains:]), x[half*length*chains:][:length*chains])
	}
	variance, n := autocovariance(0), float64(length)
	between := simd.Dot(means[:], means[:]) / (n * n * halves)
	within := variance - between
	if !(within > 1e-9*variance) {
		return Diagnostics{RHat: math.MaxFloat64, EffectiveDraws: 1}
	}
	time, pair := -1.0, math.Inf(1)
	for lag := 0; lag+1 < length; lag += 2 {
		if pair = min(pair, (autocovariance(lag)+autocovariance(lag+1))/variance); pair <= 0 {
			break
		}
		time += 2 * pair
	}
	return Diagnostics{RHat: math.Sqrt((1 + between*halves/(halves-1)/within) * (n - 1) / n), EffectiveDraws: float64(len(x)) / max(time, mostAntithetic)}
}

// sumChains adds each chain's draws to its sum, a few iterations at a time.
func sumChains(sums *[chains]float64, x []float64) {
	var partial [16 * chains]float64
	for part := range slices.Chunk(x, len(partial)) {
		simd.Add(partial[:len(part)], partial[:], part)
	}
	for i, v := range partial {
		sums[i%chains] += v
	}
}
