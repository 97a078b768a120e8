// Command recovery simulates each likelihood of docs/outcomes.md, and prints how often the default 95% intervals hold its
// true parameters.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/vgauss/vgauss"
	"github.com/vgauss/vgauss/site"
	"github.com/vgauss/vgauss/table"
)

// A scenario has the main predictor 0.5 + 0.5x and, if its formula names one, a further predictor −0.5 + 0.4z.
type scenario struct{ likelihood, formula string }

var scenarios = []scenario{
	{"cloglog", "cbind(y, n - y) ~ x"},
	{"beta_binomial(precision=5)", "cbind(y, n - y) ~ x"},
	{"beta(precision=8)", "y ~ x"},
	{"lognormal(scale=0.7)", "y ~ x"},
	{"tweedie(dispersion=1.5, power=1.4)", "y ~ x"},
	{"zero_inflated_poisson(zero=0.3)", "y ~ x"},
	{"zero_inflated_negative_binomial(shape=3, zero=0.3)", "y ~ x"},
	{"zero_inflated_negative_binomial(shape=3)", "y ~ x; zero ~ z"},
	{"hurdle_poisson", "y ~ x; zero ~ z"},
	{"hurdle_negative_binomial(shape=3, zero=0.3)", "y ~ x"},
	{"hurdle_gamma(shape=2)", "y ~ x; zero ~ z"},
	{"hurdle_lognormal(zero=0.3)", "y ~ x; scale ~ z"},
	{"gaussian", "y ~ x; scale ~ z"},
	{"gamma", "y ~ x; shape ~ z"},
	{"weibull(scale=0.7)", "Surv(start, time, seen) ~ x"},
	{"loglogistic", "Surv(start, time, seen) ~ x; scale ~ z"},
	{"gaussian(scale=1.5)", "Surv(start, time, seen) ~ x"},
	{"beta(precision=8)", "Surv(start, time, seen) ~ x"},
	{"cox", "Surv(start, time, seen) ~ x"},
}

func main() {
	sets := flag.Int("sets", 400, "data sets for each scenario")
	rows := flag.Int("rows", 300, "rows in each")
	only := flag.String("only", "", "run only the likelihoods that start with this")
	flag.Parse()
	fmt.Println("| Likelihood | Formula | Coverage | Of each parameter |\n| --- | --- | ---: | --- |")
	for k, s := range scenarios {
		if !strings.HasPrefix(s.likelihood, *only) {
			continue
		}
		covered, err := s.run(uint64(k), *sets, *rows)
		if err != nil {
			log.Fatalf("%s, %s: %v", s.likelihood, s.formula, err)
		}
		var each []string
		mean := 0.0
		for _, name := range slices.Sorted(maps.Keys(covered)) {
			percent := 100 * covered[name] / float64(*sets)
			mean, each = mean+percent/float64(len(covered)), append(each, fmt.Sprintf("%s %.1f%%", strings.TrimPrefix(name, "likelihood."), percent))
		}
		fmt.Printf("| `%s` | `%s` | %.1f%% | %s |\n", s.likelihood, s.formula, mean, strings.Join(each, ", "))
	}
}

// run counts, for each parameter, the data sets whose interval holds it.
func (s scenario) run(seed uint64, sets, rows int) (map[string]float64, error) {
	likelihood, truth, err := s.truth()
	if err != nil {
		return nil, err
	}
	covered := map[string]float64{}
	count := func(name string, lower, upper float64) {
		if want, isKnown := truth[name]; isKnown {
			covered[name] += indicator(lower <= want && want <= upper)
		}
	}
	for set := range uint64(sets) {
		data := simulate(rand.New(rand.NewPCG(seed, set)), rows, likelihood, strings.HasPrefix(s.formula, "Surv"))
		model, err := vgauss.Fit(context.Background(), data, vgauss.Options{Formula: s.formula, Likelihood: likelihood.Name(), Threads: 1})
		if err != nil {
			return nil, fmt.Errorf("set %d: %w", set, err)
		}
		summary, err := model.Summary(0.95)
		if err != nil {
			return nil, err
		}
		for _, c := range summary.Coefficients {
			count(c.Name, c.Lower, c.Upper)
		}
		for _, h := range summary.Hyperparameters {
			if h.Lower != nil {
				count(h.Name, *h.Lower, *h.Upper)
			}
		}
	}
	return covered, nil
}

// truth returns the likelihood to draw from, and the values of its parameters by the names that a summary gives them.
func (s scenario) truth() (site.Site, map[string]float64, error) {
	likelihood, err := site.Parse(s.likelihood)
	if err != nil {
		return nil, nil, err
	}
	values := map[string]float64{"(intercept)": 0.5, "x": 0.5}
	for _, p := range likelihood.Parameters() {
		values["likelihood."+p.Name] = p.Value
	}
	if _, further, found := strings.Cut(s.formula, "; "); found {
		name := strings.Fields(further)[0]
		values[name+".(intercept)"], values[name+".z"] = -0.5, 0.4
		likelihood, err = site.Vary(likelihood, name)
	}
	return likelihood, values, err
}

// simulate keeps, if the rows are censored, only those that last until a random start. Each is then cut off at a later time.
func simulate(random *rand.Rand, rows int, likelihood site.Site, censored bool) *table.Table {
	names, trials := []string{"x", "z", "y", "n", "start", "time", "seen"}, 1+9*indicator(likelihood.Traits().Target == site.Binary)
	columns := make([][]float64, len(names))
	for len(columns[0]) < rows {
		x, z, start := random.NormFloat64(), random.NormFloat64(), 0.5*random.Float64()
		given := site.Given(likelihood, []float64{-0.5 + 0.4*z}[:len(site.Further(likelihood))])
		y, end := site.Draw(random, given, trials, 0.5+0.5*x), start+3*random.ExpFloat64()
		if censored && y <= start {
			continue
		}
		for j, value := range []float64{x, z, y, trials, start, math.Min(y, end), indicator(y <= end)} {
			columns[j] = append(columns[j], value)
		}
	}
	t := new(table.Table)
	for j, name := range names {
		t.Columns = append(t.Columns, table.Numbers(name, columns[j]))
	}
	return t
}

func indicator(condition bool) float64 {
	if condition {
		return 1
	}
	return 0
}
