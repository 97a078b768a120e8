package solve

import "github.com/vgauss/vgauss/internal/dense"

// Stretch says that the variance of some combinations of the coefficients is a multiple of what a fit gives them.
type Stretch struct {
	Directions dense.Matrix // a row for each; the fit leaves them uncorrelated
	Factors    []float64
}
