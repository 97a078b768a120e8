package main

import "github.com/mmcloughlin/avo/operand"

// Products in single precision, where a vector holds 2·lanes numbers. The plain twins are in single.go of package simd.
var _ = group("single", func() {
	routine("narrow(dst []float32, x []float64)", narrow)
	routine("multiplySingle(c []float64, cStep, cols int, a []float32, aStep int, b []float32, depth int)", multiplySingle)
})

const singleRows = 4

// half returns the lower half of a vector.
func half(v vector) operand.Op {
	if wide() {
		return v.AsY()
	}
	return v.AsX()
}

func narrow() {
	to, from := base("dst"), base("x")
	newSweep(length("x")).run(func(m mask) {
		v := load(at(from), m)
		if wide() {
			asm.VCVTPD2PS(v, half(v))
		} else {
			asm.VCVTPD2PSY(v, half(v))
		}
		asm.VMOVUPS(half(v), at(to))
		asm.ADDQ(imm(8*lanes), from)
		asm.ADDQ(imm(4*lanes), to)
	})
}

func multiplySingle() {
	control := asm.AllocLocal(8)
	whenSubnormalsAreSlow(func() { flushSubnormals(control) })
	cols, aStep := number("cols"), number("aStep")
	asm.SHLQ(operand.U8(2), aStep)
	byCount(cols, 2*lanes, 1, tileVectors, func(vectors int) {
		var sums [singleRows][]vector
		for i := range sums {
			for range vectors {
				sums[i] = append(sums[i], zero())
			}
		}
		a, b := newStride(aStep).lines(base("a"), singleRows), base("b")
		repeatAligned(number("depth"), 1, 64, func() {
			terms := make(row, vectors).load(at(b))
			for i := range sums {
				factor := newVector()
				asm.VBROADCASTSS(a.at(i), factor)
				for j := range terms {
					asm.VFMADD231PS(terms[j], factor, sums[i][j])
				}
			}
			a.slide(imm(4))
			asm.ADDQ(imm(8*lanes*vectors), b)
		})
		// The last vector widens to two, either of which may be partly beyond the row.
		asm.CMPQ(cols, imm(2*lanes*vectors))
		either(asm.JEQ, func() { storeWidened(sums[:], make(row, 2*vectors)) }, func() {
			storeWidened(sums[:], append(make(row, 2*vectors-2), lanesWithin(cols, 2*vectors-2), lanesWithin(cols, 2*vectors-1)))
		})
	})
	whenSubnormalsAreSlow(func() { asm.VLDMXCSR(control) })
}

// storeWidened writes rows of single vectors to c in double precision, and overwrites them.
func storeWidened(sums [][]vector, masks row) {
	c, cStep := base("c"), inBytes(number("cStep"))
	for _, sum := range sums {
		for j, v := range sum {
			wider := newVector()
			asm.VCVTPS2PD(half(v), wider)
			store(at(c).Offset(16*lanes*j), wider, masks[2*j])
			if wide() {
				asm.VEXTRACTF64X4(operand.U8(1), v, half(v))
			} else {
				asm.VEXTRACTF128(operand.U8(1), v, half(v))
			}
			asm.VCVTPS2PD(half(v), v)
			store(at(c).Offset(16*lanes*j+8*lanes), v, masks[2*j+1])
		}
		asm.ADDQ(cStep, c)
	}
}

// lanesWithin returns the mask of those lanes of a row's vector k that lie among its first n elements.
func lanesWithin(n integer, k int) mask {
	count, none, all := move(n), move(imm(0)), move(imm(lanes))
	asm.SUBQ(imm(k*lanes), count)
	asm.CMOVQLT(none, count)
	asm.CMPQ(count, all)
	asm.CMOVQGT(all, count)
	return firstLanes(count)
}
