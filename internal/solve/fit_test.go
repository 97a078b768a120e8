package solve

import (
	"context"
	"errors"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/hyper"
	"github.com/vgauss/vgauss/internal/modelfile"
	"github.com/vgauss/vgauss/internal/posterior"
	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/internal/rows/rowstest"
	"github.com/vgauss/vgauss/site"
)

// separated has an intercept, x = ±1 … ±10, and y = [x > 0].
func separated() *rows.Block {
	b, x := new(rows.Block), dense.New(20, 2)
	for i := range 20 {
		copy(x.Row(i), []float64{1, float64(i - 10 + i/10)})
		b.Y = append(b.Y, float64(i/10))
	}
	b.X = rows.Dense{Matrix: x}
	return b
}

func TestImproperPosteriorIsAnError(t *testing.T) {
	collinear, level := simulate(1, 30, 3, "logistic", 1), simulate(2, 200, 3, "logistic", 1)
	for i := range 30 {
		rows.AsDense(collinear.X).Set(i, 2, 0.3*rows.AsDense(collinear.X).At(i, 1))
	}
	for i, y := range level.Y {
		rows.AsDense(level.X).Set(i, 2, y*float64(i%2))
	}
	for name, b := range map[string]*rows.Block{
		"separated": separated(), "collinear": collinear, "a level with one class": level, "few rows": simulate(1, 5, 20, "logistic", 1),
	} {
		for _, method := range conformingMethods {
			if _, err := Fit(t.Context(), problemOf(b, "logistic", "flat"), by(method)); !errors.Is(err, ErrImproper) {
				t.Errorf("%s by %s: the error is %v", name, method, err)
			}
		}
	}
}

func TestOffsetsAndLargeCounts(t *testing.T) {
	b := simulate(1, 200, 2, "poisson", 1)
	for i := range b.Y {
		b.Offset = append(b.Offset, math.Log([]float64{10, 1000}[i%2]))
		b.Y[i] = math.Round(math.Exp(1 + rows.AsDense(b.X).At(i, 1) + b.Offset[i]))
	}
	p := converged(t, problemOf(b, "poisson", "gaussian(scale=2.5)"), Options{})
	allNear(t, "the mean", p.Mean, []float64{1, 1}, 1e-3)
	if p.Report.Evaluations > 5 {
		t.Errorf("%d evaluations", p.Report.Evaluations)
	}
}

// counted counts the passes over a source.
type counted struct {
	rows.Source
	passes int
}

func (c *counted) Sum(ctx context.Context, pass rows.Pass) ([]float64, error) {
	c.passes++
	return c.Source.Sum(ctx, pass)
}

func TestGaussianLikelihoodNeedsOnePass(t *testing.T) {
	problem := problemOf(simulate(1, 200, 12, "gaussian", 1), "gaussian", "student_t(df=2)")
	source := &counted{Source: problem.Source}
	problem.Source = source
	if converged(t, problem, Options{}); source.passes != 1 {
		t.Errorf("%d passes", source.passes)
	}
}

func TestNearlyNoiseFreeTarget(t *testing.T) {
	for _, noise := range []float64{1e-5, 0} {
		b := simulate(1, 3000, 3, "gaussian", 0)
		for i := range b.Y {
			b.Y[i] = 1e4 + 2*rows.AsDense(b.X).At(i, 1) + noise*b.Y[i]
		}
		p := converged(t, problemOf(b, "gaussian", "gaussian(scale=1e4)"), Options{})
		allNear(t, "the mean", p.Mean, []float64{1e4, 2, 0}, 1e-6)
		near(t, "the noise", scaleOf(p.Site), max(noise, 2e-6), 5e-7)
	}
}

