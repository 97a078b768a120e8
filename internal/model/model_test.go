package model

import (
	"encoding/json"
	"errors"
	"math"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/vgauss/vgauss/internal/covar"
	"github.com/vgauss/vgauss/internal/formula"
	"github.com/vgauss/vgauss/internal/modelfile"
	"github.com/vgauss/vgauss/internal/posterior"
	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/internal/solve"
	"github.com/vgauss/vgauss/internal/term"
	"github.com/vgauss/vgauss/site"
	"github.com/vgauss/vgauss/table"
)

// With few rows the default fit is least squares with its t intervals, even where the user's
// columns are nearly collinear.
func TestMatchesLeastSquares(t *testing.T) {
	const n = 14
	random := seeded(1)
	year, dose, y := normals(random, n, 5), normals(random, n, 1), normals(random, n, 30)
	x := mat.NewDense(n, 4, nil)
	for i := range y {
		y[i] += 5000 + 20*year[i] + 100*dose[i] + 25*year[i]*dose[i]
		year[i] += 2000
		x.SetRow(i, []float64{1, year[i], dose[i], year[i] * dose[i]})
	}
	var inverse mat.Dense
	var w, residual mat.VecDense
	if err := inverse.Solve(x, mat.NewDiagDense(n, slices.Repeat([]float64{1}, n))); err != nil {
		t.Fatal(err)
	}
	w.MulVec(&inverse, mat.NewVecDense(n, y))
	residual.MulVec(x, &w)
	noise := floats.Distance(residual.RawVector().Data, y, 2) / math.Sqrt(n-4)

	data := must(table.New(table.Numbers("year", year), table.Numbers("dose", dose), table.Numbers("y", y)))
	for j, c := range fitTo(t, data, "y ~ year * dose", "gaussian", Options{}).Coefficients(0.95) {
		se := noise * floats.Norm(inverse.RawRowView(j), 2)
		half := se * distuv.StudentsT{Sigma: 1, Nu: n - 4}.Quantile(0.975)
		near(t, c.Name, c.Mean, w.AtVec(j), 0.03*se)
		near(t, c.Name+" interval", (c.Upper-c.Lower)/2, half, 0.01*half)
	}
}

func TestAgreesWithLme4(t *testing.T) {
	var recorded struct {
		Data  map[string][]float64
		Cases []struct {
			Formula, Likelihood string
			Mean, SE, Scales    []float64
		}
	}
	if err := json.Unmarshal(must(os.ReadFile("testdata/lme4.json")), &recorded); err != nil {
		t.Fatal(err)
	}
	data := new(table.Table)
	for name, values := range recorded.Data {
		data.Columns = append(data.Columns, table.Numbers(name, values))
	}
	for _, c := range recorded.Cases {
		m := fitTo(t, data, c.Formula, c.Likelihood, optimized)
		if r := m.Report(); r.Covariance != "full" || !r.Converged || len(r.Notes) > 0 {
			t.Errorf("%s: %+v", c.Formula, r)
		}
		for j, got := range m.Coefficients(0.95) {
			near(t, c.Formula+" "+got.Name, got.Mean, c.Mean[j], c.SE[j]/4)
			near(t, c.Formula+" sd of "+got.Name, got.SD, c.SE[j], c.SE[j]/10)
		}
		var scales []float64
		for _, h := range m.Report().Hyperparameters {
			if strings.HasPrefix(h.Name, "group.") {
				scales = append(scales, h.Value)
			}
		}
		slices.Sort(scales)
		for k, want := range c.Scales {
			near(t, c.Formula+" scale", scales[k], want, 0.03*want)
		}
	}
}

