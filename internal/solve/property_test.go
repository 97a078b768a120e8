package solve

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distmv"

	"github.com/vgauss/vgauss/internal/covar"
	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/hyper"
	"github.com/vgauss/vgauss/internal/parallel"
	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/internal/rows/rowstest"
	"github.com/vgauss/vgauss/site"
)

func TestBoundNeverFalls(t *testing.T) {
	for seed, c := range [][2]string{
		{"logistic", "gaussian(scale=30)"}, {"student_t(scale=0.05)", "cauchy(scale=1)"}, {"poisson", "laplace(scale=1)"}, {"softmax", "student_t(scale=3)"},
	} {
		for _, d := range []int{6, 30} {
			problem, last := problemOf(simulate(uint64(seed), 15, d, c[0], 2), c[0], c[1]), math.Inf(-1)
			for limit := 1; limit <= 12; limit++ {
				p := must(Fit(t.Context(), problem, Options{Control: hyper.Control{MaxIterations: limit}}))
				if p.Report.LogEvidence < last-1e-9 || limit <= 2 && p.Report.Converged {
					t.Errorf("%v, %d columns: after %v, %d iterations report %+v", c, d, last, limit, p.Report)
				}
				last = p.Report.LogEvidence
			}
		}
	}
}

func TestRicherFormNeverHasALowerBound(t *testing.T) {
	for seed := range uint64(3) {
		b := simulate(seed, 40, 8, "logistic", 3)
		x := rows.AsDense(b.X)
		for i := range x.Rows {
			floats.CumSum(x.Row(i), x.Row(i))
		}
		for _, chain := range [][]string{
			{"diagonal", "banded(k=2,reorder=false)", "banded(k=5,reorder=false)", "full"},
			{"diagonal", "chevron(k=1,reorder=false)", "chevron(k=4,reorder=false)", "full"},
			{"diagonal", "sparse(k=3)", "full"},
		} {
			last := math.Inf(-1)
			for _, form := range chain {
				bound := converged(t, problemOf(b, "logistic", "laplace(scale=1)"), formed(form)).Report.LogEvidence
				if bound < last-1e-6 {
					t.Errorf("%s reaches %v, and a form that it contains %v", form, bound, last)
				}
				last = bound
			}
		}
	}
}

// logEvidenceOnGrid integrates over one or two coefficients.
func logEvidenceOnGrid(b *rows.Block, likelihood, prior site.Site) float64 {
	const step, half = 0.08, 100
	x := rows.AsDense(b.X)
	var logs []float64
	for cell := range int(math.Pow(2*half, float64(x.Cols))) {
		w := []float64{step * float64(cell%(2*half)-half), step * float64(cell/(2*half)-half)}[:x.Cols]
		sum := 0.0
		for _, v := range w {
			sum += prior.LogDensity(0, 1, v) + math.Log(step)
		}
		for i, y := range b.Y {
			sum += likelihood.LogDensity(y, 1, floats.Dot(x.Row(i), w))
		}
		logs = append(logs, sum)
	}
	return floats.LogSumExp(logs)
}

func TestLocalBoundBelowGKLBelowTheEvidence(t *testing.T) {
	for seed, c := range [][2]string{
		{"logistic", "gaussian(scale=2)"}, {"logistic", "laplace(scale=1)"}, {"laplace(scale=1)", "student_t(scale=1)"}, {"student_t(scale=1)", "cauchy(scale=1)"},
	} {
		for d := 1; d <= 2; d++ {
			b := simulate(uint64(seed), 8, d, c[0], 1)
			problem := problemOf(b, c[0], c[1])
			evidence := func(method string) float64 { return converged(t, problem, by(method)).Report.LogEvidence }
			local, gkl, exact := evidence("vb"), evidence("gkl"), logEvidenceOnGrid(b, problem.Site, problem.Priors[0].Site)
			if !(local < gkl && gkl < exact && gkl > exact-0.3) {
				t.Errorf("%v in %d dimensions: local %v, G-KL %v, exact %v", c, d, local, gkl, exact)
			}
			near(t, "EP's evidence", evidence("ep(power=0.9)"), exact, 0.1)
		}
	}
}

