package vgauss_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/vgauss/vgauss"
	"github.com/vgauss/vgauss/internal/dataset"
	"github.com/vgauss/vgauss/read"
	"github.com/vgauss/vgauss/site"
	"github.com/vgauss/vgauss/table"
)

// Predictions, draws, scores, updates and the reloaded file agree when every kind of term is in a further predictor.
func TestFurtherPredictorsWithEveryTerm(t *testing.T) {
	for _, c := range [][2]string{
		{"gaussian", "a + b; scale ~ s(a, k = 5) + (1 | kind)"}, {"student_t", "a + (1 | kind); scale ~ b"}, {"laplace", "a; scale ~ kind"},
		{"gamma", "a; shape ~ b"}, {"beta", "a; precision ~ b"}, {"weibull", "a; scale ~ b"}, {"negative_binomial", "a; shape ~ c"},
		{"zero_inflated_poisson", "a; zero ~ b + (1 | kind)"}, {"hurdle_negative_binomial", "a + (1 | kind); zero ~ b"},
		{"hurdle_lognormal", "a; zero ~ a; scale ~ c"},
	} {
		t.Run(c[0], func(t *testing.T) {
			t.Parallel()
			data, fresh, o := simulate(71, 70), simulate(72, 3), vgauss.Options{Formula: targetOf[c[0]] + " ~ " + c[1], Likelihood: c[0], Correct: "never"}
			if c[0] == "gamma" {
				o.Correct = "always"
			}
			m := must(vgauss.Fit(t.Context(), data.Slice(0, 60), o))
			m = must(m.Update(t.Context(), data.Slice(60, 70), data.Slice(0, 60)))
			if kinds := column(fresh, "kind"); strings.Contains(c[1], "|") {
				kinds.Levels, kinds.Codes[2] = append(kinds.Levels, "new"), int32(len(kinds.Levels))
			}
			if s := summarize(m); !s.Converged || s.LOO == nil {
				t.Errorf("converged: %v, leave-one-out: %v", s.Converged, s.LOO)
			}
			if !slices.Equal(bitsOf(predicted(t, m, fresh)), bitsOf(predicted(t, must(vgauss.Decode(fileOf(m))), fresh))) {
				t.Error("the reloaded model predicts something else")
			}
			checkAgreement(t, m, fresh, targetOf[c[0]])
		})
	}
}

// Another baseline, or another basis of the same inputs, changes no prediction, even of a rare level.
func TestFurtherPriorsIgnoreTheCoding(t *testing.T) {
	data := simulate(73, 50)
	fit := func(further string) []float64 {
		o := vgauss.Options{Formula: "count ~ a; zero ~ " + further, Likelihood: "hurdle_poisson", Correct: "never"}
		return predicted(t, must(vgauss.Decode(fileOf(must(vgauss.Fit(t.Context(), data, o))))), data.Slice(0, 8))
	}
	allNear(t, "predictions", fit(`relevel(kind, ref = "k2") + I(a + 3 * c) + I(a - 7)`), fit("kind + a + c"), 1e-4)
}

// outcomes simulates y given f = 0.5 + 0.5x and, if the site has one, a further predictor −0.5 + 0.4z. The column seen is 0
// where y was cut off at an independent time, and start is a late entry.
func outcomes(random *rand.Rand, n int, s site.Site, trials float64) *table.Table {
	var x, z, y, time, seen, start []float64
	for len(y) < n {
		a, b, entry := random.NormFloat64(), random.NormFloat64(), 0.5*random.Float64()
		further := []float64{-0.5 + 0.4*b}[:len(site.Further(s))]
		value, end := site.Draw(random, site.Given(s, further), trials, 0.5+0.5*a), entry+3*random.ExpFloat64()
		if !s.Traits().Censored || value > entry {
			x, z, y, start = append(x, a), append(z, b), append(y, value), append(start, entry)
			time, seen = append(time, min(value, end)), append(seen, map[bool]float64{true: 1}[value <= end])
		}
	}
	return &table.Table{Columns: []table.Column{
		table.Numbers("x", x), table.Numbers("z", z), table.Numbers("y", y), table.Numbers("time", time), table.Numbers("seen", seen),
		table.Numbers("start", start), table.Numbers("n", slices.Repeat([]float64{trials}, n)),
	}}
}

