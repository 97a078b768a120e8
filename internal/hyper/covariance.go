package hyper

import (
	"math"

	"github.com/vgauss/vgauss/internal/dense"
)

// A covariance matrix Σ of order k has k(k+1)/2 parameters: the logarithms of its k deviations, and then, row
// after row, the inverse hyperbolic tangents of its canonical partial correlations. Any values of these give
// a positive definite Σ, and under an LKJ prior they are independent (Lewandowski, Kurowicka and Joe 2009).

// lkjShape makes the correlation matrix uniform. In these parameters that density vanishes where the matrix is singular,
// so the mode is never there.
const lkjShape = 1

// mostCorrelated bounds atanh of a partial correlation: 1 − ρ² stays above 1e-6.
const mostCorrelated = 7.5

// CovarianceSize returns the number of parameters of a covariance matrix of order k.
func CovarianceSize(k int) int { return k * (k + 1) / 2 }

// CovarianceParameters returns the parameters of a covariance matrix of order k, whose deviations are each like the given one.
func CovarianceParameters(k int, deviation Parameter) []Parameter {
	var parameters []Parameter
	for range k {
		parameters = append(parameters, deviation)
	}
	for i := range k {
		for j := range i {
			// (1 + ρ)/2 is Beta(b, b), so that atanh ρ has the density cosh^−2b.
			b := lkjShape + float64(k-2-j)/2
			prior := func(x float64) (logDensity, slope float64) {
				return -2 * b * math.Log(math.Cosh(x)), -2 * b * math.Tanh(x)
			}
			parameters = append(parameters, Parameter{
				Lower: -mostCorrelated, Upper: mostCorrelated, Prior: prior, Information: deviation.Information / 2, Influence: 0.5,
			})
		}
	}
	return parameters
}

// CovarianceRoot returns the lower triangular L with L·Lᵀ = Σ, of order k.
func CovarianceRoot(k int, theta []float64) dense.Matrix {
	root, partials := dense.New(k, k), theta[k:]
	for i := range k {
		left := math.Exp(theta[i]) // the length that the rest of the row has
		for j, x := range partials[:i] {
			root.Set(i, j, left*math.Tanh(x))
			left /= math.Cosh(x)
		}
		root.Set(i, i, left)
		partials = partials[i:]
	}
	return root
}

// CovarianceRootSlope returns the one row of L that parameter p changes, and the derivative of that row.
func CovarianceRootSlope(root dense.Matrix, theta []float64, p int) (row int, slope []float64) {
	k := root.Rows
	if p < k {
		return p, append([]float64(nil), root.Row(p)...)
	}
	column := p - k
	for row = 1; column >= row; row++ {
		column -= row
	}
	slope, left := make([]float64, k), 0.0
	for j := column; j <= row; j++ {
		left = math.Hypot(left, root.At(row, j))
		slope[j] = -math.Tanh(theta[p]) * root.At(row, j)
	}
	slope[column] = left / math.Pow(math.Cosh(theta[p]), 2)
	return row, slope
}
