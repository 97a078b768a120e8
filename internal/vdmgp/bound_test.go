package vdmgp

import (
	"bytes"
	"context"
	"encoding/gob"
	"encoding/json"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"testing"

	"gonum.org/v1/gonum/diff/fd"

	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/internal/simd"
	"github.com/vgauss/vgauss/site"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func matrixOf(values [][]float64) dense.Matrix {
	return dense.ByRow(len(values), len(values[0]), slices.Concat(values...))
}

func normals(random *rand.Rand, n, d int, scale float64) dense.Matrix {
	m := dense.New(n, d)
	for i := range m.Data {
		m.Data[i] = scale * random.NormFloat64()
	}
	return m
}

func near(t *testing.T, what string, got, want []float64, tolerance float64) {
	t.Helper()
	if len(got) != len(want) {
		t.Fatalf("%s: %d values, want %d", what, len(got), len(want))
	}
	for i := range want {
		if !(math.Abs(got[i]-want[i]) <= tolerance*max(1, math.Abs(want[i]))) {
			t.Fatalf("%s[%d] = %v, want %v", what, i, got[i], want[i])
		}
	}
}

// learned returns a site whose scale, if it has one, is free and starts at the given value.
func learned(name string, scale float64) site.Site {
	s := must(site.Parse(name))
	if p, ok := s.Parameter("scale"); ok {
		p.Value = scale
		return s.With(p)
	}
	return s
}

// remote sends every pass through gob, as a cluster would.
type remote struct{ rows.Source }

func (r remote) Sum(ctx context.Context, pass rows.Pass) ([]float64, error) {
	var wire bytes.Buffer
	if err := gob.NewEncoder(&wire).Encode(&pass); err != nil {
		return nil, err
	}
	var received rows.Pass
	if err := gob.NewDecoder(&wire).Decode(&received); err != nil {
		return nil, err
	}
	return r.Source.Sum(ctx, received)
}

func rawObjective(b *rows.Block, p prior) *objective {
	_, d := b.X.Dims()
	return &objective{source: rows.NewLocal(b), columns: newColumns(make([]float64, d), filled(d, 1)), weight: float64(b.Len()), prior: p}
}

func marginals(f *function, x dense.Matrix) (mean, variance []float64) {
	mean, variance = make([]float64, x.Rows), make([]float64, x.Rows)
	f.Marginals(rows.Dense{Matrix: x}, mean, variance, nil)
	return mean, variance
}

type caseParameters struct {
	Mean         [][]float64 `json:"w_mean"`
	LogVariance  [][]float64 `json:"w_log_variance"`
	Inducing     [][]float64 `json:"inducing"`
	LogAmplitude float64     `json:"log_amplitude"`
	LogNoise     float64     `json:"log_noise_sd"`
}

func (p caseParameters) model() *model {
	return &model{matrixOf(p.Mean), matrixOf(p.LogVariance), nil, matrixOf(p.Inducing), p.LogAmplitude, learned("gaussian", math.Exp(p.LogNoise))}
}

func TestReferenceCase(t *testing.T) {
	var c struct {
		X, Psi1, Psi2        [][]float64
		Y                    []float64
		New                  [][]float64 `json:"x_new"`
		Parameters, Gradient caseParameters
		KL, Bound            float64
		Mean                 []float64 `json:"predictive_mean"`
		Variance             []float64 `json:"predictive_variance"`
	}
	if err := json.Unmarshal(must(os.ReadFile("testdata/case.json")), &c); err != nil {
		t.Fatal(err)
	}
	simd.EachImplementation(func(string) {
		x, m := rows.Dense{Matrix: matrixOf(c.X)}, c.Parameters.model()
		gradient := make([]float64, m.size())
		s := must(rawObjective(&rows.Block{X: x, Y: c.Y}, rowPrior{}).evaluate(t.Context(), m, nil, 0, gradient))
		near(t, "bound and KL", []float64{s.evidence, s.divergence.value}, []float64{c.Bound, c.KL}, 1e-11)
		near(t, "gradient", gradient, c.Gradient.model().flatten(), 1e-11)

		mean, variance := marginals(s.function, matrixOf(c.New))
		simd.Affine(variance, 1, variance, math.Exp(2*c.Parameters.LogNoise))
		near(t, "mean", mean, c.Mean, 1e-11)
		near(t, "variance", variance, c.Variance, 1e-11)

		psi1, psi2 := psiStatistics(s.function.Geometry, x)
		psi1.Scale(s.function.Amplitude)
		psi2.Scale(s.function.Amplitude * s.function.Amplitude)
		near(t, "Ψ₁", psi1.Data, matrixOf(c.Psi1).Data, 1e-11)
		near(t, "Ψ₂", psi2.Data, matrixOf(c.Psi2).Data, 1e-11)
	})
}

func psiStatistics(g *geometry, x rows.Dense) (psi1, psi2 dense.Matrix) {
	e := g.tile(x, 0, x.Rows, new(rows.Scratch)).expectations()
	sums := dense.New(g.pairSumsShape())
	e.accumulate(sums, filled(x.Rows, 1))
	return e.first.values.T().Clone(), g.psi2(sums)
}

func randomModel(random *rand.Rand, k, d, points int, s site.Site) *model {
	m := &model{normals(random, k, d, 1/math.Sqrt(float64(k*d))), normals(random, k, d, 0.5), nil, normals(random, points, k, 1), 0.3, s}
	simd.Affine(m.logVariance.Data, 1, m.logVariance.Data, -math.Log(float64(5*d)))
	return m
}

// randomBlock has weights, offsets and, for a binomial target, trials.
func randomBlock(random *rand.Rand, n, d int, s site.Site) *rows.Block {
	x := normals(random, n, d, 1)
	b := &rows.Block{X: rows.Dense{Matrix: x}, Offset: normals(random, n, 1, 0.3).Data}
	for i := range n {
		b.Weight = append(b.Weight, 2*random.Float64())
		if s.Traits().Target == site.Binary {
			b.Trials = append(b.Trials, 3)
		}
		b.Y = append(b.Y, site.Draw(random, s, 3, math.Sin(x.At(i, 0))+b.Offset[i]))
	}
	return b
}

func TestGradientsMatchDifferences(t *testing.T) {
	for _, c := range []struct {
		name, site       string
		prior            prior
		pooled, diagonal bool
	}{
		{"row and column", "gaussian", rowColumnPrior{}, false, false},
		{"gamma", "gaussian", gammaPrior{0.5, 0.2}, false, false},
		{"pooled", "gaussian", rowColumnPrior{}, true, false},
		{"diagonal", "gaussian", rowPrior{}, false, true},
		{"pooled diagonal", "gaussian", rowColumnPrior{}, true, true},
		{"student", "student_t", rowPrior{}, false, false},
		{"laplace", "laplace", rowPrior{}, true, false},
		{"logistic", "logistic", rowPrior{}, false, false},
		{"point estimate", "gaussian", nil, true, false},
	} {
		t.Run(c.name, func(t *testing.T) {
			random, s := rand.New(rand.NewPCG(1, 2)), learned(c.site, 0.4)
			o, m := rawObjective(randomBlock(random, 140, 3, s), c.prior), randomModel(random, 2, 3, 8, s)
			o.pooled, o.columns = c.pooled, newColumns([]float64{0.1, 0, -0.2}, []float64{1, 0.5, 2})
			if c.diagonal {
				m = randomModel(random, 2, 1, 8, s)
				m.axes = []int{2, 0}
			}
			if c.prior == nil {
				simd.Fill(m.logVariance.Data, certain)
			}
			var anchor *function
			for range 4 {
				anchor = must(o.evaluate(t.Context(), m, anchor, 0, nil)).function
			}
			want := fd.Gradient(nil, func(x []float64) float64 {
				return must(o.evaluate(t.Context(), m.at(x), anchor, 1, nil)).value
			}, m.flatten(), &fd.Settings{Formula: fd.Central, Step: 1e-5})
			got := make([]float64, m.size())
			o.source = remote{o.source.(rows.Source)}
			must(o.evaluate(t.Context(), m, anchor, 1, got))
			near(t, "gradient", got, want, 1e-4)
		})
	}
}

func BenchmarkEvaluation(b *testing.B) { benchmarkEvaluation(b, 10, 20, false) }

func BenchmarkPooledEvaluation(b *testing.B) { benchmarkEvaluation(b, 4, searchPoints, true) }

func benchmarkEvaluation(b *testing.B, k, points int, pooled bool) {
	const n, d = 7168, 32
	random, s := rand.New(rand.NewPCG(1, 2)), learned("gaussian", 0.3)
	o := rawObjective(&rows.Block{X: rows.Dense{Matrix: normals(random, d, n, 1).T()}, Y: normals(random, n, 1, 1).Data}, rowPrior{})
	o.pooled = pooled
	m := randomModel(random, k, d, points, s)
	gradient := make([]float64, m.size())
	for b.Loop() {
		must(o.evaluate(b.Context(), m, nil, 0, gradient))
	}
}
