package solve

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/site"
)

func latentOf(tb testing.TB, k dense.Matrix, b *rows.Block, s site.Site, options Options) *Latent {
	tb.Helper()
	l := new(Latent)
	if err := l.Fit(tb.Context(), k, b, s, options); err != nil {
		tb.Fatal(err)
	}
	if !l.Report.Converged {
		tb.Errorf("not converged after %d evaluations", l.Report.Evaluations)
	}
	return l
}

func tightly(method string) Options {
	options := by(method)
	options.Tolerance = 1e-12
	return options
}

var processCases = []struct{ likelihood, method string }{
	{"gaussian", "gkl"}, {"student_t", "gkl"}, {"student_t", "vb"}, {"student_t", "laplace"}, {"laplace", "ep"},
	{"logistic", "gkl"}, {"logistic", "laplace"}, {"probit", "ep(power=0.5)"}, {"negative_binomial", "laplace"}, {"ordinal", "gkl"},
}

// A linear kernel is the linear model, whose systems share no algebra with the process's.
func TestProcessWithLinearKernelIsTheLinearModel(t *testing.T) {
	for _, c := range processCases {
		t.Run(c.likelihood+" "+c.method, func(t *testing.T) {
			b := decorate(simulate(1, 25, 4, c.likelihood, 1))
			x, k := rows.AsDense(b.X), dense.New(25, 25)
			dense.Serial.Gemm(1, x, x.T(), 0, k)
			problem := problemOf(b, c.likelihood, "gaussian(scale=1)")
			problem.Site = problem.Site.Fixed()
			p, l := converged(t, problem, tightly(c.method)), latentOf(t, k, b, problem.Site, tightly(c.method))
			near(t, "the evidence", l.Report.LogEvidence, p.Report.LogEvidence, 1e-6)

			mean, variance := make([]float64, 25), make([]float64, 25)
			p.Function().Marginals(b.X, mean, variance, new(rows.Scratch))
			allNear(t, "the mean", l.Mean, mean, 1e-4)
			allNear(t, "the variance", l.Variance, variance, 1e-4)

			whitened, predicted := dense.New(25, 25), make([]float64, 25)
			dense.RowDots(predicted, x, x)
			l.Capacitance.Whiten(dense.Serial, whitened, k)
			l.Capacitance.Explain(predicted, whitened)
			allNear(t, "the predicted variance", predicted, l.Variance, 1e-9)
		})
	}
}

// decorate gives the rows weights, one of them zero, offsets and extra variances.
func decorate(b *rows.Block) *rows.Block {
	for i := range b.Len() {
		b.Weight = append(b.Weight, []float64{1, 2, 0.5, 1, 0}[i%5])
		b.Offset = append(b.Offset, 0.3*math.Sin(float64(i)))
		b.Extra = append(b.Extra, 0.05*float64(i%3))
	}
	return b
}

func TestProcessGradientMatchesDifferences(t *testing.T) {
	for _, c := range processCases {
		if c.method == "laplace" {
			continue
		}
		t.Run(c.likelihood+" "+c.method, func(t *testing.T) {
			const n, h = 20, 1e-2
			b, s := decorate(simulate(2, n, 2, c.likelihood, 1.5)), siteOf(c.likelihood)
			if c.likelihood == "student_t" {
				b.Y[3] += 6
			}
			evidence := func(length float64, s site.Site) float64 {
				return latentOf(t, squaredExponential(b.X, length, 1.5), b, s, tightly(c.method)).Report.LogEvidence
			}
			q := squaredExponential(b.X, 1, 1.5)
			l := latentOf(t, q, b, s, tightly(c.method))
			if c.likelihood == "student_t" && c.method != "vb" && slices.Min(l.Precision) >= 0 {
				t.Error("the outlier's precision is not negative")
			}
			gradient := l.Gradient(t.Context(), q)
			dense.Serial.Syrk(0.5, rows.Vector(l.Alpha), -0.5, q)
			q.MirrorLower()
			change := squaredExponential(b.X, 1+h, 1.5).Data
			floats.Sub(change, squaredExponential(b.X, 1-h, 1.5).Data)
			near(t, "the kernel's gradient", floats.Dot(q.Data, change)/(2*h), (evidence(1+h, s)-evidence(1-h, s))/(2*h), 2e-3)
			for j := range s.NumFree() {
				moved := func(by float64) site.Site {
					theta, _, _ := s.Free()
					theta[j] += by
					return s.WithFree(theta)
				}
				near(t, "the site's gradient", gradient[j], (evidence(1, moved(h))-evidence(1, moved(-h)))/(2*h), 2e-3)
			}
		})
	}
}

