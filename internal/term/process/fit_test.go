package process

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"math"
	"slices"
	"strings"
	"testing"

	public "github.com/vgauss/vgauss/kernel"

	"gonum.org/v1/gonum/floats"

	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/hyper"
	"github.com/vgauss/vgauss/internal/kernel"
	"github.com/vgauss/vgauss/internal/modelfile"
	"github.com/vgauss/vgauss/internal/parallel"
	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/internal/rows/rowstest"
	"github.com/vgauss/vgauss/internal/solve"
	"github.com/vgauss/vgauss/site"
)

func TestEveryLikelihoodAndMethodFits(t *testing.T) {
	cases := [][2]string{{"logistic", "laplace"}, {"logistic", "vb"}, {"probit", "ep"}, {"student_t", "vb"}}
	for _, name := range site.Names() {
		if name == "cox" { // which needs a Surv(), and so a linear model
			continue
		}
		cases = append(cases, [2]string{strings.Replace(name, "quantile", "quantile(q=0.8)", 1), "gkl"})
	}
	for _, c := range cases {
		for _, inducing := range []int{0, 10} {
			o := Options{Site: likelihood(c[0]), Method: must(solve.ParseMethod(c[1])), Inducing: inducing}
			b := observed(11, 80, o.Site)
			b.Weight = nil
			p := fitted(t, b, o)
			mean, variance := predict(p, b.X)
			if r := p.Report(); !r.Converged || r.Method != c[1] || noted(r, "no signal") || !finite(mean) || !finite(variance) {
				t.Errorf("%v, %d inducing inputs: %+v", c, inducing, r)
			}
		}
	}
}

func TestRepeatedAndNoiseFreeRows(t *testing.T) {
	x := dense.New(100, 1)
	for i := range x.Data {
		x.Data[i] = float64(i%20) / 19
	}
	line := &rows.Block{X: rows.Dense{Matrix: x}, Y: floats.ScaleTo(make([]float64, 100), 2, x.Data)}
	parabola := simulate(12, 200, 1, func(x []float64, e float64) float64 { return x[0]*x[0] + 1e-6*e })
	for _, b := range []*rows.Block{line, parabola} {
		for _, inducing := range []int{0, 30} {
			p := fitted(t, b, Options{Kernel: "se", Inducing: inducing})
			_, variance := predict(p, b.X)
			if r := p.Report(); errorAgainst(p, b) > 1e-3 || slices.Min(variance) < 0 || !r.Converged || b == line && r.Inducing > 20 {
				t.Errorf("error %v, least variance %v: %+v", errorAgainst(p, b), slices.Min(variance), r)
			}
		}
	}
}

func TestCopiesOfRowsDoNotRemoveTheNoise(t *testing.T) {
	b := simulate(13, 120, 2, func(x []float64, e float64) float64 { return math.Sin(x[0]) + 0.5*e })
	if noise := math.Sqrt(noiseVariance(fitted(t, rows.Concat(b, b.Slice(0, 60)), Options{}).Site())); noise < 0.3 {
		t.Errorf("noise %v, want near 0.5", noise)
	}
}

func TestDegenerateRows(t *testing.T) {
	constantColumn := simulate(14, 30, 2, sine)
	for i := range 30 {
		rows.AsDense(constantColumn.X).Set(i, 1, 0.1)
	}
	same := simulate(14, 1, 2, sine)
	for name, b := range map[string]*rows.Block{
		"one row": same, "two rows": simulate(14, 2, 2, sine), "one row, repeated": rows.Concat(same, same, same),
		"constant column": constantColumn, "zero target": simulate(14, 30, 1, func([]float64, float64) float64 { return 0 }),
		"more columns than rows": simulate(14, 10, 50, sine),
	} {
		for _, o := range []Options{{}, {Inducing: 4}, {Site: likelihood("student_t")}, {Site: likelihood("gaussian"), Kernel: "linear + periodic"}} {
			p := fitted(t, b, o)
			if mean, variance := predict(p, b.X); !finite(mean) || !finite(variance) || !finite([]float64{p.report.LogEvidence}) || !p.report.Converged {
				t.Errorf("%s, %+v: %+v", name, o, p.report)
			}
			stored(p)
		}
	}
}

func TestSignalAmongManyInputs(t *testing.T) {
	clean := func(x []float64, _ float64) float64 { return math.Sin(x[0]) }
	p := fitted(t, simulate(15, 150, 50, sine), Options{})
	if miss := errorAgainst(p, simulate(16, 200, 50, clean)); miss > 0.06 || p.report.Inputs[0].Name != "x1" || !noted(p.report, "does not depend on") {
		t.Errorf("error %v: %+v", miss, p.report)
	}
	sum := func(x []float64, e float64) float64 { return floats.Sum(x)/math.Sqrt(30) + 0.7*e }
	if p = fitted(t, simulate(15, 100, 30, sum), Options{}); errorAgainst(p, simulate(16, 300, 30, sum)) > 0.9 {
		t.Errorf("a signal spread over all inputs: error %v", errorAgainst(p, simulate(16, 300, 30, sum)))
	}
}

