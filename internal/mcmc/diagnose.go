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
}

// diagnose returns the worst figures among some columns of the draws that are kept, and the columns that have not converged.
func (s *sampler) diagnose(ops dense.Ops, columns []int) (_ Diagnostics, lagging []int) {
	each, worst := make([]Diagnostics, len(columns)), Diagnostics{EffectiveDraws: math.Inf(1)}
	eachColumn(ops, columns, []dense.Matrix{s.kept}, func(k int, series [][]float64) { each[k] = diagnose(series[0]) })
	for k, own := range each {
		worst = Diagnostics{max(worst.RHat, own.RHat), min(worst.EffectiveDraws, own.EffectiveDraws)}
		if !(own.EffectiveDraws >= wantedDraws && own.RHat < rHatLimit) {
			lagging = append(lagging, columns[k])
		}
	}
	return worst, lagging
}

// errors returns the Monte Carlo errors of the monitored coefficients, in standard deviations: the root mean square of those of
// their means, which the chains' disagreement shows, and the worst of those of the deviations themselves.
func (s *sampler) errors(ops dense.Ops) (ofMean, ofDeviation float64) {
	columns, n, width := s.Monitored, s.kept.Rows, s.sums.Cols
	squares, deviations := make([]float64, len(columns)), make([]float64, len(columns)+1)
	eachColumn(ops, columns, []dense.Matrix{s.kept.View(0, 0, n, width), s.kept.View(0, width, n, width)}, func(k int, series [][]float64) {
		between := centre(s.sums.View(0, columns[k], chains, 1).Clone().Data) / math.Pow(float64(s.iterations), 2)
		squares[k] = between / (chains - 1) / centre(series[0])
		deviations[k] = deviationError(series[0], series[1])
	})
	return math.Sqrt(simd.Sum(squares) / float64(len(columns))), slices.Max(deviations)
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

// diagnose takes draws, an iteration of all chains after another, and overwrites them. R-hat judges both their values and their
// distances from the mean (Vehtari, Gelman, Simpson, Carpenter and Bürkner 2021).
func diagnose(x []float64) Diagnostics {
	variance := centre(x)
	d := Diagnostics{RHat: rHat(x, variance), EffectiveDraws: 1}
	if d.RHat < stuck {
		d.EffectiveDraws = effectiveDraws(x, variance)
	}
	simd.Abs(x, x)
	d.RHat = max(d.RHat, rHat(x, centre(x)))
	return d
}

// deviationError takes centred draws and the same with their controls, and overwrites both.
func deviationError(plain, controlled []float64) float64 {
	centre(controlled)
	simd.Mul(controlled, controlled, plain)
	noise := math.Sqrt(centre(controlled)) * float64(len(plain)) / simd.Dot(plain, plain)
	simd.Abs(plain, plain)
	return noise / math.Sqrt(effectiveDraws(plain, centre(plain))) / 2
}

// centre takes the mean from x, and returns the variance.
func centre(x []float64) float64 {
	n := float64(len(x))
	simd.Affine(x, 1, x, -simd.Sum(x)/n)
	return simd.Dot(x, x) / n
}

const (
	halves = 2 * chains
	stuck  = math.MaxFloat64 // the R-hat of chains that do not move
)

// rHat returns that of centred draws, with each half of a chain as one.
func rHat(x []float64, variance float64) float64 {
	length := len(x) / halves
	var means [halves]float64
	for half := range 2 {
		sumChains((*[chains]float64)(means[half*chains:]), x[half*length*chains:][:length*chains])
	}
	n := float64(length)
	between := simd.Dot(means[:], means[:]) / (n * n * halves)
	within := variance - between
	if !(within > 1e-9*variance) {
		return stuck
	}
	return math.Sqrt((1 + between*halves/(halves-1)/within) * (n - 1) / n)
}

// effectiveDraws returns the number of centred draws by Geyer's initial monotone sequence. Autocovariances are about the common
// mean, so chains that disagree have few.
func effectiveDraws(x []float64, variance float64) float64 {
	const mostAntithetic = 0.25
	correlation := func(lag int) float64 { return simd.Dot(x[lag*chains:], x) / float64(len(x)-lag*chains) / variance }
	time, pair := -1.0, math.Inf(1)
	for lag := 0; lag+1 < len(x)/halves; lag += 2 {
		if pair = min(pair, correlation(lag)+correlation(lag+1)); pair <= 0 {
			break
		}
		time += 2 * pair
	}
	return float64(len(x)) / max(time, mostAntithetic)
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
