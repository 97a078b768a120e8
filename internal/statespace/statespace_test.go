package statespace

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/kernel"
	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/internal/simd"
)

const jitter = 1e-4 // large enough to be missed

func parse(tb testing.TB, text string) *kernel.Kernel {
	tb.Helper()
	k, err := kernel.Parse(text, kernel.Domain{Units: rows.Units{TargetScale: 1, Columns: []rows.Column{{Name: "x", Input: "x", Scale: 1}, {Name: "t", Input: "t", Scale: 1}}}})
	if err != nil {
		tb.Fatal(err)
	}
	return k
}

// inputs returns shuffled rows whose times are partly regular, with ties, near ties and a long gap.
func inputs(r *rand.Rand, n int) dense.Matrix {
	x, time := dense.New(n, 2), -2.0
	for k, i := range r.Perm(n) {
		time += []float64{0.03, 0.03, 0.03, 0, 1e-7, 0.2 * r.Float64()}[r.IntN(6)]
		if k == n/3 {
			time += 3
		}
		x.Set(i, 0, r.NormFloat64())
		x.Set(i, 1, time)
	}
	return x
}

func gram(t *testing.T, k *kernel.Kernel, x dense.Matrix) *mat.Dense {
	m := dense.New(x.Rows, x.Rows)
	kernel.Gram{Kernel: k, X: x, Jitter: jitter}.Fill(t.Context(), m)
	m.MirrorLower()
	return mat.NewDense(x.Rows, x.Rows, m.Data)
}

// brute conditions on sites at the first rows by gonum's dense algebra. It returns the log normaliser too.
func brute(k *mat.Dense, shift, precision []float64) (mean []float64, covariance *mat.Dense, logDet, evidence float64) {
	n, _ := k.Dims()
	var system mat.Dense
	system.Mul(k, mat.NewDiagDense(n, slices.Concat(precision, make([]float64, n-len(precision)))))
	for i := range n {
		system.Set(i, i, system.At(i, i)+1)
	}
	covariance, mean = new(mat.Dense), make([]float64, n)
	if err := covariance.Solve(&system, k); err != nil {
		panic(err)
	}
	for i := range mean {
		mean[i] = simd.Dot(shift, covariance.RawRowView(i))
	}
	logDet, _ = mat.LogDet(&system)
	return mean, covariance, logDet, (simd.Dot(shift, mean) - logDet) / 2
}

func near(t *testing.T, what string, tolerance float64, got, want []float64) {
	t.Helper()
	for i := range want {
		if !(math.Abs(got[i]-want[i]) <= tolerance*(1+math.Abs(want[i]))) {
			t.Errorf("%s[%d] is %v, not %v", what, i, got[i], want[i])
			return
		}
	}
}

var kernels = []string{
	"matern12(t)", "matern32(t)", "matern52(t)", "periodic(t)", "matern52(t, lengthscale=0.001) + matern32(t, lengthscale=300)",
	"linear + constant + white + matern32(t) + matern12(t)", "matern12(t) * periodic(t, lengthscale=0.4)",
	"matern52(t) * periodic(t, period=0.7) + linear(x) * white", "(matern32(t) + constant) * (periodic(t) + linear(x))",
	"linear(t) * matern32(t) * periodic(t, lengthscale=2)", "matern12(t) * seasonal(t) + matern32(t) * seasonal(t, period=2, harmonics=3)",
}

