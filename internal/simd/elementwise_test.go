package simd

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

// mapping is an element-wise kernel and the scalar formula that it should follow.
type mapping struct {
	name    string
	run     func(dst, x, y []float64)
	formula func(dst, x, y float64) float64
	ulps    func(x float64) float64 // nil for a few roundings of the terms
}

func unary(name string, run func(dst, x []float64), formula func(float64) float64, ulps float64) mapping {
	return mapping{
		name, func(dst, x, _ []float64) { run(dst, x) }, func(_, x, _ float64) float64 { return formula(x) },
		func(float64) float64 { return ulps },
	}
}

var mappings = []mapping{
	{"Fill", func(d, _, _ []float64) { Fill(d, 3) }, func(_, _, _ float64) float64 { return 3 }, nil},
	{"Scale", func(d, x, _ []float64) { Scale(d, 0.3, x) }, func(_, x, _ float64) float64 { return 0.3 * x }, nil},
	{"Affine", func(d, x, _ []float64) { Affine(d, 0.5, x, 3) }, func(_, x, _ float64) float64 { return x/2 + 3 }, nil},
	{"Axpy", func(d, x, _ []float64) { Axpy(d, 0.5, x) }, func(d, x, _ float64) float64 { return d + x/2 }, nil},
	{"Axpby", func(d, x, _ []float64) { Axpby(d, 0.5, x, 0.25) }, func(d, x, _ float64) float64 { return x/2 + d/4 }, nil},
	{"CentreAndScale", func(d, x, y []float64) { CentreAndScale(d, x, y, 0.5, 0.25) }, func(_, x, _ float64) float64 { return (x - 0.5) / 4 }, nil},
	{"Add", Add, func(_, x, y float64) float64 { return x + y }, nil},
	{"Sub", Sub, func(_, x, y float64) float64 { return x - y }, nil},
	{"Mul", Mul, func(_, x, y float64) float64 { return x * y }, nil},
	{"Div", Div, func(_, x, y float64) float64 { return x / y }, nil},
	{"AddMul", AddMul, func(d, x, y float64) float64 { return d + x*y }, nil},
	{"AddSquaredDiff", func(d, x, _ []float64) { AddSquaredDiff(d, x, 2) }, func(d, x, _ float64) float64 { return d + (x-2)*(x-2) }, nil},
	unary("Reciprocal", Reciprocal, func(x float64) float64 { return 1 / x }, 0),
	unary("Abs", Abs, math.Abs, 0),
	unary("Sqrt", Sqrt, math.Sqrt, 0),
	unary("Clamp", func(d, x []float64) { Clamp(d, x, -1, 2) }, func(x float64) float64 { return min(max(x, -1), 2) }, 0),
	unary("Exp", Exp, referenceExp, 3),
	unary("ExpAffine", func(d, x []float64) { ExpAffine(d, -0.5, x, 1) }, func(x float64) float64 { return referenceExp(1 - x/2) }, 3),
	unary("Log", Log, referenceLog, 2),
	unary("Log1p", Log1p, math.Log1p, 2),
	{
		"NormalCDF", func(d, x, _ []float64) { NormalCDF(d, x) }, func(_, x, _ float64) float64 { return math.Erfc(-x/math.Sqrt2) / 2 },
		func(x float64) float64 { return 10 + 2*min(x*x, 1600) }, // the formula rounds its argument
	},
}

// referenceExp and referenceLog avoid the ends of the range, where package math's assembly is wrong.
func referenceExp(x float64) float64 {
	switch {
	case x < -708:
		return 0
	case x > 700:
		return math.Exp(x-1) * math.E
	}
	return math.Exp(x)
}

func referenceLog(x float64) float64 {
	if x < 1e-300 {
		return math.Log(x*0x1p100) - 100*math.Ln2
	}
	return math.Log(x)
}

// samples returns awkward values and many ordinary ones, in a seeded order.
func samples(seed uint64) []float64 {
	random := rand.New(rand.NewPCG(seed, 0))
	var x []float64
	for _, v := range []float64{
		0, 1, 0.5, 2, math.Sqrt2, math.Inf(1), math.NaN(), math.MaxFloat64, 5e-324, 1e-310, 0x1p-1022, 1e-17, 1 - 0x1p-53,
		1 + 0x1p-52, 0x1p53, 26.5, 27.3, 37.5, 38.6, 707.9, 708, 708.1, 709.7, 709.78, 709.79, 710, 745, 1e4, 1e18,
	} {
		x = append(x, v, -v)
	}
	for range 2000 {
		x = append(x, random.NormFloat64(), 12*random.NormFloat64(), 1500*random.Float64()-750,
			math.Ldexp(random.NormFloat64(), -random.IntN(60)), math.Float64frombits(random.Uint64()))
	}
	random.Shuffle(len(x), func(i, j int) { x[i], x[j] = x[j], x[i] })
	return x
}

