// Command python is the Go side of the bench command's Python workload, whose other side is
// ours.py. It fits a file again and again, checks included, and prints the least time as JSON.
//
//	python FILE OPTIONS    with the options as JSON
package main

import (
	"context"
	"encoding/json"
	"errors"
	"log"
	"os"
	"slices"
	"time"

	"gonum.org/v1/gonum/floats"

	"github.com/vgauss/vgauss"
	"github.com/vgauss/vgauss/read"
)

func main() {
	log.SetFlags(0)
	if err := run(context.Background(), os.Args[1:]); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, args []string) error {
	if len(args) != 2 {
		return errors.New("usage: python FILE OPTIONS")
	}
	data, err := read.File(ctx, args[0], read.Options{})
	if err != nil {
		return err
	}
	options := vgauss.Options{Target: data.Columns[len(data.Columns)-1].Name}
	if err := json.Unmarshal([]byte(args[1]), &options); err != nil {
		return err
	}
	var seconds []float64
	for len(seconds) < 3 || floats.Sum(seconds) < 0.5 {
		start := time.Now()
		if _, err := vgauss.Fit(ctx, data, options); err != nil {
			return err
		}
		seconds = append(seconds, time.Since(start).Seconds())
	}
	return json.NewEncoder(os.Stdout).Encode(map[string]float64{"seconds": slices.Min(seconds)})
}
