package vgauss_test

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/vgauss/vgauss"
	"github.com/vgauss/vgauss/table"
)

const manyDraws = 4000

func values(c table.Column) []float64 {
	list := make([]float64, c.Len())
	for i := range list {
		list[i] = c.At(i)
	}
	return list
}

func TestCoefficientDrawsMatchTheSummary(t *testing.T) {
	m := must(vgauss.Fit(t.Context(), simulate(41, 60), vgauss.Options{Formula: "real ~ a + b + (1 | kind)"}))
	draws, s := must(m.SampleCoefficients(t.Context(), vgauss.Sampling{Draws: manyDraws})), summarize(m)
	for _, c := range slices.Concat(s.Coefficients, s.GroupEffects) {
		mean, sd := stat.MeanStdDev(values(*column(draws, c.Name)), nil)
		near(t, c.Name, mean, c.Mean, 0.07*c.SD)
		near(t, c.Name+" sd", sd, c.SD, 0.1*c.SD)
	}
	other := must(m.SampleCoefficients(vgauss.WithThreads(t.Context(), 1), vgauss.Sampling{Draws: manyDraws}))
	allNear(t, "the same seed", values(other.Columns[1]), values(draws.Columns[1]), 0)
}

func TestPredictionDrawsMatchThePredictions(t *testing.T) {
	eachModel(t, func(t *testing.T, c modelCase) {
		m, fresh := must(vgauss.Fit(t.Context(), simulate(42, 60), c.options)), simulate(43, 1).Select([]int{0, 0})
		p := must(m.Predict(t.Context(), fresh, 0.8)).Rows[0]
		draws, _, err := m.Sample(t.Context(), fresh, vgauss.Sampling{Draws: manyDraws, Seed: 1})
		if err != nil {
			t.Fatal(err)
		}
		share := func(holds func(i int) bool) float64 {
			return float64(len(slices.DeleteFunc(sequence(0, manyDraws), func(i int) bool { return !holds(i) }))) / manyDraws
		}
		switch first := draws.Columns[0]; {
		case p.Probabilities != nil:
			near(t, "share of class 1", share(func(i int) bool { return first.Codes[i] == 1 }), p.Probabilities[1], 0.03)
			return
		case m.Classes() != nil:
			near(t, "share of positives", share(func(i int) bool { return first.Codes[i] == 1 }), p.Mean, 0.03)
		case m.Traits().Target.Discrete() || p.Lower == 0:
			near(t, "mean", stat.Mean(values(first), nil), p.Mean, 0.07*p.SD)
		case !m.Traits().Quantile:
			near(t, "coverage", share(func(i int) bool { return p.Lower < first.At(i) && first.At(i) < p.Upper }), 0.8, 0.03)
		}
		latent, _, _ := m.Sample(t.Context(), fresh, vgauss.Sampling{Draws: manyDraws, Latent: true})
		near(t, "latent sd", stat.StdDev(values(latent.Columns[0]), nil), p.LatentSD, 0.07*p.LatentSD)
		if r := stat.Correlation(values(latent.Columns[0]), values(latent.Columns[1]), nil); !(r > 0.99) && c.options.Model != "spgp-dr" {
			t.Errorf("draws at equal rows have the correlation %v", r)
		}
	})
}

func TestNewGroupsDrawTheirOwnEffects(t *testing.T) {
	m, fresh := must(vgauss.Fit(t.Context(), simulate(44, 200), vgauss.Options{Formula: "real ~ a + b + (1 | kind)"})), simulate(45, 1).Select([]int{0, 0, 0})
	*column(fresh, "kind") = table.Strings("kind", []string{"new", "new", "other"})
	draws, _, _ := m.Sample(t.Context(), fresh, vgauss.Sampling{Draws: manyDraws, Latent: true})
	with := func(j int) float64 { return stat.Correlation(values(draws.Columns[0]), values(draws.Columns[j]), nil) }
	if math.Abs(with(1)-1) > 1e-9 || with(2) > 0.5 {
		t.Errorf("correlations %v in one new group and %v across two", with(1), with(2))
	}
}

func TestJointMomentsMatchThePredictions(t *testing.T) {
	eachModel(t, func(t *testing.T, c modelCase) {
		m, fresh := must(vgauss.Fit(t.Context(), simulate(46, 40), c.options)), simulate(47, 3)
		mean, covariance, err := m.Joint(t.Context(), fresh)
		if err != nil || c.name == "softmax" && len(mean) != 9 {
			t.Fatalf("%d means: %v", len(mean), err)
		}
		for i, p := range must(m.Predict(t.Context(), fresh, 0)).Rows {
			if c.name != "softmax" {
				allNear(t, "moment", []float64{mean[i], math.Sqrt(covariance.At(i, i))}, []float64{p.LatentMean, p.LatentSD}, 1e-6)
			}
		}
	})
}