// recoveries are likelihoods to simulate, with the formula and the name under which each is fitted.
var recoveries = [][2]string{
	{"cloglog", "cbind(y, n - y) ~ x"}, {"beta_binomial(precision=5)", "cbind(y, n - y) ~ x"}, {"beta(precision=8)", "y ~ x"},
	{"lognormal(scale=0.7)", "y ~ x"}, {"tweedie(dispersion=1.5, power=1.4)", "y ~ x"},
	{"zero_inflated_poisson(zero=0.3)", "y ~ x"}, {"zero_inflated_negative_binomial(shape=3)", "y ~ x; zero ~ z"},
	{"hurdle_poisson", "y ~ x; zero ~ z"}, {"hurdle_negative_binomial(shape=3, zero=0.3)", "y ~ x"},
	{"hurdle_gamma(shape=2)", "y ~ x; zero ~ z"}, {"hurdle_lognormal(zero=0.3)", "y ~ x; scale ~ z"}, {"gaussian", "y ~ x; scale ~ z"},
	{"weibull(scale=0.7)", "Surv(start, time, seen) ~ x"}, {"loglogistic", "Surv(start, time, seen) ~ x; scale ~ z"},
	{"gaussian(scale=1.5)", "Surv(start, time, seen) ~ x"}, {"cox", "Surv(start, time, seen) ~ x"},
}

var recoveryTrials = 5

func TestOutcomesRecoverTheirParameters(t *testing.T) {
	held, all := 0.0, 0.0
	for k, c := range recoveries {
		s, name := must(site.Parse(c[0])), strings.Split(c[0], "(")[0]
		truth := map[string]float64{"(intercept)": 0.5, "x": 0.5}
		for _, p := range s.Parameters() {
			truth["likelihood."+p.Name] = p.Value
		}
		if _, further, ok := strings.Cut(c[1], "; "); ok {
			further = strings.Fields(further)[0]
			s, truth[further+".(intercept)"], truth[further+".z"] = must(site.Vary(s, further)), -0.5, 0.4
		}
		if strings.HasPrefix(c[1], "Surv") {
			s = must(site.Censored(s))
		}
		random, own, count := rand.New(rand.NewPCG(9, uint64(k))), 0.0, 0.0
		add := func(name string, lower, upper float64) {
			if want, known := truth[name]; known {
				if count++; lower <= want && want <= upper {
					own++
				}
			}
		}
		for range recoveryTrials {
			data := outcomes(random, 300, s, map[bool]float64{true: 10, false: 1}[s.Traits().Target == site.Binary])
			fit := summarize(must(vgauss.Fit(t.Context(), data, vgauss.Options{Formula: c[1], Likelihood: name, Correct: "never", Threads: 1})))
			for _, c := range fit.Coefficients {
				add(c.Name, c.Lower, c.Upper)
			}
			for _, h := range fit.Hyperparameters {
				if h.Lower != nil {
					add(h.Name, *h.Lower, *h.Upper)
				}
			}
		}
		t.Logf("%s, %s: %.1f%% of %v", name, c[1], 100*own/count, count)
		near(t, name+" coverage", own/count, 0.95, 3.5*math.Sqrt(0.05*0.95/count))
		held, all = held+own, all+count
	}
	near(t, "coverage", held/all, 0.945, 0.035)
}

