package main

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"
	"path/filepath"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/vgauss/vgauss/bench/internal/sheet"
)

// problem is a data set with the sizes of its training and validation parts. The rest is the test.
type problem struct {
	name              string
	train, validation int
	draw              func(*rand.Rand) sheet.Sheet // all rows, in random order
}

func problems(ctx context.Context, folder string) ([]problem, error) {
	boston, err := sheet.Read(ctx, filepath.Join(folder, "boston.csv"))
	if err != nil {
		return nil, err
	}
	slump, err := sheet.Read(ctx, filepath.Join(folder, "concrete_slump.csv"))
	return []problem{
		{"Neal", 100, 100, generated(neal)},
		{"Boston", 100, 100, shuffled(boston)},
		{"Friedman", 100, 100, generated(friedman)},
		{"concrete slump", 50, 25, shuffled(slump)},
	}, err
}

func shuffled(all sheet.Sheet) func(*rand.Rand) sheet.Sheet {
	return func(r *rand.Rand) sheet.Sheet {
		s := slices.Clone(all)
		r.Shuffle(len(s), func(i, j int) { s[i], s[j] = s[j], s[i] })
		return s
	}
}

func generated(row func(*rand.Rand) []float64) func(*rand.Rand) sheet.Sheet {
	return func(r *rand.Rand) (s sheet.Sheet) {
		for range 300 {
			s = append(s, row(r))
		}
		return s
	}
}

// neal has noise of deviation 0.1, or of 1 in one row of twenty.
func neal(r *rand.Rand) []float64 {
	x, noise := r.NormFloat64(), 0.1
	if r.IntN(20) == 0 {
		noise = 1
	}
	return []float64{x, 0.3 + 0.4*x + 0.5*math.Sin(2.7*x) + 1.1/(1+x*x) + noise*r.NormFloat64()}
}

// friedman uses five of ten inputs, with unit noise. One target in ten is replaced by an outlier.
func friedman(r *rand.Rand) []float64 {
	x := make([]float64, 10)
	for j := range x {
		x[j] = r.Float64()
	}
	if r.IntN(10) == 0 {
		return append(x, 15+3*r.NormFloat64())
	}
	return append(x, 10*math.Sin(math.Pi*x[0]*x[1])+20*(x[2]-0.5)*(x[2]-0.5)+10*x[3]+5*x[4]+r.NormFloat64())
}

type partition struct{ train, validation, test sheet.Sheet }

// partition draws the three parts, standardised by the training rows.
func (p problem) partition(seed uint64) partition {
	raw := p.draw(rand.New(rand.NewPCG(seed, 0)))
	scaled := make(sheet.Sheet, len(raw))
	for j := range raw[0] {
		mean, sd := stat.MeanStdDev(raw[:p.train].Column(j), nil)
		for i, row := range raw {
			scaled[i] = append(scaled[i], (row[j]-mean)/cmp.Or(sd, 1))
		}
	}
	return partition{scaled[:p.train], scaled[p.train:][:p.validation], scaled[p.train+p.validation:]}
}
