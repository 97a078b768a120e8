package mcmc

import (
	"cmp"
	"math"
	"slices"

	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/simd"
)

// Share divides weighted draws among k components, so that Gaussians with the components' own moments make a mixture of about
// the draws' shape. However it divides them, that mixture has exactly their mean and covariance. It attends to the columns
// that are listed first, and to the least normal of the candidates.
//
// The result has a row for each component, and its columns add up to the weights, whose sum is 1. Every draw gives a
// share `blur` of itself to all components, so that each can estimate a covariance.
func Share(draws dense.Matrix, weights []float64, first, candidates []int, k int, blur float64) dense.Matrix {
	const leastNormal, rounds = 3, 12
	candidates = slices.Clone(candidates)
	departure := make(map[int]float64, len(candidates))
	line := make([]float64, draws.Rows)
	for _, j := range candidates {
		standardize(line, draws, weights, j)
		departure[j] = nonNormality(line, weights)
	}
	slices.SortStableFunc(candidates, func(a, b int) int { return cmp.Compare(departure[b], departure[a]) })
	chosen := slices.Concat(first, candidates[:min(leastNormal, len(candidates))])
	features := dense.New(len(chosen), draws.Rows)
	for i, j := range chosen {
		standardize(features.Row(i), draws, weights, j)
	}

	shares := strata(features.Row(0), k)
	for range rounds {
		flatten(shares, weights, 0.01)
		refit(shares, features)
	}
	flatten(shares, weights, blur)
	return shares
}

func standardize(dst []float64, draws dense.Matrix, weights []float64, column int) {
	dense.ByRow(len(dst), 1, dst).CopyFrom(draws.View(0, column, len(dst), 1))
	simd.Affine(dst, 1, dst, -simd.Dot(dst, weights))
	simd.Scale(dst, 1/math.Sqrt(max(simd.Dot3(dst, dst, weights), 1e-300)), dst)
}

// nonNormality is about the divergence of standardised values from a normal, by their skewness and kurtosis.
func nonNormality(x, weights []float64) float64 {
	squares := make([]float64, len(x))
	simd.Mul(squares, x, x)
	skewness, kurtosis := simd.Dot3(squares, x, weights), simd.Dot3(squares, squares, weights)-3
	return skewness*skewness/12 + kurtosis*kurtosis/48
}

// strata cuts standardised values at even steps, with about equal shares beyond the ends.
func strata(x []float64, k int) dense.Matrix {
	const width = 4.5
	shares := dense.New(k, len(x))
	for i, v := range x {
		shares.Set(min(max(int((v/width+0.5)*float64(k)), 0), k-1), i, 1)
	}
	return shares
}

// flatten moves a share of each draw to all components, by their sizes, and then multiplies by the draws' weights. A
// little goes to each component alike, so that none is empty.
func flatten(shares dense.Matrix, weights []float64, blur float64) {
	for c := range shares.Rows {
		row := shares.Row(c)
		simd.Affine(row, 1-blur, row, blur*(0.9*simd.Dot(row, weights)+0.1/float64(shares.Rows)))
		simd.Mul(row, row, weights)
	}
}

// refit is one round of expectation and maximisation for a Gaussian mixture.
func refit(shares, features dense.Matrix) {
	const ridge = 0.01
	p, n := features.Rows, features.Cols
	mean, root, centred, total := make([]float64, p), dense.New(p, p), dense.New(p, n), make([]float64, n)
	for c := range shares.Rows {
		row := shares.Row(c)
		weight := simd.Sum(row)
		dense.Serial.Gemv(1/weight, features, row, 0, mean)
		for i, m := range mean {
			simd.Affine(centred.Row(i), 1, features.Row(i), -m)
		}
		dense.Serial.SyrkWeighted(1/weight, centred, row, 0, root)
		root.AddDiagonal(ridge)
		dense.Serial.Cholesky(root)
		dense.Serial.SolveLeft(dense.Lower(root), centred)
		simd.Fill(row, dense.CholeskyLogDet(root))
		for i := range p {
			simd.AddMul(row, centred.Row(i), centred.Row(i))
		}
		simd.Clamp(row, row, -600, 600)
		simd.ExpAffine(row, -0.5, row, 0)
		simd.Scale(row, weight, row)
		simd.Add(total, total, row)
	}
	for c := range shares.Rows {
		simd.Div(shares.Row(c), shares.Row(c), total)
	}
}