func TestWarmStartMatchesAFreshFitInFewerEvaluations(t *testing.T) {
	b := simulate(1, 2000, 10, "logistic", 3)
	earlier := converged(t, problemOf(b.Slice(0, 1980), "logistic", "gaussian(scale=2.5)"), Options{})
	problem := problemOf(b, "logistic", "gaussian(scale=2.5)")
	fresh, warm := converged(t, problem, Options{}), converged(t, problem, Options{Start: earlier})
	sameFit(t, "warm", warm, fresh, 1e-6)
	if warm.Report.Evaluations >= fresh.Report.Evaluations {
		t.Errorf("%d evaluations, and %d afresh", warm.Report.Evaluations, fresh.Report.Evaluations)
	}
}

func TestPosteriorAsFactorAddsRowsExactly(t *testing.T) {
	for _, d := range []int{4, 40} {
		b := simulate(1, 25, d, "gaussian", 1)
		first := converged(t, problemOf(b.Slice(0, 15), "gaussian(scale=1)", "gaussian(scale=2)"), Options{})
		second := converged(t, Problem{Source: rows.NewLocal(b.Slice(15, 25)), Site: first.Site, Factor: first.Factor()}, Options{})
		second.Report.LogEvidence += first.Report.LogEvidence
		sameFit(t, "in two parts", second, converged(t, problemOf(b, "gaussian(scale=1)", "gaussian(scale=2)"), Options{}), 1e-9)
	}
}

func TestFilterOnIdentityRowsIsAPrior(t *testing.T) {
	b := simulate(1, 20, 6, "gaussian", 1)
	for _, method := range []string{"gkl", "vb", "ep"} {
		problem := problemOf(b, "gaussian(scale=1)", "flat")
		problem.Terms = []Term{{Site: site.Laplace(0.3), Operator: rows.NewOperator(dense.Serial, rows.Dense{Matrix: dense.Identity(6)})}}
		sameFit(t, method, converged(t, problem, tightly(method)), converged(t, problemOf(b, "gaussian(scale=1)", "laplace(scale=0.3)"), tightly(method)), 1e-5)
	}
}

func TestStoredPosteriorIsTheSame(t *testing.T) {
	for _, c := range []struct {
		likelihood, form string
		d                int
	}{{"student_t", "full", 3}, {"logistic", "full", 40}, {"softmax", "full", 3}, {"softmax", "chevron", 3}, {"softmax", "diagonal", 3}} {
		problem := problemOf(simulate(1, 15, c.d, c.likelihood, 1), c.likelihood, "gaussian")
		problem.Priors[0].Separate = true
		problem.Priors = append(problem.Priors, Prior{Coefficients: []int{0}, Site: site.Gaussian(10)})
		p, bundle := converged(t, problem, formed(c.form)), modelfile.New()
		p.Store(bundle)
		restored := must(Restore(bundle))
		sameFit(t, "restored", restored, p, 0)

		options := formed(c.form)
		options.Start = restored
		again := converged(t, restored.Refit(problem, false), options)
		sameFit(t, "refitted", again, p, 1e-2)
		bundle.PutFloats("mean", p.Mean[1:])
		if _, err := Restore(bundle); err == nil {
			t.Error("a short mean is restored")
		}
	}
}

func TestCancellationEndsAFit(t *testing.T) {
	for _, d := range []int{5, 100} {
		ctx, cancel := context.WithCancel(t.Context())
		options := Options{Control: hyper.Control{Progress: func(hyper.Progress) { cancel() }}}
		if _, err := Fit(ctx, problemOf(simulate(1, 30, d, "logistic", 3), "logistic", "gaussian"), options); !errors.Is(err, context.Canceled) {
			t.Errorf("the error is %v", err)
		}
		cancel()
	}
}

