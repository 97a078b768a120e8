package model

import (
	"math"
	"slices"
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

// largestCoefficient simulates logistic regressions with 35 inputs, and returns how often the 90%
// interval holds the largest coefficient, and the test log loss.
func largestCoefficient(t *testing.T, prior string, rows, trials int, spike bool) (coverage, loss float64) {
	const inputs, testRows = 35, 300
	var held tally
	random := seeded(rows)
	for range trials {
		w := normals(random, inputs+1, 0.3)
		if w[0] = 0; spike {
			clear(w)
			w[1] = 1
		}
		largest := slices.Index(w, slices.MaxFunc(w, func(a, b float64) int { return int(math.Copysign(1, a*a-b*b)) }))
		data, _ := simulate(random, rows+testRows, w, site.Logistic())
		m := fitTo(t, data.Slice(0, rows), "y ~ .", "logistic", Options{Prior: prior})
		c := m.Coefficients(0.9)[largest]
		held.add(c.Lower, w[largest], c.Upper)
		test := m.observe(data.Slice(rows, data.Len())).Whole()
		for i, y := range test.Y {
			loss -= m.predictive(test, i).LogDensity(y) / float64(trials*testRows)
		}
	}
	return held.share(), loss
}

func TestDefaultPriorBeatsNormalOnesOnFewRows(t *testing.T) {
	const rows, trials = 350, 40
	coverage, loss := largestCoefficient(t, "", rows, trials, true)
	for _, prior := range []string{"normal", "normal(scale=2.5)"} {
		if c, l := largestCoefficient(t, prior, rows, trials, true); c >= coverage || l <= loss || coverage < 0.75 {
			t.Errorf("the default covers %.2f with a loss of %.3f, and %s %.2f with %.3f", coverage, loss, prior, c, l)
		}
	}
}
