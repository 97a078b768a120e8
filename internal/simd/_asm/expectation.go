package main

import "math"

// The pieces of Gaussian expectations of likelihoods. The plain twins are in expectation.go of package simd.
var _ = group("expectation", func() {
	elementwise("LogisticTail(softplus, tail, slope, x []float64)",
		"sets softplus = log(1 + e^−|x|), tail = σ(−|x|) and slope = σ′(x)", logisticTail)
	elementwise("AddSoftplusPair(value, first, second, slope, v []float64, square, weight float64)",
		"adds weight times log(1 + u), u/(1 + u) and u/(1 + u)² to value, first and second, where\n"+
			"// u = slope·(2·cosh t − 2) and t² = square·v is at most 200", addSoftplusPair)
	elementwise("AddHinge(value, slope, curvature, x, v []float64, extra, weight float64)",
		"adds weight times E max(f, 0) and its two derivatives in the mean, for f of mean −|x| and\n"+
			"// variance v + extra, which must be above 0", addHinge)
	elementwise("LogNormalCDF(value, slope, curvature, x []float64)",
		"sets value = log Φ(x), slope to its derivative and curvature to minus its second", logNormalCDF)
	elementwise("Clenshaw(b1, b2, p, q []float64, c0, c1, c2, c3, c4, c5, c6, c7 float64)",
		"takes eight steps (b1, b2) ← (c + p·b1 − q·b2, b1), for c from c7 down to c0", clenshaw)
})

const invRoot2Pi = 1 / (math.Sqrt2 * math.SqrtPi)

func logisticTail(e element) {
	u := exp(neg(abs(e.get("x"))))
	rest := div(constant(1), add(u, constant(1)))
	tail := mul(u, rest)
	e.set("tail", tail)
	e.set("slope", mul(tail, rest))
	e.set("softplus", log1p(u))
}

func addSoftplusPair(e element) {
	// 2·cosh t − 2 by its series at t/8, then three doublings h ← h·(h + 4).
	series, factorial := make([]float64, 9), 1.0
	for k := range series {
		factorial *= float64((2*k + 1) * (2*k + 2) * 64)
		series[k] = 2 / factorial
	}
	t2 := mul(e.get("square"), e.get("v"))
	h := mul(t2, polynomial(t2, series...))
	for range 3 {
		h = mul(h, add(h, constant(4)))
	}
	u := mul(e.get("slope"), h)
	rest := div(constant(1), add(u, constant(1)))
	share := mul(mul(u, rest), e.get("weight"))
	e.set("first", add(e.get("first"), share))
	e.set("second", fma(share, rest, e.get("second")))
	e.set("value", fma(log1p(u), e.get("weight"), e.get("value")))
}

func addHinge(e element) {
	s := sqrt(add(e.get("v"), e.get("extra")))
	inverse := div(constant(1), s)
	t := atMost(mul(abs(e.get("x")), inverse), constant(36))
	bell := mul(exp(mul(mul(t, t), constant(-0.5))), e.get("weight"))
	bell = choose(equal(t, constant(36)), constant(0), bell)
	density := mul(bell, constant(invRoot2Pi))
	e.set("curvature", fma(density, inverse, e.get("curvature")))
	tail := mul(mul(erfcxPositive(mul(t, constant(math.Sqrt2/2))), constant(0.5)), bell)
	e.set("slope", add(e.get("slope"), tail))
	e.set("value", fma(s, fnma(t, tail, density), e.get("value")))
}

func logNormalCDF(e element) {
	x := e.get("x")
	scaled := mul(erfcxPositive(mul(abs(x), constant(math.Sqrt2/2))), constant(0.5)) // Φ(−|x|)·exp(x²/2)
	power := mul(mul(x, x), constant(-0.5))
	bell := choose(less(x, constant(0)), constant(1), exp(power))
	tail := mul(scaled, bell)
	below := choose(less(x, constant(0)), tail, sub(constant(1), tail))
	r := div(mul(bell, constant(invRoot2Pi)), below)
	e.set("slope", r)
	u := div(constant(-0.5), power)
	e.set("curvature", choose(less(x, constant(-100)), polynomial(u, 1, -1, 6, -50), mul(r, add(r, x))))
	outside := choose(less(x, constant(0)), power, constant(0))
	small := less(tail, choose(less(x, constant(0)), constant(0), constant(1e-6)))
	near := mul(tail, polynomial(tail, -1, -0.5))
	e.set("value", choose(small, near, add(ln(below), outside)))
}

func clenshaw(e element) {
	b1, b2, p, q := e.get("b1"), e.get("b2"), e.get("p"), e.get("q")
	for _, c := range []string{"c7", "c6", "c5", "c4", "c3", "c2", "c1", "c0"} {
		b1, b2 = fma(p, b1, fnma(q, b2, e.get(c))), b1
	}
	e.set("b1", b1)
	e.set("b2", b2)
}
