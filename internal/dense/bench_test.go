package dense

import (
	"fmt"
	"math"
	"testing"
	"time"
)

// measure reports the speed of the fastest call of run, as the peers' scripts do. It does not time reset.
func measure(b *testing.B, name string, flops float64, reset, run func()) {
	b.Helper()
	b.Run(name, func(b *testing.B) {
		repeats, best := 1, math.Inf(1)
		if reset == nil {
			repeats, reset = 1+int(1e5/(flops+1e3)), func() {}
		}
		for b.Loop() {
			reset()
			start := time.Now()
			for range repeats {
				run()
			}
			best = min(best, float64(time.Since(start))/float64(repeats))
		}
		b.ReportMetric(best, "ns/op")
		b.ReportMetric(flops/best, "GFLOP/s")
	})
}

// BenchmarkSquare uses as many threads as -cpu gives.
func BenchmarkSquare(b *testing.B) {
	for _, n := range []int{4, 16, 128, 400, 512, 2000} {
		a, l := operands(n)
		c, size := New(n, n), float64(n)
		for _, op := range operations {
			ops := On(b.Context())
			measure(b, fmt.Sprint(op.name, "/", n), max(op.flops*size, 2)*size*size,
				func() { copy(c.Data, l.Data) }, func() { op.run(ops, a, l, c) })
		}
	}
}

// BenchmarkBlock times what a pass does to one block of rows.
func BenchmarkBlock(b *testing.B) {
	const n = 512
	for _, d := range []int{5, 10, 20, 50, 123, 200, 256} {
		_, l := operands(d)
		data, c, v, w := newDraws().vector(n*d), New(d, d), make([]float64, n), make([]float64, d)
		for i, x := range []Matrix{ByRow(n, d, data), ByColumn(n, d, data)} {
			name, flops := fmt.Sprint([]string{"/rows/", "/columns/"}[i], d), float64(n*d*(d+1))
			measure(b, "SyrkWeighted"+name, flops, nil, func() { Serial.SyrkWeighted(1, x.T(), data[:n], 1, c) })
			measure(b, "SquaredRowNorms"+name, flops, nil, func() { Serial.SquaredRowNorms(v, x, Lower(l).T()) })
			measure(b, "Gemv"+name, float64(2*n*d), nil, func() { Serial.Gemv(1, x, data[:d], 0, v) })
			measure(b, "GemvT"+name, float64(2*n*d), nil, func() { Serial.Gemv(1, x.T(), data[:n], 0, w) })
		}
	}
}

// BenchmarkWhiten times a triangle against a block of a kernel matrix.
func BenchmarkWhiten(b *testing.B) {
	const m, n = 256, 512
	_, l := operands(m)
	k, c := ByRow(m, n, newDraws().vector(m*n)), New(m, n)
	measure(b, "GemmLeft", m*m*n, nil, func() { Serial.GemmLeft(1, Lower(l), k, 0, c) })
	measure(b, "SolveLeft", m*m*n, func() { c.CopyFrom(k) }, func() { Serial.SolveLeft(Lower(l), c) })
}

// BenchmarkThin times the products in a kernel matrix and its gradient, and tiny ones.
func BenchmarkThin(b *testing.B) {
	for _, s := range [][3]int{{2, 2, 2}, {8, 8, 8}, {256, 512, 2}, {256, 512, 8}, {256, 512, 20}, {256, 2, 512}, {256, 8, 512}, {256, 20, 512}, {8, 256, 512}} {
		m, n, k := s[0], s[1], s[2]
		x, y, c := newDraws().vector(m*k), newDraws().vector(k*n), New(m, n)
		for i, a := range []Matrix{ByRow(m, k, x), ByColumn(m, k, x)} {
			for j, right := range []Matrix{ByRow(k, n, y), ByColumn(k, n, y)} {
				measure(b, fmt.Sprintf("%dx%dx%d/%c%c", m, n, k, "NT"[i], "NT"[j]), float64(2*m*n*k), nil,
					func() { Serial.Gemm(1, a, right, 0, c) })
			}
		}
	}
}

// BenchmarkFaint factors a kernel matrix whose elements fall through the subnormal range.
func BenchmarkFaint(b *testing.B) {
	const n = 1000
	k, c := New(n, n), New(n, n)
	for _, lengthscale := range []float64{1e4, 10} {
		for i := range k.Data {
			k.Data[i] = math.Exp(-math.Pow(float64(i/n-i%n)/lengthscale, 2))
		}
		k.AddDiagonal(1)
		measure(b, fmt.Sprint(lengthscale), n*n*n, func() { copy(c.Data, k.Data) }, func() {
			Serial.Cholesky(c)
			Serial.CholeskyInverse(c)
		})
	}
}
