package main

import "github.com/mmcloughlin/avo/operand"

var _ = group("block", func() {
	const copying = "(dst []float64, dstStep int, src []float64, srcStep, rows, cols int, scale []float64)"
	routine("copyRows"+copying, copyRows)
	routine("transpose"+copying, transpose)
	const product = "(dst []float64, alpha float64, a []float64, step int, x []float64)"
	routine("dotRows"+product, dotRows)
	routine("addRows"+product, addRows)
})

// byScale emits body with and without the factors at the given address, and runs the one that fits.
func byScale(body func(scale integer)) {
	scale := base("scale")
	asm.TESTQ(scale, scale)
	either(asm.JEQ, func() { body(nil) }, func() { body(scale) })
}

func copyRows() {
	dst, dstStep, src, srcStep := base("dst"), inBytes(number("dstStep")), base("src"), inBytes(number("srcStep"))
	rows, cols := number("rows"), newSweep(number("cols"))
	byScale(func(scale integer) {
		asm.CMPQ(cols.n, imm(tileVectors*lanes))
		unless(asm.JNE, func() { copyPanel(dst, dstStep, src, srcStep, rows, scale) })
		repeat(rows, 1, func() {
			var factor vector
			if scale != nil {
				factor = broadcast(at(scale))
				asm.ADDQ(imm(8), scale)
			}
			offset := move(imm(0))
			cols.run(func(m mask) {
				v := load(at(src).Idx(offset, 1), m)
				if scale != nil {
					v = mul(v, factor)
				}
				store(at(dst).Idx(offset, 1), v, m)
				asm.ADDQ(imm(8*lanes), offset)
			})
			asm.ADDQ(dstStep, dst)
			asm.ADDQ(srcStep, src)
		})
	})
}

// copyPanel copies all the rows when they are as wide as a tile, and fetches the next panel's.
func copyPanel(dst, dstStep, src, srcStep, rows, scale integer) {
	panel := make(row, tileVectors)
	repeat(rows, 1, func() {
		v := panel.load(at(src))
		for offset := 0; offset < 8*lanes*tileVectors; offset += 64 {
			asm.PREFETCHT1(at(src).Offset(8*lanes*tileVectors + offset + 56))
		}
		if scale != nil {
			factor := broadcast(at(scale))
			for j := range v {
				v[j] = mul(v[j], factor)
			}
			asm.ADDQ(imm(8), scale)
		}
		panel.store(at(dst), v)
		asm.ADDQ(dstStep, dst)
		asm.ADDQ(srcStep, src)
	})
}

// transpose turns squares of lanes×lanes, reading along a few lines of the source at a time.
func transpose() {
	dst, dstStep, src, srcStep := base("dst"), inBytes(number("dstStep")), base("src"), inBytes(number("srcStep"))
	cols := number("cols")
	rest := number("rows")
	asm.ANDQ(imm(lanes-1), rest)
	tail := firstLanes(rest)
	strip := func(colMask mask) {
		byScale(func(scale integer) {
			to, from, rows := move(dst), move(src), number("rows")
			square := func(rowMask mask) {
				v := loadLines(from, srcStep, rowMask, cols, colMask != nil)
				if scale != nil {
					factors := load(at(scale), rowMask)
					for i := range v {
						asm.VMULPD(factors, v[i], v[i])
					}
					asm.ADDQ(imm(8*lanes), scale)
				}
				upTo(rows, rowMask != nil, turn(v), func(line vector) {
					store(at(to), line, colMask)
					asm.ADDQ(dstStep, to)
				})
				asm.ADDQ(imm(8*lanes), from)
			}
			repeat(rows, lanes, func() { square(nil) })
			unless(asm.JEQ, func() { square(tail) })
		})
	}
	repeat(cols, lanes, func() {
		strip(nil)
		asm.ADDQ(imm(8*lanes), dst)
		advance(src, srcStep, lanes)
	})
	unless(asm.JEQ, func() { strip(firstLanes(cols)) })
}

// loadLines reads a vector from each of lanes lines, or if partial from the first n.
func loadLines(first, step integer, m mask, n integer, partial bool) []vector {
	v, from := make([]vector, lanes), move(first)
	for i := range v {
		v[i] = zero()
	}
	upTo(n, partial, v, func(line vector) {
		asm.VMOVAPD(load(at(from), m), line)
		asm.ADDQ(step, from)
	})
	return v
}

