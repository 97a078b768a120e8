package process

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/diff/fd"
	"gonum.org/v1/gonum/floats"

	"github.com/vgauss/vgauss/internal/hyper"
	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/site"
)

func TestTheLengthscalesPriorIsADensityWithItsGradient(t *testing.T) {
	_, h := atStart(t, simulate(1, 10, 2, sine), likelihood("gaussian"), "se(amplitude=1)")
	at := func(x []float64) lengthscalePrior {
		moved := h
		moved.kernel = h.kernel.With([]float64{0, x[0], x[1]})
		return moved.lengthscalePrior()
	}
	const step = 0.5
	total := 0.0
	for a := -20.0; a < 20; a += step {
		for b := -20.0; b < 20; b += step {
			total += step * step * math.Exp(at([]float64{a, b}).logDensity)
		}
	}
	x := []float64{-1, 3.5}
	want := fd.Gradient(nil, func(x []float64) float64 { return at(x).logDensity }, x, &fd.Settings{Formula: fd.Central})
	if math.Abs(total-1) > 2e-3 || !floats.EqualApprox(at(x).slopes, want, 1e-6) {
		t.Errorf("it integrates to %v; slopes %v, want %v", total, at(x).slopes, want)
	}
}

func TestNarrowAndWidePriorsAreNormalised(t *testing.T) {
	for _, sd := range []float64{1e-3, 0.05, 3} {
		if got, want := logNormaliser(hyper.Parameter{Value: 2, Prior: hyper.Normal(2, sd)}), math.Log(sd*math.Sqrt(2*math.Pi)); math.Abs(got-want) > 1e-3 {
			t.Errorf("sd %v: got %v, want %v", sd, got, want)
		}
	}
}

// With two hyperparameters, a grid gives the evidence, the noise's interval and the predictive variance.
func TestIntegrationMatchesAGrid(t *testing.T) {
	b, query := simulate(2, 14, 1, sine), simulate(3, 1, 1, func(x []float64, _ float64) float64 { x[0] = 4; return 0 })
	const text, step = "matern52(lengthscale=2)", 0.05
	p := raw(t, b, Options{Site: likelihood("gaussian"), Kernel: text})
	s := must(newSearch(t.Context(), rows.NewLocal(b), Options{Site: likelihood("gaussian"), Kernel: text}))
	best := must(s.learn(must(s.findStarts())[0].start))
	l, on, interval := layout{start: best.setting}, newRegression(s.sample), p.mixture.Hyperparameters.Intervals(0.9)[0]
	var total, covered, first, second float64
	for amplitude := -2.5; amplitude < 3; amplitude += 2 * step {
		for noise := -4.0; noise < 0; noise += step {
			theta := []float64{amplitude, noise}
			logMass := must(on.solve(t.Context(), l.setting(theta)))
			for i, q := range best.parameters {
				logPrior, _ := q.Prior(theta[i])
				logMass += logPrior - logNormaliser(q)
			}
			f, mass := on.keep(t.Context()), 2*step*step*math.Exp(logMass)
			if err := f.prepare(t.Context()); err != nil {
				t.Fatal(err)
			}
			mean, variance := predict(alone(l.setting(theta), f), query.X)
			total, first, second = total+mass, first+mass*mean[0], second+mass*(variance[0]+mean[0]*mean[0])
			if math.Exp(noise) > interval.Lower && math.Exp(noise) < interval.Upper {
				covered += mass
			}
		}
	}
	_, variance := predict(p, query.X)
	want := second/total - first*first/total/total
	if math.Abs(best.marginalEvidence()-math.Log(total)) > 0.25 || math.Abs(covered/total-0.9) > 0.03 || math.Abs(variance[0]/want-1) > 0.05 {
		t.Errorf("evidence %v, want %v; the interval holds %v; variance %v, want %v", best.marginalEvidence(), math.Log(total), covered/total, variance[0], want)
	}
}

func TestEverythingLearnedHasAnInterval(t *testing.T) {
	for _, name := range []string{"student_t", "negative_binomial", "ordinal"} {
		p := fitted(t, observed(4, 30, likelihood(name)), Options{Site: likelihood(name), Kernel: "rq + periodic(x1)"})
		learned := map[string]bool{}
		for _, h := range p.report.Hyperparameters {
			learned[h.Name] = h.Learned
		}
		for _, q := range p.Site().Parameters() {
			learned["likelihood."+q.Name] = q.Learned
		}
		d := p.mixture.Hyperparameters
		for k, interval := range d.Intervals(0.95) {
			if !learned[d.Readouts[k].Name] || !(interval.Lower < interval.Median && interval.Median < interval.Upper) {
				t.Errorf("%s: %s has %+v", name, d.Readouts[k].Name, interval)
			}
			delete(learned, d.Readouts[k].Name)
		}
		for left, isLearned := range learned {
			if isLearned {
				t.Errorf("%s: %s has no interval", name, left)
			}
		}
	}
}

func TestNodesDoNotStoreTheRows(t *testing.T) {
	b := simulate(5, 60, 20, sine)
	p := fitted(t, b, Options{})
	mode, nodes := stored(alone(p.setting, p.function)), len(p.mixture.Components())
	if each := (len(stored(p)) - len(mode)) / nodes; nodes < 20 || each > 8*60*20/3 {
		t.Errorf("%d nodes take %d bytes each", nodes, each)
	}
}

func TestTheTraceTermsGradient(t *testing.T) {
	s, h := atStart(t, simulate(6, 40, 2, sine), site.Gaussian(0.3), "matern32 + se")
	h.inducing, h.fitMean = rows.AsDense(simulate(7, 6, 2, sine).X), false
	on, l := &collapsed{primal{source: s.source}}, layout{start: h}
	term := func(x []float64) float64 {
		must(on.solve(t.Context(), l.setting(x)))
		must(on.gradient(t.Context()))
		return on.lost / 2
	}
	x := h.kernel.Values()
	want := fd.Gradient(nil, term, x, &fd.Settings{Formula: fd.Central})
	term(x)
	if got := on.traceSlopes(t.Context()); !floats.EqualApprox(got, want, 1e-4) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestInducingInputsThinOutGradually(t *testing.T) {
	for _, name := range []string{"gaussian", "logistic"} {
		o, before := Options{Site: likelihood(name), Units: rows.Units{}.Completed(8)}, 0
		for n := 1000; n < 1e6; n += n / 20 {
			m := must(o.inducingFor(n))
			if before == 0 && m > 0 && m < n/6 || before > 0 && (m > before || m < before*9/10) {
				t.Fatalf("%s: %d inducing inputs follow %d at %d rows", name, m, before, n)
			}
			before = m
		}
	}
}
