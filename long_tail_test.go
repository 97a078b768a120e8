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

// The effect of a group with no events is skewed too, but is no interval of the summary.
func TestOnlyAFixedLevelsLongTailCounts(t *testing.T) {
	const n, groups = 1200, 30
	data := withLevels(simulate(5, n), "g", func(i int) string { return strconv.Itoa(i % groups) })
	data = withLevels(data, "f", func(i int) string { return "f" + strconv.Itoa(min(i%groups, 1)) })
	random := rand.NewPCG(6, 7)
	set(data, "count", func(i int) float64 {
		return float64(min(i%groups, 1)) * distuv.Poisson{Lambda: math.Exp(float64(i%groups%6) - 1.5), Src: random}.Rand()
	})
	for formula, want := range map[string]bool{"count ~ . - f - g + (1 | g)": false, "count ~ . - g + (1 | g)": true} {
		wide := withIdleInputs(*column(data, "count"), *column(data, "f"), *column(data, "g"))
		if c := summarize(must(vgauss.Fit(t.Context(), wide, vgauss.Options{Formula: formula, Likelihood: "poisson"}))).Correction; (c != nil) != want {
			t.Errorf("%s: the correction is %+v", formula, c)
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
	few := simulate(4, 100)
	few = withIdleInputs(*column(few, "a"), *column(few, "b"), *column(few, "real"))
	for name, c := range map[string]struct {
		data    *table.Table
		options vgauss.Options
		folds   bool
	}{
		"a shape":            {data, vgauss.Options{Formula: "count ~ a + f", Likelihood: "negative_binomial"}, true},
		"cut points":         {data, vgauss.Options{Formula: "grade ~ a + b + f", Likelihood: "ordinal"}, true},
		"an uncertain shape": {data.Slice(0, 1500), vgauss.Options{Formula: "count ~ a + b + kind + f", Likelihood: "negative_binomial"}, false},
		"high leverage":      {few, vgauss.Options{Target: "real", Prior: "student_t(df=1,scale=0.02)"}, false},
	} {
		c.options.Intervals = "model"
		folded := summarize(must(vgauss.Fit(t.Context(), c.data, c.options)))
		if c.options.Correct = "always"; folded.Correction == nil {
			t.Fatalf("%s: it is not corrected", name)
		}
		whole := summarize(must(vgauss.Fit(t.Context(), c.data, c.options)))
		for j, want := range whole.Coefficients {
			near(t, name+": mean of "+want.Name, folded.Coefficients[j].Mean, want.Mean, 0.08*want.SD)
			near(t, name+": deviation of "+want.Name, folded.Coefficients[j].SD, want.SD, 0.08*want.SD)
		}
		for j, want := range whole.Hyperparameters {
			if got := folded.Hyperparameters[j]; want.Lower != nil {
				allNear(t, name+": "+want.Name, []float64{*got.Lower, *got.Upper}, []float64{*want.Lower, *want.Upper}, 0.06*(*want.Upper-*want.Lower))
			}
		}
		if isSame := folded.Coefficients[0] == whole.Coefficients[0]; isSame == c.folds {
			t.Errorf("%s: that the chains were the same is %v", name, isSame)
		}
	}
}