// upTo emits body for each vector, and if partial runs it only for the first n ≥ 1.
func upTo(n integer, partial bool, v []vector, body func(vector)) {
	end := newLabel()
	for i := range v {
		if partial && i > 0 {
			asm.CMPQ(n, imm(i))
			asm.JEQ(end)
		}
		body(v[i])
	}
	place(end)
}

// turn transposes a square by interleaving its lines at distances 1, 2 and 4.
func turn(v []vector) []vector {
	for distance := 1; distance < lanes; distance *= 2 {
		for i := range v {
			if i&distance == 0 {
				v[i], v[i+distance] = interleave(v[i], v[i+distance], distance)
			}
		}
	}
	return v
}

func interleave(x, y vector, distance int) (even, odd vector) {
	switch {
	case distance == 1:
		return apply(asm.VUNPCKLPD, x, y), apply(asm.VUNPCKHPD, x, y)
	case wide():
		return apply(asm.VSHUFF64X2, x, y, operand.U8(0x88)), apply(asm.VSHUFF64X2, x, y, operand.U8(0xDD))
	}
	even, odd = newVector(), newVector()
	asm.VPERM2F128(operand.U8(0x20), y, x, even)
	asm.VPERM2F128(operand.U8(0x31), y, x, odd)
	return even, odd
}

// dotRows takes four rows at a time, then one. Both add their lanes in the same order.
func dotRows() {
	dst, rows, a, stride := base("dst"), length("dst"), base("a"), newStride(inBytes(number("step")))
	alpha, cols := broadcast(scalar("alpha")), newSweep(length("x"))
	dots := func(n int) (sums []vector) {
		for range n {
			sums = append(sums, zero())
		}
		x, lines := base("x"), stride.lines(a, n)
		cols.run(func(m mask) {
			factors := load(at(x), m)
			for i, sum := range sums {
				asm.VFMADD231PD(load(lines.at(i), m), factors, sum)
			}
			asm.ADDQ(imm(8*lanes), x)
			lines.slide(imm(8 * lanes))
		})
		advance(a, stride.one, n)
		return sums
	}
	repeat(rows, 4, func() {
		sums, first, second, low, high := dots(4), asm.YMM(), asm.YMM(), asm.YMM(), asm.YMM()
		asm.VHADDPD(fold(sums[1]), fold(sums[0]), first)
		asm.VHADDPD(fold(sums[3]), fold(sums[2]), second)
		asm.VPERM2F128(operand.U8(0x20), second, first, low)
		asm.VPERM2F128(operand.U8(0x31), second, first, high)
		asm.VADDPD(low, high, low)
		asm.VFMADD213PD(at(dst), alpha.AsY(), low)
		asm.VMOVUPD(low, at(dst))
		asm.ADDQ(imm(32), dst)
	})
	repeat(rows, 1, func() {
		sum := total(dots(1)[0])
		asm.VFMADD213SD(at(dst), alpha.AsX(), sum)
		asm.VMOVSD(sum, at(dst))
		asm.ADDQ(imm(8), dst)
	})
}

// addRows takes eight rows at a time, then four, two and one.
func addRows() {
	x, rows, a, stride := base("x"), length("x"), base("a"), newStride(inBytes(number("step")))
	alpha, cols := broadcast(scalar("alpha")), newSweep(length("dst"))
	for n := 8; n > 0; n /= 2 {
		repeat(rows, n, func() {
			var factors []vector
			for i := range n {
				factors = append(factors, broadcast(at(x).Offset(8*i)))
			}
			dst, lines := base("dst"), stride.lines(a, n)
			cols.run(func(m mask) {
				sum := mul(load(lines.at(0), m), factors[0])
				for i := 1; i < n; i++ {
					asm.VFMADD231PD(load(lines.at(i), m), factors[i], sum)
				}
				store(at(dst), fma(alpha, sum, load(at(dst), m)), m)
				asm.ADDQ(imm(8*lanes), dst)
				lines.slide(imm(8 * lanes))
			})
			asm.ADDQ(imm(8*n), x)
			advance(a, stride.one, n)
		})
	}
}
