// Package covar names the forms that a Gaussian posterior's covariance S may take.
//
// With the sites held fixed, the bound depends on S through log det S − tr(A·S), for a precision A. A form is a family
// of matrices with a best member for each A. Every member is a valid covariance, so every form gives a strict bound; all
// but [Full] understate uncertainty. Below, S = CᵀC for a triangular C.
package covar

import (
	"fmt"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/mat"
)

// Form is a family of covariance matrices: one of this package's types, or a [Custom] one.
type Form interface {
	// String spells the form as its flag does.
	String() string
}

// Custom is a form of your own. Its members must include every positive multiple of each. A fit under it holds the
// precision as a dense matrix.
type Custom interface {
	Form
	// Best returns the member S that maximises log det S − tr(A·S), or false if it has none.
	Best(a mat.Symmetric) (s mat.Symmetric, ok bool)
}

// Covariance is a fitted positive definite matrix S. It is immutable and safe for concurrent use.
type Covariance interface {
	// Dim returns the order of S.
	Dim() int
	// LogDet returns log det S.
	LogDet() float64
	// Diagonal fills dst with the diagonal of S.
	Diagonal(dst []float64)
	// Mul sets dst = S·v. The two must not overlap.
	Mul(dst, v []float64)
	// Draw fills dst with a draw from N(0, S).
	Draw(dst []float64, random *rand.Rand)
}

type (
	// Auto stands for the richest form that suits a problem's size.
	Auto struct{}

	// Full holds every covariance.
	Full struct{}

	// Diagonal makes the coefficients independent.
	Diagonal struct{}

	// Banded has K entries in each row of C, the diagonal among them. Unless KeepOrder is set, it puts strongly coupled
	// coefficients next to each other.
	Banded struct {
		K         int
		KeepOrder bool
	}

	// Chevron has K full rows of C, and is otherwise diagonal. Unless KeepOrder is set, the full rows go to the most
	// strongly coupled coefficients.
	Chevron struct {
		K         int
		KeepOrder bool
	}

	// Sparse holds, in each coefficient's row of C, its K strongest couplings to later ones. It chooses the order.
	Sparse struct{ K int }

	// Subspace holds any covariance on K directions, and one variance on the others.
	Subspace struct{ K int }

	// Factor is a matrix of rank K plus a diagonal.
	Factor struct{ K int }
)

func (Auto) String() string       { return "auto" }
func (Full) String() string       { return "full" }
func (Diagonal) String() string   { return "diagonal" }
func (f Banded) String() string   { return spell("banded", f.K, f.KeepOrder) }
func (f Chevron) String() string  { return spell("chevron", f.K, f.KeepOrder) }
func (f Sparse) String() string   { return spell("sparse", f.K, false) }
func (f Subspace) String() string { return spell("subspace", f.K, false) }
func (f Factor) String() string   { return spell("factor", f.K, false) }

// Mask is the form whose upper triangular C is free on the diagonal and on a given pattern.
type Mask struct{ later [][]int }

// NewMask returns the form in which row j of C is free in the columns later[j], all of which lie beyond j.
// There is one list for each coefficient.
func NewMask(later [][]int) (Mask, error) {
	var m Mask
	for j, columns := range later {
		if k := slices.IndexFunc(columns, func(column int) bool { return column <= j || column >= len(later) }); k >= 0 {
			return Mask{}, fmt.Errorf("row %d of the mask has column %d, which is not above the diagonal of a matrix of order %d", j, columns[k], len(later))
		}
		m.later = append(m.later, slices.Compact(slices.Sorted(slices.Values(columns))))
	}
	return m, nil
}

// Pattern returns the lists of columns, each in rising order. The caller must not change them.
func (m Mask) Pattern() [][]int { return m.later }

func (Mask) String() string { return "mask" }
