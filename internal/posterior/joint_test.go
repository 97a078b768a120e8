package posterior

import (
	"math"
	"testing"

	"github.com/vgauss/vgauss/internal/dense"
)

func TestACovarianceThatRoundingLeftIndefiniteHasARoot(t *testing.T) {
	// The eigenvalues are 3 and −1, so the nearest covariance is 1.5 everywhere.
	root, err := semidefiniteRoot(t.Context(), dense.ByRow(2, 2, []float64{1, 2, 2, 1}))
	if err != nil || math.Abs(root.At(0, 0)*root.At(1, 0)-1.5) > 1e-6 || root.At(1, 1) > 1e-3 {
		t.Errorf("got %v, %v", root.Data, err)
	}
}
