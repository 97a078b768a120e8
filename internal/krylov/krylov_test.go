package krylov

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/vgauss/vgauss/internal/dense"
)

func randomMatrix(random *rand.Rand, rows, cols int) dense.Matrix {
	m := dense.New(rows, cols)
	for i := range m.Data {
		m.Data[i] = random.NormFloat64()
	}
	return m
}

// positive returns I + XXᵀ/d for a d × rank matrix X, with its diagonal and its eigenvalues by gonum.
func positive(random *rand.Rand, d, rank int) (a dense.Matrix, diagonal, spectrum []float64) {
	a = dense.Identity(d)
	dense.Serial.Syrk(1/float64(d), randomMatrix(random, d, rank), 1, a)
	a.MirrorLower()
	for j := range d {
		diagonal = append(diagonal, a.At(j, j))
	}
	var eigen mat.EigenSym
	eigen.Factorize(mat.NewSymDense(d, a.Data), false)
	return a, diagonal, eigen.Values(nil)
}

func TestCGSolvesAndReportsItsGain(t *testing.T) {
	const d = 60
	random := rand.New(rand.NewPCG(1, 1))
	a, diagonal, _ := positive(random, d, 200)
	b := randomMatrix(random, 1, d).Data
	cg := CG{
		Apply:        func(dst, x []float64) { dense.Serial.Gemv(1, a, x, 0, dst) },
		Precondition: func(dst, r []float64) { floats.DivTo(dst, r, diagonal) },
		Stop:         Stop{Steps: 200, Absolute: 1e-24},
	}
	x := make([]float64, d)
	gained, ok := cg.Improve(dense.Serial, x, slices.Clone(b), make([]float64, 2*d))
	var want mat.VecDense
	if err := want.SolveVec(a.Gonum(), mat.NewVecDense(d, b)); err != nil {
		t.Fatal(err)
	}
	if !ok || !floats.EqualApprox(x, want.RawVector().Data, 1e-9) || math.Abs(gained-floats.Dot(b, x)/2) > 1e-9 {
		t.Errorf("ok %v, gain %v, x = %v", ok, gained, x)
	}
	a.AddDiagonal(-4)
	if _, ok := cg.Improve(dense.Serial, x, b, make([]float64, 2*d)); ok {
		t.Error("an indefinite matrix was not noticed")
	}
}

func TestLanczosFindsRepeatedEigenvalues(t *testing.T) {
	const d = 30
	random := rand.New(rand.NewPCG(2, 2))
	a, _, spectrum := positive(random, d, 5)
	ritz, ok := Lanczos(dense.Serial, func(dst, x []float64) { dense.Serial.Gemv(1, a, x, 0, dst) }, d, d, random)
	if !ok || !floats.EqualApprox(ritz.Values, spectrum, 1e-9) {
		t.Fatalf("values %v, want %v", ritz.Values, spectrum)
	}
	vectors, image := ritz.Vectors(dense.Serial, 0, d), dense.New(d, d)
	dense.Serial.Gemm(1, a, vectors, 0, image)
	vectors.T().ScaleRows(ritz.Values)
	if !floats.EqualApprox(image.Data, vectors.Data, 1e-8) {
		t.Error("A·v is not θ·v")
	}
}

func TestEigenConvergesAtBothEnds(t *testing.T) {
	for _, d := range []int{10, 90} {
		random := rand.New(rand.NewPCG(3, 3))
		a, diagonal, spectrum := positive(random, d, 3*d)
		metric, split := slices.Repeat([]float64{2}, d), func([]float64) int { return 3 }
		e := NewEigen(dense.Serial, func(dst, x dense.Matrix) { dense.Serial.Gemm(1, a, x, 0, dst) }, diagonal, randomMatrix(random, d, 5))
		ok := e.Rotate(metric, split)
		for range 200 {
			before := slices.Clone(e.Values)
			ok = ok && e.Step(metric, split)
			if e.Values[0] > before[0]+1e-8 || e.Values[4] < before[4]-1e-8 {
				t.Fatalf("d = %d: a step went from %v to %v", d, before, e.Values)
			}
		}
		want := slices.Concat(spectrum[:3], spectrum[d-2:])
		floats.Scale(0.5, want)
		if !ok || !floats.EqualApprox(e.Values, want, 1e-7) {
			t.Errorf("d = %d: values %v, want %v", d, e.Values, want)
		}
	}
}