func TestBadProblemsAreErrors(t *testing.T) {
	unit := site.Gaussian(1)
	for name, spoil := range map[string]func(p *Problem){
		"no rows":       func(p *Problem) { p.Source = nil },
		"a third class": func(p *Problem) { p.Source.(*rows.Local).Whole().Y[7] = 2 },
		"bounded support": func(p *Problem) {
			p.Site = site.FromLikelihood(func(f, y float64) float64 { return math.Log(max(0, 50-math.Abs(f-y))) })
		},
		"no site":         func(p *Problem) { p.Site = nil },
		"two rests":       func(p *Problem) { p.Priors = append(p.Priors, p.Priors[0]) },
		"out of range":    func(p *Problem) { p.Priors[0].Coefficients = []int{3} },
		"listed twice":    func(p *Problem) { p.Priors[0].Coefficients = []int{1, 1} },
		"too few scales":  func(p *Problem) { p.Priors[0].Separate, p.Priors[0].Scales = true, []float64{1} },
		"other columns":   func(p *Problem) { p.Terms = []Term{{Site: unit, Operator: rows.Differences(1, 4)}} },
		"too few targets": func(p *Problem) { p.Terms = []Term{{Site: unit, Operator: rows.Differences(1, 3), Y: []float64{1}}} },
		"singular factor": func(p *Problem) { p.Factor = &Factor{Covariance: mat.NewSymDense(3, nil)} },
		"NaN in an input": func(p *Problem) { rows.AsDense(p.Source.(*rows.Local).Whole().X).Set(2, 1, math.NaN()) },
		"softmax and term": func(p *Problem) {
			p.Site, p.Terms = site.Softmax(2), []Term{{Site: unit, Operator: rows.Differences(1, 3)}}
		},
	} {
		problem := problemOf(simulate(1, 10, 3, "logistic", 1), "logistic", "gaussian(scale=1)")
		spoil(&problem)
		if _, err := Fit(t.Context(), problem, Options{}); err == nil {
			t.Errorf("%s: no error", name)
		}
	}
}

func TestLogJointIsTheSumOfLogDensities(t *testing.T) {
	for _, likelihood := range []string{"laplace(scale=0.5)", "poisson", "softmax"} {
		b := decorate(simulate(1, 30, 3, likelihood, 1))
		b.Extra = nil
		problem := problemOf(b, likelihood, "student_t(scale=2)")
		k := site.Predictors(problem.Site)
		draws := rows.AsDense(simulate(2, 60, 3*k, "gaussian", 1).X)
		want, f := make([]float64, draws.Rows), make([]float64, k)
		for at := range want {
			for _, w := range draws.Row(at) {
				want[at] += problem.Priors[0].Site.LogDensity(0, 1, w)
			}
			for i, y := range b.Y {
				for class := range f {
					f[class] = floats.Dot(rows.AsDense(b.X).Row(i), draws.Row(at)[3*class:][:3]) + b.Offset[i]
				}
				if k > 1 {
					want[at] += b.Weight[i] * (f[int(y)] - floats.LogSumExp(f))
				} else {
					want[at] += b.Weight[i] * problem.Site.LogDensity(y, 1, f[0])
				}
			}
		}
		allNear(t, likelihood, must(LogJoint(t.Context(), problem, draws.Gonum())), want, 1e-6)
		problem.Source = rowstest.Wired{Source: rows.NewLocal(sparseOf(b))}
		allNear(t, "sparse "+likelihood, must(LogJoint(t.Context(), problem, draws.Gonum())), want, 1e-6)
	}
}

