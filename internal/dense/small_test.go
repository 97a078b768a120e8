package dense

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"
)

func TestSolveSmallMatchesGonum(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for n := 1; n < 8; n++ {
		all := make([]float64, n*(n+3))
		for i := range all {
			all[i] = random.NormFloat64()
		}
		a, b := mat.NewDense(n, n, all[:n*n]), mat.NewDense(n, 3, all[n*n:])
		var want mat.Dense
		if err := want.Solve(a, b); err != nil {
			t.Fatal(err)
		}
		determinant := SolveSmall(n, slices.Clone(all[:n*n]), all[n*n:])
		if !mat.EqualApprox(b, &want, 1e-10) || math.Abs(determinant/mat.Det(a)-1) > 1e-10 {
			t.Errorf("order %d: got %v with determinant %v, want %v with %v", n, b, determinant, want, mat.Det(a))
		}
	}
}
