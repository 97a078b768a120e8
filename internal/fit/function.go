package fit

import (
	"context"
	"math/rand/v2"

	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/rows"
	"github.com/vgauss/vgauss/site"
)

// Function is a Gaussian posterior over a latent function, in scaled units and without any
// offset. It is safe for concurrent use.
type Function interface {
	// Outputs returns the number of latent values of a row: the classes of a softmax, else 1.
	Outputs() int

	// Marginals fills each row's Outputs means and its Outputs × Outputs covariance, row after
	// row; with a nil variance, only the means. It runs on the calling goroutine, on at most
	// rows.BlockRows rows.
	Marginals(x rows.Matrix, mean, variance []float64, scratch *rows.Scratch)

	// Covariance returns the covariance between the latent values of a and those of b, each in
	// the order of the means. A nil b stands for the very rows of a.
	Covariance(ctx context.Context, a, b rows.Matrix) dense.Matrix
}

// Component is the posterior at one setting of the hyperparameters. A model is a mixture of
// components, most often of one.
type Component struct {
	Weight   float64
	Site     site.Site
	Function Function
}

// DrawComponent returns the index of a component, drawn by its weight.
func DrawComponent(components []Component, random *rand.Rand) (c int) {
	for u := random.Float64(); c < len(components)-1 && u >= components[c].Weight; c++ {
		u -= components[c].Weight
	}
	return c
}