func TestAgreesWithDenseAlgebra(t *testing.T) {
	const n, asked = 70, 12
	for c, text := range kernels {
		t.Run(text, func(t *testing.T) {
			r, k := rand.New(rand.NewPCG(uint64(c), 0)), parse(t, text)
			all, shift, precision := inputs(r, n+asked), make([]float64, n), make([]float64, n)
			all.Set(n, 1, -5)
			all.Set(n+1, 1, 20)
			all.Set(n+2, 1, all.At(0, 1))
			for i := range n {
				shift[i], precision[i] = 3*r.NormFloat64(), 1+9*r.Float64()
			}
			precision[3], precision[4] = 0, -0.02
			x, others := all.View(0, 0, n, 2), all.View(n, 0, asked, 2)
			wantMean, want, wantLogDet, _ := brute(gram(t, k, all), shift, precision)
			wantVariance := make([]float64, n+asked)
			for i := range wantVariance {
				wantVariance[i] = want.At(i, i)
			}

			m, _ := New(k, jitter)
			s, f := NewSeries(x, m.Time), new(Factor)
			logDet, ok := f.Factorize(t.Context(), m, s, shift, precision)
			p, alsoOK := NewPosterior(t.Context(), m, s, shift, precision)
			if !ok || !alsoOK {
				t.Fatal("no posterior")
			}
			mean, variance := make([]float64, n+asked), make([]float64, n+asked)
			f.Marginals(t.Context(), mean, variance)
			p.Marginals(others, mean[n:], variance[n:])
			near(t, "log determinant", 1e-9, []float64{logDet}, []float64{wantLogDet})
			near(t, "mean", 1e-8, mean, wantMean)
			near(t, "variance", 1e-8, variance, wantVariance)
			near(t, "covariance", 1e-8, p.Covariance(t.Context(), others, dense.Matrix{}).Data, mat.DenseCopyOf(want.Slice(n, n+asked, n, n+asked)).RawMatrix().Data)
			near(t, "cross-covariance", 1e-8, p.Covariance(t.Context(), all.View(n, 0, 5, 2), all.View(n+5, 0, asked-5, 2)).Data,
				mat.DenseCopyOf(want.Slice(n, n+5, n+5, n+asked)).RawMatrix().Data)
			near(t, "variance of a sum", 1e-8, []float64{f.Variance(t.Context(), shift)}, []float64{simd.Dot(shift, wantMean)})

			gradient, tangents := f.Gradient(t.Context()), f.Tangents(t.Context())
			alpha := make([]float64, n)
			f.Inverse(alpha, nil)
			wantTangents := kernel.Gram{Kernel: k, X: x, Jitter: jitter}.Tangents(t.Context(), alpha).T().Clone()
			for _, i := range k.Free() {
				evidence := func(step float64) float64 {
					values := k.Values()
					values[i] += step
					_, _, _, evidence := brute(gram(t, k.With(values), x), shift, precision)
					return evidence
				}
				near(t, "slope in "+k.Parameters[i].Name, 1e-5, gradient[i:], []float64{(evidence(1e-6) - evidence(-1e-6)) / 2e-6})
				near(t, "tangent in "+k.Parameters[i].Name, 1e-7, tangents.Row(i), s.sorted(nil, wantTangents.Row(i)))
			}

			// R = Λ − Λ·Σ·Λ
			inner := f.Inner(t.Context(), 2, func(dst []float64, row, _ int) { dst[0], dst[1] = 1, shift[row] })
			wantInner := simd.Dot(shift, precision)
			for i, lambda := range precision {
				wantInner -= lambda * simd.Dot3(shift, precision, want.RawRowView(i))
			}
			near(t, "inner product", 1e-8, []float64{inner.At(1, 0)}, []float64{wantInner})
		})
	}
}

func TestOnlySomeKernelsHaveTheForm(t *testing.T) {
	for _, text := range []string{
		"se(t)", "matern32", "matern12(t) + matern12(x)", "matern12(t) * matern32(t)", "periodic(t) * periodic(t)", "linear",
		"matern12(t) + rq(t)", "periodic(t, lengthscale=1e-9)",
	} {
		if _, ok := New(parse(t, text), 0); ok {
			t.Errorf("%s has one", text)
		}
	}
}

// A negative site may make an early pivot negative, and still leave a posterior once a later row has pinned f.
func TestNegativeSitesAreJudgedTogether(t *testing.T) {
	m, _ := New(parse(t, "matern12(t, amplitude=1, lengthscale=1)"), 0)
	s := NewSeries(dense.ByRow(2, 2, []float64{0, 0, 0, 0.01}), 1)
	for later, want := range map[float64]bool{10: true, 0.5: false} {
		if _, ok := new(Factor).Factorize(t.Context(), m, s, []float64{0, 0}, []float64{-2, later}); ok != want {
			t.Errorf("with a later precision of %v: %v", later, ok)
		}
	}
}

func BenchmarkEvaluation(b *testing.B) {
	const n = 10000
	x, shift, precision := dense.New(n, 2), make([]float64, n), slices.Repeat([]float64{10}, n)
	for i := range n {
		x.Set(i, 1, float64(i)/n)
		shift[i] = math.Sin(float64(i))
	}
	for _, season := range []string{"", "1", "0.3", "0.15", "0.08"} {
		text := "linear(t) + matern32(t) + matern12(t)"
		if season != "" {
			text += " + matern12(t) * periodic(t, period=0.01, lengthscale=" + season + ")"
		}
		m, _ := New(parse(b, text), 0)
		s, f := NewSeries(x, 1), new(Factor)
		for _, part := range []struct {
			name string
			run  func()
		}{
			{"filter", func() { f.Factorize(b.Context(), m, s, shift, precision) }},
			{"gradient", func() { f.gradient = nil; f.Gradient(b.Context()) }},
			{"information", func() {
				f.Inner(b.Context(), f.Tangents(b.Context()).Rows, func(dst []float64, _, _ int) { simd.Fill(dst, 1) })
			}},
		} {
			b.Run(fmt.Sprint(m.States, "/", part.name), func(b *testing.B) {
				for b.Loop() {
					part.run()
				}
			})
		}
	}
}
