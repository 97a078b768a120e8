package mcmc

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/memory"
	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/internal/simd"
)

// Share divides weighted draws among k components, so that Gaussians with the components' own moments make a mixture of about
// the draws' shape. However it divides them, that mixture has exactly their mean and covariance. It attends to the columns
// that are listed first, and to the least normal of the candidates.
//
// The result has a row for each component, and its columns add up to the weights, whose sum is 1.
func Share(ops dense.Ops, draws dense.Matrix, weights []float64, first, candidates []int, k int) dense.Matrix {
	const leastNormal, rounds = 3, 12
	departure, order := make([]float64, len(candidates)), make([]int, len(candidates))
	eachColumn(ops, candidates, []dense.Matrix{draws}, func(k int, values [][]float64) {
		departure[k] = -nonNormality(standardize(values[0], weights), weights)
	})
	floats.ArgsortStable(departure, order)
	chosen := slices.Clone(first)
	for _, k := range order[:min(leastNormal, len(order))] {
		chosen = append(chosen, candidates[k])
	}
	features := dense.New(len(chosen), draws.Rows)
	eachColumn(ops, chosen, []dense.Matrix{draws}, func(k int, values [][]float64) { copy(features.Row(k), standardize(values[0], weights)) })

	shares := strata(features.Row(0), k)
	for range rounds {
		flatten(shares, weights)
		refit(ops, shares, features)
	}
	flatten(shares, weights)
	return shares
}

func standardize(x, weights []float64) []float64 {
	simd.Affine(x, 1, x, -simd.Dot(x, weights))
	simd.Scale(x, 1/math.Sqrt(max(simd.Dot3(x, x, weights), 1e-300)), x)
	return x
}

// nonNormality is about the divergence of standardised values from a normal, by their skewness and kurtosis.
func nonNormality(x, weights []float64) float64 {
	scratch := rows.BorrowScratch()
	defer scratch.Release()
	squares := scratch.Floats(len(x))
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

// flatten moves a small share of each draw to all components, by their sizes, and then multiplies by the draws' weights. A
// little goes to each component alike, so that none is empty.
func flatten(shares dense.Matrix, weights []float64) {
	const blur = 0.01
	for c := range shares.Rows {
		row := shares.Row(c)
		simd.Affine(row, 1-blur, row, blur*(0.9*simd.Dot(row, weights)+0.1/float64(shares.Rows)))
		simd.Mul(row, row, weights)
	}
}

// refit is one round of expectation and maximisation for a Gaussian mixture.
func refit(ops dense.Ops, shares, features dense.Matrix) {
	const ridge, workEach = 0.01, 30
	p, n := features.Rows, features.Cols
	ops.For(shares.Rows, workEach*shares.Rows*p*n, func(_, c int) {
		scratch, row := rows.BorrowScratch(), shares.Row(c)
		defer scratch.Release()
		root, centred, weight := scratch.Matrix(p, p), scratch.Matrix(p, n), simd.Sum(row)
		for i := range p {
			simd.Affine(centred.Row(i), 1, features.Row(i), -simd.Dot(features.Row(i), row)/weight)
			for j := range i + 1 {
				root.Set(i, j, simd.Dot3(centred.Row(i), centred.Row(j), row)/weight)
			}
		}
		root.AddDiagonal(ridge)
		dense.Serial.Cholesky(root)
		simd.Fill(row, dense.CholeskyLogDet(root))
		for i := range p { // by forward substitution, since there are few
			line := centred.Row(i)
			for j := range i {
				simd.Axpy(line, -root.At(i, j), centred.Row(j))
			}
			simd.Scale(line, 1/root.At(i, i), line)
			simd.AddMul(row, line, line)
		}
		simd.Clamp(row, row, -600, 600)
		simd.ExpAffine(row, -0.5, row, math.Log(weight))
	})
	total := memory.Zeros(n)
	defer memory.Recycle(total)
	for c := range shares.Rows {
		simd.Add(total, total, shares.Row(c))
	}
	for c := range shares.Rows {
		simd.Div(shares.Row(c), shares.Row(c), total)
	}
}
