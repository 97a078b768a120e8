package vgauss_test

import (
	"fmt"
	"testing"

	"github.com/vgauss/vgauss"
)

// A limit on the iterations turns the pilot off.
func TestAPilotChangesOnlyTheWayToTheOptimum(t *testing.T) {
	data := simulate(11, 34_000)
	data = with(data, "rare", func(i int) float64 { return map[bool]float64{true: 1}[i >= 100 && i < 110] }) // in none of its runs
	for _, c := range []struct {
		formula, likelihood string
		spares              bool
	}{
		{"count ~ a + b + c + kind", "poisson", true},
		{"count ~ a + b + rare", "poisson", false},
		{"class ~ a + s(b)", "logistic", false},
		{"count ~ a + b", "negative_binomial", true},
		{"species ~ a + b", "softmax", false},
	} {
		o := vgauss.Options{Formula: c.formula, Likelihood: c.likelihood, Correct: "never"}
		got := summarize(must(vgauss.Fit(t.Context(), data, o)))
		o.MaxIterations = 1000
		want := summarize(must(vgauss.Fit(t.Context(), data, o)))
		near(t, fmt.Sprint(c, " evidence"), got.LogEvidence, want.LogEvidence, 0.05)
		for j, own := range want.Coefficients {
			near(t, fmt.Sprint(c, own.Name), got.Coefficients[j].Mean, own.Mean, 0.02*own.SD)
			near(t, fmt.Sprint(c, own.Name, " sd"), got.Coefficients[j].SD, own.SD, 0.01*own.SD)
		}
		if c.spares && got.Evaluations >= want.Evaluations {
			t.Errorf("%v: %d evaluations, and %d with no pilot", c, got.Evaluations, want.Evaluations)
		}
	}
}
