package solve

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/vgauss/vgauss/internal/covar"
	"github.com/vgauss/vgauss/internal/hyper"
	"github.com/vgauss/vgauss/internal/parallel"
	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/site"
)

func matrixFreeForm(form string) Options {
	options := formed(form)
	options.matrixFree = true
	return options
}

// scattered returns sparse rows with an intercept, and a target from the likelihood.
func scattered(seed uint64, n, d, perRow int, likelihood string) *rows.Block {
	random, s := rand.New(rand.NewPCG(seed, 1)), siteOf(likelihood)
	h, y := &rows.Sparse{Cols: d, Starts: []int{0}}, make([]float64, n)
	for i := range y {
		f := 0.0
		for j := 0; j < d; j += 1 + random.IntN(2*d/perRow) {
			v := 1.0
			if j > 0 {
				v = random.Float64()
			}
			h.Index, h.Values = append(h.Index, int32(j)), append(h.Values, v)
			f += v * math.Sin(float64(j))
		}
		h.Starts, y[i] = append(h.Starts, len(h.Index)), site.Draw(random, s, 1, f)
	}
	return &rows.Block{X: h, Y: y}
}

func TestMatrixFreeReachesTheDenseOptimumOnHardProblems(t *testing.T) {
	for seed, c := range [][2]string{
		{"logistic", "gaussian(scale=30)"}, {"poisson", "laplace(scale=1)"}, {"laplace(scale=0.05)", "laplace(scale=0.5)"},
		{"gaussian(scale=0.01)", "gaussian(scale=1)"}, {"probit", "gaussian"}, {"gaussian", "gaussian"},
	} {
		for _, n := range []int{25, 200} {
			problem := problemOf(scattered(uint64(seed), n, 40, 6, c[0]), c[0], c[1])
			for _, form := range []string{"diagonal", "banded(k=4,reorder=false)", "chevron(k=4,reorder=false)"} {
				options, dense := matrixFreeForm(form), formed(form)
				options.Tolerance, options.Optimize, dense.Optimize = defaultTolerance, true, true
				want := converged(t, problem, dense).Report.LogEvidence
				near(t, fmt.Sprint(c, n, form), converged(t, problem, options).Report.LogEvidence, want, 0.002)
			}
		}
	}
}

// The reported bound is that of the returned q, computed afresh; it rises, and stays below the full form's.
func TestMatrixFreeBoundIsStrictAndNeverFalls(t *testing.T) {
	const d = 60
	for seed, c := range [][2]string{{"logistic", "gaussian(scale=10)"}, {"student_t(scale=0.1)", "cauchy(scale=0.5)"}, {"cauchy(scale=0.02)", "student_t(df=2,scale=0.05)"}} {
		b := scattered(uint64(seed), 150, d, 8, c[0])
		problem := problemOf(b, c[0], c[1])
		for _, form := range []string{"diagonal", "banded(k=4)", "chevron(k=4)", "sparse(k=4)", "subspace(k=4)", "factor(k=4)"} {
			options, last := matrixFreeForm(form), math.Inf(-1)
			options.Tolerance = 1e-3
			var p *Posterior
			for _, options.MaxIterations = range []int{1, 2, 3, 5, 9, 0} {
				p = must(Fit(t.Context(), problem, options))
				near(t, fmt.Sprint(c, form, ": the bound"), p.Report.LogEvidence, boundOf(p, b), 1e-7)
				if p.Report.LogEvidence < last-1e-9 || options.MaxIterations == 0 && !p.Report.Converged {
					t.Errorf("%v, %s: after %v the report is %+v", c, form, last, p.Report)
				}
				last = p.Report.LogEvidence
			}
			options.matrixFree, options.Start = false, p
			near(t, fmt.Sprint(c, form, ": going on with a dense precision"), converged(t, problem, options).Report.LogEvidence, last, 0.05)
		}
	}
}

func boundOf(p *Posterior, b *rows.Block) float64 {
	n, d := b.X.Dims()
	marginals, terms := observe(b, make([]float64, n), make([]float64, n)), site.NewTerms(n+d)
	rows.Mul(marginals.Mean, b.X, p.Mean)
	p.Covariance.Variances(marginals.Variance, b.X, new(rows.Scratch))
	p.Site.Expect(marginals, terms.Slice(0, n))
	p.Priors[0].Site.Expect(site.Batch{Mean: p.Mean, Variance: variancesOf(p)}, terms.Slice(n, n+d))
	logDet, _ := mat.LogDet(explicit(p.Covariance).Gonum())
	return floats.Sum(terms.Value) + entropy(d, logDet)
}

func TestMatrixFreeIgnoresTheThreadCount(t *testing.T) {
	problem := problemOf(scattered(1, 4000, 3000, 40, "logistic"), "logistic", "gaussian(scale=1)")
	for _, form := range []string{"diagonal", "chevron(k=12)", "sparse(k=2)", "factor(k=3)"} {
		options := formed(form)
		options.MaxIterations = 2
		want := must(Fit(parallel.WithThreads(t.Context(), 1), problem, options))
		got := must(Fit(parallel.WithThreads(t.Context(), 5), problem, options))
		if got.Report.LogEvidence != want.Report.LogEvidence || !slices.Equal(got.Mean, want.Mean) || !slices.Equal(variancesOf(got), variancesOf(want)) {
			t.Errorf("%s differs between 1 and 5 threads", form)
		}
	}
}

