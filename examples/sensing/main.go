// Command sensing reconstructs an image from far fewer measurements than it has pixels, choosing each round's
// measurements where the posterior is least sure, and compares that with measuring at random.
//
//	go run ./examples/sensing [-o sensing.png] [IMAGE.png]
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/plot/plotter"

	"github.com/vgauss/vgauss/sensing"
	"github.com/vgauss/vgauss/site"
)

const (
	noise  = 0.07
	rounds = 8
)

func main() {
	log.SetFlags(0)
	output := flag.String("o", "sensing.png", "the picture to write")
	side := flag.Int("side", 64, "the image is scaled to side × side pixels; even, from 8 to 256")
	flag.Parse()
	if err := run(context.Background(), flag.Arg(0), *side, *output); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, input string, side int, output string) error {
	if side < 8 || side > 256 || side%2 != 0 {
		return fmt.Errorf("the side must be even and from 8 to 256, not %d", side)
	}
	truth, err := load(input, side)
	if err != nil {
		return err
	}
	filters, err := sensing.ImageFilters(side, side, site.Laplace(0.1), site.Laplace(0.14))
	if err != nil {
		return err
	}
	model := sensing.Model{Filters: filters, Noise: noise, Tolerance: 0.1}
	perRound := min(side*side/40, 100)

	posterior, designed, err := measure(ctx, model, truth, perRound, true)
	if err != nil {
		return err
	}
	_, random, err := measure(ctx, model, truth, perRound, false)
	if err != nil {
		return err
	}
	fmt.Println("measurements  error, designed  error, random")
	for i, point := range designed {
		fmt.Printf("%12.0f  %15.2f  %13.2f\n", point.X, point.Y, random[i].Y)
	}
	return drawFigure(output, side, truth, posterior, designed, random)
}

// measure returns the last posterior, and the error against the number of measurements. The first round is always random.
func measure(ctx context.Context, model sensing.Model, truth []float64, perRound int, design bool) (*sensing.Posterior, plotter.XYs, error) {
	random := rand.New(rand.NewPCG(1, 1))
	rows := sensing.RandomDesign(perRound, len(truth), random)
	posterior, err := model.Fit(ctx, sensing.Matrix(rows), sensing.Simulate(rows, truth, noise, random))
	var curve plotter.XYs
	for err == nil {
		curve = append(curve, plotter.XY{X: float64(posterior.Measurements()), Y: floats.Distance(posterior.Mean, truth, 2)})
		if len(curve) == rounds {
			break
		}
		if !design {
			rows = sensing.RandomDesign(perRound, len(truth), random)
		} else if rows, _, err = posterior.Design(ctx, perRound); err != nil {
			break
		}
		posterior, err = posterior.Update(ctx, sensing.Matrix(rows), sensing.Simulate(rows, truth, noise, random))
	}
	return posterior, curve, err
}
