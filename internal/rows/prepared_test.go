package rows

import (
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/vgauss/vgauss/internal/dense"
)

func TestPreparedProductsAreThePlainOnes(t *testing.T) {
	const n, d, vectors = 300, 61, 12
	random := rand.New(rand.NewPCG(1, 2))
	filled := func(rows, cols int, share func(i, j int) float64) dense.Matrix {
		m := dense.New(rows, cols)
		for at := range m.Data {
			if random.Float64() < share(at/cols, at%cols) {
				m.Data[at] = random.NormFloat64()
			}
		}
		return m
	}
	all := func(int, int) float64 { return 1 }
	for name, share := range map[string]func(i, j int) float64{
		"dense":      all,
		"sparse":     func(int, int) float64 { return 0.01 },
		"mixed":      func(_, j int) float64 { return float64(j%2) + 0.01 },
		"triangular": func(i, j int) float64 { return float64(i - 3*j) },
	} {
		h, w, a := filled(n, d, share), filled(vectors, d, all), filled(vectors, n, all)
		p, got, want := Prepare(Dense{h}), a.Clone(), dense.New(vectors, n)
		p.Mul(dense.Serial, got, w, new(Scratch))
		dense.Serial.Gemm(1, w, h.T(), 0, want)
		sum := w.Clone()
		p.AddMulT(dense.Serial, sum, a, new(Scratch))
		dense.Serial.Gemm(1, a, h, 1, w)
		if !floats.EqualApprox(got.Data, want.Data, 1e-12) || !floats.EqualApprox(sum.Data, w.Data, 1e-12) {
			t.Errorf("the products of a %s matrix differ", name)
		}
	}
}
