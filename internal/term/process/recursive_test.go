package process

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/internal/solve"
	"github.com/vgauss/vgauss/site"
)

// asMatrix adds nothing to a kernel, but leaves it without a state-space form.
const asMatrix = " + se(lengthscale=1, amplitude=1e-100)"

func TestTheRecursionAgreesWithTheMatrix(t *testing.T) {
	for name, text := range map[string]string{
		"gaussian":  "matern52(x1) + linear + matern12(x1) * seasonal(x1, harmonics=3)",
		"student_t": "matern32(x1) + white",
		"poisson":   "matern12(x1) * periodic(x1, lengthscale=3) + constant",
	} {
		t.Run(name, func(t *testing.T) {
			s, b := likelihood(name), observed(1, 200, likelihood(name))
			var found [2][]float64
			for way, text := range []string{text, text + asMatrix} {
				search, h := atStart(t, b, s, text)
				if _, form := exactShape(h, b.Len()); (form == nil) != (way == 1) {
					t.Fatalf("%s takes the wrong way", text)
				}
				on, l := search.solverFor(h), layout{start: h}
				bound, slopes := must(on.solve(t.Context(), h)), make([]float64, l.size())
				l.flatten(slopes, must(on.gradient(t.Context())))
				kept, curvature := on.keep(t.Context()).(*exact), on.curvature(t.Context(), l)
				curvature.MirrorLower()
				node, asked := kept.sitesOnly(), simulate(2, 9, 2, sine).X
				if err := node.prepare(t.Context()); err != nil {
					t.Fatal(err)
				}
				node.deriveCavities()
				mean, variance := predict(alone(h, node), asked)
				found[way] = slices.Concat([]float64{bound}, slopes, curvature.Data, kept.cavityMean, kept.cavityVariance, node.cavityMean,
					node.cavityVariance, mean, variance, node.Covariance(t.Context(), asked, nil).Data, node.Covariance(t.Context(), asked, b.X.Slice(0, 3)).Data)
				if way == 0 {
					checkGradient(t, search, l)
				}
			}
			if !floats.EqualApprox(found[0], found[1], 1e-5) {
				t.Errorf("they differ by %v", floats.Distance(found[0], found[1], math.Inf(1)))
			}
		})
	}
}

func TestTheRecursionTakesEveryMethod(t *testing.T) {
	b := observed(3, 150, likelihood("logistic"))
	for _, method := range []string{"ep", "laplace"} {
		o := Options{Site: likelihood("logistic"), Method: must(solve.ParseMethod(method)), Kernel: "matern32(x1, lengthscale=1, amplitude=2)"}
		got := raw(t, b, o)
		o.Kernel += asMatrix
		if want := raw(t, b, o); !floats.EqualApprox(slices.Concat(predict(got, b.X)), slices.Concat(predict(want, b.X)), 1e-3) ||
			math.Abs(got.report.LogEvidence-want.report.LogEvidence) > 1e-3 || got.function.(*exact).recursion == nil {
			t.Errorf("%s: the evidence is %v, not %v", method, got.report.LogEvidence, want.report.LogEvidence)
		}
	}
}

func TestTooManyHarmonicsRejectAStep(t *testing.T) {
	_, h := atStart(t, simulate(1, 9, 1, sine), likelihood("gaussian"), "periodic(lengthscale=1e-6)")
	if bound := must(newRegression(simulate(1, 300000, 1, sine)).solve(t.Context(), h)); !math.IsInf(bound, -1) {
		t.Errorf("the bound is %v", bound)
	}
}

// The level forgets in 20 steps, so a few hundred rows drawn at random look like noise.
func TestALongRoughSeriesIsFittedExactly(t *testing.T) {
	const n, added = 20000, 50
	level, noise := 0.0, simulate(2, n+added, 1, func(_ []float64, e float64) float64 { return 0.3 * e }).Y
	truth := series(1, n+added, 1, n/3.5, func(_ float64, _ []float64, e float64) float64 {
		level = 0.95*level + 0.3*e
		return level
	})
	b := &rows.Block{X: truth.X, Y: floats.AddTo(noise, noise, truth.Y)}
	p := fitted(t, b.Slice(0, n), Options{Kernel: "matern12"})
	if miss := errorAgainst(p, truth.Slice(0, n)); miss > 0.21 || p.report.Inducing > 0 || !p.report.Converged {
		t.Errorf("error %v, where the best is 0.203: %+v", miss, p.report)
	}
	loaded := must(restored(stored(p), p.units, 1))
	if !slices.Equal(slices.Concat(predict(p, b.X.Slice(n-9, n+9))), slices.Concat(predict(loaded, b.X.Slice(n-9, n+9)))) {
		t.Error("the restored model predicts something else")
	}
	updated := must(update(t, loaded, rows.NewLocal(b.Slice(n, n+added)), nil))
	if miss := errorAgainst(updated, truth.Slice(n, n+added)); miss > 0.27 {
		t.Errorf("error %v on the added rows", miss)
	}
}

// A working day has two peaks and a weekend none, which takes many harmonics of the week.
func TestALongSeriesFindsItsSeasonsAndTheirHarmonics(t *testing.T) {
	if testing.Short() {
		t.Skip("it compares a dozen kernels")
	}
	const perDay, days = 12, 126
	b := series(3, (days+7)*perDay, 1, 36*perDay, func(step float64, _ []float64, e float64) float64 {
		y := math.Sin(2*math.Pi*step/perDay) + 0.1*e
		if int(step)/perDay%7 < 5 {
			y += math.Pow(math.Sin(2*math.Pi*step/perDay), 2)
		}
		return y
	})
	p := fitted(t, b.Slice(0, days*perDay), Options{Units: timeUnits(36, true)})
	if miss := errorAgainst(p, b.Slice(days*perDay, b.Len())); miss > 0.125 || strings.Count(p.report.Kernel, "seasonal") != 2 {
		t.Errorf("error %v under %s", miss, p.report.Kernel)
	}
}

func TestALongSmoothCurveKeepsTheSmoothestKernel(t *testing.T) {
	if testing.Short() {
		t.Skip("it fits 1,000 rows as a matrix")
	}
	if p := fitted(t, simulate(1, 1000, 1, sine), Options{}); p.report.Kernel != "se" {
		t.Errorf("the kernel is %s", p.report.Kernel)
	}
}

// All rows prefer a smooth kernel here, and the part of them on which "se" is then tried would prefer a series.
func TestFewerRowsDoNotBringBackASeries(t *testing.T) {
	if testing.Short() {
		t.Skip("it fits 1,100 rows as a matrix")
	}
	r := rand.New(rand.NewPCG(0, 2))
	b := simulate(0, 1100, 1, func(x []float64, _ float64) float64 { return site.Draw(r, site.Logistic(), 1, math.Sin(x[0])) })
	if p := fitted(t, b, Options{Site: site.Logistic()}); strings.Contains(p.report.Kernel, "+") {
		t.Errorf("the kernel is %s", p.report.Kernel)
	}
}
