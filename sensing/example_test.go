package sensing_test

import (
	"context"
	"fmt"
	"log"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/vgauss/vgauss/sensing"
	"github.com/vgauss/vgauss/site"
)

// This example reconstructs an image of 256 pixels from 100 measurements, most of them designed.
func Example() {
	const side = 16
	ctx, random := context.Background(), rand.New(rand.NewPCG(1, 2))
	truth := make([]float64, side*side)
	for p := range truth {
		if truth[p] = -0.8; p%side > 5 && p/side > 8 {
			truth[p] = 0.8
		}
	}
	measure := func(rows mat.Matrix) []float64 { return sensing.Simulate(rows, truth, 0.07, random) }

	filters, err := sensing.ImageFilters(side, side, site.Laplace(0.1), site.Laplace(0.14))
	if err != nil {
		log.Fatal(err)
	}
	model := sensing.Model{Filters: filters, Noise: 0.07}

	first := sensing.RandomDesign(20, side*side, random)
	posterior, err := model.Fit(ctx, sensing.Matrix(first), measure(first))
	if err != nil {
		log.Fatal(err)
	}
	for range 8 {
		next, _, err := posterior.Design(ctx, 10)
		if err != nil {
			log.Fatal(err)
		}
		posterior, err = posterior.Update(ctx, sensing.Matrix(next), measure(next))
		if err != nil {
			log.Fatal(err)
		}
	}

	relative := floats.Distance(posterior.Mean, truth, 2) / floats.Norm(truth, 2)
	fmt.Println(posterior.Measurements(), "measurements; error under a fifth:", relative < 0.2)
	// Output: 100 measurements; error under a fifth: true
}
