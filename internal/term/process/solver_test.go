package process

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/diff/fd"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distmv"

	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/hyper"
	"github.com/vgauss/vgauss/internal/kernel"
	"github.com/vgauss/vgauss/internal/posterior"
	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/site"
)

// atStart returns a search over b with close inner solves, and hyperparameters to evaluate.
func atStart(t *testing.T, b *rows.Block, s site.Site, text string) (*search, setting) {
	search := must(newSearch(t.Context(), rows.NewLocal(b), Options{Site: s}))
	search.inner.options.Tolerance = 1e-13
	h := setting{mean: 0.2, fitMean: outputs(s) == 1}.withKernel(must(kernel.Parse(text, kernel.Domain{Units: search.Units})))
	if h.site, _ = startSite(s, b); !h.fitMean {
		h.mean = 0
	}
	return search, h
}

func TestGradientsOfEverySolver(t *testing.T) {
	for _, name := range []string{"gaussian", "student_t", "laplace", "logistic", "negative_binomial", "ordinal", "softmax"} {
		for _, inducing := range []int{0, 5} {
			s := likelihood(name)
			if inducing == 0 && outputs(s) > 1 {
				continue
			}
			t.Run(fmt.Sprint(name, inducing), func(t *testing.T) {
				search, h := atStart(t, observed(1, 30, s), s, "se + white")
				l := layout{start: h}
				if inducing > 0 {
					l.start.inducing, l.moves = rows.AsDense(simulate(2, inducing, 2, sine).X), []move{{1, 0.5}, {0, 2}}
				}
				checkGradient(t, search, l)
				if search.inner.options.Method = propagation; propagation.Check(s) == nil && s.Traits().LogConcave && !s.Traits().Quadratic {
					checkGradient(t, search, l)
				}
			})
		}
	}
}

func TestGradientOfAnIllConditionedSparseFit(t *testing.T) {
	s := likelihood("gaussian")
	search, h := atStart(t, simulate(1, 40, 1, sine), s, "se")
	h.inducing = dense.ByRow(6, 1, []float64{-1, -0.999, 0, 0.001, 1, 2})
	h.site = h.site.WithFree([]float64{math.Log(0.05)})
	on := &collapsed{primal{source: search.source}}
	if must(on.solve(t.Context(), h)); !on.whiten {
		t.Fatal("nearly equal inducing inputs should have each block whitened")
	}
	checkGradient(t, search, layout{start: h})
}

func TestGradientOfIndependentClasses(t *testing.T) {
	s := likelihood("softmax").WithClasses(26)
	search, h := atStart(t, observed(1, 20, s), s, "matern12")
	h.inducing = rows.AsDense(simulate(2, 20, 2, sine).X)
	checkGradient(t, search, layout{start: h})
}

func checkGradient(t *testing.T, s *search, l layout) {
	on := s.solverFor(l.start)
	var x []float64
	for _, p := range l.parameters(1) {
		x = append(x, p.Value)
	}
	want := fd.Gradient(nil, func(x []float64) float64 { return must(on.solve(t.Context(), l.setting(x))) }, x, &fd.Settings{Formula: fd.Central, Step: 1e-4})
	must(on.solve(t.Context(), l.start))
	got := make([]float64, len(x))
	if l.flatten(got, must(on.gradient(t.Context()))); !floats.EqualApprox(got, want, 3e-4) {
		t.Errorf("got  %.5f\nwant %.5f", got, want)
	}
}

