package site_test

import (
	"fmt"
	"log"
	"math"

	"github.com/vgauss/vgauss/site"
)

// Huber's loss, as a likelihood or a prior, from its log density alone.
func ExampleFromFunc() {
	huber, err := site.FromFunc(func(f float64) float64 {
		if math.Abs(f) < 1 {
			return -f * f / 2
		}
		return 0.5 - math.Abs(f)
	})
	if err != nil {
		log.Fatal(err)
	}
	out := site.NewTerms(1)
	huber.Expect(site.Batch{Mean: []float64{0}, Variance: []float64{1}}, out)
	fmt.Printf("λ = P(|f| < 1) = %.6f\n", out.Curvature[0])
	// Output: λ = P(|f| < 1) = 0.682689
}

func ExamplePredictive() {
	p := site.Predictive{Components: []site.Component{{Weight: 1, Site: site.Poisson(), Mean: math.Log(10), Variance: 0}}}
	fmt.Println(p.Interval(0.95))
	// Output: 4 17
}
