package simd

import (
	"math"
	"math/rand/v2"
	"slices"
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

func TestBumpKernelsMatchTheirTwins(t *testing.T) {
	x := counting(600, 13)
	Abs(x, x)
	eachImplementation(t, func(t *testing.T) {
		for n := range 80 {
			run := func(standardize func(_, _, _ []float64, _, _, _ float64), blur func(_, _, _, _, _, _ []float64, _ float64),
				pull func(_, _, _, _, _, _, _ []float64, _ float64), addRows func(_, _, _, _ []float64),
			) []float64 {
				v := slices.Concat(x, x)
				standardize(v[:n], v[80:], x, 2, -7, 5)
				blur(v[160:160+n], v[240:], v[320:], v[400:], x, x[1:], 2)
				pull(v[480:480+n], v[560:], x, x[1:], x[2:], x[3:], x[4:], 2)
				addRows(v[720:], v[640:640+n], x, x[5:8])
				return v
			}
			got, want := run(Standardize, BlurBump, PullBump, AddScaledRows), run(standardizeGo, blurBumpGo, pullBumpGo, addScaledRowsGo)
			for i := range want {
				if !(math.Abs(got[i]-want[i]) <= 1e-12*max(1, math.Abs(want[i]))) {
					t.Fatalf("length %d: element %d is %v, want %v", n, i, got[i], want[i])
				}
			}
		}
	})
}