func TestExactRegressionMatchesTheTextbook(t *testing.T) {
	const n, noise = 25, 0.09
	all := simulate(3, n+4, 2, sine)
	x := rows.AsDense(all.X)
	k := mat.NewSymDense(n+4, nil)
	for i := range n + 4 {
		for j := range i + 1 {
			k.SetSym(i, j, 4*math.Exp(-math.Pow(floats.Distance(x.Row(i), x.Row(j), 2)/1.5, 2)/2))
		}
	}
	var seen []int
	for i := range n {
		k.SetSym(i, i, k.At(i, i)+noise)
		seen = append(seen, i)
	}
	prior, _ := distmv.NewNormal(make([]float64, n+4), k, nil)
	marginal, _ := prior.MarginalNormal(seen, nil)
	posterior, _ := prior.ConditionNormal(seen, all.Y[:n], nil)
	var want mat.SymDense
	posterior.CovarianceMatrix(&want)

	p := raw(t, all.Slice(0, n), Options{Site: site.Gaussian(0.3), Kernel: "se(lengthscale=1.5, amplitude=2)"})
	mean, _ := predict(p, all.X.Slice(n, n+4))
	joint := p.Covariance(t.Context(), all.X.Slice(n, n+4), nil)
	if got := p.Report().LogEvidence; math.Abs(got-marginal.LogProb(all.Y[:n])) > 1e-6 ||
		!floats.EqualApprox(mean, posterior.Mean(nil), 1e-7) || !mat.EqualApprox(joint.Gonum(), &want, 1e-7) {
		t.Errorf("evidence %v, mean %v, covariance %v", got, mean, joint.Data)
	}
}

// fixedOptions leave nothing to learn but inducing inputs.
func fixedOptions(name string) Options {
	return Options{Site: likelihood(name).Fixed(), Kernel: "matern52(lengthscale=1, amplitude=1)"}
}

func TestSparseOnEveryRowIsExact(t *testing.T) {
	for _, name := range []string{"gaussian(scale=0.3)", "student_t(scale=0.3)", "poisson"} {
		o := fixedOptions(name)
		b, query := observed(4, 20, o.Site), simulate(5, 6, 2, sine).X
		exact := raw(t, b, o)
		o.Inducing = 20
		sparse := raw(t, b, o)
		if got, want := sparse.report.LogEvidence, exact.report.LogEvidence; math.Abs(got-want) > 1e-4 {
			t.Errorf("%s: evidence %v, want %v", name, got, want)
		}
		for _, other := range []rows.Matrix{nil, query.Slice(1, 4)} {
			got, want := sparse.Covariance(t.Context(), query, other), exact.Covariance(t.Context(), query, other)
			if !floats.EqualApprox(got.Data, want.Data, 1e-3) {
				t.Errorf("%s: covariance %v, want %v", name, got.Data, want.Data)
			}
		}
		got, want := make([]float64, 40), make([]float64, 40)
		if sparse.Cavities(t.Context(), b, got[:20], got[20:]) != nil || exact.Cavities(t.Context(), b, want[:20], want[20:]) != nil ||
			!floats.EqualApprox(got, want, 1e-3) {
			t.Errorf("%s: cavities %v, want %v", name, got, want)
		}
	}
}

func TestJointCovarianceHoldsTheMarginals(t *testing.T) {
	for _, name := range []string{"student_t(df=1, scale=0.05)", "softmax"} {
		o := fixedOptions(name)
		o.Kernel += " + white(amplitude=0.05)"
		o.MaxIterations = 20
		p, query := raw(t, observed(6, 40, o.Site), o), simulate(7, 3, 2, sine).X
		_, variance := predict(p, query)
		joint, k := p.Covariance(t.Context(), query, nil), p.Outputs()
		for i := range 3 {
			if own := joint.View(i*k, i*k, k, k).Clone().Data; !floats.EqualApprox(own, variance[i*k*k:][:k*k], 1e-9) {
				t.Errorf("%s: %v, want %v", name, own, variance[i*k*k:][:k*k])
			}
		}
	}
}