func TestGaussianLikelihoodIsExact(t *testing.T) {
	for _, shape := range [][2]int{{30, 4}, {10, 50}, {1, 1}} {
		n, d := shape[0], shape[1]
		b := simulate(1, n, d, "gaussian", 1)
		x := rows.AsDense(b.X).Gonum()
		for i := 0; d > 2 && i < n; i++ {
			x.Set(i, 2, x.At(i, 1)) // collinear
		}
		var marginal mat.SymDense
		marginal.SymOuterK(4, x)
		for i := range n {
			marginal.SetSym(i, i, marginal.At(i, i)+0.25)
		}
		normal, _ := distmv.NewNormal(make([]float64, n), &marginal, nil)
		var gain, cov mat.Dense
		if err := gain.Solve(&marginal, x); err != nil {
			t.Fatal(err)
		}
		var mean mat.VecDense
		mean.MulVec(gain.T(), mat.NewVecDense(n, b.Y))
		mean.ScaleVec(4, &mean)
		cov.Mul(x.T(), &gain)
		cov.Scale(-16, &cov)
		dense.FromGonum(&cov).AddDiagonal(4)

		for _, method := range conformingMethods {
			problem := problemOf(b, "gaussian(scale=0.5)", "gaussian(scale=2)")
			for _, problem := range []Problem{problem, primalOnly(problem), problemOf(sparseOf(b), "gaussian(scale=0.5)", "gaussian(scale=2)")} {
				p := converged(t, problem, by(method))
				near(t, "the evidence", p.Report.LogEvidence, normal.LogProb(b.Y), 1e-9)
				allNear(t, "the mean", p.Mean, mean.RawVector().Data, 1e-10)
				allNear(t, "the covariance", explicit(p.Covariance).Data, cov.RawMatrix().Data, 1e-10)
			}
		}
	}
}

func sameFit(t *testing.T, what string, got, want *Posterior, tolerance float64) {
	t.Helper()
	near(t, what+": the evidence", got.Report.LogEvidence, want.Report.LogEvidence, tolerance)
	allNear(t, what+": the mean", got.Mean, want.Mean, tolerance)
	allNear(t, what+": the variance", variancesOf(got), variancesOf(want), tolerance)
}

func TestWoodburyAgreesWithThePrimalSystem(t *testing.T) {
	for _, c := range [][3]string{
		{"logistic", "laplace(scale=1)", "gkl"}, {"logistic", "laplace(scale=1)", "vb"}, {"poisson", "gaussian(scale=1)", "laplace"},
		{"student_t(scale=1)", "student_t(df=3,scale=0.3)", "gkl"},
	} {
		problem := problemOf(decorate(simulate(5, 14, 30, c[0], 2)), c[0], c[1])
		problem.Priors = append(problem.Priors, Prior{Coefficients: []int{0}})
		p := converged(t, problem, tightly(c[2]))
		if _, ok := p.Covariance.(*covar.Woodbury); !ok {
			t.Fatalf("the covariance is a %T", p.Covariance)
		}
		sameFit(t, c[0], p, converged(t, primalOnly(problem), tightly(c[2])), 1e-4)
	}
}

func TestWeightTwoIsARepeatedRow(t *testing.T) {
	for _, c := range [][2]string{{"gaussian", "gkl"}, {"student_t", "gkl"}, {"logistic", "ep"}, {"logistic", "laplace"}, {"softmax", "gkl"}} {
		b := simulate(1, 30, 3, c[0], 1)
		repeated := rows.Concat(b, b.Slice(0, 10))
		b.Weight = append(slices.Repeat([]float64{2}, 10), slices.Repeat([]float64{1}, 20)...)
		fit := func(b *rows.Block) *Posterior { return converged(t, problemOf(b, c[0], "gaussian(scale=1)"), by(c[1])) }
		sameFit(t, c[0], fit(b), fit(repeated), 1e-4)
	}
}

func TestTrialsAreRepeatedRows(t *testing.T) {
	b := simulate(1, 30, 3, "logistic", 1)
	b.Trials = slices.Repeat([]float64{1}, 30)
	repeated := rows.Concat(b, b, b)
	floats.Scale(3, b.Y)
	floats.Scale(3, b.Trials)
	fit := func(b *rows.Block) *Posterior { return converged(t, problemOf(b, "logistic", "flat"), Options{}) }
	sameFit(t, "trials", fit(b), fit(repeated), 1e-5)
}

func TestResultIgnoresThreadsPlaceOrderAndStorage(t *testing.T) {
	for _, c := range []struct {
		likelihood string
		n, d       int
	}{{"logistic", 1500, 4}, {"student_t", 1100, 4}, {"gaussian", 1500, 4}, {"softmax", 600, 3}} {
		b := simulate(1, c.n, c.d, c.likelihood, 1)
		problem := problemOf(b, c.likelihood, "gaussian(scale=1)")
		want := must(Fit(parallel.WithThreads(t.Context(), 1), problem, Options{}))
		sameFit(t, "seven threads", must(Fit(parallel.WithThreads(t.Context(), 7), problem, Options{})), want, 0)
		problem.Source = rowstest.Wired{Source: problem.Source}
		sameFit(t, "through gob", converged(t, problem, Options{}), want, 0)

		shuffled := pick(b, rand.New(rand.NewPCG(1, 1)).Perm(c.n))
		sameFit(t, "shuffled", converged(t, problemOf(shuffled, c.likelihood, "gaussian(scale=1)"), Options{}), want, 1e-7)
		sameFit(t, "sparse", converged(t, problemOf(sparseOf(b), c.likelihood, "gaussian(scale=1)"), Options{}), want, 1e-7)
	}
}