func TestNewGroupsHaveIndependentPriors(t *testing.T) {
	m := fitTo(t, simulateGroups(seeded(2), 3000, 300, 2, site.Gaussian(1)), "raw y ~ x + (1 | g)", "gaussian", optimized)
	x := must(m.recipe.Queries(t.Context(), must(table.New(table.Numbers("x", make([]float64, 3)), table.Numbers("g", []float64{-1, -1, -2}))))).Source.Whole().X
	function, mean, variance := m.mixture.Components()[0], make([]float64, 3), make([]float64, 3)
	function.Marginals(x, mean, variance, new(rows.Scratch))
	intercept, scale, joint := m.Coefficients(0.9)[0], m.Report().Hyperparameters[1].Value, function.Covariance(t.Context(), x, nil)
	near(t, "mean", mean[0], intercept.Mean, 1e-12)
	near(t, "variance", variance[0], intercept.SD*intercept.SD+scale*scale, 1e-10)
	near(t, "covariance in one group", joint.At(0, 1), variance[0], 1e-10)
	near(t, "covariance between groups", joint.At(0, 2), intercept.SD*intercept.SD, 1e-10)
	if effects := m.GroupEffects(0.9); len(effects) != 300 || effects[12].Name != "g[12]" {
		t.Errorf("%d group effects, %v among them", len(effects), effects[12])
	}

	row, scratch := m.recipe.NewRow(), new(rows.Scratch)
	row.SetNumber(0, 0)
	row.SetNumber(1, -1)
	score := func() {
		one, _, _ := row.Encode()
		function.Marginals(one, mean[1:2], variance[1:2], scratch)
		scratch.Reset()
	}
	if allocations := testing.AllocsPerRun(100, score); !testing.Short() { // the race detector's runs empty pools at random
		near(t, "allocations for one row", allocations, 0, 0)
	}
	near(t, "one row's variance", variance[1], variance[0], 1e-12)
}

func TestDefaultPrior(t *testing.T) {
	for _, c := range []struct {
		rows, inputs int
		want         string
	}{{19, 10, "normal(scale=2.5)"}, {22, 11, "function"}, {21, 11, "student_t(df=2)"}} {
		data, _ := simulate(seeded(1), c.rows, make([]float64, c.inputs+1), site.Logistic())
		m := fitTo(t, data, "y ~ .", "logistic", Options{})
		if m.Prior() != c.want || m.notes("lean on the prior") != (c.rows < 2*c.inputs) {
			t.Errorf("%+v: prior %s, notes %q", c, m.Prior(), m.Report().Notes)
		}
	}
}

func TestEveryPriorFindsTheEffect(t *testing.T) {
	data, _ := simulate(seeded(3), 400, []float64{0.5, 1.5, 0, 0, 0}, site.Logistic())
	for _, prior := range term.PriorNames() {
		m := fitTo(t, data, "y ~ .", "logistic", Options{Prior: prior})
		c := m.Coefficients(0.99)
		if !m.Report().Converged || c[1].Lower > 1.5 || c[1].Upper < 1.5 || m.notes("separated") || prior == "ard" && c[2].SD > 0.6*c[1].SD {
			t.Errorf("%s: %+v, %+v", prior, c, m.Report())
		}
	}
	if err := (Options{Prior: "laplase"}).Validate(); err == nil || !strings.Contains(err.Error(), `"laplace"`) {
		t.Errorf("a misspelt prior gives %v", err)
	}
}

func TestWideDataKeepsItsNoise(t *testing.T) {
	w := append([]float64{0, 2, -1}, make([]float64, 118)...)
	data, _ := simulate(seeded(4), 50, w, site.Gaussian(0.5))
	fresh, _ := simulate(seeded(5), 400, w, site.Gaussian(0.5))
	for _, prior := range []string{"", "ard"} {
		m := fitTo(t, data, "y ~ .", "gaussian", Options{Prior: prior})
		var covered tally
		b := m.observe(fresh).Whole()
		for i, y := range b.Y {
			lower, upper := m.predictive(b, i).Interval(0.9)
			covered.add(lower, y, upper)
		}
		near(t, "coverage under the prior "+prior, covered.share(), 0.88, 0.09)
	}
}