func TestMatrixFreeStartsFromAnyPosterior(t *testing.T) {
	problem := problemOf(scattered(2, 300, 50, 8, "logistic"), "logistic", "laplace(scale=1)")
	forms := []string{"full", "diagonal", "banded(k=3,reorder=false)", "chevron(k=3,reorder=false)", "chevron(k=5,reorder=false)"}
	for _, form := range forms[1:] {
		options := matrixFreeForm(form)
		want := converged(t, problem, options)
		for _, earlier := range forms {
			options.Start = converged(t, problem, formed(earlier))
			got := converged(t, problem, options)
			sameFit(t, form+" from "+earlier, got, want, 1e-3)
			if earlier == form && 2*got.Report.Evaluations > want.Report.Evaluations {
				t.Errorf("%s: %d evaluations from its own optimum, and %d from cold", form, got.Report.Evaluations, want.Report.Evaluations)
			}
		}
	}
}

func TestLanczosVariances(t *testing.T) {
	problem := problemOf(scattered(4, 120, 30, 6, "logistic"), "logistic", "gaussian(scale=1)")
	exact := converged(t, problem, by("vb"))
	sameFit(t, "as many vectors as coefficients", converged(t, problem, tightly("vb(k=30)")), exact, 1e-3)

	few := converged(t, problem, by("vb(k=10)"))
	allNear(t, "the mean", few.Mean, exact.Mean, 0.15)
	near(t, "the estimate", few.Report.LogEvidence, exact.Report.LogEvidence, 4)
	if few.Report.IsLowerBound || few.Exact || floats.Sum(variancesOf(few)) >= floats.Sum(variancesOf(exact)) {
		t.Errorf("ten vectors give %+v and the variances %v", few.Report, variancesOf(few))
	}
	options := by("vb(k=10)")
	options.Form = covar.Diagonal{}
	if _, err := Fit(t.Context(), problem, options); err == nil {
		t.Error("Lanczos variances were accepted with a diagonal form")
	}
}

func TestMatrixFreeFindsAnImproperPosterior(t *testing.T) {
	for _, form := range []string{"diagonal", "chevron(k=1)"} {
		if _, err := Fit(t.Context(), problemOf(separated(), "logistic", "flat"), matrixFreeForm(form)); !errors.Is(err, ErrImproper) {
			t.Errorf("%s: got %v", form, err)
		}
	}
}

func TestTooLargeAProblemIsRefusedBeforeItStarts(t *testing.T) {
	const d = 1_000_000
	problem := problemOf(&rows.Block{X: &rows.Sparse{Cols: d, Starts: make([]int, d+1)}, Y: make([]float64, d)}, "logistic", "gaussian(scale=1)")
	options := Options{Control: hyper.Control{Progress: func(hyper.Progress) { t.Error("the fit began") }}}
	if _, err := Fit(t.Context(), problem, options); err == nil || !strings.Contains(err.Error(), "TB of memory") || !strings.Contains(err.Error(), "fits") {
		t.Errorf("got %v", err)
	}
}

func TestCovarianceFormReferenceValues(t *testing.T) {
	a9a := load(t, "a9a_train.libsvm.gz", false)
	for _, c := range []struct {
		b        *rows.Block
		form     string
		scale    float64
		evidence float64
	}{
		{a9a, "chevron(k=80,reorder=false)", 1, -10725.253},
		{a9a, "chevron(k=10,reorder=false)", 1, -10770.574},
		{a9a, "banded(k=10,reorder=false)", 1, -10754.071},
		{a9a, "diagonal", 1, -10776.700},
		{a9a.Slice(0, 16000), "chevron(k=80,reorder=false)", 1, -5373.915},
		{a9a.Slice(0, 16000), "subspace(k=80)", 1, -5374.96},
		{load(t, "news20_train.libsvm.gz", false), "diagonal", 3, -2811.37},
	} {
		p := converged(t, problemOf(c.b, "logistic", fmt.Sprintf("gaussian(scale=%v)", c.scale)), formed(c.form))
		near(t, c.form, p.Report.LogEvidence, c.evidence, 0.005)
	}
}

func TestMatrixFreeMayBeCancelledAtAnyMoment(t *testing.T) {
	problem := problemOf(scattered(5, 600, 500, 10, "logistic"), "logistic", "gaussian")
	all := []Options{by("vb(k=5)")}
	for _, form := range []string{"diagonal", "banded(k=3)", "chevron(k=4)", "sparse(k=3)", "subspace(k=3)", "factor(k=3)"} {
		all = append(all, matrixFreeForm(form))
	}
	for _, options := range all {
		for wait := time.Microsecond; wait < 3*time.Millisecond; wait *= 2 {
			ctx, cancel := context.WithTimeout(t.Context(), wait)
			if _, err := Fit(ctx, problem, options); err != nil && !errors.Is(err, context.DeadlineExceeded) {
				t.Errorf("%v after %v: %v", options.Form, wait, err)
			}
			cancel()
		}
	}
}
