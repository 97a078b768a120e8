package covar

import "github.com/vgauss/vgauss/internal/dense"

// Auto stands for the richest form that suits a problem's size. [Choose] says which.
type Auto struct{}

func (Auto) String() string { return "auto" }

// Best implements [Form].
func (Auto) Best(ops dense.Ops, a Precision, previous Covariance) (Covariance, bool) {
	return Full{}.Best(ops, a, previous)
}
