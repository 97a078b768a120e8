// Command active sets "suggest --goal learn" beside random choice on tables whose last column is the target. It prints
// the ratio of their errors on held-out rows: the root mean square for a number, and the log loss for a class.
//
//	go run ./bench/active [-model gp] FILE…
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"math/rand/v2"
	"path/filepath"
	"slices"

	"github.com/vgauss/vgauss"
	"github.com/vgauss/vgauss/read"
	"github.com/vgauss/vgauss/table"
)

const (
	firstRows = 20
	batchRows = 10
	rounds    = 8
)

func main() {
	model := flag.String("model", "linear", "the kind of model")
	repeats := flag.Int("repeats", 20, "random splits of each table")
	flag.Parse()
	ctx := vgauss.WithThreads(context.Background(), 1)
	for _, path := range flag.Args() {
		data, err := read.File(ctx, path, read.Options{})
		if err != nil {
			log.Fatal(err)
		}
		o := vgauss.Options{Target: data.Columns[len(data.Columns)-1].Name, Model: *model, Threads: 1}
		if c := &data.Columns[len(data.Columns)-1]; c.Kind == table.Number && len(slices.Compact(slices.Sorted(slices.Values(c.Values())))) > 2 {
			o.Likelihood = "gaussian" // the first few rows may show only two values
		}
		var errors [2]float64
		for run := range 2 * *repeats {
			e, err := experiment(ctx, data, o, uint64(run/2), run%2 == 1)
			if err != nil {
				log.Fatal(path, ": ", err)
			}
			errors[run%2] += e
		}
		fmt.Printf("%s %.3f\n", filepath.Base(path), errors[1]/errors[0])
	}
}

// experiment labels a batch a round from at most 500 candidates, and adds up the errors after each.
func experiment(ctx context.Context, data *table.Table, o vgauss.Options, seed uint64, suggest bool) (total float64, err error) {
	order := rand.New(rand.NewPCG(seed, 0)).Perm(data.Len())
	held := min(len(order)/3, 1000)
	test, order := data.Select(order[:held]), order[held:]
	labelled, waiting := slices.Clone(order[:firstRows]), order[firstRows:min(len(order), firstRows+500)]
	for round := 0; ; round++ {
		model, err := vgauss.Fit(ctx, data.Select(labelled), o)
		if err != nil {
			return 0, err
		}
		score, err := model.Score(ctx, test, 0.95)
		if err != nil {
			return 0, err
		}
		if round > 0 {
			total += map[bool]float64{true: score.RMSE, false: score.NLPD}[model.Classes() == nil]
		}
		if round == rounds {
			return total, nil
		}
		batch := slices.Clone(waiting[:batchRows])
		if suggest {
			chosen, err := model.Suggest(ctx, data.Select(waiting), batchRows, vgauss.Learn)
			if err != nil {
				return 0, err
			}
			for i, row := range chosen.Rows {
				batch[i] = waiting[row-1]
			}
		}
		labelled = append(labelled, batch...)
		waiting = slices.DeleteFunc(waiting, func(row int) bool { return slices.Contains(batch, row) })
	}
}
