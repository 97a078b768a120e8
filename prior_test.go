package vgauss_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/vgauss/vgauss"
	"github.com/vgauss/vgauss/table"
)

// with returns a copy of the rows with one more column of numbers.
func with(data *table.Table, name string, value func(i int) float64) *table.Table {
	data = table.Concat(data)
	data.Columns = append(data.Columns, table.Numbers(name, make([]float64, data.Len())))
	return set(data, name, value)
}

// withLevels returns a copy of the rows with one more column of text.
func withLevels(data *table.Table, name string, label func(i int) string) *table.Table {
	labels := make([]string, data.Len())
	for i := range labels {
		labels[i] = label(i)
	}
	data = table.Concat(data)
	data.Columns = append(data.Columns, table.Strings(name, labels))
	return data
}

func coefficientOf(m *vgauss.Model, name string) vgauss.Coefficient {
	all := summarize(m).Coefficients
	return all[slices.IndexFunc(all, func(c vgauss.Coefficient) bool { return c.Name == name })]
}

func notesOf(m *vgauss.Model) string { return strings.Join(summarize(m).Notes, "\n") }

// Levels are renamed so that they sort the other way, and a, b and c are replaced by nearly collinear mixtures.
func TestDefaultPredictionsDoNotDependOnTheCoding(t *testing.T) {
	for _, c := range []struct {
		terms        string
		rows, levels int
		mixes        bool
	}{
		{"a + b + c + f", 120, 12, true},
		{"(a + b + c) * kind + f", 150, 4, true},
		{"a + b + c + kind * f", 90, 7, true}, // some cells are empty, and some have one outcome
		{"a + b + c + f + (1 | kind)", 100, 5, true},
		{"a + b + c + f", 30, 15, false}, // too few rows for the prior on the function
		{"a + kind * f", 40, 8, false},
		{"a * f + kind * f", 30, 12, false}, // fewer rows than coefficients
		{"0 + kind + b:f + f", 30, 15, false},
		{"a + b + c + f", 230, 230, false},
		{"a + b + c + f", 1500, 700, true}, // a sparse precision
	} {
		for target, likelihood := range map[string]string{
			"real": "gaussian", "positive": "student_t", "count": "poisson", "class": "logistic", "grade": "ordinal", "species": "softmax",
		} {
			if c.levels > 100 && target != "real" && (target != "class" || !c.mixes) {
				continue
			}
			t.Run(fmt.Sprint(likelihood, c), func(t *testing.T) {
				data := simulate(7, c.rows)
				plain := withLevels(data, "f", func(i int) string { return fmt.Sprintf("f%03d", i%c.levels) })
				other := withLevels(data, "f", func(i int) string { return fmt.Sprintf("f%03d", c.levels-i%c.levels) })
				for i, label := range column(other, "kind").Levels {
					column(other, "kind").Levels[i] = map[string]string{"k0": "z", "k1": "y", "k2": "x"}[label]
				}
				if a, b, x := column(data, "a").At, column(data, "b").At, column(data, "c").At; c.mixes {
					set(other, "a", func(i int) float64 { return b(i) + 0.05*a(i) })
					set(other, "c", func(i int) float64 { return x(i) - a(i) + 2*b(i) })
				}
				o := vgauss.Options{Formula: target + " ~ " + c.terms, Likelihood: likelihood}
				first, margin := must(vgauss.Fit(t.Context(), plain, o)), 0.005
				if summarize(first).Correction != nil {
					margin = 0.025 // as much as another seed does, since the mixture follows only some of the skews
				}
				want := must(first.Predict(t.Context(), plain, 0)).Rows
				for i, got := range must(must(vgauss.Fit(t.Context(), other, o)).Predict(t.Context(), other, 0)).Rows {
					if likelihood == "softmax" {
						allNear(t, "probabilities", got.Probabilities, want[i].Probabilities, margin)
					} else if !t.Failed() {
						near(t, "latent mean", got.LatentMean, want[i].LatentMean, 0.05*want[i].LatentSD)
						near(t, "latent sd", got.LatentSD, want[i].LatentSD, 0.05*want[i].LatentSD)
					}
				}
			})
		}
	}
}

func TestDefaultGaussianFitIsLeastSquares(t *testing.T) {
	random, data := rand.New(rand.NewPCG(1, 1)), simulate(1, 60)
	data = with(data, "after", func(i int) float64 { return column(data, "b").At(i) + 0.05*random.NormFloat64() })
	data = with(data, "y", func(i int) float64 {
		return 20*(column(data, "after").At(i)-column(data, "b").At(i)) + random.NormFloat64()
	})
	o := vgauss.Options{Formula: "y ~ b + after + a * kind", Prior: "flat"}
	want := summarize(must(vgauss.Fit(t.Context(), data, o))).Coefficients
	o.Prior = ""
	for j, got := range summarize(must(vgauss.Fit(t.Context(), data, o))).Coefficients {
		near(t, got.Name, got.Mean, want[j].Mean, 0.03*want[j].SD)
		near(t, got.Name+" sd", got.SD, want[j].SD, 0.01*want[j].SD)
	}
}

