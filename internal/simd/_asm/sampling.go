package main

// The steps of Hamiltonian Monte Carlo. The plain twins are in sampling.go of package simd.
var _ = group("sampling", func() {
	elementwise("Leap(z, v, g, centre, variance []float64, kick, sin, cos float64) float64",
		"adds kick·(variance·g + z − centre) to v, turns (z − centre, v) through an angle, and returns Σ v", leap)
	elementwise("Bend(x, derivative, slope, rate, offset, width []float64)",
		"sets x = width·u·(15 + 6·u²)/(15 + u²) for u = rate·x + offset, with its derivative in x and the slope of\n"+
			"// that derivative's logarithm", bend)
	elementwise("LogisticAt(value, slope, y, f []float64)", "sets value = y·f − log(1 + eᶠ), and slope to its derivative", logisticAt)
	elementwise("LogisticSlope(dst, y, f []float64)", "sets dst = y − σ(f)", func(e element) {
		e.set("dst", sub(e.get("y"), div(constant(1), add(exp(neg(e.get("f"))), constant(1)))))
	})
	elementwise("StudentSlope(dst, y, f []float64, power, square float64)", "sets dst = power·r/(square + r²) for r = y − f", func(e element) {
		r := sub(e.get("y"), e.get("f"))
		e.set("dst", div(mul(r, e.get("power")), fma(r, r, e.get("square"))))
	})
})

func leap(e element) {
	centre := e.get("centre")
	y := sub(e.get("z"), centre)
	v := fma(fma(e.get("variance"), e.get("g"), y), e.get("kick"), e.get("v"))
	e.set("z", fma(y, e.get("cos"), fma(v, e.get("sin"), centre)))
	v = fnma(y, e.get("sin"), mul(v, e.get("cos")))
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
