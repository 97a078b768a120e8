package mcmc

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mathext"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/parallel"
	"github.com/vgauss/vgauss/internal/simd"
)

// skewed has θ the logarithm of a Gamma(2) variable, and each w − θ that of a Gamma(3) one. It is whitened wrongly.
type skewed struct{ theta, before [TeamSize]float64 }

const skewedScale = 0.4

func (s *skewed) Move(_ context.Context, chain int, theta []float64) bool {
	s.before[chain], s.theta[chain] = s.theta[chain], theta[0]
	return true
}

func (s *skewed) MoveBack(chain int) { s.theta[chain] = s.before[chain] }

func (s *skewed) Evaluate(_ context.Context, logDensity []float64, z, w, gradient dense.Matrix) {
	if logDensity == nil {
		logDensity = make([]float64, TeamSize)
	}
	for c, theta := range s.theta {
		logDensity[c] = 2*theta - math.Exp(theta)
		for j, z := range z.Row(c) {
			w.Set(c, j, theta/2+skewedScale*z)
			x := w.At(c, j) - theta
			logDensity[c] += 3*x - math.Exp(x)
			if gradient.Rows > 0 {
				gradient.Set(c, j, skewedScale*(3-math.Exp(x)))
			}
		}
	}
}

func (*skewed) Accept(int) {}

func (*skewed) Control(_ context.Context, dst, gradient dense.Matrix) {
	simd.Scale(dst.Data, skewedScale, gradient.Data)
}

func skewedProblem(budget float64) *Problem {
	return &Problem{
		NewTarget: func(context.Context, int) Target { return new(skewed) }, Dim: 3, Monitored: []int{0, 1, 2},
		Theta: []float64{-1}, Deviations: []float64{0.1}, GradientWork: 1, Budget: budget,
	}
}

func column(draws dense.Matrix, j int) []float64 { return draws.View(0, j, draws.Rows, 1).Clone().Data }

func TestDrawsHaveTheRightQuantilesOnAnyThreads(t *testing.T) {
	r, err := Sample(parallel.WithThreads(t.Context(), 1), skewedProblem(1e7))
	if err != nil || !r.Converged || r.EffectiveDraws < wantedDraws {
		t.Fatalf("%+v, %v", r.Diagnostics, err)
	}
	theta, x := column(r.Draws, 3), column(r.Draws, 0)
	simd.Sub(x, x, theta)
	for shape, values := range map[float64][]float64{2: theta, 3: x} {
		slices.Sort(values)
		for _, p := range []float64{0.025, 0.5, 0.975} {
			got := stat.CDF(math.Log(distuv.Gamma{Alpha: shape, Beta: 1}.Quantile(p)), stat.Empirical, values, nil)
			if math.Abs(got-p) > 3*math.Sqrt(p*(1-p)/wantedDraws) {
				t.Errorf("shape %v: a share of %v is below the %v quantile", shape, got, p)
			}
		}
	}
	// The logarithm of a Gamma(k) variable has the mean ψ(k), and the variance ψ′(k) = π²/6 − Σ 1/j² over j < k.
	mean, variance := mathext.Digamma(2)+mathext.Digamma(3), math.Pi*math.Pi/3-2.25
	got := stat.Covariance(column(r.Draws, 0), column(r.Controlled, 0), nil) + r.Alpha*skewedScale*skewedScale
	if math.Abs(r.Mean[0]-mean) > 0.06 || math.Abs(got/variance-1) > 0.1 {
		t.Errorf("the controlled moments are %v and %v, for %v and %v", r.Mean[0], got, mean, variance)
	}
	if again, _ := Sample(parallel.WithThreads(t.Context(), 3), skewedProblem(1e7)); !slices.Equal(again.Draws.Data, r.Draws.Data) {
		t.Error("three threads drew something else")
	}
}

func TestSamplingStopsAtItsBudgetOrWhenCancelled(t *testing.T) {
	const budget = 8000
	if r, err := Sample(t.Context(), skewedProblem(budget)); err != nil || r.Converged || r.Gradients > budget {
		t.Errorf("converged %v after %d gradients, %v", r.Converged, r.Gradients, err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	p := skewedProblem(1e7)
	p.Progress = func(int) { cancel() }
	if r, err := Sample(ctx, p); err == nil || r.Converged {
		t.Errorf("cancelled, it converged %v with the error %v", r.Converged, err)
	}
}

// An autoregression with the coefficient ρ has n·(1 − ρ)/(1 + ρ) effective draws.
func TestDiagnosticsOfAnAutoregression(t *testing.T) {
	const n = 20000
	random := rand.New(rand.NewPCG(1, 2))
	series := func(rho, apart float64) dense.Matrix {
		m := dense.New(chains, n)
		for i := 1; i < len(m.Data); i++ {
			m.Data[i] = rho*m.Data[i-1] + math.Sqrt(1-rho*rho)*random.NormFloat64()
		}
		simd.Affine(m.Row(0), 1, m.Row(0), apart)
		return m
	}
	judge := func(m dense.Matrix) (Diagnostics, float64) {
		x := m.T().Clone().Data
		centre(x)
		return diagnose(slices.Clone(x)), deviationError(x, slices.Clone(x))
	}
	for _, rho := range []float64{-0.3, 0, 0.8} {
		d, sdError := judge(series(rho, 0))
		want := chains * n * (1 - rho) / (1 + rho)
		wantError := math.Sqrt((1 + rho*rho) / (1 - rho*rho) / (2 * chains * n))
		if math.Abs(d.EffectiveDraws/want-1) > 0.1 || math.Abs(sdError/wantError-1) > 0.1 || d.RHat > 1.002 {
			t.Errorf("ρ = %v: %+v and %.4f, want %.0f effective and an error of %.4f", rho, d, sdError, want, wantError)
		}
	}
	if d, _ := judge(series(0, 0.7)); d.RHat < rHatLimit || d.EffectiveDraws > wantedDraws {
		t.Errorf("with one chain astray: %+v", d)
	}
}

func TestMixtureFollowsASkewedMarginal(t *testing.T) {
	gamma, draws := distuv.Gamma{Alpha: 3, Beta: 1, Src: rand.NewPCG(3, 4)}, dense.New(8000, 3)
	random := rand.New(rand.NewPCG(5, 6))
	for i := range draws.Rows {
		copy(draws.Row(i), []float64{random.NormFloat64(), gamma.Rand(), random.NormFloat64()})
	}
	shares := Share(dense.Serial, draws, slices.Repeat([]float64{1.0 / 8000}, 8000), nil, []int{0, 1, 2}, 6)
	for _, p := range []float64{0.025, 0.5, 0.975} {
		got := 0.0
		for c := range shares.Rows {
			mean, sd := stat.PopMeanStdDev(column(draws, 1), shares.Row(c))
			got += simd.Sum(shares.Row(c)) * distuv.Normal{Mu: mean, Sigma: sd}.CDF(gamma.Quantile(p))
		}
		if math.Abs(got-p) > 0.008+p*(1-p)/20 { // one Gaussian puts 0.085 below the first
			t.Errorf("%v lies below the %v quantile", got, p)
		}
	}
}
