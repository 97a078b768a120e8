package vgauss_test

import (
	"math"
	"math/rand/v2"
	"strconv"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/vgauss/vgauss"
	"github.com/vgauss/vgauss/table"
)

// withIdleInputs has the columns, and twenty more of noise, among whose coefficients a skewed one might hide.
func withIdleInputs(columns ...table.Column) *table.Table {
	random := rand.New(rand.NewPCG(1, 2))
	for j := range 20 {
		noise := make([]float64, columns[0].Len())
		for i := range noise {
			noise[i] = random.NormFloat64()
		}
		columns = append(columns, table.Numbers("noise"+strconv.Itoa(j), noise))
	}
	return &table.Table{Columns: columns}
}

// The other rows fix the rate at 2. A level of ten zeros then has the density N(w | 0, 25)·exp(−20·e^w).
func TestALevelWithNoEventsGetsItsExactInterval(t *testing.T) {
	const n, zeros, scale = 1500, 10, 5
	counts, rare, y := distuv.Poisson{Lambda: 2, Src: rand.NewPCG(3, 4)}, make([]float64, n), make([]float64, n)
	for i := range y {
		if rare[i] = 1; i >= zeros {
			rare[i], y[i] = 0, counts.Rand()
		}
	}
	options := vgauss.Options{Target: "y", Likelihood: "poisson", Prior: "normal(scale=5)", NoStandardize: true, Intervals: "model"}
	got := coefficientOf(must(vgauss.Fit(t.Context(), withIdleInputs(table.Numbers("rare", rare), table.Numbers("y", y)), options)), "rare")

	grid, density := floats.Span(make([]float64, 4000), -8*scale, 0), make([]float64, 4000)
	for i, w := range grid {
		density[i] = math.Exp(-w*w/(2*scale*scale) - 2*zeros*math.Exp(w))
	}
	sd := stat.PopStdDev(grid, density)
	near(t, "deviation", got.SD, sd, 0.08*sd)
	near(t, "lower limit", got.Lower, stat.Quantile(0.025, stat.Empirical, grid, density), 0.25*sd)
	near(t, "upper limit", got.Upper, stat.Quantile(0.975, stat.Empirical, grid, density), 0.25*sd)
}

func TestOneLongTailAmongManyIsFound(t *testing.T) {
	const n = 800
	for name, c := range map[string]struct {
		target      string
		spoil       func(*table.Table)
		isCorrected bool
	}{
		"clean classes": {"species", func(*table.Table) {}, false},
		"clean counts":  {"count", func(*table.Table) {}, false},
		"a wild input":  {"species", func(d *table.Table) { column(d, "c").Numbers[3] = 999 }, true},
		"a baseline with no events": {"count", func(d *table.Table) {
			kinds := make([]string, n)
			for i := range kinds {
				if kinds[i] = "k" + strconv.Itoa(i%4); i < 10 {
					kinds[i], column(d, "count").Numbers[i] = "first", 0
				}
			}
			*column(d, "kind") = table.Strings("kind", kinds)
		}, true},
	} {
		data, options := simulate(2, n), vgauss.Options{Target: c.target}
		if c.spoil(data); c.target == "count" {
			options.Likelihood = "poisson"
		}
		data = withIdleInputs(append(data.Columns[:4], *column(data, c.target))...)
		if s := summarize(must(vgauss.Fit(t.Context(), data, options))); (s.Correction != nil) != c.isCorrected {
			t.Errorf("%s: the correction is %+v", name, s.Correction)
		}
	}
}

// By default the rows that are nearly Gaussian are summed once. A sampler that is asked for visits them all.
func TestFoldedRowsChangeNothing(t *testing.T) {
	if testing.Short() {
		t.Skip("it samples many rows")
	}
	const n, zeros = 4000, 10
	data := withLevels(simulate(4, n), "f", func(i int) string { return "f" + strconv.Itoa(min(i/zeros, 1)) })
	for i := range zeros {
		column(data, "count").Numbers[i], column(data, "grade").Numbers[i] = 0, 1
	}
	for _, o := range []vgauss.Options{
		{Formula: "count ~ a + f", Likelihood: "negative_binomial"},
		{Formula: "grade ~ a + b + f", Likelihood: "ordinal"},
	} {
		o.Intervals = "model"
		folded := summarize(must(vgauss.Fit(t.Context(), data, o)))
		if o.Correct = "always"; folded.Correction == nil {
			t.Fatalf("%s is not corrected", o.Likelihood)
		}
		whole := summarize(must(vgauss.Fit(t.Context(), data, o)))
		for j, want := range whole.Coefficients {
			near(t, want.Name+"'s mean", folded.Coefficients[j].Mean, want.Mean, 0.08*want.SD)
			near(t, want.Name+"'s deviation", folded.Coefficients[j].SD, want.SD, 0.08*want.SD)
		}
		for j, want := range whole.Hyperparameters {
			if got := folded.Hyperparameters[j]; want.Lower != nil {
				allNear(t, want.Name, []float64{*got.Lower, *got.Upper}, []float64{*want.Lower, *want.Upper}, 0.06*(*want.Upper-*want.Lower))
			}
		}
		if folded.Coefficients[0] == whole.Coefficients[0] {
			t.Errorf("no row of %s was folded", o.Likelihood)
		}
	}
}
