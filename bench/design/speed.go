package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"math"
	"math/rand/v2"
	"os"
	"time"

	"github.com/vgauss/vgauss/infer"
	"github.com/vgauss/vgauss/internal/covar"

	"gonum.org/v1/gonum/mat"

	"github.com/vgauss/vgauss/internal/modelfile"
	"github.com/vgauss/vgauss/sensing"
)

// A race is one call to time, and the problem that it solves.
type race struct {
	model  sensing.Model
	h      *mat.Dense
	values []float64
	start  *sensing.Posterior // nil for a cold fit

	began time.Time
	trace []point // of the latest call
}

type point struct{ Seconds, Objective float64 }

// timing is a measurement as the bench command reads it.
type timing struct {
	point
	Target      float64
	Evaluations int
	Trace       []point
}

func newRace(m sensing.Model, count int, signal []float64, random *rand.Rand) *race {
	r := &race{model: m, h: sensing.RandomDesign(count, len(signal), random)}
	r.values = sensing.Simulate(r.h, signal, noise, random)
	r.model.Progress = func(p infer.Progress) { r.trace = append(r.trace, point{time.Since(r.began).Seconds(), p.Bound}) }
	return r
}

func timeFit(ctx context.Context, set settings) error {
	m := sensing.Model{Filters: []sensing.Filter{{Site: laplacePrior}}, Noise: noise}
	r := newRace(m, 110, drawSignal(laplacePrior, 0), rand.New(rand.NewPCG(1, 1)))
	return r.run(ctx, set.problem, func() (*sensing.Posterior, error) { return r.model.Fit(ctx, sensing.Matrix(r.h), r.values) })
}

// timeUpdate times the round of three designed rows that brings an image to 1,000 measurements.
func timeUpdate(ctx context.Context, set settings) error {
	m, signals, err := imageModel(set, 64)
	if err != nil {
		return err
	}
	random := rand.New(rand.NewPCG(1, 1))
	r := newRace(m, 97, signals[0], random)
	update := func() (*sensing.Posterior, error) { return r.model.Fit(ctx, sensing.Matrix(r.h), r.values) }
	for _, count := range []int{300, 300, 300, 3} {
		if r.start, err = update(); err != nil {
			return err
		}
		more, _, err := r.start.Design(ctx, count)
		if err != nil {
			return err
		}
		measured, all := sensing.Simulate(more, signals[0], noise, random), new(mat.Dense)
		all.Stack(r.h, more)
		r.h, r.values = all, append(r.values, measured...)
		update = func() (*sensing.Posterior, error) { return r.start.Update(ctx, sensing.Matrix(more), measured) }
	}
	return r.run(ctx, set.problem, update)
}

// run prints the fastest of a few calls, and writes the problem for the peer. The target of both is the default tolerance
// below the optimum, which a separate and much tighter fit finds.
func (r *race) run(ctx context.Context, path string, call func() (*sensing.Posterior, error)) error {
	const repeats, tolerance = 3, 0.001
	fastest := timing{point: point{Seconds: math.Inf(1)}}
	for range repeats {
		r.began, r.trace = time.Now(), nil
		p, err := call()
		if err != nil {
			return err
		}
		if end := (point{time.Since(r.began).Seconds(), p.Report.LogEvidence}); end.Seconds < fastest.Seconds {
			fastest = timing{point: end, Evaluations: p.Report.Evaluations, Trace: r.trace}
		}
	}
	r.model.Tolerance = 1e-6
	optimum, err := r.model.FitFrom(ctx, sensing.Matrix(r.h), r.values, r.start) // with the start's leading pixels
	if err != nil {
		return err
	}
	fastest.Target = optimum.Report.LogEvidence - tolerance
	return errors.Join(r.write(path, fastest.Target), json.NewEncoder(os.Stdout).Encode(fastest))
}

func (r *race) write(path string, target float64) error {
	problem := modelfile.New()
	n, d := r.h.Dims()
	problem.PutFloats("rows", r.h.RawMatrix().Data, n, d)
	problem.PutFloats("values", r.values)
	problem.PutFloats("target", []float64{target})
	if r.start != nil {
		problem.PutFloats("mean", r.start.Mean)
		r.start.Covariance.(covar.Covariance).Store(problem)
	}
	var zipped bytes.Buffer
	return errors.Join(problem.Write(&zipped), os.WriteFile(path, zipped.Bytes(), 0o600))
}
