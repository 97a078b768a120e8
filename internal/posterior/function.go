package posterior

import (
	"context"
	"errors"
	"math/rand/v2"

	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/formula"
	"github.com/vgauss/vgauss/internal/modelfile"
	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/site"
)

// Function is a Gaussian posterior over a latent function, in scaled units and without any
// offset. It is safe for concurrent use.
type Function interface {
	// Outputs returns the number of latent values of a row: the likelihood's predictors.
	Outputs() int

	// Marginals fills each row's Outputs means and its Outputs × Outputs covariance, row after
	// row; with a nil variance, only the means. It runs on the calling goroutine, on at most
	// rows.BlockRows rows.
	Marginals(x rows.Matrix, mean, variance []float64, scratch *rows.Scratch)

	// Covariance returns the covariance between the latent values of a and those of b, each in
	// the order of the means. A nil b stands for the very rows of a.
	Covariance(ctx context.Context, a, b rows.Matrix) dense.Matrix
}

// Conditional is the posterior given one setting of the hyperparameters.
type Conditional interface {
	Function

	// Site returns the likelihood at that setting.
	Site() site.Site
	// Report describes the fit. Only the mode's is read.
	Report() Report

	// Cavities fills the leave-one-out marginals, offset included, of a block of training rows. They are
	// NaN for a row that cannot be left out. It returns [ErrNoCavity] if they would be unreliable.
	Cavities(ctx context.Context, b *rows.Block, mean, variance []float64) error
	// Update returns the posterior given more rows, at the same setting.
	Update(ctx context.Context, more Addition) (Conditional, error)
	// Store writes it. Unless it is the mode, it may leave out what it shares with the mode.
	Store(b *modelfile.Bundle, isMode bool)
}

// Sampler is a [Conditional] that draws its function without the covariance of all the rows.
type Sampler interface {
	// DrawLatent fills dst with a joint draw at the rows of x, in the order of the means.
	DrawLatent(dst []float64, x rows.Matrix, random *rand.Rand)
}

// Addition holds the rows of an update, as its Recipe makes them. That may know more groups than the fit's did.
type Addition struct {
	Recipe   *formula.Recipe
	Added    *rows.Local
	Previous *rows.Local // nil unless the user gave them
	Mode     Conditional // the updated one; nil while the mode itself is updated
}

var (
	// ErrNeedPrevious is returned by an update that cannot be exact without the earlier rows.
	ErrNeedPrevious = errors.New("this model needs the rows that it was fitted to: give them with --previous")

	// ErrNoCavity says that leave-one-out marginals would be unreliable or cost too much.
	ErrNoCavity = errors.New("leave-one-out needs the full covariance")
)
