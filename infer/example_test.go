package infer_test

import (
	"context"
	"fmt"
	"log"
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/vgauss/vgauss/infer"
	"github.com/vgauss/vgauss/rows"
	"github.com/vgauss/vgauss/site"
)

// A site needs nothing but its log density. Here the likelihood ignores errors under 0.1, as
// support vector regression does, and the prior is a logistic distribution.
func Example_ownSite() {
	likelihood := site.FromLikelihood(func(f, y float64) float64 {
		return -max(0, math.Abs(y-f)-0.1)/0.2 - math.Log(0.6)
	})
	prior, err := site.FromFunc(func(w float64) float64 {
		return -math.Abs(w) - 2*math.Log1p(math.Exp(-math.Abs(w)))
	})
	if err != nil {
		log.Fatal(err)
	}

	x := mat.NewDense(6, 2, []float64{1, 0, 1, 1, 1, 2, 1, 3, 1, 4, 1, 5})
	y := []float64{1.1, 2.9, 5.0, 30, 9.1, 10.9} // 1 + 2x, with one gross error
	posterior, err := infer.Fit(context.Background(), infer.Problem{
		Source: rows.NewLocal(&rows.Block{X: rows.FromGonum(x), Y: y}),
		Site:   likelihood,
		Priors: []infer.Prior{{Site: prior}},
	}, infer.Options{})
	if err != nil {
		log.Fatal(err)
	}

	variance := make([]float64, 2)
	posterior.Covariance.Diagonal(variance)
	fmt.Printf("slope %.1f ± %.2f, log evidence at least %.0f\n", posterior.Mean[1], math.Sqrt(variance[1]), posterior.Report.LogEvidence)
	// Output: slope 2.0 ± 0.06, log evidence at least -119
}
