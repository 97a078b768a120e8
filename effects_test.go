package vgauss_test

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/vgauss/vgauss"
	"github.com/vgauss/vgauss/read"
	"github.com/vgauss/vgauss/table"
)

func effectsOf(t *testing.T, m *vgauss.Model, data *table.Table, o vgauss.EffectOptions) []vgauss.AverageEffect {
	t.Helper()
	return must(m.Effects(t.Context(), data, o)).Effects
}

// changed returns a copy of the rows with a function applied to one column of numbers.
func changed(data *table.Table, name string, change func(float64) float64) *table.Table {
	copied := table.Concat(data)
	for i, v := range column(copied, name).Numbers {
		column(copied, name).Numbers[i] = change(v)
	}
	return copied
}

// The values are those of statsmodels' get_margeff.
func TestEffectsAgreeWithAverageMarginalEffects(t *testing.T) {
	data := must(read.File(t.Context(), "examples/data/anes96.csv", read.Options{}))
	for _, c := range []struct {
		options  vgauss.Options
		of       string
		mean, sd float64
	}{
		{vgauss.Options{Formula: "vote ~ own_view + income + age", Prior: "flat"}, "own_view", 0.178098, 0.00459976},
		{vgauss.Options{Formula: "tv_news ~ own_view + income + age", Likelihood: "poisson", Intervals: "model"}, "age", 0.0631886, 0.00384903},
	} {
		got := effectsOf(t, must(vgauss.Fit(t.Context(), data, c.options)), data, vgauss.EffectOptions{Of: c.of})[0]
		near(t, "mean", got.Mean, c.mean, 0.1*c.sd)
		near(t, "sd", got.SD, c.sd, 0.1*c.sd)
	}
}

// Brute force draws the latent function at every row under both settings. The larger tables are more than Effects draws.
func TestEffectsAgreeWithDrawsAtEveryRow(t *testing.T) {
	grouped := simulate(31, 6000)
	groups := make([]string, grouped.Len())
	for i := range groups {
		groups[i] = strconv.Itoa(i % 1500)
		column(grouped, "real").Numbers[i] += 3 * math.Sin(float64(i%1500)) * column(grouped, "a").At(i)
	}
	grouped.Columns = append(grouped.Columns, table.Strings("g", groups))
	small, chance := simulate(30, 150), func(f float64) float64 { return 1 / (1 + math.Exp(-f)) }
	for name, c := range map[string]struct {
		options     vgauss.Options
		train, data *table.Table
		unlink      func(float64) float64
	}{
		"slopes":      {vgauss.Options{Formula: "real ~ a + b + kind + (1 + a | g)"}, grouped, grouped, nil},
		"groups":      {vgauss.Options{Formula: "count ~ poly(a, 3) + b + (1 | kind)", Likelihood: "poisson"}, small, small, math.Exp},
		"smooths":     {vgauss.Options{Formula: "class ~ s(a) + te(b, c)"}, small, small, chance},
		"gp":          {of("real", vgauss.Options{Model: "gp"}), small, grouped.Slice(0, 700), nil},
		"gp_logistic": {of("class", vgauss.Options{Model: "gp"}), small, small, chance},
		"vdmgp":       {of("real", vgauss.Options{Model: "vdmgp", Inducing: 12}), small, small, nil},
	} {
		t.Run(name, func(t *testing.T) {
			if testing.Short() && c.data != small {
				t.Skip("it draws many rows")
			}
			t.Parallel()
			const step = 0.05
			m, n := must(vgauss.Fit(t.Context(), c.train, c.options)), c.data.Len()
			both := table.Concat(changed(c.data, "a", func(a float64) float64 { return a - step }), changed(c.data, "a", func(a float64) float64 { return a + step }))
			draws, _, err := m.Sample(t.Context(), both, vgauss.Sampling{Draws: 1000, Seed: 1, Latent: true})
			if err != nil {
				t.Fatal(err)
			}
			slopes := make([]float64, draws.Len())
			for j := range draws.Columns {
				for i, f := range draws.Columns[j].Values() {
					if c.unlink != nil {
						f = c.unlink(f)
					}
					slopes[i] += float64(j/n*2-1) * f / (2 * step * float64(n))
				}
			}
			mean, sd := stat.MeanStdDev(slopes, nil)
			got := effectsOf(t, m, c.data, vgauss.EffectOptions{Of: "a"})[0]
			near(t, "mean", got.Mean, mean, 0.1*sd)
			near(t, "sd", got.SD, sd, 0.1*sd)
		})
	}
}