func TestCavitiesAgreeWithRefits(t *testing.T) {
	for _, c := range []struct {
		likelihood, method string
		tolerance          float64
	}{
		{"gaussian(scale=1)", "gkl", 1e-9}, {"logistic", "gkl", 0.03}, {"logistic", "ep", 0.03}, {"poisson", "laplace", 0.03},
		{"student_t(scale=1)", "gkl", 0.03}, {"softmax", "gkl", 0.05},
	} {
		b := simulate(1, 60, 3, c.likelihood, 1)
		b.Offset, b.Extra = slices.Repeat([]float64{0}, 60), slices.Repeat([]float64{0.1}, 60)
		p := converged(t, problemOf(b, c.likelihood, "gaussian(scale=1)"), by(c.method))
		k := p.Function().Outputs()
		mean, variance := make([]float64, 60*k), make([]float64, 60*k*k)
		if err := p.Cavities(t.Context(), b, mean, variance); err != nil {
			t.Fatal(err)
		}
		for i := range 5 {
			refit := converged(t, problemOf(without(b, i), c.likelihood, "gaussian(scale=1)"), by(c.method))
			m, v := make([]float64, k), dense.New(k, k)
			refit.Function().Marginals(b.X.Slice(i, i+1), m, v.Data, new(rows.Scratch))
			allNear(t, "a joint covariance", refit.Function().Covariance(t.Context(), b.X.Slice(i, i+1), nil).Data, v.Data, 1e-10)
			v.AddDiagonal(0.1)
			allNear(t, c.likelihood+": the mean", mean[i*k:][:k], m, c.tolerance)
			allNear(t, c.likelihood+": the variance", variance[i*k*k:][:k*k], v.Data, c.tolerance)
		}
	}
	b := simulate(1, 20, 3, "logistic", 1)
	p := converged(t, problemOf(b, "logistic", "gaussian(scale=1)"), formed("diagonal"))
	if err := p.Cavities(t.Context(), b, nil, nil); !errors.Is(err, posterior.ErrNoCavity) {
		t.Errorf("a diagonal covariance gives %v", err)
	}
}

func TestSoftmaxOfTwoClassesIsLogistic(t *testing.T) {
	b := simulate(1, 300, 3, "logistic", 2)
	binary := converged(t, problemOf(b, "logistic", "gaussian(scale=2)"), Options{})
	problem := Problem{Source: rows.NewLocal(b), Site: site.Softmax(2), Priors: []Prior{{Site: site.Gaussian(math.Sqrt2)}}}
	joint, independent, diagonal := converged(t, problem, Options{}), converged(t, problem, formed("chevron")), converged(t, problem, formed("diagonal"))
	near(t, "the evidence", joint.Report.LogEvidence, binary.Report.LogEvidence, 0.02)
	for _, p := range []*Posterior{joint, independent, diagonal} {
		allNear(t, "the contrast", floats.SubTo(make([]float64, 3), p.Mean[3:], p.Mean[:3]), binary.Mean, 0.02)
	}
	if !joint.Exact || independent.Exact || diagonal.Exact ||
		!slices.IsSorted([]float64{diagonal.Report.LogEvidence, independent.Report.LogEvidence, joint.Report.LogEvidence}) {
		t.Errorf("joint %+v, independent %+v, diagonal %+v", joint.Report, independent.Report, diagonal.Report)
	}
}

// With one entry a row, independent classes have a diagonal covariance.
func TestDiagonalSoftmaxAgreesWithIndependentClasses(t *testing.T) {
	b := decorate(simulate(1, 90, 5, "softmax", 2))
	x := rows.AsDense(b.X)
	for at := range x.Data {
		if at%5 != at/5%3 {
			x.Data[at] = 0
		}
	}
	b = sparseOf(b)
	problem := problemOf(b, "softmax", "laplace(scale=1)")
	independent, diagonal := converged(t, problem, formed("chevron")), converged(t, problem, formed("diagonal"))
	sameFit(t, "diagonal", diagonal, independent, 1e-3)
	var marginals [2][]float64
	for i, p := range []*Posterior{independent, diagonal} {
		marginals[i] = make([]float64, 90*12)
		p.Function().Marginals(b.X, marginals[i][:90*3], marginals[i][90*3:], new(rows.Scratch))
	}
	allNear(t, "the marginals", marginals[1], marginals[0], 5e-3)
}

func TestEPSaysWhenItHasNotConverged(t *testing.T) {
	options := by("ep")
	options.MaxIterations = 2
	r := must(Fit(t.Context(), problemOf(simulate(1, 20, 3, "cauchy", 3), "cauchy(scale=0.1)", "gaussian(scale=3)"), options)).Report
	if r.Converged || r.IsLowerBound || len(r.Notes) != 1 {
		t.Errorf("the report is %+v", r)
	}
}