func TestNoSignalIsSaidAndStaysUncertain(t *testing.T) {
	noise := func(_ []float64, e float64) float64 { return e }
	p := fitted(t, simulate(17, 100, 30, noise), Options{})
	mean, variance := predict(p, simulate(18, 100, 30, noise).X)
	if !noted(p.report, "no signal") || floats.Norm(mean, 2)/10 > 0.5 || slices.Min(variance) < 1e-3 {
		t.Errorf("means up to %v, variances from %v: %+v", floats.Norm(mean, math.Inf(1)), slices.Min(variance), p.report)
	}
}

func TestFewRowsAreNotTakenForFreeOfNoise(t *testing.T) {
	for seed := range uint64(10) {
		if noise := math.Sqrt(noiseVariance(fitted(t, simulate(seed, 6, 1, sine), Options{}).Site())); noise < 0.005 {
			t.Errorf("seed %d: noise %v, want near 0.1", seed, noise)
		}
	}
}

func TestAnIrrelevantInputIsAFinding(t *testing.T) {
	r := fitted(t, simulate(19, 100, 2, func(x []float64, e float64) float64 { return 3*x[0] + 0.01*e }), Options{}).Report()
	if !r.Converged || !noted(r, "does not depend on x2") {
		t.Errorf("%+v", r)
	}
}

func TestRawColumnsOfAnySize(t *testing.T) {
	b := simulate(20, 120, 2, func(x []float64, e float64) float64 { return 1e3 * (math.Sin(2*x[0]) + x[1] + 0.05*e) })
	rows.AsDense(b.X).T().ScaleRows([]float64{1e5, 1e-3})
	if p := raw(t, b, Options{Site: likelihood("gaussian")}); math.Abs(math.Sqrt(noiseVariance(p.Site()))-50) > 15 {
		t.Errorf("%v: %+v", p.Site().Parameters(), p.report)
	}
}

func TestGrossOutliersAreIgnored(t *testing.T) {
	b := simulate(21, 100, 1, func(x []float64, e float64) float64 { return math.Sin(x[0]) + 0.05*e })
	for i := range 10 {
		b.Y[i] += float64(100*(i%2) - 50)
	}
	x := rows.AsDense(b.X)
	x.Data[10], x.Data[11], b.Y[10], b.Y[11] = 0.3, 0.3, 5, -5
	truth := simulate(22, 100, 1, func(x []float64, _ float64) float64 { x[0] /= 2; return math.Sin(x[0]) })
	for _, name := range []string{"student_t(df=1)", "student_t(df=2)", "student_t(df=4)"} {
		for _, inducing := range []int{0, 12} {
			if p := fitted(t, b, Options{Site: likelihood(name), Inducing: inducing}); errorAgainst(p, truth) > 0.05 || !p.report.Converged {
				t.Errorf("%s, %d inducing inputs: error %v: %+v", name, inducing, errorAgainst(p, truth), p.report)
			}
		}
	}
}

func TestOneWildTargetSetsNoScale(t *testing.T) {
	b := simulate(21, 60, 1, sine)
	b.Y[0] = 1e10
	p := fitted(t, b, Options{Site: likelihood("student_t"), Kernel: "se", ModeOnly: true})
	if miss, noise := errorAgainst(p, b.Slice(1, 60)), math.Sqrt(noiseVariance(p.Site())); miss > 0.12 || noise > 0.12 {
		t.Errorf("error %v, noise %v", miss, noise)
	}
}

func TestASeriesKeepsItsTrendAndSeason(t *testing.T) {
	step := 0.0
	series := func(x []float64, e float64) float64 {
		step++
		x[0] = step/35 - 1.7
		return x[0] + 0.3*math.Sin(2*math.Pi*step/12) + 0.1*math.Cos(4*math.Pi*step/12) + 0.03*e
	}
	p := fitted(t, simulate(23, 120, 1, series), Options{})
	if miss := errorAgainst(p, simulate(24, 48, 1, series)); miss > 0.08 || !strings.Contains(p.report.Kernel, "seasonal") {
		t.Errorf("error %v: %+v", miss, p.report)
	}
	waves := func(x []float64, e float64) float64 { return math.Sin(3*x[0])*math.Exp(-x[0]*x[0]/2) + 0.02*e }
	if r := fitted(t, simulate(23, 100, 1, waves), Options{}).Report(); r.Kernel != "se" {
		t.Errorf("a smooth curve got %s", r.Kernel)
	}
}

