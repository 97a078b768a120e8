package covar

import (
	"math/rand/v2"

	"github.com/vgauss/vgauss/internal/cost"
	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/modelfile"
	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/internal/sparse"
)

// Form is a family of covariance matrices, closed under scaling.
type Form interface {
	// Best returns the member S that maximises log det S − tr(A·S). An iterative search starts
	// from previous, which may be nil and is left as it is. It reports false if A is not
	// positive definite.
	Best(ops dense.Ops, a Precision, previous Covariance) (s Covariance, ok bool)
	// String spells the form as its flag does.
	String() string
	// Traits says how the form is fitted.
	Traits() Traits
	// Cost is that of an evaluation on a problem of the given size.
	Cost(s Size) cost.Estimate
}

// Traits describe a form.
type Traits struct {
	Width int // its k, or 1 if it has none
	// ExactUpTo is the most coefficients for which it holds every covariance. With more it understates uncertainty.
	ExactUpTo int
	Order     int // the number of coefficients that it was made for; 0 for any

	Concave bool // the bound has one optimum whenever the sites are log-concave
	Blends  bool // it is a pattern on the Cholesky factor, so [Blend] applies to its members

	NeedsEntries              bool // it reads entries of A, so the rows of an [Implicit] one must be explicit
	NeedsDense, NeedsImplicit bool // it takes only that kind of [Precision]
}

// Exact reports whether the form holds every covariance of d coefficients.
func (t Traits) Exact(d int) bool { return d <= max(t.ExactUpTo, 1) }

// Covariance is a positive definite matrix S. It is immutable and safe for concurrent use, and
// its type is registered with encoding/gob.
type Covariance interface {
	// Dim returns the order of S.
	Dim() int
	// LogDet returns log det S.
	LogDet() float64
	// Diagonal fills dst with the diagonal of S.
	Diagonal(dst []float64)
	// Variances sets dst[i] = hᵢᵀ·S·hᵢ for a block of rows, on the calling goroutine.
	Variances(dst []float64, h rows.Matrix, scratch *rows.Scratch)
	// Mul sets dst = S·v. The two must not overlap.
	Mul(dst, v []float64)
	// Draw fills dst with a draw from N(0, S).
	Draw(dst []float64, random *rand.Rand)
	// Store writes S, with the name under which [Restore] finds it in the value "form".
	Store(b *modelfile.Bundle)
}

// Restore reads a stored covariance of order d. The caller checks b.Err before using it.
func Restore(b *modelfile.Bundle, d int) Covariance {
	var form string
	b.Value("form", &form)
	switch form {
	case "full":
		return restoreCholesky(b, d)
	case "sparse_precision":
		return sparse.Restore(b, d)
	case "blocks":
		return restoreBlocks(b, d)
	case "woodbury":
		return restoreWoodbury(b, d)
	case "structured":
		return restoreStructured(b, d)
	}
	b.Require(false, "its covariance has the unknown form %q", form)
	return nil
}