func TestSeparation(t *testing.T) {
	var x, y, rare []float64
	for i := range 200 {
		x, y, rare = append(x, float64(i)-99.5), append(y, float64(i/100)), append(rare, float64(i/185))
	}
	data := must(table.New(table.Numbers("x", x), table.Numbers("rare", rare), table.Numbers("y", y)))
	for _, input := range []string{"x", "rare"} {
		for _, prior := range []string{"", "normal", "cauchy"} {
			m := fitTo(t, data, "y ~ "+input, "logistic", Options{Prior: prior})
			if r := m.Report(); !r.Converged || !m.notes("separated") || !m.notes(`"`+input+`"`) {
				t.Errorf("%s under %q: %+v, %+v", input, prior, r, m.Coefficients(0.9))
			}
		}
	}
	if m := fitTo(t, data, "y ~ x", "softmax", Options{}); !m.notes("separated") {
		t.Errorf("softmax: %+v", m.Report())
	}
	if _, err := tryFit(t, data, formula.Request{Formula: "y ~ x"}, "logistic", Options{Prior: "flat"}); !errors.Is(err, solve.ErrImproper) {
		t.Errorf("a flat prior gives %v", err)
	}
}

func TestDegenerateData(t *testing.T) {
	x := []float64{1, 2, 3, 4, 5, 6}
	wide, _ := simulate(seeded(1), 10, normals(seeded(2), 51, 1), site.Gaussian(1))
	for name, data := range map[string]*table.Table{
		"constant target": must(table.New(table.Numbers("x", x), table.Numbers("y", make([]float64, 6)))),
		"no noise":        must(table.New(table.Numbers("x", x), table.Numbers("y", x))),
		"one row":         must(table.New(table.Numbers("x", x[:1]), table.Numbers("y", x[:1]))),
		"two rows":        must(table.New(table.Numbers("x", x[:2]), table.Numbers("y", x[:2]))),
		"collinear":       must(table.New(table.Numbers("x", x), table.Numbers("z", x), table.Numbers("y", []float64{1, 3, 2, 5, 4, 6}))),
		"wide":            wide,
	} {
		m := fitTo(t, data, "y ~ .", "gaussian", Options{})
		c := m.Coefficients(0.9)
		if !m.Report().Converged || slices.ContainsFunc(c, func(c Coefficient) bool { return !(c.SD > 0 && c.Lower < c.Upper) || math.IsInf(c.Upper-c.Lower, 0) }) {
			t.Errorf("%s: %+v, %+v", name, c, m.Report())
		}
		if name == "collinear" {
			near(t, "the second of two equal columns", c[2].Mean, c[1].Mean, 1e-9)
		}
	}
}

func TestLogLinksIgnoreTheUnitsOfTheExposure(t *testing.T) {
	data, _ := simulate(seeded(4), 30, []float64{1, 1}, must(site.Parse("poisson")))
	var intercepts, evidences []float64
	for _, unit := range []float64{1, 1e12} {
		exposed := &table.Table{Columns: append(slices.Clone(data.Columns), table.Numbers("t", slices.Repeat([]float64{unit}, 30)))}
		m := must(tryFit(t, exposed, formula.Request{Target: "y", Exposure: "t"}, "poisson", Options{}))
		intercepts, evidences = append(intercepts, m.Coefficients(0.9)[0].Mean+math.Log(unit)), append(evidences, m.Report().LogEvidence)
	}
	near(t, "intercept", intercepts[0], 1, 0.3)
	near(t, "intercept in other units", intercepts[1], intercepts[0], 1e-8)
	near(t, "evidence in other units", evidences[1], evidences[0], 1e-8)
}

// Without inputs, a cut point is the logit of a share of the rows, whose variance is 1/(n·p·(1−p)).
func TestOrdinalCutPoints(t *testing.T) {
	y := slices.Concat(slices.Repeat([]float64{1}, 100), slices.Repeat([]float64{2}, 600), slices.Repeat([]float64{5}, 300))
	c := fitTo(t, must(table.New(table.Numbers("y", y))), "y ~ 1", "ordinal", Options{}).Coefficients(0.9)
	if len(c) != 2 || c[1].Name != "(cut 2|5)" {
		t.Fatal(c)
	}
	for k, p := range []float64{0.1, 0.7} {
		sd := 1 / math.Sqrt(1000*p*(1-p))
		near(t, c[k].Name, c[k].Mean, math.Log(p/(1-p)), 0.1*sd)
		near(t, "sd of "+c[k].Name, c[k].SD, sd, 0.02*sd)
	}
}

