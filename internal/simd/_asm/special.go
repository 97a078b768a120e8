package main

import "math"

var _ = group("special", func() {
	unary("Exp", "sets dst = eˣ, or 0 where x < −708, so that no result is subnormal", exp)
	elementwise("ExpAffine(dst []float64, a float64, x []float64, b float64)", "is Exp of a·x + b", func(e element) {
		e.set("dst", exp(fma(e.get("a"), e.get("x"), e.get("b"))))
	})
	unary("Log", "sets dst = log x", ln)
	unary("Log1p", "sets dst = log(1 + x)", log1p)
	unary("NormalCDF", "sets dst = Φ(x), the standard normal distribution function; below 1e-307 it may be 0", normalCDF)
})

const (
	// ln 2 in two parts; the first times a small integer is exact.
	ln2High = 6.93147180369123816490e-01
	ln2Low  = 1.90821492927058770002e-10

	rounder            = 3 << 51 // adding it leaves the nearest integer in the lowest bits
	expMin, expMax     = -708, 709.782712893384
	mantissaBits, bias = 52, 1023
)

// Chebyshev interpolants, as powers.
var (
	// eʳ on |r| ≤ ½·ln 2
	expSeries = []float64{
		1, 1, 0.5000000000000001, 0.16666666666666669, 0.04166666666662413, 0.008333333333330062, 0.0013888888917213717,
		0.00019841269863053618, 2.4801521295954376e-05, 2.7557268459997064e-06, 2.7620088445409746e-07, 2.510038549551032e-08,
	}
	// (2·atanh(s)/s − 2)/s² in s², on |s| ≤ 3 − 2√2
	logSeries = []float64{
		0.666666666666667, 0.39999999999899505, 0.28571428625975487, 0.2222221113479508, 0.18182889125261723,
		0.15331721600556042, 0.14616449685043406,
	}
	// (x + 4)·erfcx x in (x − 4)/(x + 4), on x ≥ 0
	erfcxSeries = []float64{
		1.095995661000491, -0.9765487290808824, 0.7732087022652361, -0.5408538313131965, 0.33085158787810337,
		-0.17401093724091568, 0.07638151490700863, -0.026370053328949945, 0.0061120556821152045, -0.0002809589371945609,
		-0.0004550528495048933, 0.00017681308475719695, -3.634558037436345e-06, -1.8861481777975764e-05,
		4.693043799316667e-06, 1.42495728038385e-06, -8.444415138513227e-07, -7.597760874906101e-08, 1.231160742255897e-07,
		8.276487613621898e-10, -1.5522062791612513e-08, 2.6471770049944693e-10, 1.252169228211782e-09,
	}
)

func infinity() vector { return constant(math.Inf(1)) }

// exp returns 2ⁿ·eʳ, where x = n·ln 2 + r (Cody and Waite).
func exp(x vector) vector {
	rounded := fma(x, constant(math.Log2E), constant(rounder))
	n := sub(rounded, constant(rounder))
	r := fnma(n, constant(ln2Low), fnma(n, constant(ln2High), x))
	y := addBits(polynomial(r, expSeries...), shiftLeft(rounded, mantissaBits))
	y = choose(lessEqual(x, constant(expMax)), y, add(x, infinity()))
	return choose(less(x, constant(expMin)), constant(0), y)
}

func ln(x vector) vector {
	const lift = 54 // makes a subnormal normal
	tiny := less(x, constant(0x1p-1022))
	exponent, m := splitExponent(choose(tiny, mul(x, constant(1<<lift)), x))
	offset := choose(tiny, constant(1<<mantissaBits+bias+lift), constant(1<<mantissaBits+bias))
	return logLimits(x, logReduced(exponent, offset, sub(m, constant(1))))
}

// log1p puts back, after the reduction of u = 1 + x, what rounding u lost.
func log1p(x vector) vector {
	u := add(x, constant(1))
	exponent, m := splitExponent(u)
	lost := mul(sub(x, sub(u, constant(1))), shiftLeft(subBits(bits(2*bias), exponent), mantissaBits))
	f := add(sub(m, constant(1)), choose(less(u, constant(1<<53)), lost, constant(0)))
	return logLimits(u, logReduced(exponent, constant(1<<mantissaBits+bias), f))
}

// splitExponent writes a positive normal x as 2ⁿ·m with m in [√½, √2), and returns the integer n + bias, and m.
func splitExponent(x vector) (exponent, m vector) {
	low := math.Float64bits(math.Sqrt2 / 2)
	shifted := addBits(x, bits(math.Float64bits(1)-low))
	return shiftRight(shifted, mantissaBits), addBits(and(shifted, bits(1<<mantissaBits-1)), bits(low))
}

// logReduced returns n·ln 2 + log(1 + f), where n = 2⁵² + exponent − offset. With s = f/(2 + f),
// log(1 + f) = 2·atanh s = f − s·(f − s²·series).
func logReduced(exponent, offset, f vector) vector {
	n := sub(xor(exponent, constant(1<<mantissaBits)), offset)
	s := div(f, add(f, constant(2)))
	square := mul(s, s)
	small := fnma(s, fnma(square, polynomial(square, logSeries...), f), mul(n, constant(ln2Low)))
	return fma(n, constant(ln2High), add(f, small))
}

// logLimits returns y for a positive finite x, and otherwise log x.
func logLimits(x, y vector) vector {
	y = choose(less(x, infinity()), y, x)
	y = choose(less(x, constant(0)), constant(math.NaN()), y)
	return choose(equal(x, constant(0)), constant(math.Inf(-1)), y)
}

// erfcxPositive returns exp(x²)·erfc x for x ≥ 0.
func erfcxPositive(x vector) vector {
	q := div(constant(1), add(x, constant(4)))
	return mul(q, polynomial(fnma(q, constant(8), constant(1)), erfcxSeries...))
}

// expOfSquare returns exp(c·x²) for c a power of two, correcting for the rounding of x².
func expOfSquare(c float64, x vector) vector {
	x = atMost(abs(x), constant(40))
	scaled := mul(x, constant(c))
	power := mul(scaled, x)
	return mul(exp(power), add(fms(scaled, x, power), constant(1)))
}

func normalCDF(x vector) vector {
	y := mul(mul(erfcxPositive(mul(abs(x), constant(math.Sqrt2/2))), constant(0.5)), expOfSquare(-0.5, x))
	return choose(less(x, constant(0)), y, sub(constant(1), y))
}