// The partial likelihood with Efron's ties, late entry, strata and weights, written out over pairs, peaks where the fit does.
func TestCoxMaximisesThePartialLikelihood(t *testing.T) {
	data := outcomes(rand.New(rand.NewPCG(1, 2)), 900, must(site.Censored(must(site.Parse("cox")))), 1)
	x, time, seen, start := column(data, "x").Numbers, column(data, "time").Numbers, column(data, "seen").Numbers, column(data, "start").Numbers
	for i := range time {
		time[i], start[i] = math.Ceil(5*time[i]), math.Floor(5*start[i])
	}
	stratum := column(set(data, "z", func(i int) float64 { return float64(max(i%9, 6)) }), "z").Numbers
	partial := func(beta float64) (sum float64) {
		for i := range time {
			risk, tied, count, before := 0.0, 0.0, 0.0, 0.0
			for j := range time {
				if stratum[j] != stratum[i] {
					continue
				}
				if start[j] < time[i] && time[j] >= time[i] {
					risk += math.Exp(beta * x[j])
				}
				if time[j] == time[i] {
					tied, count, before = tied+seen[j]*math.Exp(beta*x[j]), count+seen[j], before+seen[j]*float64(min(max(i-j, 0), 1))
				}
			}
			if seen[i] == 1 {
				sum += beta*x[i] - math.Log(risk-before/count*tied)
			}
		}
		return sum
	}
	o := vgauss.Options{Formula: "Surv(start, time, seen + 1) ~ x + strata(z)"}
	m := must(vgauss.Fit(t.Context(), data, o))
	c := summarize(m).Coefficients[0]
	below, at, above := partial(c.Mean-c.SD), partial(c.Mean), partial(c.Mean+c.SD)
	near(t, "the slope at the mean", (above-below)/2, 0, 0.05)
	near(t, "the curvature", 2*at-above-below, 1, 0.02)

	twice := summarize(must(vgauss.Fit(t.Context(), data.Select(slices.Repeat(sequence(0, 900), 2)), o))).Coefficients[0]
	o.Weights = "n"
	weighted := summarize(must(vgauss.Fit(t.Context(), set(data, "n", func(int) float64 { return 2 }), o))).Coefficients[0]
	allNear(t, "weights", []float64{weighted.Mean, weighted.SD}, []float64{twice.Mean, twice.SD}, 1e-4)
}

func TestSurvivalCurvesAndConcordance(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	data := outcomes(random, 1500, must(site.Censored(site.Weibull(0.7))), 1)
	fresh := outcomes(random, 60, must(site.Censored(site.Weibull(0.7))), 1)
	x, time, seen, start := column(fresh, "x").Numbers, column(fresh, "time").Numbers, column(fresh, "seen").Numbers, column(fresh, "start").Numbers
	agreed, pairs := 0.0, 0.0
	for i := range x {
		for j := range x {
			if seen[i] == 1 && time[j] > time[i] && start[j] < time[i] {
				agreed, pairs = agreed+max(math.Copysign(1, x[j]-x[i]), 0), pairs+1
			}
		}
	}
	for _, likelihood := range []string{"cox", "weibull"} {
		m := must(vgauss.Fit(t.Context(), data.Slice(0, 1000), vgauss.Options{Formula: "Surv(start, time, seen) ~ x", Likelihood: likelihood}))
		m = must(vgauss.Decode(fileOf(must(m.Update(t.Context(), data.Slice(1000, 1500), data.Slice(0, 1000))))))
		curves, rows := must(m.PredictSurvival(t.Context(), fresh, []float64{1.2}, 0.999, vgauss.KnownGroups)), must(m.Predict(t.Context(), fresh, 0.9)).Rows
		for i := range 10 {
			scale := math.Exp(0.5 + 0.5*x[i])
			want := math.Exp(-math.Pow(1.2/scale, 1/0.7))
			if lower, upper := curves[1].At(i), curves[2].At(i); !(lower < want && want < upper && upper-lower < 0.25) {
				t.Errorf("%s: the survival is %v, and its limits %v and %v", likelihood, want, lower, upper)
			}
			near(t, likelihood+" median", rows[i].Median/(scale*math.Pow(math.Ln2, 0.7)), 1, 0.15)
		}
		near(t, likelihood+" concordance", must(m.Score(t.Context(), fresh, 0.9)).Concordance, agreed/pairs, 1e-12)
		thirds := must(m.Assess(t.Context(), data, 0.9)).Survival
		for _, third := range thirds {
			allNear(t, likelihood+" Kaplan-Meier", third.KaplanMeier, third.Predicted, 0.06)
		}
		if len(thirds) != 3 {
			t.Errorf("%s: %d curves", likelihood, len(thirds))
		}
	}
}