func TestSoftmaxOfTwoClassesIsLogistic(t *testing.T) {
	data, _ := simulate(seeded(5), 500, []float64{0.5, 1}, site.Logistic())
	want, got := fitTo(t, data, "y ~ .", "logistic", Options{}).Coefficients(0.9), fitTo(t, data, "y ~ .", "softmax", Options{}).Coefficients(0.9)
	for j, w := range want {
		if c := got[2+j]; c.Name != "1:"+w.Name {
			t.Errorf("the name is %q", c.Name)
		}
		near(t, w.Name, got[2+j].Mean-got[j].Mean, w.Mean, 0.05*w.SD)
		near(t, "sd of "+w.Name, 2*got[j].SD, w.SD, 0.02*w.SD)
	}
}

// examples returns a model of each kind of posterior.
func examples(t *testing.T) map[string]*fitted {
	few, _ := simulate(seeded(6), 15, []float64{100, 1, -2}, site.Gaussian(1))
	classes, _ := simulate(seeded(6), 200, []float64{1, 1, -1}, site.Ordinal(4))
	return map[string]*fitted{
		"mixture":  fitTo(t, few, "y ~ x1 * x2", "gaussian", Options{}),
		"diagonal": fitTo(t, few, "y ~ .", "student_t", Options{Covariance: "diagonal", Prior: "ard"}),
		"ordinal":  fitTo(t, classes, "y ~ .", "ordinal", Options{}),
		"softmax":  fitTo(t, classes, "y ~ .", "softmax", Options{Prior: "ard"}),
		"groups":   fitTo(t, simulateGroups(seeded(6), 80, 8, 1, site.Logistic()), "y ~ x + (1 + x || g)", "logistic", Options{}),
	}
}

func TestDrawsHaveTheReportedMoments(t *testing.T) {
	const count = 8000
	for name, m := range examples(t) {
		all, random := append(m.Coefficients(0.9), m.GroupEffects(0.9)...), seeded(1)
		draws := mat.NewDense(count, len(all), nil)
		for i := range count {
			m.Draw(draws.RawRowView(i), m.mixture.DrawComponent(random), random)
		}
		for j, c := range all {
			mean, sd := stat.MeanStdDev(mat.Col(nil, j, draws), nil)
			near(t, name+" "+c.Name, mean, c.Mean, 0.05*c.SD)
			near(t, name+" sd of "+c.Name, sd, c.SD, 0.05*c.SD)
		}
		if m.notes("understates") != (name == "diagonal") {
			t.Errorf("%s: notes %q", name, m.Report().Notes)
		}
	}
}

func TestRestoredPosteriorIsTheSame(t *testing.T) {
	for name, m := range examples(t) {
		b := modelfile.New()
		m.mixture.Store(b)
		restored := m.with(must(posterior.Restore(b, Restorer(m.Conditional.Layout))))
		if diff := cmp.Diff(m.Coefficients(0.9), restored.Coefficients(0.9)) + cmp.Diff(m.Report(), restored.Report()); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
		other := *m.Conditional.Layout
		other.Columns++
		if _, err := posterior.Restore(b, Restorer(&other)); err == nil {
			t.Errorf("%s: restored with the wrong columns", name)
		}
	}
}

