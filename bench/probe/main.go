// Command probe times, for the bench command, what the command line does not show. It fits the
// column y of a file and prints one line of JSON.
//
//	probe trace FILE LIKELIHOOD INDUCING    a GP's bound against time, when it only maximises that bound
//	probe draws FILE PRIOR                  the time to 1,000 effective draws of a linear model
//	probe serve FILE one prediction from a linear model
package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"log"
	"os"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/vgauss/vgauss"
	"github.com/vgauss/vgauss/read"
	"github.com/vgauss/vgauss/table"
)

type report map[string]any

func main() {
	log.SetFlags(0)
	r, err := run(context.Background(), os.Args[1:])
	if err == nil {
		err = json.NewEncoder(os.Stdout).Encode(r)
	}
	if err != nil {
		log.Fatal(err)
	}
}

var errUsage = errors.New("usage: probe trace FILE LIKELIHOOD INDUCING, probe draws FILE PRIOR, or probe serve FILE")

func run(ctx context.Context, args []string) (report, error) {
	if len(args) < 2 {
		return nil, errUsage
	}
	data, err := read.File(ctx, args[1], read.Options{})
	switch {
	case err != nil:
		return nil, err
	case args[0] == "serve":
		return serve(ctx, data)
	case args[0] == "draws" && len(args) == 3:
		return draws(ctx, data, vgauss.Options{Target: "y", Prior: args[2]})
	case args[0] != "trace" || len(args) != 4:
		return nil, errUsage
	}
	inducing, err := strconv.Atoi(args[3])
	if err != nil {
		return nil, err
	}
	return trace(ctx, data, vgauss.Options{Target: "y", Model: "gp", Likelihood: args[2], Inducing: inducing, Hyperparameters: "optimize", Transform: "none"})
}

// trace counts the time of every stage, but only the bounds of the whole model on all rows.
func trace(ctx context.Context, data *table.Table, o vgauss.Options) (report, error) {
	var points []report
	start := time.Now()
	o.Progress = func(p vgauss.Progress) {
		if p.Stage == "" {
			points = append(points, report{"seconds": time.Since(start).Seconds(), "objective": p.Bound})
		}
	}
	model, err := vgauss.Fit(ctx, data, o)
	if err != nil {
		return nil, err
	}
	summary, err := model.Summary(0.95)
	if err != nil {
		return nil, err
	}
	return report{"seconds": summary.Seconds.Fit, "objective": summary.LogEvidence, "evaluations": summary.Evaluations, "trace": points}, nil
}

// draws takes the time up to the end of warm-up, the Gaussian fit included, and that of the sampling scaled to 1,000
// effective draws. It returns the median over several seeds.
func draws(ctx context.Context, data *table.Table, o vgauss.Options) (report, error) {
	const seeds, wanted = 21, 1000
	var seconds []float64
	for o.Seed = range uint64(seeds) {
		start, reached, last := time.Now(), map[int]float64{}, 0
		o.Progress = func(p vgauss.Progress) {
			if p.Stage == "sampling" {
				reached[p.Iteration], last = time.Since(start).Seconds(), p.Iteration
			}
		}
		model, err := vgauss.Fit(ctx, data, o)
		if err != nil {
			return nil, err
		}
		summary, err := model.Summary(0.95)
		if err != nil || summary.Correction == nil {
			return nil, cmp.Or(err, errors.New("the fit was not sampled"))
		}
		warm := reached[last-summary.Correction.Draws]
		seconds = append(seconds, warm+(reached[last]-warm)*wanted/summary.Correction.EffectiveDraws)
	}
	slices.Sort(seconds)
	return report{"seconds": seconds[seeds/2]}, nil
}

func serve(ctx context.Context, data *table.Table) (report, error) {
	model, err := vgauss.Fit(ctx, data, vgauss.Options{Target: "y"})
	if err != nil {
		return nil, err
	}
	x := make([]float64, len(data.Columns)-1)
	for j := range x {
		x[j] = data.Columns[j].At(0)
	}
	result := testing.Benchmark(func(b *testing.B) {
		for b.Loop() {
			_, err = model.PredictVector(x, 0)
		}
	})
	return report{"seconds": result.T.Seconds() / float64(result.N), "allocations": result.AllocsPerOp()}, err
}
