package vgauss_test

import (
	"context"
	"fmt"
	"log"
	"math"

	"github.com/vgauss/vgauss"
	"github.com/vgauss/vgauss/read"
	"github.com/vgauss/vgauss/site"
	"github.com/vgauss/vgauss/table"
)

// Fit a file, then score one row at a time, as a service would.
func Example() {
	ctx := context.Background()
	data, err := read.File(ctx, "examples/data/anes96.csv", read.Options{})
	if err != nil {
		log.Fatal(err)
	}
	model, err := vgauss.Fit(ctx, data, vgauss.Options{Formula: "vote ~ own_view + income"})
	if err != nil {
		log.Fatal(err)
	}
	p, err := model.PredictRow(vgauss.Row{"own_view": 6, "income": 15}, 0.95)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%s: %.2f (%.2f to %.2f)\n", p.Class, p.Mean, p.Lower, p.Upper)
	// Output: Dole: 0.79 (0.74 to 0.83)
}

// A Gaussian process on data in memory, and the row that is best to measure next.
func ExampleModel_Suggest() {
	ctx := context.Background()
	data, _ := table.New(
		table.Numbers("dose", []float64{0, 1, 2, 3, 7, 8, 9, 10}),
		table.Numbers("yield", []float64{1.1, 2.9, 4.2, 5.2, 5.1, 4.3, 2.8, 1.0}),
	)
	model, err := vgauss.Fit(ctx, data, vgauss.Options{Target: "yield", Model: "gp"})
	if err != nil {
		log.Fatal(err)
	}
	candidates, _ := table.New(table.Numbers("dose", []float64{1.5, 5, 8.5}))
	next, err := model.Suggest(ctx, candidates, 1, vgauss.Maximize)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("try dose", next.Table.Columns[0].At(0))
	// Output: try dose 5
}

func ExampleCustom() {
	ctx := context.Background()
	data, err := read.File(ctx, "examples/data/stackloss.csv", read.Options{})
	if err != nil {
		log.Fatal(err)
	}
	// A prior that is flat between −1 and 1, with exponential tails.
	plateau, err := site.FromFunc(func(w float64) float64 { return -max(math.Abs(w)-1, 0) - math.Log(4) })
	if err != nil {
		log.Fatal(err)
	}
	model, err := vgauss.Fit(ctx, data, vgauss.Options{Target: "stack_loss", Custom: vgauss.Custom{Prior: plateau}})
	if err != nil {
		log.Fatal(err)
	}
	summary, _ := model.Summary(0.95)
	fmt.Printf("%s %.1f\n", summary.Coefficients[1].Name, summary.Coefficients[1].Mean)
	// Output: air_flow 0.7
}

func ExampleOptimizer() {
	optimizer, err := vgauss.NewOptimizer("rate=log(1e-5, 1); depth=int(1, 8)", vgauss.Minimize, 0)
	if err != nil {
		log.Fatal(err)
	}
	for range 25 {
		points, err := optimizer.Ask(context.Background(), 1)
		if err != nil {
			log.Fatal(err)
		}
		rate, depth := points[0]["rate"].(float64), points[0]["depth"].(int)
		loss := math.Pow(math.Log10(rate)+2, 2) + math.Pow(float64(depth-3), 2)/4
		if err := optimizer.Tell(points[0], loss); err != nil {
			log.Fatal(err)
		}
	}
	best, _ := optimizer.Best()
	fmt.Printf("%.2f %d\n", best["rate"], best["depth"])
	// Output: 0.01 3
}
