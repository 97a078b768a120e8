package main

import "github.com/mmcloughlin/avo/operand"

var _ = group("scatter", func() {
	const entries = "to, from []uint16, values []float64"
	routine("scatterRows(dst []float64, dstStep int, src []float64, srcStep, width int, "+entries+")", scatterRows)
	routine("scatter(dst, src []float64, "+entries+")", func() { scatter(false) })
	routine("scatterSquares(dst, src []float64, "+entries+")", func() { scatter(true) })
})

// eachEntry emits body for every entry. It walks so many parts of the list side by side, because neighbouring entries
// often add to one number and would have to wait for each other.
func eachEntry(parts int, body func(to, from integer, value operand.Mem)) {
	to, from, values, left := base("to"), base("from"), base("values"), length("values")
	visit := func(at operand.Mem) {
		k := address(at)
		i, j := asm.GP64(), asm.GP64()
		asm.MOVWQZX(operand.Mem{Base: to, Index: k, Scale: 2}, i)
		asm.MOVWQZX(operand.Mem{Base: from, Index: k, Scale: 2}, j)
		body(i, j, operand.Mem{Base: values, Index: k, Scale: 8})
	}
	k := move(imm(0))
	if parts == 4 {
		part := move(left)
		asm.SHRQ(operand.U8(2), part)
		places := newStride(part)
		repeat(left, parts, func() {
			for p := range parts {
				visit(lines{places, []integer{k}}.at(p))
			}
			asm.INCQ(k)
		})
		asm.SHLQ(operand.U8(2), k)
	}
	repeat(left, 1, func() {
		visit(at(k))
		asm.INCQ(k)
	})
}

func scatter(squares bool) {
	dst, src := base("dst"), base("src")
	eachEntry(4, func(to, from integer, value operand.Mem) {
		v := asm.XMM()
		asm.VMOVSD(value, v)
		if squares {
			asm.VMULSD(v, v, v)
		}
		asm.VMULSD(at(src).Idx(from, 8), v, v)
		asm.VADDSD(at(dst).Idx(to, 8), v, v)
		asm.VMOVSD(v, at(dst).Idx(to, 8))
	})
}

func scatterRows() {
	dst, dstStep, src, srcStep := base("dst"), inBytes(number("dstStep")), base("src"), inBytes(number("srcStep"))
	width := newSweep(number("width"))
	eachEntry(1, func(to, from integer, value operand.Mem) {
		asm.IMULQ(dstStep, to)
		asm.IMULQ(srcStep, from)
		asm.ADDQ(dst, to)
		asm.ADDQ(src, from)
		factor := broadcast(value)
		width.run(func(m mask) {
			sum := load(at(to), m)
			asm.VFMADD231PD(load(at(from), m), factor, sum)
			store(at(to), sum, m)
			asm.ADDQ(imm(8*lanes), to)
			asm.ADDQ(imm(8*lanes), from)
		})
	})
}
