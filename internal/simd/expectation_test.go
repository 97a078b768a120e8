package simd

import (
	"math"
	"math/rand/v2"
	"testing"
)

// Package site checks these kernels against brute-force integration; here each
// implementation must agree with its twin, at every length of a partial vector.
func TestExpectationKernelsMatchTwins(t *testing.T) {
	type kernel func(a, b, c, x, v []float64)
	pairs := map[string][2]kernel{
		"LogisticTail": {
			func(a, b, c, x, _ []float64) { LogisticTail(a, b, c, x) },
			func(a, b, c, x, _ []float64) { logisticTailGo(a, b, c, x) },
		},
		"AddSoftplusPair": {
			func(a, b, c, _, v []float64) { AddSoftplusPair(a, b, c, v, v, 150, 0.3) },
			func(a, b, c, _, v []float64) { addSoftplusPairGo(a, b, c, v, v, 150, 0.3) },
		},
		"AddHinge": {
			func(a, b, c, x, v []float64) { AddHinge(a, b, c, x, v, 0.1, 0.3) },
			func(a, b, c, x, v []float64) { addHingeGo(a, b, c, x, v, 0.1, 0.3) },
		},
		"LogNormalCDF": {
			func(a, b, c, x, _ []float64) { LogNormalCDF(a, b, c, x) },
			func(a, b, c, x, _ []float64) { logNormalCDFGo(a, b, c, x) },
		},
		"Clenshaw": {
			func(a, b, _, _, v []float64) { Clenshaw(a, b, v, v, 1, 2, 3, 4, 5, 6, 7, 8) },
			func(a, b, _, _, v []float64) { clenshawGo(a, b, v, v, 1, 2, 3, 4, 5, 6, 7, 8) },
		},
	}
	EachImplementation(func(implementation string) {
		for name, pair := range pairs {
			for n := range 40 {
				var results [2][]float64
				for k, run := range pair {
					rng := rand.New(rand.NewPCG(1, uint64(n)))
					out, x, v := make([]float64, 3*n), make([]float64, n), make([]float64, n)
					for i := range x {
						x[i], v[i] = math.Sinh(3*rng.NormFloat64()), rng.Float64()
					}
					run(out[:n], out[n:2*n], out[2*n:], x, v)
					results[k] = out
				}
				for i, want := range results[1] {
					if got := results[0][i]; !(math.Abs(got-want) <= 1e-9*math.Abs(want)+1e-100) {
						t.Errorf("%s %s, length %d, entry %d: got %v, want %v", implementation, name, n, i, got, want)
					}
				}
			}
		}
	})
}