// Each stratum's curves are those of its own rows, and a parametric likelihood gives each a scale.
func TestStrataHaveTheirOwnBaselines(t *testing.T) {
	random, scales := rand.New(rand.NewPCG(3, 5)), []float64{0.4, 1.5}
	data := outcomes(random, 1200, site.Weibull(1), 1)
	x := column(data, "x").Numbers
	set(data, "z", func(i int) float64 { return float64(i % 2) })
	set(data, "y", func(i int) float64 { return math.Pow(random.ExpFloat64()/math.Exp(x[i]), scales[i%2]) })
	for likelihood, formula := range map[string]string{"cox": "Surv(y) ~ x + strata(z)", "weibull": "Surv(y) ~ x:strata(z)"} {
		m := must(vgauss.Fit(t.Context(), data.Slice(0, 1000), vgauss.Options{Formula: formula, Likelihood: likelihood}))
		m = must(vgauss.Decode(fileOf(must(m.Update(t.Context(), data.Slice(1000, 1200), data.Slice(0, 1000))))))
		curves, oracle := must(m.PredictSurvival(t.Context(), data.Slice(0, 8), []float64{0.5}, 0.9, vgauss.NoGroups)), 0.0
		for i := range 8 {
			near(t, likelihood+" survival", curves[0].At(i), math.Exp(-math.Exp(x[i])*math.Pow(0.5, 1/scales[i%2])), 0.05)
		}
		for i, y := range column(data, "y").Numbers {
			oracle += site.Weibull(scales[i%2]).LogDensity(y, 1, -x[i]*scales[i%2])
		}
		near(t, likelihood+" leave-one-out", summarize(m).LOO.ELPD, oracle, 30)
		near(t, likelihood+" score", -1200*must(m.Score(t.Context(), data, 0.9)).NLPD, oracle, 30)
		near(t, likelihood+" one row", must(m.PredictRow(vgauss.Row{"x": x[1], "z": 1}, 0)).Median, must(m.Predict(t.Context(), data.Slice(1, 2), 0)).Rows[0].Median, 1e-9)
		if _, err := m.PredictRow(vgauss.Row{"x": 0, "z": 2}, 0); err == nil {
			t.Errorf("%s predicts for a new stratum", likelihood)
		}
	}
}

// One set of censored rows gives one fit, however it is written, and in any units.
func TestKindsOfCensoringAgree(t *testing.T) {
	data := outcomes(rand.New(rand.NewPCG(5, 6)), 200, site.Gaussian(1), 1)
	time, seen := column(data, "time"), column(data, "seen")
	set(data, "z", func(i int) float64 { return map[bool]float64{true: time.At(i), false: math.NaN()}[seen.At(i) == 1] })
	fit := func(formula string) *vgauss.Summary {
		return summarize(must(vgauss.Fit(t.Context(), data, vgauss.Options{Formula: formula, Likelihood: "gaussian"})))
	}
	right := fit("Surv(time, seen) ~ x")
	for formula, factor := range map[string]float64{
		`Surv(-time, seen == 1, type = "left") ~ x`: -1, `Surv(time, z, type = "interval2") ~ x`: 1, `Surv(10 * time, event = seen + 1) ~ x`: 10,
	} {
		other, units := fit(formula), math.Log(math.Abs(factor))*float64(len(slices.DeleteFunc(slices.Clone(seen.Numbers), func(v float64) bool { return v == 0 })))
		allNear(t, formula, []float64{other.Coefficients[1].Mean / factor, other.LogEvidence + units, other.LOO.ELPD + units},
			[]float64{right.Coefficients[1].Mean, right.LogEvidence, right.LOO.ELPD}, 1e-4)
	}
}