func TestAdjustedMeansAreAveragedPredictions(t *testing.T) {
	data := simulate(32, 60)
	eachModel(t, func(t *testing.T, c modelCase) {
		m := must(vgauss.Fit(t.Context(), data, c.options))
		want := 0.0
		for _, p := range must(m.Predict(t.Context(), changed(data.Slice(0, 9), "a", func(float64) float64 { return 1.5 }), 0)).Rows {
			switch {
			case p.Probabilities != nil:
				p.Mean = p.Probabilities[0]
			case m.Traits().Hazard:
				p.Mean = p.Median
			case math.IsNaN(p.Mean):
				p.Mean = p.LatentMean
			}
			want += p.Mean / 9
		}
		got := effectsOf(t, m, data.Slice(0, 9), vgauss.EffectOptions{Of: "a", At: map[string][]string{"a": {"1.5"}}, Compare: "none"})[0]
		near(t, got.Name, got.Mean, want, 1e-3*got.SD)
		if !(got.Lower < got.Mean && got.Mean < got.Upper) {
			t.Errorf("got %+v", got)
		}
	})
}

func TestEffectsBySubgroupAtValuesAndWithWeights(t *testing.T) {
	data := simulate(33, 200)
	m := must(vgauss.Fit(t.Context(), data, vgauss.Options{Formula: "real ~ a * kind + log(c)"}))
	slopes := effectsOf(t, m, data, vgauss.EffectOptions{Of: "a", By: []string{"kind"}})
	want := must(m.Contrasts(t.Context(), 0.95, "a + a:kindk2")).Effects[0]
	if len(slopes) != 3 || slopes[2].By["kind"] != "k2" {
		t.Fatalf("got %+v", slopes)
	}
	near(t, "slope", slopes[2].Mean, want.Mean, 1e-8)
	near(t, "sd", slopes[2].SD, want.SD, 0.04*want.SD)
	near(t, "lower", slopes[2].Lower, want.Lower, 0.15*want.SD)

	steps := effectsOf(t, m, data, vgauss.EffectOptions{Of: "kind", At: map[string][]string{"a": {"0", "2"}}})
	if len(steps) != 4 || steps[3].Name != "kind: k2 - k0" || steps[3].By["a"] != "2" {
		t.Fatalf("got %+v", steps)
	}
	near(t, "step", steps[3].Mean, must(m.Contrasts(t.Context(), 0.95, "kindk2 + 2*a:kindk2")).Effects[0].Mean, 1e-8)

	// The slope of log(c) is 1/c, however near zero c lies.
	three := data.Select([]int{0, 1, 2})
	copy(column(three, "c").Numbers, []float64{1e-7, 0.5, 0.9})
	three.Columns = append(three.Columns, table.Numbers("w", []float64{1, 3, 2}))
	beta := must(m.Contrasts(t.Context(), 0.95, "log(c)")).Effects[0].Mean
	near(t, "weighted slope", effectsOf(t, m, three, vgauss.EffectOptions{Of: "c", Weights: "w"})[0].Mean/beta, (1e7+3/0.5+2/0.9)/6, 1e4)
}

func TestARatioUnderALogLinkIsTheRateRatio(t *testing.T) {
	data := simulate(34, 400)
	m := must(vgauss.Fit(t.Context(), data, of("count", vgauss.Options{Likelihood: "poisson"})))
	for input, coefficient := range map[string]string{"kind": "kindk1", "a": "a"} {
		want := must(m.Contrasts(t.Context(), 0.95, coefficient))
		if err := m.ExponentiateContrasts(want); err != nil {
			t.Fatal(err)
		}
		got, rate := effectsOf(t, m, data, vgauss.EffectOptions{Of: input, Compare: "ratio"})[0], want.Effects[0]
		allNear(t, got.Name, []float64{got.Lower, got.Upper, got.ProbabilityPositive}, []float64{rate.Lower, rate.Upper, rate.ProbabilityPositive}, 0.01)
	}
}

