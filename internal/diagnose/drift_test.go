package diagnose_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/vgauss/vgauss/internal/diagnose"
)

func TestErrorsRecoverAKnownShiftAndStretch(t *testing.T) {
	const n = 20_000
	random, q := rand.New(rand.NewPCG(1, 2)), distuv.Normal{Mu: 5, Sigma: 2}
	for _, truth := range []distuv.Normal{q, {Mu: 5.6, Sigma: 2}, {Mu: 5, Sigma: 1.6}} {
		draws, ratios := mat.NewDense(n, 2, nil), make([]float64, n)
		for i := range ratios {
			w := q.Mu + q.Sigma*random.NormFloat64()
			draws.SetRow(i, []float64{random.NormFloat64(), w})
			ratios[i] = truth.LogProb(w) - q.LogProb(w)
		}
		smoothed, err := diagnose.SmoothImportance(ratios)
		if err != nil {
			t.Fatal(err)
		}
		mean, sd := smoothed.Errors(draws)
		if math.Abs(mean-(truth.Mu-q.Mu)/truth.Sigma) > 0.03 || math.Abs(sd-(q.Sigma/truth.Sigma-1)) > 0.03 {
			t.Errorf("against %+v the errors are %v and %v", truth, mean, sd)
		}
	}
}
