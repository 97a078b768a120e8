// Command probe times, for the bench command, what the command line does not show. It fits the
// column y of a file and prints one line of JSON.
//
//	probe trace FILE LIKELIHOOD INDUCING    a GP's bound against time, when it only maximises that bound
//	probe serve FILE                        one prediction from a linear model
package main

import (
	"context"
	"encoding/json"
	"errors"
	"log"
	"os"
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

var errUsage = errors.New("usage: probe trace FILE LIKELIHOOD INDUCING, or probe serve FILE")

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
