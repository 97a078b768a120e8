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

// effect is what one deviation of a parameter does to a fit: the share by which it changes the deviations, and the number
// of those by which it moves the means.
type effect struct{ width, shift float64 }

// size is the width that would shorten an interval as much if it were ignored: by 2·width² or by shift²/2.
func (e effect) size() float64 { return max(e.width, e.shift/2) }

// miss is the error of an n-point rule, which is exact up to the degree 2n − 1. A variance changes as exp(2·width·x). A shift
// holds a share ρ² of the variance, and a 95% limit is off by about 0.07·ρ²ⁿ, which may be ten times a variance's error.
func (e effect) miss(n int) float64 {
	share := e.shift * e.shift / (1 + e.shift*e.shift)
	return max(math.Pow(min(2*e.width, 0.9), float64(2*n)), 0.007*math.Pow(share, float64(n)))
}

// normalRule returns at most so many points, with weights, for the standard normal density on axes that have
// the given effects. It is a product of Gauss-Hermite rules if that is small enough, and
// otherwise has a number of points linear in the axes.
func normalRule(effects []effect, most int) (points [][]float64, weights []float64) {
	counts := productCounts(effects, min(most, usualNodes))
	if counts == nil {
		return sigmaPoints(len(effects), min(most, max(usualNodes, 2*len(effects)+4))/2)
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
func productCounts(effects []effect, most int) []int {
	const accuracy, mostEach, needsTails = 1e-3, 7, 0.25
	counts, total := slices.Repeat([]int{2}, len(effects)), math.Exp2(float64(len(effects)))
	for total <= float64(most) {
		worst, largest := -1, accuracy
		for j, n := range counts {
			miss := effects[j].miss(n)
			if n < mostEach && miss > largest && total*float64(n+1)/float64(n) <= float64(most)+0.5 {
				worst, largest = j, miss
			}
		}
		if worst < 0 {
			for j, n := range counts {
				if n == 2 && effects[j].width > needsTails && len(effects) > 1 {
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
