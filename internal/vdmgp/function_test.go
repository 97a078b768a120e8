package vdmgp

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distmv"

	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/internal/simd"
)

// plainKernel is exp(−‖a − b‖²/2) between the rows of a and of b.
func plainKernel(a, b dense.Matrix) dense.Matrix {
	k := dense.New(a.Rows, b.Rows)
	for i := range a.Rows {
		for j := range b.Rows {
			k.Set(i, j, math.Exp(-math.Pow(floats.Distance(a.Row(i), b.Row(j), 2), 2)/2))
		}
	}
	return k
}

func TestExpectationsMatchMonteCarlo(t *testing.T) {
	const draws = 40000
	random, s := rand.New(rand.NewPCG(3, 4)), learned("gaussian", 0.4)
	m, x := randomModel(random, 2, 3, 5, s), normals(random, 4, 3, 1)
	simd.Affine(m.logVariance.Data, 1, m.logVariance.Data, 1)
	f := must(rawObjective(randomBlock(random, 60, 3, s), rowPrior{}).evaluate(t.Context(), m, nil, 0, nil)).function

	psi1, psi2, second := dense.New(4, 5), dense.New(5, 5), dense.New(4, 4)
	for range draws {
		w := m.mean.Clone()
		for i, v := range m.variances() {
			w.Data[i] += math.Sqrt(v) * random.NormFloat64()
		}
		latent := product(dense.Serial, x, w.T())
		k := plainKernel(latent, m.inducing)
		simd.Axpy(psi1.Data, 1.0/draws, k.Data)
		dense.Serial.Gemm(1.0/draws, k.T(), k, 1, psi2)
		simd.Axpy(second.Data, f.Amplitude*f.Amplitude/draws, plainKernel(latent, latent).Data)
		dense.Serial.Gemm(-1.0/draws, product(dense.Serial, k, f.Form), k.T(), 1, second)
	}
	got1, got2 := psiStatistics(f.Geometry, rows.Dense{Matrix: x})
	near(t, "Ψ₁", got1.Data, psi1.Data, 0.01)
	near(t, "Ψ₂", got2.Data, psi2.Data, 0.01)

	mean, variance := marginals(f, x)
	dense.Serial.Gemm(-1, rows.Vector(mean), rows.Vector(mean).T(), 1, second)
	own := f.Covariance(t.Context(), rows.Dense{Matrix: x}, nil)
	near(t, "covariance", own.Data, second.Data, 0.01)
	near(t, "cross-covariance", f.Covariance(t.Context(), rows.Dense{Matrix: x}, rows.Dense{Matrix: x}).Data, own.Data, 1e-10)
	for i, v := range variance {
		near(t, "variance", []float64{own.At(i, i)}, []float64{v}, 1e-10)
	}
}

func TestPointEstimateHasTheLikelihoodOfFITC(t *testing.T) {
	const n, noise = 30, 0.4
	random := rand.New(rand.NewPCG(5, 6))
	m, x, y := randomModel(random, 2, 3, 6, learned("gaussian", noise)), normals(random, n, 3, 1), normals(random, n, 1, 1).Data
	simd.Fill(m.logVariance.Data, certain)
	got := must(rawObjective(&rows.Block{X: rows.Dense{Matrix: x}, Y: y}, nil).evaluate(t.Context(), m, nil, 0, nil))

	cross, gram := plainKernel(m.inducing, product(dense.Serial, x, m.mean.T())), plainKernel(m.inducing, m.inducing)
	gram.AddDiagonal(jitter)
	var solved, q mat.Dense
	if err := solved.Solve(gram.Gonum(), cross.Gonum()); err != nil {
		t.Fatal(err)
	}
	q.Mul(cross.Gonum().T(), &solved)
	q.Scale(math.Exp(2*m.logAmplitude), &q)
	for i := range n {
		q.Set(i, i, math.Exp(2*m.logAmplitude)+noise*noise)
	}
	normal, _ := distmv.NewNormal(make([]float64, n), mat.NewSymDense(n, q.RawMatrix().Data), nil)
	near(t, "log likelihood", []float64{got.evidence}, []float64{normal.LogProb(y)}, 1e-9)
}

func TestFarRowsKeepEverythingFinite(t *testing.T) {
	for _, distance := range []float64{40, 1e4, 1e300} {
		random, s := rand.New(rand.NewPCG(7, 8)), learned("gaussian", 0.4)
		b, m := randomBlock(random, 30, 3, s), randomModel(random, 2, 3, 5, s)
		simd.Fill(m.logVariance.Data, -12)
		x := rows.AsDense(b.X)
		simd.Fill(x.Row(0), distance)
		gradient := make([]float64, m.size())
		got := must(rawObjective(b, rowPrior{}).evaluate(t.Context(), m, nil, 0, gradient))
		if sum := got.value + simd.Sum(gradient); math.IsNaN(sum - sum) {
			t.Errorf("at %v: bound %v, gradient %v", distance, got.value, gradient)
		}
		far := x.View(0, 0, 1, 3)
		mean, variance := marginals(got.function, far)
		prior := math.Exp(2 * m.logAmplitude)
		near(t, "far marginal", []float64{mean[0], variance[0], got.function.Covariance(t.Context(), rows.Dense{Matrix: far}, nil).Data[0]},
			[]float64{0, prior, prior}, 1e-6)
	}
}
