package main

import (
	"cmp"
	"context"
	"fmt"
	"image/png"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"time"

	"github.com/vgauss/vgauss/covar"
	"github.com/vgauss/vgauss/infer"

	"gonum.org/v1/gonum/floats"

	"github.com/vgauss/vgauss/internal/memory"
	"github.com/vgauss/vgauss/sensing"
	"github.com/vgauss/vgauss/site"
)

// schedule says how many measurements are random, how many each round adds, and where the error is read.
type schedule struct {
	first, round int
	stops        []int
}

// strategy returns the error in reconstructing a signal at each stop.
type strategy func(ctx context.Context, m sensing.Model, s schedule, signal []float64, random *rand.Rand) ([]float64, error)

func fitRandom(ctx context.Context, m sensing.Model, count int, signal []float64, random *rand.Rand) (*sensing.Posterior, error) {
	h := sensing.RandomDesign(count, len(signal), random)
	return m.Fit(ctx, sensing.Matrix(h), sensing.Simulate(h, signal, noise, random))
}

func designed(ctx context.Context, m sensing.Model, s schedule, signal []float64, random *rand.Rand) (errors []float64, err error) {
	p, err := fitRandom(ctx, m, s.first, signal, random)
	if err != nil {
		return nil, err
	}
	for _, stop := range s.stops {
		for p.Measurements() < stop {
			h, _, err := p.Design(ctx, min(s.round, stop-p.Measurements()))
			if err != nil {
				return nil, err
			}
			if p, err = p.Update(ctx, sensing.Matrix(h), sensing.Simulate(h, signal, noise, random)); err != nil {
				return nil, err
			}
		}
		errors = append(errors, floats.Distance(p.Mean, signal, 2))
	}
	return errors, nil
}

func modeFromRandom(ctx context.Context, m sensing.Model, s schedule, signal []float64, random *rand.Rand) (errors []float64, err error) {
	h := sensing.RandomDesign(s.stops[len(s.stops)-1], len(signal), random)
	values := sensing.Simulate(h, signal, noise, random)
	for _, stop := range s.stops {
		mode, err := m.MAP(ctx, sensing.Matrix(h.Slice(0, stop, 0, len(signal))), values[:stop])
		if err != nil {
			return nil, err
		}
		errors = append(errors, floats.Distance(mode, signal, 2))
	}
	return errors, nil
}

// report prints a strategy's errors, averaged over the signals.
func report(ctx context.Context, name string, run strategy, m sensing.Model, s schedule, signals [][]float64) error {
	mean := make([]float64, len(s.stops))
	for i, signal := range signals {
		errors, err := run(ctx, m, s, signal, rand.New(rand.NewPCG(uint64(i), 1)))
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		floats.AddScaled(mean, 1/float64(len(signals)), errors)
	}
	printRow(name, "%8.2f", mean)
	return nil
}

const coefficients = 512

var laplacePrior = site.Laplace(0.2)

func drawSignal(prior site.Site, seed int) []float64 {
	random, signal := rand.New(rand.NewPCG(uint64(seed), 2)), make([]float64, coefficients)
	for j := range signal {
		signal[j] = site.Draw(random, prior, 1, 0)
	}
	return signal
}

func synthetic(ctx context.Context, set settings) error {
	runs, s := 25, schedule{first: 40, round: 1, stops: []int{50, 100, 150, 200}}
	if set.quick {
		runs, s.round = 8, 10
	}
	s.round = cmp.Or(max(0, set.round), s.round)
	printRow(fmt.Sprintf("%d runs, %d a round; measurements", runs, s.round), "%8d", s.stops)
	for _, prior := range []site.Site{laplacePrior, site.StudentT(3, math.Sqrt(0.0267))} {
		var signals [][]float64
		for run := range runs {
			signals = append(signals, drawSignal(prior, run))
		}
		m := sensing.Model{Filters: []sensing.Filter{{Site: prior}}, Noise: noise}
		if err := report(ctx, prior.Name()+", MAP from random rows", modeFromRandom, m, s, signals); err != nil {
			return err
		}
		for _, m.Method.Rule = range []site.Rule{{}, {Method: site.LocalBound}, {Method: site.EP, Power: 0.9}} {
			if err := report(ctx, fmt.Sprintf("%s, designed by %v", prior.Name(), m.Method), designed, m, s, signals); err != nil {
				return err
			}
		}
	}
	return nil
}

func readImage(path string) ([]float64, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	picture, err := png.Decode(file)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return sensing.Pixels(picture), nil
}

// imageModel returns the paper's model for square images, and the images of that side.
func imageModel(set settings, side int) (m sensing.Model, signals [][]float64, err error) {
	pattern := filepath.Join(set.data, "images", fmt.Sprintf("*_%d.png", side))
	paths, _ := filepath.Glob(pattern)
	if len(paths) == 0 {
		return m, nil, fmt.Errorf("no file matches %s", pattern)
	}
	for _, path := range paths {
		signal, err := readImage(path)
		if err != nil {
			return m, nil, err
		}
		signals = append(signals, signal)
	}
	filters, err := sensing.ImageFilters(side, side, site.Laplace(0.1), site.Laplace(0.14))
	return sensing.Model{Filters: filters, Noise: noise, Form: covar.Chevron{K: 80}}, signals, err
}

func images(ctx context.Context, set settings) error {
	m, signals, err := imageModel(set, 64)
	if err != nil {
		return err
	}
	s := schedule{first: 100, round: 3, stops: []int{200, 600, 1000, 2048}}
	if set.quick {
		s.round, s.stops, m.Tolerance = 100, s.stops[:3], 0.1
	}
	s.round = cmp.Or(max(0, set.round), s.round)
	local := m
	local.Form, local.Method = nil, infer.Method{Rule: site.Rule{Method: site.LocalBound}, Lanczos: 80}
	printRow(fmt.Sprintf("%d images, %d a round; measurements", len(signals), s.round), "%8d", s.stops)
	if err := report(ctx, "designed by gkl, chevron(k=80)", designed, m, s, signals); err != nil {
		return err
	}
	if err := report(ctx, "designed by vb(k=80)", designed, local, s, signals); err != nil {
		return err
	}
	return report(ctx, "MAP from random rows", modeFromRandom, m, s, signals)
}

func large(ctx context.Context, set settings) error {
	m, signals, err := imageModel(set, 128)
	if err != nil {
		return err
	}
	const measurements = 4096
	start := time.Now()
	p, err := fitRandom(ctx, m, measurements, signals[0], rand.New(rand.NewPCG(1, 1)))
	if err != nil {
		return err
	}
	fmt.Printf("128×128 from %d random rows: error %.2f in a signal of length %.2f, %d evaluations, converged %v, %.1f s, %s\n",
		measurements, floats.Distance(p.Mean, signals[0], 2), floats.Norm(signals[0], 2), p.Report.Evaluations, p.Report.Converged,
		time.Since(start).Seconds(), memory.Format(memory.Taken()))
	return nil
}
