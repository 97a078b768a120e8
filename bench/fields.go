package main

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"path/filepath"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/vgauss/vgauss"
	"github.com/vgauss/vgauss/read"
)

func satellite(t *trial) {
	train, test := t.public("satellite_train.csv.gz"), t.public("satellite_test.csv.gz")
	model := filepath.Join(t.folder, "satellite.vgauss")
	ours := t.fit(train, "--target", "temp", "--model", "gp", "-o", model)
	var scoring measurement
	if ours.err == nil {
		scoring = t.vgauss(&struct{ RMSE, Coverage *float64 }{&ours.RMSE, &ours.Coverage}, "score", model, test)
	}
	theirs := t.ask(gpboost, "field", train, test, "gaussian")
	t.race("fit", ours, theirs, fmt.Sprintf("test RMSE %.3f against %.3f; 95%% intervals cover %.1f%% against %.1f%%",
		ours.RMSE, theirs.RMSE, 100*ours.Coverage, 100*theirs.Coverage))
	scoring.err, theirs.Seconds = cmp.Or(ours.err, scoring.err), theirs.Jobs["predict"].Seconds
	t.race("predict", scoring.wholeProcess(), theirs, "ours is the whole process of `score`")
}

// roughField is a fractal surface on the unit square, with a variance near 1: a sum of ever finer lattices of random heights,
// each interpolated linearly. Its differences grow as the root of the distance, but it is a draw from no kernel.
func roughField(x, y float64) (sum float64) {
	height := func(octave int, i, j float64) float64 {
		return rand.New(rand.NewPCG(uint64(int64(i))<<32^uint64(int64(j)), uint64(octave))).NormFloat64()
	}
	x, y = 5*x, 5*y
	for octave := range 10 {
		x, y = 2*(0.8*x-0.6*y), 2*(0.6*x+0.8*y)
		i, j := math.Floor(x/2), math.Floor(y/2)
		a, b := x/2-i, y/2-j
		low, high := (1-a)*height(octave, i, j)+a*height(octave, i+1, j), (1-a)*height(octave, i, j+1)+a*height(octave, i+1, j+1)
		sum += math.Pow(0.5, float64(octave)/2) * ((1-b)*low + b*high)
	}
	return sum
}

// fieldFile holds n random points, each with what observe makes of the field there.
func (t *trial) fieldFile(name string, n int, seed uint64, observe func(f float64, random *rand.Rand) float64) string {
	random := rand.New(rand.NewPCG(seed, 0))
	return t.write(name+".csv", header(2), n, func(line []byte, _ int) []byte {
		x, y := random.Float64(), random.Float64()
		return fmt.Appendf(line, "%.7f,%.7f,%.6g", x, y, observe(roughField(x, y), random))
	})
}

func (t *trial) truthFile() string {
	return t.fieldFile("truth", 5000, 2, func(f float64, _ *rand.Rand) float64 { return f })
}

// fitField makes a default fit, whose RMSE is that of its latent means from the truth's last column.
func (t *trial) fitField(train, truth, likelihood string) measurement {
	path := filepath.Join(t.folder, "field.vgauss")
	m := t.fit(train, "--target", "y", "--model", "gp", "--likelihood", likelihood, "-o", path)
	if m.err == nil {
		m.RMSE, m.err = latentError(t.ctx, path, truth)
	}
	return m
}

func latentError(ctx context.Context, path, truth string) (float64, error) {
	model, err := vgauss.Load(path)
	if err != nil {
		return 0, err
	}
	rows, err := read.File(ctx, truth, read.Options{})
	if err != nil {
		return 0, err
	}
	predictions, err := model.Predict(ctx, rows, 0)
	if err != nil {
		return 0, err
	}
	sum := 0.0
	for i := range rows.Len() {
		sum += math.Pow(predictions.Rows[i].LatentMean-rows.Columns[len(rows.Columns)-1].At(i), 2)
	}
	return math.Sqrt(sum / float64(rows.Len())), nil
}

func latentFields(t *trial) {
	count := func(f float64, random *rand.Rand) float64 {
		return distuv.Poisson{Lambda: math.Exp(f), Src: random}.Rand()
	}
	truth := t.truthFile()
	race := func(job, ours, theirs string, observe func(float64, *rand.Rand) float64) {
		train := t.fieldFile(job, 20_000, 1, observe)
		own, other := t.fitField(train, truth, ours), t.ask(gpboost, "field", train, truth, theirs)
		t.race(job, own, other, fmt.Sprintf("error of the latent field %.4f against %.4f", own.RMSE, other.RMSE))
	}
	race("binary", "logistic", "bernoulli_logit", label)
	race("counts", "poisson", "poisson", count)
}

func scaleField(t *trial) {
	truth := t.truthFile()
	for _, n := range []int{2000, 5000, 5500, 20_000, 100_000, 1_000_000} {
		train := t.fieldFile("rough", n, 1, func(f float64, random *rand.Rand) float64 { return f + 0.1*random.NormFloat64() })
		m := t.fitField(train, truth, "gaussian")
		t.add(row{Job: fmt.Sprintf("%d rows", n), Ours: duration(m.Seconds), Method: fmt.Sprintf("error %.4f; %s", m.RMSE, size(m.peak))}, m.err, nil)
	}
}