func TestWildValuesSetNoScale(t *testing.T) {
	for _, c := range []struct {
		target, likelihood, column string
		values                     []float64
	}{
		{"class", "logistic", "a", []float64{9999}},
		{"class", "probit", "a", []float64{999, 99999, 999}},
		{"grade", "ordinal", "a", []float64{9999}},
		{"real", "student_t", "real", []float64{1e10}},
		{"real", "cauchy", "real", []float64{-1e7, 1e4}},
		{"real", "quantile(q=0.5)", "real", []float64{1e10}},
	} {
		clean := simulate(2, 300)
		data := table.Concat(clean, clean.Slice(0, len(c.values)))
		for k, value := range c.values { // a wild input agrees with the trend
			column(data, "class").Codes[300+k] = int32(slices.Index(column(data, "class").Levels, "yes"))
			column(data, "grade").Numbers[300+k], column(data, c.column).Numbers[300+k] = 3, value
		}
		o := of(c.target, vgauss.Options{Likelihood: c.likelihood})
		m := must(vgauss.Fit(t.Context(), data, o))
		got, want := coefficientOf(m, "a"), coefficientOf(must(vgauss.Fit(t.Context(), clean, o)), "a")
		near(t, c.likelihood+" mean", got.Mean, want.Mean, 0.2*want.SD)
		near(t, c.likelihood+" sd", got.SD, want.SD, 0.25*want.SD)
		if strings.Contains(notesOf(m), "separated") {
			t.Errorf("%s: %s", c.likelihood, notesOf(m))
		}
	}
}

func TestAWildInputThatDisagreesIsAnOutlier(t *testing.T) {
	clean := simulate(2, 300)
	data := table.Concat(clean, clean.Slice(0, 1))
	column(data, "a").Numbers[300] = 9999
	for _, terms := range []string{"a + b", "a + b + (1 | kind)"} {
		o := vgauss.Options{Formula: "real ~ " + terms, Likelihood: "student_t"}
		got, want := coefficientOf(must(vgauss.Fit(t.Context(), data, o)), "a"), coefficientOf(must(vgauss.Fit(t.Context(), clean, o)), "a")
		near(t, terms+" mean", got.Mean, want.Mean, 0.3*want.SD)
		near(t, terms+" sd", got.SD, want.SD, 0.25*want.SD)
	}
}

func TestNotesNameTheCause(t *testing.T) {
	data := withLevels(simulate(3, 120), "f", func(i int) string { return string(rune('p' + i%4)) })
	data = withLevels(data, "half", func(i int) string { return map[bool]string{false: "u", true: "v"}[i%8 > 4] })
	data = withLevels(data, "id", func(i int) string { return fmt.Sprint("r", i) })
	data = with(data, "twice", func(i int) float64 { return 2 * column(data, "a").At(i) })
	data = with(data, "first", func(i int) float64 { return float64(min(i%4, 1)) * column(data, "count").At(i) })
	data = with(data, "last", func(i int) float64 { return float64(1-i%4/3) * column(data, "count").At(i) })
	data = with(data, "any", func(i int) float64 { return min(column(data, "first").At(i), 1) })
	data = with(data, "tied", func(i int) float64 { return float64(1-min(i%10, 1)) * column(data, "real").At(i) })
	for _, c := range []struct{ formula, likelihood, want string }{
		{"count ~ relevel(f, ref = 'q') * half", "poisson", "no row is in the cell"},
		{"count ~ f * half", "poisson", "some combination of levels has no rows"},
		{"real ~ a + twice + b", "", `tell their effects apart: "a", "twice"`},
		{"real ~ f + (1 | f)", "", "both a fixed factor and a group"},
		{"real ~ a + (1 | id)", "", "has one row"},
		{"first ~ f", "poisson", `every count is zero in the level "fp"`},
		{"last ~ f + a", "negative_binomial", `every count is zero in the level "fs"`},
		{"any ~ f", "", `"fp"`},
		{"tied ~ a", "student_t", "targets are tied"},
		{"species ~ a", "", "mean over the classes"},
	} {
		notes := notesOf(must(vgauss.Fit(t.Context(), data, vgauss.Options{Formula: c.formula, Likelihood: c.likelihood})))
		for _, untrue := range []string{"by chance", "almost exactly", map[bool]string{true: "separated", false: "never"}[c.likelihood != ""]} {
			if !strings.Contains(notes, c.want) || strings.Contains(notes, untrue) {
				t.Errorf("%s: %s", c.formula, notes)
			}
		}
	}
}

