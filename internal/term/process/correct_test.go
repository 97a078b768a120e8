package process

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/hyper"
	"github.com/vgauss/vgauss/internal/posterior"
	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/internal/simd"
	"github.com/vgauss/vgauss/site"
)

// Draws from the prior, weighed by the likelihood, give the exact posterior of a few separated rows.
func TestACorrectedProcessAgreesWithBruteForce(t *testing.T) {
	const n, draws = 16, 400_000
	x, y := floats.Span(make([]float64, n), -3, 3), make([]float64, n)
	for i := range y {
		y[i] = math.Ceil(math.Sin(x[i]))
	}
	b := &rows.Block{X: rows.Dense{Matrix: dense.ByRow(n, 1, x)}, Y: y}
	root := dense.New(n, n)
	for i := range n {
		for j := range i + 1 {
			root.Set(i, j, math.Exp(-math.Abs(x[i]-x[j])/3))
		}
	}
	dense.Serial.Cholesky(root)

	for _, amplitude := range []float64{0, 15} { // 0 learns it
		var want [2][n + 1]float64 // the means and the mean squares of f, and then of the log amplitude
		random, f, total, terms := rand.New(rand.NewPCG(1, 2)), make([]float64, n+1), 0.0, site.NewTerms(n)
		for range draws {
			f[n] = math.Log(amplitude)
			weight := 1.0
			if amplitude == 0 {
				f[n] = 7*random.Float64() - 2
				logPrior, _ := hyper.HalfStudent(3, 2)(f[n])
				weight = math.Exp(logPrior)
			}
			for i := range n {
				f[i] = math.Exp(f[n]) * random.NormFloat64()
			}
			dense.Serial.MulVec(dense.Lower(root), f[:n])
			site.AtPoints(site.Logistic(), &site.Batch{Y: y, Mean: f[:n]}, &terms)
			weight *= math.Exp(simd.Sum(terms.Value))
			total += weight
			for i, v := range f {
				want[0][i], want[1][i] = want[0][i]+weight*v, want[1][i]+weight*v*v
			}
		}
		text := map[float64]string{0: "matern12(lengthscale=3)", 15: "matern12(lengthscale=3, amplitude=15)"}[amplitude]
		worst := map[posterior.Policy]float64{}
		for _, policy := range []posterior.Policy{posterior.Never, posterior.Auto} {
			p := must(Fit(t.Context(), rows.NewLocal(b), Options{Site: site.Logistic(), Kernel: text, Correct: policy}))
			var got [2][n + 1]float64
			for _, c := range p.Components() {
				own := c.Conditional.(*Conditional)
				mean, variance := make([]float64, n), make([]float64, n)
				own.Marginals(b.X, mean, variance, new(rows.Scratch))
				for i, m := range append(mean, own.setting.kernel.Parameters[0].Value) {
					got[0][i], got[1][i] = got[0][i]+c.Weight*m, got[1][i]+c.Weight*(m*m+append(variance, 0)[i])
				}
			}
			for i := range n + 1 {
				if i == n && amplitude > 0 {
					continue
				}
				mean := want[0][i] / total
				sd := math.Sqrt(want[1][i]/total - mean*mean)
				worst[policy] = max(worst[policy], math.Abs(got[0][i]-mean)/sd, math.Abs(math.Sqrt(got[1][i]-got[0][i]*got[0][i])/sd-1))
			}
		}
		if worst[posterior.Auto] > 0.1 || worst[posterior.Never] < 0.15 {
			t.Errorf("amplitude %v: means and deviations are off by at most %v", amplitude, worst)
		}
	}
}

func TestPoorInducingInputsAreNotCorrectedFor(t *testing.T) {
	o := Options{Site: site.Logistic(), Kernel: "se(lengthscale=1, amplitude=20)", Correct: posterior.Auto}
	b := simulate(1, 200, 2, sine)
	for i, y := range b.Y {
		b.Y[i] = math.Ceil(min(max(y, 0), 1))
	}
	for size, want := range map[int]bool{4: false, 100: true} {
		s := must(newSearch(t.Context(), rows.NewLocal(b), o))
		s.size = size
		h := s.withInducing(must(s.findStarts())[0].start, s.sample, size)
		searched := must(s.maximize(s.solverFor(h), h, effort{tolerance: 1e-3}))
		must(s.settle(searched))
		if got := s.inner.isFar(searched.function); got != want {
			t.Errorf("with %d inducing inputs, it is corrected: %v", size, got)
		}
	}
}
