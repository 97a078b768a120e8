package vgauss_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/vgauss/vgauss"
	"github.com/vgauss/vgauss/table"
)

// rowsOf returns columns a, b and y, given three standard normal numbers for each row.
func rowsOf(seed uint64, n int, row func(u, v, e float64) (a, b, y float64)) *table.Table {
	random, a, b, y := rand.New(rand.NewPCG(seed, 16)), make([]float64, n), make([]float64, n), make([]float64, n)
	for i := range n {
		a[i], b[i], y[i] = row(random.NormFloat64(), random.NormFloat64(), random.NormFloat64())
	}
	return &table.Table{Columns: []table.Column{table.Numbers("a", a), table.Numbers("b", b), table.Numbers("y", y)}}
}

func skewedRow(u, v, e float64) (a, b, y float64) {
	return math.Exp(1.5 * u), v, math.Exp(2 + math.Sin(1.5*u) + v/2 + 0.3*e)
}

func TestASkewedTargetIsWarpedAndReportedInItsOwnUnits(t *testing.T) {
	data, fresh := rowsOf(1, 120, skewedRow), rowsOf(2, 400, skewedRow)
	m := must(vgauss.Fit(t.Context(), data, vgauss.Options{Target: "y", Model: "gp"}))
	plain := must(vgauss.Fit(t.Context(), data, vgauss.Options{Target: "y", Model: "gp", Transform: "none"}))
	if list := m.Transformations(); len(list) != 2 || list[0].Column != "y" || list[1].Column != "a" || plain.Transformations() != nil {
		t.Fatalf("got %v and %v", list, plain.Transformations())
	}
	// The true density of y is that of log y, less log y.
	logs := make([]float64, fresh.Len())
	for i, y := range column(fresh, "y").Numbers {
		logs[i] = math.Log(y)
	}
	score, best := must(m.Score(t.Context(), fresh, 0.95)), math.Log(0.3*math.Sqrt(2*math.Pi*math.E))+stat.Mean(logs, nil)
	near(t, "nlpd", score.NLPD, best+0.1, 0.15)
	near(t, "coverage", score.Coverage, 0.95, 0.04)
	near(t, "leave-one-out", -summarize(m).LOO.ELPD/120, score.NLPD, 0.25)
	if gain := summarize(m).LogEvidence - summarize(plain).LogEvidence; gain < 40 || summarize(m).LogEvidence > summarize(m).LOO.ELPD {
		t.Errorf("the evidence gains %v, and is %v beside a leave-one-out score of %v", gain, summarize(m).LogEvidence, summarize(m).LOO.ELPD)
	}

	few := fresh.Slice(0, 3)
	checkAgreement(t, m, few, "y")
	draws, _, err := m.Sample(t.Context(), few, vgauss.Sampling{Draws: 20000})
	for i, p := range must(m.Predict(t.Context(), few, 0.9)).Rows {
		values := make([]float64, must(draws, err).Len())
		for d := range values {
			values[d] = draws.Columns[i].At(d)
		}
		mean, sd := stat.MeanStdDev(values, nil)
		near(t, "mean", p.Mean, mean, 0.03*sd)
		near(t, "sd", p.SD, sd, 0.05*sd)
		near(t, "one row", must(m.PredictVector([]float64{column(few, "a").At(i), column(few, "b").At(i)}, 0)).Mean, p.Mean, 1e-9)
	}
	if !slices.Equal(bitsOf(predicted(t, m, few)), bitsOf(predicted(t, must(vgauss.Decode(fileOf(m))), few))) {
		t.Error("the reloaded model predicts something else")
	}
}

// The evidence of a row given the others is its predictive density, so an update checks the Jacobian.
func TestAnUpdateAddsAWarpedRowsDensity(t *testing.T) {
	data, added := rowsOf(1, 60, skewedRow), rowsOf(3, 1, skewedRow)
	m := must(vgauss.Fit(t.Context(), data, vgauss.Options{Target: "y", Model: "gp", Hyperparameters: "optimize"}))
	gain := summarize(must(m.Update(t.Context(), added, data))).LogEvidence - summarize(m).LogEvidence
	if !m.WarpsTarget() {
		t.Fatal("the target is not warped")
	}
	near(t, "gain", gain, -must(m.Score(t.Context(), added, 0.9)).NLPD, 1e-6)
}

