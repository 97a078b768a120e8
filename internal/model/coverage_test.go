package model

import (
	"math"
	"testing"

	"github.com/vgauss/vgauss/site"
)

// tally counts how often intervals hold the truth.
type tally struct{ held, all float64 }

func (c *tally) add(lower, truth, upper float64) {
	if c.all++; lower <= truth && truth <= upper {
		c.held++
	}
}

func (c *tally) share() float64 { return c.held / c.all }

func TestIntervalsCoverInSimulationFromThePrior(t *testing.T) {
	const newRows = 5
	for _, c := range []struct {
		likelihood, truth          string
		rows, coefficients, trials int
	}{
		{"gaussian", "gaussian(scale=0.7)", 10, 3, 1200},
		{"gaussian", "gaussian(scale=0.7)", 1000, 6, 600},
		{"logistic", "logistic", 100, 6, 600},
		{"poisson", "poisson", 100, 6, 600},
	} {
		var coefficients, predictions tally
		random, truth := seeded(c.rows), must(site.Parse(c.truth))
		for range c.trials {
			w := normals(random, c.coefficients, 1)
			data, f := simulate(random, c.rows+newRows, w, truth)
			m := fitTo(t, data.Slice(newRows, data.Len()), "raw y ~ .", c.likelihood, Options{Prior: "normal(scale=1)"})
			for j, got := range m.Coefficients(0.9) {
				coefficients.add(got.Lower, w[j], got.Upper)
			}
			test := m.observe(data.Slice(0, newRows)).Whole()
			for i, y := range test.Y {
				if p := m.predictive(test, i); c.likelihood == "logistic" {
					lower, upper := p.ProbabilityInterval(0.9)
					predictions.add(lower, 1/(1+math.Exp(-f[i])), upper)
				} else { // the randomised probability integral transform
					below, atMost := p.CDFRange(y)
					predictions.add(0.05, below+random.Float64()*(atMost-below), 0.95)
				}
			}
		}
		t.Logf("%+v: coefficients %.3f, predictions %.3f", c, coefficients.share(), predictions.share())
		near(t, c.likelihood+" coverage of coefficients", coefficients.share(), 0.9, 0.02)
		near(t, c.likelihood+" coverage of predictions", predictions.share(), 0.9, 0.02)
	}
}

func TestIntervalsCoverWithFewGroups(t *testing.T) {
	var intercept tally
	random := seeded(1)
	for range 400 {
		data := simulateGroups(random, 150, 5, math.Abs(1.5*random.NormFloat64()), site.Gaussian(1))
		c := fitTo(t, data, "y ~ x + (1 | g)", "gaussian", Options{}).Coefficients(0.9)[0]
		intercept.add(c.Lower, 0, c.Upper)
	}
	near(t, "coverage", intercept.share(), 0.92, 0.035)
}

// Under a fixed normal prior the coefficients of many inputs come out too large, and under a learned one too small.
func TestDefaultPriorCoversAmongManyInputs(t *testing.T) {
	const rows, inputs, trials = 175, 35, 60
	for prior, holds := range map[string]bool{"": true, "normal": false, "normal(scale=2.5)": false} {
		var held tally
		random, w := seeded(rows), append([]float64{0, 1.5}, make([]float64, inputs-1)...)
		for range trials {
			data, _ := simulate(random, rows, w, site.Logistic())
			c := fitTo(t, data, "y ~ .", "logistic", Options{Prior: prior}).Coefficients(0.9)[1]
			held.add(c.Lower, w[1], c.Upper)
		}
		if (held.share() > 0.75) != holds {
			t.Errorf("90%% intervals under the prior %q cover %.2f", prior, held.share())
		}
	}
}
