package main

import (
	"math"

	"github.com/mmcloughlin/avo/operand"
)

var _ = group("bumps", func() {
	routine("expLessProduct(dst, x, y, a, b []float64, rows, depth int)", expLessProduct)
})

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