func TestContrastsAgreeWithDraws(t *testing.T) {
	data := simulate(35, 60)
	eachModel(t, func(t *testing.T, c modelCase) {
		if c.options.Model != "" {
			return
		}
		m := must(vgauss.Fit(t.Context(), data, c.options))
		list := summarize(m).Coefficients
		first, last := list[0].Name, list[len(list)-1].Name
		got := must(m.Contrasts(t.Context(), 0.9, "(`"+first+"` - 3*"+last+")/2 + 0.1")).Effects[0]
		draws := must(m.SampleCoefficients(t.Context(), vgauss.Sampling{Draws: 10_000}))
		sums := floats.AddScaledTo(make([]float64, 10_000), column(draws, first).Values(), -3, column(draws, last).Values())
		slices.Sort(sums)
		mean, sd := stat.MeanStdDev(sums, nil)
		near(t, "mean", got.Mean, mean/2+0.1, 0.02*sd)
		near(t, "sd", got.SD, sd/2, 0.02*sd)
		near(t, "probability", got.ProbabilityPositive, 1-stat.CDF(-0.2, stat.Empirical, sums, nil), 0.02)
	})
}

func TestEffectsAndContrastsRefuse(t *testing.T) {
	data := simulate(36, 40)
	m := must(vgauss.Fit(t.Context(), data, vgauss.Options{Formula: "a ~ b + log(c) + kind"}))
	for want, o := range map[string]vgauss.EffectOptions{
		`did you mean "kind"`:   {Of: "kinds"},
		"unknown comparison":    {Of: "b", Compare: "odds"},
		"not one of its levels": {Of: "b", At: map[string][]string{"kind": {"k9"}}},
		"is undefined":          {Of: "b", At: map[string][]string{"c": {"-1"}}},
		"two values":            {Of: "kind", At: map[string][]string{"kind": {"k1"}}},
		"positive means":        {Of: "kind", Compare: "ratio", At: map[string][]string{"b": {"-1e4", "1e4"}}},
		"at least 0":            {Of: "b", Weights: "a"},
		"no such column":        {Of: "b", By: []string{"z"}},
	} {
		if _, err := m.Effects(t.Context(), data, o); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	for text, want := range map[string]string{
		"b * b": "only by a number", "b - kindk3": `did you mean "kindk`, "(b": "not closed", "b b": "expected", "b/0": "not finite", "b - b": "no coefficient",
	} {
		if _, err := m.Contrasts(t.Context(), 0.9, text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}

func TestPopulationPredictionsNeedNoGroups(t *testing.T) {
	data := simulate(37, 90)
	m := must(vgauss.Fit(t.Context(), data, vgauss.Options{Formula: "real ~ a + (1 + a || kind) + (1 | grade)"}))
	row := &table.Table{Columns: []table.Column{table.Numbers("a", []float64{2})}}
	typical, want := must(m.PredictGroups(t.Context(), row, 0.9, vgauss.NoGroups)).Rows[0], must(m.Contrasts(t.Context(), 0.9, "(intercept) + 2*a")).Effects[0]
	allNear(t, "no groups", []float64{typical.LatentMean, typical.LatentSD}, []float64{want.Mean, want.SD}, 1e-9)
	fresh, unseen := must(m.PredictGroups(t.Context(), row, 0.9, vgauss.NewGroups)).Rows[0], must(m.PredictRow(vgauss.Row{"a": 2, "kind": "?", "grade": 9}, 0.9))
	allNear(t, "new groups", []float64{fresh.Mean, fresh.Upper}, []float64{unseen.Mean, unseen.Upper}, 1e-9)
}

func TestReplicatesAgreeWithTheScore(t *testing.T) {
	const draws = 1000
	train, test := simulate(38, 80), simulate(39, 10)
	eachModel(t, func(t *testing.T, c modelCase) {
		m := must(vgauss.Fit(t.Context(), train, c.options))
		r, nlpd := must(m.Replicate(t.Context(), test, draws, 0)), 0.0
		for i := range r.Observed {
			nlpd -= (floats.LogSumExp(mat.Col(nil, i, r.LogLikelihood)) - math.Log(draws)) / 10
		}
		near(t, "nlpd", nlpd, must(m.Score(t.Context(), test, 0.9)).NLPD, 0.05)
	})
}
