package simd

import (
	"math"
	"math/rand/v2"
	"testing"
)

func TestExpLessProductFollowsItsFormula(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	draw := func(n int) []float64 {
		v := make([]float64, n)
		for i := range v {
			v[i] = 2 * random.NormFloat64()
		}
		return v
	}
	eachImplementation(t, func(t *testing.T) {
		const rows = 3
		for size := range 4 * 140 {
			depth, n := size/140, 1+size%140
			dst, x, y, a, b := make([]float64, rows*n+1), draw(n), draw(rows*n), draw(rows*depth), draw(depth*n)
			y[0] = -1e200
			ExpLessProduct(dst[:rows*n], x, y, a, b)
			for at, exponent := range y {
				for k := range depth {
					exponent -= a[at/n*depth+k] * b[k*n+at%n]
				}
				if want := math.Exp(exponent + x[at%n]); !(math.Abs(dst[at]-want) <= 3e-14*want) || dst[rows*n] != 0 {
					t.Fatalf("depth %d, width %d: element %d is %v, want %v", depth, n, at, dst[at], want)
				}
			}
		}
	})
}