func eachImplementation(t *testing.T, test func(*testing.T)) {
	t.Helper()
	EachImplementation(func(name string) { t.Run(name, test) })
}

func same(x, y float64) bool { return x == y || math.IsNaN(x) && math.IsNaN(y) }

func TestMappingsFollowTheirFormulas(t *testing.T) {
	old, x, y := samples(1), samples(2), samples(3)
	eachImplementation(t, func(t *testing.T) {
		for _, m := range mappings {
			dst := slices.Clone(old)
			m.run(dst, x, y)
			for i, got := range dst {
				want := m.formula(old[i], x[i], y[i])
				tolerance := 0x1p-51*math.Abs(want) + 0x1p-51*math.Abs(want-m.formula(0, x[i], y[i])) + 1e-323
				if m.ulps != nil {
					tolerance = m.ulps(x[i]) * 0x1p-52 * math.Abs(want)
				}
				if flushes := m.name == "NormalCDF"; flushes && want < 1e-307 {
					tolerance = 1e-307
				}
				if !same(got, want) && (math.IsInf(want, 0) || !(math.Abs(got-want) <= tolerance)) {
					t.Errorf("%s(%v, %v, %v) = %v, want %v", m.name, old[i], x[i], y[i], got, want)
					break
				}
			}
		}
	})
}

func TestMappingsAtEveryLengthAndInPlace(t *testing.T) {
	x, y := samples(1)[:40], samples(2)[:40]
	eachImplementation(t, func(t *testing.T) {
		for _, m := range mappings {
			whole := slices.Clone(x)
			m.run(whole, x, y)
			for n := range len(x) - 3 {
				got := slices.Clone(x)
				m.run(got[3:3+n], got[3:], y[3:])
				if want := slices.Concat(x[:3], whole[3:3+n], x[3+n:]); !slices.EqualFunc(got, want, same) {
					t.Fatalf("%s, length %d: got %v, want %v", m.name, n, got, want)
				}
			}
		}
	})
}

func TestSums(t *testing.T) {
	eachImplementation(t, func(t *testing.T) {
		for n := range 70 {
			x := make([]float64, n, n+1)
			x[:n+1][n] = math.NaN()
			for i := range x {
				x[i] = float64(i + 1)
			}
			first := float64(n * (n + 1) / 2)
			if got, want := [3]float64{Sum(x), Dot(x, x), Dot3(x, x, x)}, [3]float64{first, first * float64(2*n+1) / 3, first * first}; got != want {
				t.Errorf("sums of powers to %d: got %v, want %v", n, got, want)
			}
			for _, bad := range []float64{math.NaN(), math.Inf(1)} {
				if x[:n+1][n] = bad; !same(Sum(x[:n+1]), bad) || !same(Dot(x[:n+1], x[:n+1]), bad) {
					t.Errorf("length %d: lost %v", n+1, bad)
				}
			}
		}
	})
}

func TestShortInputPanics(t *testing.T) {
	defer func() {
		if recover() == nil {
			t.Error("no panic")
		}
	}()
	Exp(make([]float64, 9), make([]float64, 8, 16))
}

func BenchmarkMappings(b *testing.B) {
	const n = 1024
	dst, x := make([]float64, n), make([]float64, n)
	for i := range x {
		x[i] = 0.01 * float64(i+1)
	}
	sums := []mapping{
		{name: "Sum", run: func(_, x, _ []float64) { Sum(x) }},
		{name: "Dot", run: func(dst, x, _ []float64) { Dot(dst, x) }},
	}
	EachImplementation(func(name string) {
		for _, m := range append(sums, mappings...) {
			b.Run(name+"/"+m.name, func(b *testing.B) {
				for b.Loop() {
					m.run(dst, x, x)
				}
				b.ReportMetric(float64(b.Elapsed())/float64(b.N*n), "ns/element")
			})
		}
	})
}
