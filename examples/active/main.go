// Command active runs two loops of experiments on a made-up table of recipes, each beside picking
// recipes at random: one to learn the yield of every recipe, and one to find the best.
//
//	go run ./examples/active -o active.png
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/vgauss/vgauss"
)

const (
	firstRows = 12 // measured at random before any model exists
	batchRows = 4
)

func main() {
	output := flag.String("o", "active.png", "where to write the picture")
	rounds := flag.Int("rounds", 22, "batches of experiments")
	repeats := flag.Int("repeats", 10, "tables to average over")
	flag.Parse()
	curves, err := compare(context.Background(), *rounds, *repeats)
	if err == nil {
		curves.print()
		err = curves.draw(*output)
	}
	if err != nil {
		log.Fatal(err)
	}
}

// progress is how a model stands after each round.
type progress struct {
	error     []float64 // root mean square, over all recipes
	shortfall []float64 // of the best recipe measured, from the true best
}

// experiment measures a batch a round: the rows that the model suggests or, with no goal, any.
func experiment(ctx context.Context, k kitchen, goal vgauss.Goal, rounds int) (p progress, err error) {
	waiting := rand.New(rand.NewPCG(k.seed, 1)).Perm(k.recipes.Len())
	measured, waiting := slices.Clone(waiting[:firstRows]), waiting[firstRows:]
	for round := 0; ; round++ {
		model, err := vgauss.Fit(ctx, k.measure(measured), vgauss.Options{Target: "yield", Model: "gp"})
		if err != nil {
			return p, err
		}
		believed, _, err := model.PredictLatent(ctx, k.recipes)
		if err != nil {
			return p, err
		}
		p.error, p.shortfall = append(p.error, k.error(believed)), append(p.shortfall, k.shortfall(measured))
		if round == rounds {
			return p, nil
		}

		batch := slices.Clone(waiting[:batchRows])
		if goal != "" {
			suggested, err := model.Suggest(ctx, k.recipes.Select(waiting), batchRows, goal)
			if err != nil {
				return p, err
			}
			for i, row := range suggested.Rows {
				batch[i] = waiting[row-1]
			}
		}
		measured = append(measured, batch...)
		waiting = slices.DeleteFunc(waiting, func(row int) bool { return slices.Contains(batch, row) })
	}
}

// curves holds the mean progress under each goal.
type curves map[vgauss.Goal]progress

const atRandom vgauss.Goal = ""

func compare(ctx context.Context, rounds, repeats int) (curves, error) {
	if rounds < 1 || firstRows+rounds*batchRows > recipeCount || repeats < 1 {
		return nil, fmt.Errorf("-rounds must be from 1 to %d, and -repeats at least 1", (recipeCount-firstRows)/batchRows)
	}
	c := curves{}
	for _, goal := range []vgauss.Goal{atRandom, vgauss.Learn, vgauss.Maximize} {
		mean := progress{make([]float64, rounds+1), make([]float64, rounds+1)}
		for seed := range uint64(repeats) {
			p, err := experiment(ctx, newKitchen(seed), goal, rounds)
			if err != nil {
				return nil, err
			}
			floats.AddScaled(mean.error, 1/float64(repeats), p.error)
			floats.AddScaled(mean.shortfall, 1/float64(repeats), p.shortfall)
		}
		c[goal] = mean
	}
	return c, nil
}

func (c curves) print() {
	fmt.Println("          error of the model    shortfall of the best so far")
	fmt.Println("measured    random     learn      random  maximize")
	for round, err := range c[atRandom].error {
		fmt.Printf("%8d  %8.2f  %8.2f  %10.2f  %8.2f\n", firstRows+round*batchRows,
			err, c[vgauss.Learn].error[round], c[atRandom].shortfall[round], c[vgauss.Maximize].shortfall[round])
	}
}
