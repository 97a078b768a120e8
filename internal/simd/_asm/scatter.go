package main

import "github.com/mmcloughlin/avo/operand"

var _ = group("scatter", func() {
	const entries = "to, from []uint16, values []float64"
	routine("scatterRows(dst []float64, dstStep int, src []float64, srcStep, width int, "+entries+")", scatterRows)
	routine("scatter(dst, src []float64, "+entries+")", func() { scatter(false) })
	routine("scatterSquares(dst, src []float64, "+entries+")", func() { scatter(true) })
})

// entryList walks the entries of a sparse matrix.
type entryList struct{ to, from, values, left integer }

func newEntryList() entryList {
	return entryList{base("to"), base("from"), base("values"), length("values")}
}

// each emits body for so many entries a turn, while there are enough.
func (e entryList) each(unroll int, body func(to, from integer, value operand.Mem)) {
	repeat(e.left, unroll, func() {
		for i := range unroll {
			to, from := asm.GP64(), asm.GP64()
			asm.MOVWQZX(at(e.to).Offset(2*i), to)
			asm.MOVWQZX(at(e.from).Offset(2*i), from)
			body(to, from, at(e.values).Offset(8*i))
		}
		asm.ADDQ(imm(2*unroll), e.to)
		asm.ADDQ(imm(2*unroll), e.from)
		asm.ADDQ(imm(8*unroll), e.values)
	})
}

func scatter(squares bool) {
	dst, src, entries := base("dst"), base("src"), newEntryList()
	for _, unroll := range []int{4, 1} {
		entries.each(unroll, func(to, from integer, value operand.Mem) {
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
}

func scatterRows() {
	dst, dstStep, src, srcStep := base("dst"), inBytes(number("dstStep")), base("src"), inBytes(number("srcStep"))
	width := newSweep(number("width"))
	newEntryList().each(1, func(to, from integer, value operand.Mem) {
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
