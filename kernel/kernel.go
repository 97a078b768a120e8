// Package kernel lets Go code add covariance functions to the grammar of Gaussian process kernels.
package kernel

// Custom is a kernel of the user's own. It joins the grammar under its name, so it can select
// columns, have parameters fixed, and be part of sums and products. Like every kernel it has an
// amplitude, whose square multiplies Correlation.
//
// Its functions see the selected columns in the data's units, and are called from many goroutines.
type Custom struct {
	Name       string // in lower case
	Parameters []CustomParameter

	// Correlation is a positive semi-definite function of two points, best of a size near 1.
	Correlation func(parameters, a, b []float64) float64

	// Gradient sets the derivatives of Correlation in the parameters and in a. If it is nil they
	// come from central differences.
	Gradient func(dParameters, da, parameters, a, b []float64)
}

// CustomParameter is a positive parameter of a [Custom] kernel.
type CustomParameter struct {
	Name  string
	Start float64
}
