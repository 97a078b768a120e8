package main

import "math"

// The steps of Hamiltonian Monte Carlo. The plain twins are in sampling.go of package simd.
var _ = group("sampling", func() {
	elementwise("Leap(z, v, g, centre, variance []float64, kick, sin, cos float64) float64",
		"adds kick·(variance·g + z − centre) to v, turns (z − centre, v) through an angle, and returns Σ v", leap)
	elementwise("Bend(x, derivative, slope, rate, offset, width []float64)",
		"sets x = width·u·(15 + 6·u²)/(15 + u²) for u = rate·x + offset, with its derivative in x and the slope of\n"+
			"// that derivative's logarithm", bend)
	elementwise("MulAdd(dst, x, y []float64)", "sets dst = dst·x + y", func(e element) {
		e.set("dst", fma(e.get("dst"), e.get("x"), e.get("y")))
	})
	elementwise("NormalSlope(dst, x, precision []float64)", "sets dst = −precision·x", func(e element) {
		e.set("dst", neg(mul(e.get("x"), e.get("precision"))))
	})
	elementwise("LogisticAt(value, slope, y, f []float64)", "sets value = y·f − log(1 + eᶠ), and slope to its derivative", logisticAt)
	elementwise("LogisticSlope(dst, y, f []float64)", "sets dst = y − σ(f), with σ to seven digits", func(e element) {
		e.set("dst", sub(e.get("y"), div(constant(1), add(roughExp(neg(e.get("f"))), constant(1)))))
	})
	elementwise("BoxMuller(x, y []float64)", "turns the 64 random bits of each x into independent standard normal numbers x and y", boxMuller)
	elementwise("StudentSlope(dst, y, f []float64, power, square float64)", "sets dst = power·r/(square + r²) for r = y − f", func(e element) {
		r := sub(e.get("y"), e.get("f"))
		e.set("dst", div(mul(r, e.get("power")), fma(r, r, e.get("square"))))
	})
})

// roughExp is exp to a relative error of 1e-7, for x clamped to ±700.
func roughExp(x vector) vector {
	x = atLeast(atMost(x, constant(700)), constant(-700))
	rounded := fma(x, constant(math.Log2E), constant(rounder))
	r := fnma(sub(rounded, constant(rounder)), constant(math.Ln2), x)
	return addBits(polynomial(r, 1.000000071, 0.9999996662, 0.4999889908, 0.1666766284, 0.04191502854, 0.008291716685), shiftLeft(rounded, mantissaBits))
}

// boxMuller takes the sine and cosine of half of the angle from their series.
func boxMuller(e element) {
	// uniform returns (k + ½)/2³² less the origin, for the upper 32 bits k.
	uniform := func(random vector, origin float64) vector {
		return sub(addBits(shiftLeft(shiftRight(random, 32), mantissaBits-32), constant(1+0x1p-33)), constant(1+origin))
	}
	exponent, m := splitExponent(uniform(e.get("x"), 0))
	radius := sqrt(mul(logReduced(exponent, constant(1<<mantissaBits+bias), sub(m, constant(1))), constant(-2)))
	var series [2][]float64
	for k, term := 0, 1.0; k < 18; k, term = k+1, term*math.Pi/float64(k+1) {
		series[k%2] = append(series[k%2], term)
	}
	t := uniform(shiftLeft(e.get("x"), 32), 0.5)
	square := neg(mul(t, t))
	cos, sin := polynomial(square, series[0]...), mul(t, polynomial(square, series[1]...))
	twice := mul(add(radius, radius), sin)
	e.set("x", fnma(twice, sin, radius))
	e.set("y", mul(twice, cos))
}

func leap(e element) {
	centre := e.get("centre")
	y := sub(e.get("z"), centre)
	v := fma(fma(e.get("variance"), e.get("g"), y), e.get("kick"), e.get("v"))
	sin, cos := e.get("sin"), e.get("cos")
	e.set("z", fma(y, cos, fma(v, sin, centre)))
	v = fnma(y, sin, mul(v, cos))
	e.set("v", v)
	e.sum(v)
}

func bend(e element) {
	rate := e.get("rate")
	u := fma(rate, e.get("x"), e.get("offset"))
	q := mul(u, u)
	below, above := add(q, constant(15)), polynomial(q, 225, 255, 6)
	both := div(constant(1), mul(below, above))
	e.set("slope", mul(mul(mul(u, rate), both), polynomial(q, 6750, -150)))
	inverse := mul(above, both)
	share := mul(inverse, e.get("width"))
	e.set("derivative", mul(mul(share, rate), mul(above, inverse)))
	e.set("x", mul(mul(u, share), polynomial(q, 15, 6)))
}

func logisticAt(e element) {
	f := e.get("f")
	u := exp(neg(abs(f)))
	isLow := less(f, constant(0))
	tail := div(u, add(u, constant(1)))
	y := choose(isLow, e.get("y"), sub(e.get("y"), constant(1)))
	e.set("slope", add(y, choose(isLow, neg(tail), tail)))
	linear := mul(y, f)
	e.set("value", sub(linear, log1p(u)))
}