func TestAKernelOfOnesOwn(t *testing.T) {
	bell := kernel.Custom{Name: "bell", Parameters: []public.CustomParameter{{Name: "width", Start: 2}}}
	bell.Correlation = func(p, a, b []float64) float64 { return math.Exp(-(a[0] - b[0]) * (a[0] - b[0]) / (2 * p[0] * p[0])) }
	b := simulate(25, 40, 2, sine)
	papers := hyper.Control{Optimize: true} // the two have different priors
	own := fitted(t, b, Options{Kernel: "bell(x1)", Custom: []kernel.Custom{bell}, Control: papers})
	if got, want := own.report.LogEvidence, fitted(t, b, Options{Kernel: "se(x1)", Control: papers}).report.LogEvidence; math.Abs(got-want) > 0.01 {
		t.Errorf("evidence %v, want %v", got, want)
	}
	bundle := modelfile.New()
	if own.Store(bundle, true); bundle.Err() == nil {
		t.Error("a file that could not be opened was written")
	}
}

func TestSameBytesWhateverTheThreadsOrderOrProcess(t *testing.T) {
	for _, c := range []struct {
		name        string
		n, inducing int
	}{{"gaussian", 300, 0}, {"logistic", 100, 0}, {"gaussian", 1100, 9}, {"poisson", 600, 6}, {"softmax", 60, 6}} {
		o := Options{Site: likelihood(c.name), Inducing: c.inducing, Units: rows.Units{Standardized: true}, Control: hyper.Control{MaxIterations: 4}}
		b := observed(26, c.n, o.Site)
		p := modelOf(must(Fit(parallel.WithThreads(t.Context(), 1), rows.NewLocal(b), o)))
		if c.inducing == 0 {
			b = rows.Concat(b.Slice(7, c.n), b.Slice(0, 7))
		}
		file := stored(p)
		if !bytes.Equal(file, stored(modelOf(must(Fit(parallel.WithThreads(t.Context(), 5), rowstest.Wired{Source: rows.NewLocal(b)}, o))))) {
			t.Errorf("%v: the files differ", c)
		}
		query := b.X.Slice(0, 30)
		if !slices.Equal(slices.Concat(predict(p, query)), slices.Concat(predict(must(restored(file, o.Units, 2)), query))) {
			t.Errorf("%v: the restored model predicts something else", c)
		}
		var damaged *modelfile.Error
		if _, err := restored(file, o.Units, 3); !errors.As(err, &damaged) {
			t.Errorf("%v: another number of columns gave %v", c, err)
		}
	}
}

func TestSizeDecidesTheSolver(t *testing.T) {
	r := fitted(t, simulate(27, 6000, 1, sine), Options{Kernel: "se", Control: hyper.Control{MaxIterations: 1}}).Report()
	if r.Inducing == 0 || !noted(r, "sparse") {
		t.Errorf("%+v", r)
	}
	huge := rows.NewLazy(1e7, 1, nil)
	for _, o := range []Options{{Exact: true}, {Inducing: 1e7}} {
		o.Site = likelihood("gaussian")
		if _, err := Fit(t.Context(), huge, o); err == nil || !strings.Contains(err.Error(), "--inducing") {
			t.Errorf("got %v", err)
		}
	}
}

func TestIterationLimitAndCancellation(t *testing.T) {
	for _, o := range []Options{{}, {Inducing: 10}, {Site: likelihood("student_t")}} {
		b := observed(28, 80, likelihood("gaussian"))
		if o.MaxIterations = 1; fitted(t, b, o).report.Converged {
			t.Errorf("%+v converged in one iteration", o)
		}
		ctx, cancel := context.WithCancel(t.Context())
		o.Site, o.MaxIterations = cmp.Or(o.Site, likelihood("gaussian")), 0
		o.Progress = func(p hyper.Progress) {
			if p.Stage == "" {
				cancel()
			}
		}
		if _, err := Fit(ctx, rows.NewLocal(b), o); !errors.Is(err, context.Canceled) {
			t.Errorf("got %v", err)
		}
		cancel()
	}
}

func BenchmarkFit(b *testing.B) {
	surface := func(x []float64, e float64) float64 {
		return math.Sin(x[0]+x[1]) + x[2]*x[3]/2 + math.Tanh(x[4]-x[5]) + 0.2*e
	}
	for _, c := range []struct {
		name string
		n    int
		Options
	}{{"exact", 2000, Options{}}, {"robust", 400, Options{Site: likelihood("student_t")}}, {"sparse", 10000, Options{Inducing: 256}}} {
		data := simulate(29, c.n, 8, surface)
		b.Run(c.name, func(b *testing.B) {
			for b.Loop() {
				fitted(b, data, c.Options)
			}
		})
	}
}