func lineOf(n int, x, y func(i int) float64) *rows.Block {
	inputs, targets := make([]float64, n), make([]float64, n)
	for i := range n {
		inputs[i], targets[i] = x(i), y(i)
	}
	return &rows.Block{X: rows.Dense{Matrix: rows.Vector(inputs)}, Y: targets}
}

func TestProcessOnRepeatedNoiseFreeRows(t *testing.T) {
	x := func(i int) float64 { return float64(i%20) / 19 }
	b := lineOf(100, x, func(i int) float64 { return 2 * x(i) })
	l := latentOf(t, squaredExponential(b.X, 0.5, 1), b, site.Gaussian(1e-5), Options{})
	allNear(t, "the mean", l.Mean, b.Y, 1e-4)
	if least, most := slices.Min(l.Variance), slices.Max(l.Variance); least <= 0 || most > 1e-10/4 || l.Report.Evaluations != 1 {
		t.Errorf("variances from %g to %g, after %d evaluations", least, most, l.Report.Evaluations)
	}
}

func TestStudentProcessIgnoresGrossOutliers(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	x := func(i int) float64 { return float64(max(i, 1)) / 10 }
	b := lineOf(60, x, func(i int) float64 { return math.Sin(x(i)) + 0.05*random.NormFloat64() })
	for i := 5; i < 60; i += 10 {
		b.Y[i] += 50 * float64(i/10%2*2-1)
	}
	b.Y[0], b.Y[1] = 5, -5
	for _, df := range []float64{1, 2, 4} {
		l := latentOf(t, squaredExponential(b.X, 1.5, 1), b, site.StudentT(df, 0.05), Options{})
		for i, f := range l.Mean {
			near(t, "the curve", f, math.Sin(x(i)), 0.15)
		}
	}
}

func TestProcessStartsFromItsLastFit(t *testing.T) {
	b := simulate(3, 60, 2, "logistic", 3)
	l := latentOf(t, squaredExponential(b.X, 1, 3), b, site.Logistic(), Options{})
	cold := latentOf(t, squaredExponential(b.X, 1.02, 3), b, site.Logistic(), Options{})
	if err := l.Fit(t.Context(), squaredExponential(b.X, 1.02, 3), b, site.Logistic(), Options{}); err != nil {
		t.Fatal(err)
	}
	near(t, "the evidence", l.Report.LogEvidence, cold.Report.LogEvidence, 1e-4)
	if l.Report.Evaluations >= cold.Report.Evaluations {
		t.Errorf("%d evaluations from the last fit, %d from none", l.Report.Evaluations, cold.Report.Evaluations)
	}
}

func TestProcessIsAGaussianFactorOnIdentityRows(t *testing.T) {
	b := simulate(4, 15, 3, "poisson", 1)
	k := squaredExponential(b.X, 1, 1)
	l := latentOf(t, k, b, site.Poisson(), tightly("gkl"))
	p := converged(t, Problem{
		Source: rows.NewLocal(&rows.Block{X: rows.Dense{Matrix: dense.Identity(15)}, Y: b.Y}), Site: site.Poisson(),
		Factor: &Factor{Covariance: mat.NewSymDense(15, k.Data)},
	}, tightly("gkl"))
	near(t, "the evidence", p.Report.LogEvidence, l.Report.LogEvidence, 1e-8)
	allNear(t, "the mean", p.Mean, l.Mean, 1e-5)
}