func TestAnEmptyOrdinalLevelWidensNothingElse(t *testing.T) {
	data, o := simulate(4, 200), of("grade", vgauss.Options{Likelihood: "ordinal"})
	want := must(vgauss.Fit(t.Context(), data, o))
	for levels, cut := range map[string]string{"-1,0,1,2,3": "(cut 2|3)", "0,1,2,3": "(cut 2|3)", "1,1.5,2,3": "(cut 2|3)", "1,2,3,4": "(cut 1|2)"} {
		o.Levels = strings.Split(levels, ",")
		got := must(vgauss.Fit(t.Context(), data, o))
		if s := summarize(got); s.Correction == nil {
			t.Errorf("%s: the empty level's cut point is not corrected: %q", levels, s.Notes)
		}
		for _, name := range []string{"a", "kindk2", cut} {
			near(t, levels+" "+name, coefficientOf(got, name).SD/coefficientOf(want, name).SD, 1, 0.05)
		}
		near(t, levels+" probability", slices.Max(must(got.Predict(t.Context(), data, 0)).Rows[0].Probabilities),
			slices.Max(must(want.Predict(t.Context(), data, 0)).Rows[0].Probabilities), 0.02)
	}
}

// A normal prior on one coefficient of a Gaussian model adds its precision to that of the data.
func TestOneCoefficientTakesItsOwnPrior(t *testing.T) {
	data := simulate(5, 60)
	for _, c := range []struct{ terms, prior, name string }{
		{"a + b + kind", "", "b"},
		{"a * b + kind", "", "a"},
		{"a * b + kind", "", "(intercept)"},
		{"a + b + kind", "flat", "kindk2"},
		{"a + b + (1 | kind)", "normal(scale=100)", "b"},
	} {
		o := vgauss.Options{Formula: "real ~ " + c.terms, Likelihood: "gaussian(scale=1)", Prior: c.prior, Intervals: "model", Hyperparameters: "optimize"}
		free := coefficientOf(must(vgauss.Fit(t.Context(), data, o)), c.name)
		o.PriorOn = []string{fmt.Sprintf("%s = normal(mean=%v, scale=%v)", c.name, free.Mean+2*free.SD, free.SD)}
		m := must(vgauss.Decode(fileOf(must(vgauss.Fit(t.Context(), data, o)))))
		got := coefficientOf(m, c.name)
		near(t, c.name+" mean", got.Mean, free.Mean+free.SD, 0.03*free.SD)
		near(t, c.name+" sd", got.SD, free.SD/math.Sqrt2, 0.03*free.SD)

		// So does one that the first rows had, after an update.
		first := must(vgauss.Decode(fileOf(must(vgauss.Fit(t.Context(), data.Slice(0, 30), o)))))
		near(t, c.name+" after an update", coefficientOf(must(first.Update(t.Context(), data.Slice(30, 60), data.Slice(0, 30))), c.name).Mean, got.Mean, 0.05*free.SD)
	}

	// The evidence for a coefficient held at zero is that of the model without it.
	o := vgauss.Options{Formula: "real ~ a + c", Prior: "normal(scale=1)", PriorOn: []string{"c=normal(scale=1e-6)"}}
	near(t, "evidence", summarize(must(vgauss.Fit(t.Context(), data, o))).LogEvidence,
		summarize(must(vgauss.Fit(t.Context(), data, vgauss.Options{Formula: "real ~ a", Prior: o.Prior}))).LogEvidence, 1e-3)

	for _, o := range []vgauss.Options{{}, {Method: "ep"}, {Covariance: "diagonal"}} {
		o.Formula, o.PriorOn = "class ~ a + b + kind", []string{"kindk1=normal(mean=3, scale=0.01)", "b=normal(mean=-0.1, scale=0.001)"}
		for _, rows := range []int{60, 7} {
			m := must(vgauss.Fit(t.Context(), data.Slice(0, rows), o))
			near(t, fmt.Sprint(o.Method, o.Covariance, rows, " level"), coefficientOf(m, "kindk1").Mean, 3, 3e-3)
			near(t, fmt.Sprint(o.Method, o.Covariance, rows, " slope"), coefficientOf(m, "b").Mean, -0.1, 1e-3)
		}
	}
	for text, want := range map[string]string{
		"kindk3=normal(scale=1)": "no coefficient", "a": "as in", "a=cauchy(scale=1)": "normal", "a=normal(mean=1)": "needs a scale",
	} {
		_, err := vgauss.Fit(t.Context(), data, vgauss.Options{Formula: "real ~ a + kind", PriorOn: []string{text}})
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", text, err)
		}
	}
}