func TestCavitiesOfRegressionAreRefits(t *testing.T) {
	o := fixedOptions("gaussian(scale=0.3)")
	b := observed(8, 12, o.Site)
	b.Weight[0], b.Weight[1], b.Weight[2] = 3, 0.5, 0
	mean, variance := make([]float64, 12), make([]float64, 12)
	if err := raw(t, b, o).Cavities(t.Context(), b, mean, variance); err != nil {
		t.Fatal(err)
	}
	for i := range 4 {
		without := *b
		without.Weight = slices.Clone(b.Weight)
		without.Weight[i] = max(b.Weight[i]-1, 0)
		m, v := predict(raw(t, &without, o), b.X.Slice(i, i+1))
		if !floats.EqualApprox([]float64{mean[i], variance[i]}, []float64{m[0] + b.Offset[i], v[0]}, 1e-8) {
			t.Errorf("row %d: %v and %v, want %v and %v", i, mean[i], variance[i], m[0]+b.Offset[i], v[0])
		}
	}
}

func TestSoftmaxCavitiesAreNearRefits(t *testing.T) {
	o := fixedOptions("softmax")
	b := observed(8, 24, o.Site)
	b.Weight = nil
	mean, variance := make([]float64, 24*3), make([]float64, 24*9)
	if err := raw(t, b, o).Cavities(t.Context(), b, mean, variance); err != nil {
		t.Fatal(err)
	}
	m, v := predict(raw(t, b.Slice(1, 24), o), b.X.Slice(0, 1))
	if !floats.EqualApprox(mean[:3], m, 0.05) || !floats.EqualApprox(variance[:9], v, 0.05) {
		t.Errorf("got %v and %v, want %v and %v", mean[:3], variance[:9], m, v)
	}
}

func TestAWeightIsARepeatedRow(t *testing.T) {
	for _, inducing := range []int{0, 12} {
		b := simulate(9, 30, 2, sine)
		repeated := rows.Concat(b, b.Slice(0, 10))
		b.Weight = slices.Concat(slices.Repeat([]float64{2}, 10), slices.Repeat([]float64{1}, 20))
		o := Options{Inducing: inducing}
		if got, want := fitted(t, b, o).report.LogEvidence, fitted(t, repeated, o).report.LogEvidence; math.Abs(got-want) > 0.05 {
			t.Errorf("%d inducing inputs: %v, want %v", inducing, got, want)
		}
	}
}

func TestUpdateIsAFreshFitAtTheSameHyperparameters(t *testing.T) {
	for _, name := range []string{"gaussian", "logistic", "softmax"} {
		for _, inducing := range []int{0, 8} {
			o := Options{Site: likelihood(name), Inducing: inducing, Control: hyper.Control{MaxIterations: 10}}
			all := observed(10, 60, o.Site)
			previous, added := rows.NewLocal(all.Slice(0, 50)), rows.NewLocal(all.Slice(50, 60))
			old := fitted(t, previous.Whole(), o)
			updated, err := update(t, old, added, nil)
			if needs := old.report.Inducing > 0 && name != "gaussian"; needs != errors.Is(err, posterior.ErrNeedPrevious) {
				t.Fatalf("%s, %d inducing inputs: %v", name, inducing, err)
			} else if needs {
				updated = must(update(t, old, added, previous))
			}
			fresh := must(must(newSearch(t.Context(), rows.NewLocal(all), Options{Site: o.Site})).settle(optimum{setting: old.setting}))
			if err := fresh.function.prepare(t.Context()); err != nil {
				t.Fatal(err)
			}
			got, _ := predict(alone(updated.setting, updated.function), all.X)
			want, _ := predict(alone(fresh.setting, fresh.function), all.X)
			if !slices.Equal(slices.Concat(predict(updated, all.X)), slices.Concat(predict(must(restored(stored(updated), old.units, 2)), all.X))) {
				t.Errorf("%s, %d inducing inputs: the restored update predicts something else", name, inducing)
			}
			tolerance := 1e-6
			if name == "softmax" { // its bound is itself found by iteration
				tolerance = 1e-5
			}
			if !floats.EqualApprox(got, want, tolerance) || math.Abs(updated.report.LogEvidence-fresh.bound) > 1e-6 {
				t.Errorf("%s, %d inducing inputs: evidence %v, want %v; means %v apart", name, inducing,
					updated.report.LogEvidence, fresh.bound, floats.Distance(got, want, math.Inf(1)))
			}
		}
	}
}