func TestFaultsOfOutcomesAreNamed(t *testing.T) {
	data := &table.Table{Columns: []table.Column{
		table.Numbers("x", []float64{1, 2, 3, 4, 5}), table.Numbers("t", []float64{3, 1, -2, 5, 4}), table.Numbers("e", []float64{0, 1, 1, 0, 1}),
		table.Numbers("three", []float64{0, 1, 1, 2, 0}), table.Numbers("p", []float64{0.5, 1, 0.2, 0.3, 0.4}),
	}}
	for _, c := range [][3]string{
		{"Surv(t, e) ~ x", "", "row 3"}, {"Surv(t, e) ~ x", "weibull", "above 0, not -2"}, {"Surv(e, x - 1, e) ~ p", "", "not after its start"},
		{"Surv(x, three) ~ p", "", "2 is a third event code"}, {"p ~ x", "beta", "row 2"}, {"x ~ p; zero ~ e", "poisson", "has no zero"},
		{"t ~ p; sigma ~ e", "", "unknown predictor"}, {"t ~ p; scale ~ e", "gaussian(scale=1)", "cannot also fix"}, {"x ~ strata(three)", "", "needs a Surv() target"},
		{"x ~ p", "cox", "needs a target Surv"},
		{"Surv(x, e) ~ p", "poisson", "takes no Surv"}, {"Surv(x, e * 0) ~ p", "", "at least one event"},
	} {
		if _, err := vgauss.Fit(t.Context(), data, vgauss.Options{Formula: c[0], Likelihood: c[1]}); err == nil || !strings.Contains(err.Error(), c[2]) {
			t.Errorf("%s under %q: got %v, want %q", c[0], c[1], err, c[2])
		}
	}
}

func TestNotesSayWhatToTry(t *testing.T) {
	for _, c := range []struct {
		wrong, right            site.Site
		trials                  float64
		formula, fitted, advice string
	}{
		{must(site.Parse("zero_inflated_poisson(zero=0.3)")), site.Poisson(), 1, "y ~ x", "poisson", "zero_inflated_poisson"},
		{site.BetaBinomial(5), site.Logistic(), 10, "cbind(y, n - y) ~ x", "logistic", "beta_binomial"},
		{must(site.Vary(must(site.Parse("gaussian")), "scale")), site.Gaussian(1), 1, "y ~ x + z", "gaussian", "y ~ x + z; scale ~ z"},
	} {
		for _, truth := range []site.Site{c.wrong, c.right} {
			m := must(vgauss.Fit(t.Context(), outcomes(rand.New(rand.NewPCG(7, 8)), 600, truth, c.trials), vgauss.Options{Formula: c.formula, Likelihood: c.fitted}))
			if notes := strings.Join(summarize(m).Notes, "; "); strings.Contains(notes, c.advice) != (truth == c.wrong) {
				t.Errorf("%v as %s: %s", truth, c.fitted, notes)
			}
		}
	}
}

// furtherOutcomes are likelihoods that reach the solver as one of the others does, so that slow tests may leave them out.
var furtherOutcomes = []string{
	"cloglog", "beta_binomial", "beta", "lognormal", "loglogistic", "tweedie", "hurdle_gamma", "hurdle_lognormal", "hurdle_poisson",
	"hurdle_negative_binomial", "zero_inflated_poisson", "zero_inflated_negative_binomial",
}

// The zero part of these counts is barely known, and one Gaussian gives it 0.6 of its deviations.
func TestAWeakZeroPartIsCorrected(t *testing.T) {
	data := must(read.File(t.Context(), dataset.Path(t, "analyses/Salamanders.csv.gz"), read.Options{}))
	o := vgauss.Options{Formula: "count ~ spp + mined + (1 | site); zero ~ spp + mined", Likelihood: "zero_inflated_negative_binomial"}
	near(t, "sd", coefficientOf(must(vgauss.Fit(t.Context(), data, o)), "zero.minedyes").SD, 1.6, 0.2)
}
