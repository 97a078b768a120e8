package main

import (
	"math"

	"github.com/mmcloughlin/avo/operand"
)

var _ = group("bumps", func() {
	routine("expLessProduct(dst, x, y, a, b []float64, rows, depth int)", expLessProduct)
	elementwise("Standardize(dst, squares, x []float64, scale, shift, limit float64)",
		"sets dst = scale·x + shift, kept within ±limit, and squares = dst²", func(e element) {
			v := atLeast(atMost(fma(e.get("scale"), e.get("x"), e.get("shift")), e.get("limit")), neg(e.get("limit")))
			e.set("squares", mul(v, v))
			e.set("dst", v)
		})
	elementwise("BlurBump(p, pa, product, sum, a, b []float64, stretch float64)",
		"sets p = 1/(1 + stretch·b) and pa = p·a, multiplies product by p, and adds p·a² to sum", func(e element) {
			a, p := e.get("a"), div(constant(1), fma(e.get("stretch"), e.get("b"), constant(1)))
			pa := mul(p, a)
			e.set("p", p)
			e.set("pa", pa)
			e.set("product", mul(e.get("product"), p))
			e.set("sum", fma(pa, a, e.get("sum")))
		})
	elementwise("PullBump(da, db, a, p, s0, s1, s2 []float64, stretch float64)",
		"adds p(s1 − a·s0) to da, and −stretch·p²(a·s1 + s2 − a²·s0/2) − p·s0/2 to db", func(e element) {
			a, p, half := e.get("a"), e.get("p"), mul(e.get("s0"), constant(0.5))
			first := fnma(a, half, e.get("s1"))
			e.set("da", fma(p, fnma(a, half, first), e.get("da")))
			e.set("db", fnma(p, fma(mul(e.get("stretch"), p), fma(a, first, e.get("s2")), half), e.get("db")))
		})
	routine("addScaledRows(dst, sum, x, c []float64)", addScaledRows)
})

// addScaledRows keeps a strip of sum in registers.
func addScaledRows() {
	dst, sum, x, left, step := base("dst"), base("sum"), base("x"), length("sum"), inBytes(length("sum"))
	strip := func(n int, m mask) {
		var sums []vector
		for i := range n {
			sums = append(sums, load(at(sum).Offset(8*lanes*i), m))
		}
		c, from, to := base("c"), move(x), move(dst)
		repeat(length("c"), 1, func() {
			factor := broadcast(at(c))
			for i, total := range sums {
				v, place := load(at(from).Offset(8*lanes*i), m), at(to).Offset(8*lanes*i)
				asm.VFMADD231PD(v, factor, total)
				store(place, fma(v, factor, load(place, m)), m)
			}
			asm.ADDQ(imm(8), c)
			asm.ADDQ(step, from)
			asm.ADDQ(step, to)
		})
		for i, total := range sums {
			store(at(sum).Offset(8*lanes*i), total, m)
		}
		for _, address := range []integer{dst, sum, x} {
			asm.ADDQ(imm(8*lanes*n), address)
		}
	}
	repeat(left, 8*lanes, func() { strip(8, nil) })
	newSweep(left).run(func(m mask) { strip(1, m) })
}

// expLessProduct keeps a strip of one row's exponents in registers.
func expLessProduct() {
	exponential, width := exp, 4
	if wide() {
		exponential, width = tableExp(), 8
	}
	dst, y, a, step := base("dst"), base("y"), base("a"), inBytes(length("x"))
	repeat(number("rows"), 1, func() {
		x, b, left := base("x"), base("b"), length("x")
		strip := func(n int, m mask) {
			var sums []vector
			for i := range n {
				sums = append(sums, add(load(at(x).Offset(8*lanes*i), m), load(at(y).Offset(8*lanes*i), m)))
			}
			factors, line := move(a), move(b)
			repeat(number("depth"), 1, func() {
				factor := broadcast(at(factors))
				for i, sum := range sums {
					var term operand.Op = at(line).Offset(8 * lanes * i)
					if m != nil {
						term = load(at(line), m)
					}
					asm.VFNMADD231PD(term, factor, sum)
				}
				asm.ADDQ(imm(8), factors)
				asm.ADDQ(step, line)
			})
			for i, sum := range sums {
				store(at(dst).Offset(8*lanes*i), exponential(sum), m)
			}
			if m == nil {
				for _, address := range []integer{dst, x, y, b} {
					asm.ADDQ(imm(8*lanes*n), address)
				}
			}
		}
		repeat(left, width*lanes, func() { strip(width, nil) })
		repeat(left, lanes, func() { strip(1, nil) })
		unless(asm.JEQ, func() { strip(1, firstLanes(left)) })
		advance(dst, left, 8)
		advance(y, left, 8)
		advance(a, number("depth"), 8)
	})
}

// tableExp loads its constants, and returns an exponential for AVX-512 that takes 2^(j/16) from a table, so that a
// series of degree 6 does. Its relative error is about (2 + |x|)·1e-16, like that of a rounded x.
func tableExp() func(vector) vector {
	bitsOf := func(x float64) operand.Mem { return word(math.Float64bits(x)) }
	powers := bitsOf(1) // the table's words are new, so they follow one another
	for j := 1.0; j < 16; j++ {
		bitsOf(math.Exp2(j / 16))
	}
	low, high := load(powers, nil), load(powers.Offset(64), nil)
	log2E, ln2, round, least, nothing := constant(math.Log2E), constant(math.Ln2), constant(rounder/16), constant(expMin), zero()
	var series []vector
	for _, factorial := range []float64{720, 120, 24, 6, 2, 1} {
		series = append(series, constant(1/factorial))
	}
	return func(x vector) vector {
		rounded := fma(x, log2E, round)
		n := sub(rounded, round)
		r, sum := fnma(n, ln2, x), clone(series[0])
		for _, coefficient := range append(series[1:], series[len(series)-1]) {
			asm.VFMADD213PD(coefficient, r, sum)
		}
		asm.VPERMI2PD(high, low, rounded)
		return choose(less(x, least), nothing, apply(asm.VSCALEFPD, mul(sum, rounded), n))
	}
}
