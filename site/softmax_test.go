package site

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// randomClasses returns a mean, a covariance and its factor.
func randomClasses(rng *rand.Rand, n int, scale float64) (mean, covariance []float64, factor *mat.Dense) {
	mean, factor = make([]float64, n), mat.NewDense(n, n, nil)
	for j := range n {
		mean[j] = 1.5 * rng.NormFloat64()
		for k := range n {
			factor.Set(j, k, scale*rng.NormFloat64()/math.Sqrt(float64(n)))
		}
	}
	var v mat.Dense
	v.Mul(factor, factor.T())
	return mean, v.RawMatrix().Data, factor
}

func TestSoftmaxBoundHasConsistentDerivatives(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	for _, n := range []int{2, 3, 10} {
		for _, scale := range []float64{0, 0.1, 1, 10, 1000} {
			mean, covariance, _ := randomClasses(rng, n, scale)
			b, p, scratch := NewSoftmaxBound(n), make([]float64, n), make([]float64, n)
			value := b.Row(1, mean, covariance, p)
			slope := difference(func(x float64) float64 {
				moved := slices.Clone(mean)
				moved[1] = x
				return b.Row(1, moved, covariance, scratch)
			}, mean[1], 1e-2)
			curvature := -difference(func(x float64) float64 {
				moved := slices.Clone(covariance)
				moved[1], moved[n] = x, x
				return b.Row(1, mean, moved, scratch)
			}, covariance[1], 1e-2)
			if !near(slope, 1-p[1], 1e-6) || !near(curvature, -p[0]*p[1], 1e-6) {
				t.Errorf("%d classes, scale %v: slope %v and curvature %v for p = %v", n, scale, slope, curvature, p)
			}
			if want := mean[1] - floats.LogSumExp(mean); value > want+1e-12 || scale == 0 && !near(value, want, 1e-12) {
				t.Errorf("%d classes, scale %v: bound %v, log density %v", n, scale, value, want)
			}
		}
	}
}

func TestSoftmaxBoundIsJustBelowLogistic(t *testing.T) {
	got := NewSoftmaxBound(2).Row(1, []float64{0, 0.7}, []float64{0.05, 0, 0, 0.05}, make([]float64, 2))
	if want := examples["logistic"].apply(Rule{}, 1, 0.7, 0.1).value; got > want || got < want-1e-3 {
		t.Errorf("got %v, want just below %v", got, want)
	}
}

func TestClassAveragerMatchesMonteCarlo(t *testing.T) {
	const draws = 100_000
	rng := rand.New(rand.NewPCG(2, 2))
	for _, n := range []int{2, 3, 7} {
		for _, scale := range []float64{0, 0.1, 1, 3, 1000} {
			mean, covariance, factor := randomClasses(rng, n, scale)
			want, p, f, z := make([]float64, n), make([]float64, n), make([]float64, n), make([]float64, n)
			for range draws {
				for k := range z {
					z[k] = rng.NormFloat64()
				}
				for k := range f {
					f[k] = mean[k] + floats.Dot(factor.RawRowView(k), z)
				}
				normalize(p, f)
				floats.AddScaled(want, 1.0/draws, p)
			}
			a := NewClassAverager(n)
			a.Probabilities(p, mean, covariance)
			if miss := floats.Distance(p, want, math.Inf(1)); !(miss < min(0.015, 1e-9+0.004*scale)) || !near(floats.Sum(p), 1, 1e-9) {
				t.Errorf("%d classes, scale %v: got %v, want %v", n, scale, p, want)
			}
			slices.Reverse(mean)
			slices.Reverse(covariance)
			a.Probabilities(want, mean, covariance)
			if slices.Reverse(want); !floats.EqualApprox(p, want, 1e-9) {
				t.Errorf("%d classes, scale %v: %v became %v with the classes reversed", n, scale, p, want)
			}
		}
	}
}

func TestClassInformationMatchesLogistic(t *testing.T) {
	got := NewClassAverager(2).Information([]float64{0, 0.7}, []float64{1, 0, 0, 1})
	if want := examples["logistic"].predictive(0.7, 2).Information(); !near(got, want, 1e-3) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestJointBatchMatchRows(t *testing.T) {
	const classes, n = 4, 100
	random := rand.New(rand.NewPCG(3, 4))
	lines := func(count int) (all [][]float64) {
		for range count {
			all = append(all, make([]float64, n))
		}
		return all
	}
	for _, widest := range []float64{0, 1e-3, 0.3, 50} {
		rows := JointBatch{Y: make([]float64, n), Mean: lines(classes), Covariance: lines(classes * classes)}
		for i := range n {
			rows.Y[i] = float64(i % classes)
			for k := range classes {
				rows.Mean[k][i] = 3 * random.NormFloat64()
				for j := range classes {
					rows.Covariance[k*classes+j][i] = widest * float64(i) / n * math.Pow(-0.6, math.Abs(float64(k-j)))
				}
			}
		}
		b, got, p, want := NewSoftmaxBound(classes), make([]float64, n), lines(classes), lines(classes)
		b.lines(got, p, rows)
		for i := range n {
			if value := b.rowOf(i, want, rows); !near(got[i], value, 1e-12) || !near(p[1][i], want[1][i], 1e-8) {
				t.Errorf("variances to %v, row %d: got %v and p = %v, want %v and %v", widest, i, got[i], p[1][i], value, want[1][i])
			}
		}
	}
}

func TestSoftmaxBoundOfIndependentClassesIsTheGeneralOne(t *testing.T) {
	mean, covariance := []float64{3, -1, 0.5}, []float64{40, 0, 0, 0, 9, 0, 0, 0, 150}
	bound, p, general := NewSoftmaxBound(3), make([]float64, 3), make([]float64, 3)
	got := bound.Row(1, mean, covariance, p)
	covariance[1], covariance[3] = 1e-30, 1e-30
	if want := bound.Row(1, mean, covariance, general); math.Abs(got-want) > 1e-9 || math.Abs(p[2]-general[2]) > 1e-8 {
		t.Errorf("%v at %v, want %v at %v", got, p, want, general)
	}
}
