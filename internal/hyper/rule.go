package hyper

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/integrate/quad"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/simd"
)

// usualNodes is what a rule may take, unless it needs more to span its dimensions.
const usualNodes = 27

// normalRule returns at most so many points, with weights, for the standard normal density on axes along which
// the integrand changes by the given widths. It is a product of Gauss-Hermite rules if that is small enough, and
// otherwise has a number of points linear in the axes.
func normalRule(widths []float64, most int) (points [][]float64, weights []float64) {
	counts := productCounts(widths, min(most, usualNodes))
	if counts == nil {
		return sigmaPoints(len(widths), min(most, max(usualNodes, 2*len(widths)+4))/2)
	}
	points, weights = [][]float64{nil}, []float64{1}
	for _, count := range counts {
		x, w := make([]float64, count), make([]float64, count)
		quad.Hermite{}.FixedLocations(x, w, math.Inf(-1), math.Inf(1))
		earlier, shares := points, weights
		points, weights = nil, nil
		for i, point := range earlier {
			for k := range x {
				points, weights = append(points, append(slices.Clip(point), math.Sqrt2*x[k])), append(weights, shares[i]*w[k]/simd.Sum(w))
			}
		}
	}
	return points, weights
}

// productCounts gives each axis two points, and then one more to the axis with the largest error, until all are
// accurate or no more fit. It returns nil if an axis is left with too few for its tails.
func productCounts(widths []float64, most int) []int {
	const accuracy, mostEach, needsTails = 1e-3, 7, 0.25
	counts, total := slices.Repeat([]int{2}, len(widths)), math.Exp2(float64(len(widths)))
	for total <= float64(most) {
		worst, largest := -1, accuracy
		for j, n := range counts {
			// An n-point rule is exact up to the degree 2n − 1, and a variance changes as exp(2·width·x).
			miss := math.Pow(min(2*widths[j], 0.9), float64(2*n))
			if n < mostEach && miss > largest && total*float64(n+1)/float64(n) <= float64(most)+0.5 {
				worst, largest = j, miss
			}
		}
		if worst < 0 {
			for j, n := range counts {
				if n == 2 && widths[j] > needsTails && len(widths) > 1 {
					return nil
				}
			}
			return counts
		}
		total *= float64(counts[worst]+1) / float64(counts[worst])
		counts[worst]++
	}
	return nil
}

// sigmaPoints returns pairs of opposite points with equal weights: a Latin hypercube, made exact for every second
// moment if the pairs outnumber the axes. Unlike points on the axes at ±√axes, none lies far out in any one parameter.
func sigmaPoints(axes, pairs int) (points [][]float64, weights []float64) {
	random, scores, half := rand.New(rand.NewPCG(1, 2)), make([]float64, pairs), dense.New(pairs, axes)
	for k := range scores {
		scores[k] = distuv.UnitNormal.Quantile(0.5 + (float64(k)+0.5)/float64(2*pairs))
	}
	simd.Scale(scores, math.Sqrt(float64(pairs)/simd.Dot(scores, scores)), scores)
	for j := range axes {
		for i, k := range random.Perm(pairs) {
			half.Set(i, j, scores[k]*float64(2*random.IntN(2)-1))
		}
	}
	moments := dense.New(axes, axes)
	dense.Serial.Syrk(1/float64(pairs), half.T(), 0, moments)
	if pairs > axes && dense.Serial.Cholesky(moments) {
		dense.Serial.SolveRight(half, dense.Lower(moments).T())
	}
	for i := range pairs {
		opposite := make([]float64, axes)
		simd.Scale(opposite, -1, half.Row(i))
		points = append(points, half.Row(i), opposite)
	}
	return points, slices.Repeat([]float64{1 / float64(2*pairs)}, 2*pairs)
}