func TestPredictionsKeepToTheTargetsBounds(t *testing.T) {
	ends := func(m *vgauss.Model, data *table.Table) (lowest, highest float64) {
		lowest, highest = math.Inf(1), math.Inf(-1)
		for _, p := range must(m.Predict(t.Context(), data, 0.999)).Rows {
			lowest, highest = min(lowest, p.Lower), max(highest, p.Upper)
		}
		return lowest, highest
	}
	shares := rowsOf(4, 100, func(u, v, e float64) (a, b, y float64) { return u, v, 1 / (1 + math.Exp(-2*u-e)) })
	m := must(vgauss.Fit(t.Context(), shares, vgauss.Options{Target: "y", Model: "gp"}))
	if lowest, highest := ends(m, shares); lowest < 0 || highest > 1 {
		t.Errorf("limits run from %v to %v", lowest, highest)
	}
	beyond := rowsOf(5, 3, func(u, v, _ float64) (a, b, y float64) { return u, v, -0.01 })
	if lowest, _ := ends(must(m.Update(t.Context(), beyond, nil)), beyond); lowest >= 0 {
		t.Errorf("after negative rows the lowest limit is %v", lowest)
	}
}

func TestWhatWasGivenInAColumnsUnitsIsNotWarped(t *testing.T) {
	data := rowsOf(1, 60, skewedRow)
	m := must(vgauss.Fit(t.Context(), data, vgauss.Options{Target: "y", Model: "gp", Kernel: "se(a, lengthscale=1) + se(b)", Likelihood: "gaussian(scale=3)"}))
	if list := m.Transformations(); list != nil {
		t.Errorf("got %v", list)
	}
}

func TestARoughFunctionGetsARoughKernelAndASlopeItsTrend(t *testing.T) {
	for want, f := range map[string]func(float64) float64{"se + linear": math.Sin, "matern32 + linear": func(u float64) float64 { return math.Abs(math.Mod(u+9, 3) - 1.5) }} {
		data := rowsOf(6, 150, func(u, v, e float64) (a, b, y float64) { return u, v, f(2*u) + v/4 + 0.01*e })
		if got := summarize(must(vgauss.Fit(t.Context(), data, vgauss.Options{Target: "y", Model: "gp"}))).Kernel; got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestOneCodedValueBlindsNoKernelModel(t *testing.T) {
	wave := func(u, v, e float64) (a, b, y float64) { return u, v, math.Sin(2*u) + 0.1*e }
	data, fresh := rowsOf(7, 120, wave), rowsOf(8, 100, wave)
	column(data, "a").Numbers[0] = 9999
	for _, o := range []vgauss.Options{{Model: "vdmgp"}, {Model: "gp"}, {Model: "gp", Transform: "none"}} {
		o.Target = "y"
		if miss := must(must(vgauss.Fit(t.Context(), data, o)).Score(t.Context(), fresh, 0.9)).RMSE; miss > 0.2 {
			t.Errorf("%s, --transform %q: error %v", o.Model, o.Transform, miss)
		}
	}
}

func TestAVDMGPIntegratesOverItsAmplitudeAndNoise(t *testing.T) {
	data := rowsOf(9, 40, func(u, v, e float64) (a, b, y float64) { return u, v, math.Sin(u+v) + 0.2*e })
	m := must(vgauss.Fit(t.Context(), data.Slice(0, 30), vgauss.Options{Target: "y", Model: "vdmgp"}))
	for _, h := range summarize(m).Hyperparameters {
		if h.Learned && (h.Lower == nil || h.Name == "likelihood.scale" && !(*h.Lower < 0.2 && 0.2 < *h.Upper)) {
			t.Errorf("%+v", h)
		}
	}
	for _, m := range []*vgauss.Model{m, must(m.Update(t.Context(), data.Slice(30, 40), data.Slice(0, 30)))} {
		if !slices.Equal(bitsOf(predicted(t, m, data)), bitsOf(predicted(t, must(vgauss.Decode(fileOf(m))), data))) {
			t.Error("the reloaded model predicts something else")
		}
	}
}