func TestUpdateEqualsAFreshFit(t *testing.T) {
	const n = 5000
	for _, c := range []struct {
		likelihood, prior string
		needsPrevious     bool
	}{{"gaussian(scale=2)", "", false}, {"gaussian(scale=2)", "laplace(scale=1)", true}, {"logistic", "", true}, {"poisson", "", true}} {
		data, _ := simulate(seeded(7), n, []float64{0.5, 1, -1, 0.5, 0, 0.2}, must(site.Parse(c.likelihood)))
		fresh := fitTo(t, data, "raw y ~ .", c.likelihood, Options{Prior: c.prior})
		old := fitTo(t, data.Slice(0, n-n/100), "raw y ~ .", c.likelihood, Options{Prior: c.prior})
		added := old.observe(data.Slice(n-n/100, n))
		updated, err := old.update(added, nil)
		if errors.Is(err, posterior.ErrNeedPrevious) != c.needsPrevious {
			t.Fatalf("%+v without the earlier rows: %v", c, err)
		}
		if c.needsPrevious {
			updated = must(old.update(added, old.rows))
		}
		near(t, c.likelihood+" evidence", updated.Report().LogEvidence, fresh.Report().LogEvidence, 1e-6)
		for j, want := range fresh.Coefficients(0.9) {
			near(t, c.likelihood+" "+want.Name, updated.Coefficients(0.9)[j].Mean, want.Mean, 1e-6)
			near(t, c.likelihood+" sd of "+want.Name, updated.Coefficients(0.9)[j].SD, want.SD, 1e-6)
		}
		if !fresh.Site().Traits().Quadratic && 2*updated.Report().Evaluations > fresh.Report().Evaluations {
			t.Errorf("%+v: the update saves too few evaluations", c)
		}
	}
}

func TestUpdateKeepsTheHyperparameters(t *testing.T) {
	for name, m := range examples(t) {
		updated := must(m.update(m.rows, m.rows))
		twice := m.held(rows.NewLocal(rows.Concat(m.rows.Whole(), m.rows.Whole())), m.q)
		form := covar.Form(covar.Full{})
		if name == "diagonal" {
			form = covar.Diagonal{}
		}
		near(t, name+" evidence", updated.Report().LogEvidence, must(solve.Fit(t.Context(), twice, solve.Options{Form: form})).Report.LogEvidence, 1e-4)
		if diff := cmp.Diff(m.Report().Hyperparameters, updated.Report().Hyperparameters); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

func TestLogRatios(t *testing.T) {
	data, _ := simulate(seeded(8), 60, []float64{0.5, 1, -1}, site.Logistic())
	exact := fitTo(t, data, "y ~ .", "gaussian", Options{})
	for _, ratio := range must(exact.Weigh(t.Context(), exact.rows, 5, 1)).LogRatios {
		near(t, "an exact posterior's ratio", ratio, exact.Report().LogEvidence, 1e-6)
	}
	m := fitTo(t, data, "y ~ .", "logistic", Options{})
	near(t, "the mean log ratio", stat.Mean(must(m.Weigh(t.Context(), m.rows, 4000, 1)).LogRatios, nil), m.Report().LogEvidence, 0.02)
}

func TestCavitiesAreRefits(t *testing.T) {
	data, _ := simulate(seeded(9), 20, []float64{0.5, 1, -1}, site.Gaussian(1))
	m, without := fitTo(t, data, "raw y ~ .", "gaussian(scale=1)", Options{}), fitTo(t, data.Slice(1, 20), "raw y ~ .", "gaussian(scale=1)", Options{})
	mean, variance := make([]float64, 20), make([]float64, 20)
	if err := m.Cavities(t.Context(), m.rows.Whole(), mean, variance); err != nil {
		t.Fatal(err)
	}
	want := without.predictive(m.rows.Whole(), 0).Components[0]
	near(t, "mean", mean[0], want.Mean, 1e-9)
	near(t, "variance", variance[0], want.Variance, 1e-9)
}

func BenchmarkGroups(b *testing.B) {
	data := simulateGroups(seeded(1), 100_000, 5000, 1, site.Logistic())
	for b.Loop() {
		b.ReportMetric(float64(fitTo(b, data, "y ~ x + (1 | g)", "logistic", Options{}).Report().Evaluations), "evaluations")
	}
}
