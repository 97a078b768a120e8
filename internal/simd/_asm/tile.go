package main

import (
	"github.com/mmcloughlin/avo/operand"
)

// A tile is lanes rows of three vectors: 24 of AVX-512's 32 registers, or 12 of AVX2's 16.
const tileVectors = 3

var _ = group("tile", func() {
	routine("multiplyTile(t *Tile, squares bool)", multiplyTile)
	routine("substituteTile(t *Tile, upper bool)", substituteTile)
})

// field returns where a field of the Tile at t lies, by the offsets in go_asm.h.
func field(t integer, name string) operand.Mem {
	return operand.Mem{Symbol: operand.Symbol{Name: "Tile_" + name}, Base: t}
}

func step(t integer, name string) integer { return inBytes(move(field(t, name))) }

// row is the masks of the vectors that make up a row of a tile.
type row []mask

func (r row) load(from operand.Mem) (v []vector) {
	for j, m := range r {
		v = append(v, load(from.Offset(8*lanes*j), m))
	}
	return v
}

func (r row) store(to operand.Mem, v []vector) {
	for j, m := range r {
		store(to.Offset(8*lanes*j), v[j], m)
	}
}

// byWidth emits body for a whole row and for each number of vectors in a partial one, and runs the one that fits.
func byWidth(t integer, body func(row)) {
	cols := move(field(t, "Cols"))
	asm.CMPQ(cols, imm(tileVectors*lanes))
	either(asm.JEQ, func() { body(make(row, tileVectors)) }, func() {
		last := address(at(cols).Offset(-1))
		asm.ANDQ(imm(lanes-1), last)
		asm.INCQ(last)
		tail := firstLanes(last)
		byCount(cols, lanes, 1, tileVectors, func(vectors int) { body(append(make(row, vectors-1), tail)) })
	})
}

// byCount emits body for each count from lo to hi, and runs it for ⌈n/unit⌉.
func byCount(n integer, unit, lo, hi int, body func(count int)) {
	if lo == hi {
		body(lo)
		return
	}
	middle := (lo + hi) / 2
	asm.CMPQ(n, imm(middle*unit))
	either(asm.JLE, func() { byCount(n, unit, lo, middle, body) }, func() { byCount(n, unit, middle+1, hi, body) })
}

func multiplyTile() {
	t := number("t")
	control := asm.AllocLocal(8)
	whenDeep(t, func() {
		prefetchResult(t)
		whenSubnormalsAreSlow(func() { flushSubnormals(control) })
	})
	aRows, aCol, bStep := newStride(step(t, "ARowStep")), step(t, "AColStep"), step(t, "BStep")
	byWidth(t, func(r row) {
		byCount(move(field(t, "Rows")), 1, 1, lanes, func(rows int) {
			sums := make([][]vector, rows)
			for i := range sums {
				for range r {
					sums[i] = append(sums[i], zero())
				}
			}
			a, b := aRows.lines(move(field(t, "A")), rows), move(field(t, "B"))
			left, next := move(field(t, "Depth")), move(field(t, "Next"))
			repeatAligned(left, 1, 64, func() {
				if len(r) == tileVectors && rows == lanes {
					asm.PREFETCHT1(at(next).Idx(left, 8))
				}
				terms := r.load(at(b))
				for i := range sums {
					factor := broadcast(a.at(i))
					for j := range r {
						asm.VFMADD231PD(terms[j], factor, sums[i][j])
					}
				}
				a.slide(aCol)
				asm.ADDQ(bStep, b)
			})
			asm.CMPB(scalar("squares"), operand.U8(0))
			either(asm.JNE, func() { addSquares(t, r, sums) }, func() { storeProduct(t, r, sums) })
		})
	})
	whenSubnormalsAreSlow(func() { whenDeep(t, func() { asm.VLDMXCSR(control) }) })
}

// whenDeep runs body if the product is long enough to hide its cost.
func whenDeep(t integer, body func()) {
	asm.CMPQ(field(t, "Depth"), imm(48))
	unless(asm.JLT, body)
}

func whenSubnormalsAreSlow(body func()) {
	asm.CMPB(operand.NewDataAddr(operand.Symbol{Name: "·slowSubnormals"}, 0), operand.U8(0))
	unless(asm.JEQ, body)
}

// flushSubnormals saves the control register and has subnormal numbers count as zero.
func flushSubnormals(saved operand.Mem) {
	const flushResults, flushInputs = 1 << 15, 1 << 6
	changed := asm.GP32()
	asm.VSTMXCSR(saved)
	asm.MOVL(saved, changed)
	asm.ORL(operand.U32(flushResults|flushInputs), changed)
	asm.MOVL(changed, saved.Offset(4))
	asm.VLDMXCSR(saved.Offset(4))
}

func prefetchResult(t integer) {
	const rowBytes = 8 * tileVectors
	c, cStep := move(field(t, "C")), step(t, "CStep")
	repeat(move(field(t, "Rows")), 1, func() {
		for offset := 0; offset < rowBytes*lanes; offset += 64 {
			asm.PREFETCHT0(at(c).Offset(offset))
		}
		asm.PREFETCHT0(at(c).Offset(rowBytes*lanes - 1))
		asm.ADDQ(cStep, c)
	})
}

func storeProduct(t integer, r row, sums [][]vector) {
	alpha := broadcast(field(t, "Alpha"))
	c, cStep := move(field(t, "C")), step(t, "CStep")
	eachRow := func(finish func(sum vector, old operand.Mem, m mask)) {
		for _, sum := range sums {
			for j, m := range r {
				asm.VMULPD(alpha, sum[j], sum[j])
				finish(sum[j], at(c).Offset(8*lanes*j), m)
			}
			r.store(at(c), sum)
			asm.ADDQ(cStep, c)
		}
	}
	asm.SHLQ(operand.U8(1), move(field(t, "Beta"))) // zero for either sign of zero
	either(asm.JEQ, func() { eachRow(func(vector, operand.Mem, mask) {}) }, func() {
		beta := broadcast(field(t, "Beta"))
		eachRow(func(sum vector, old operand.Mem, m mask) { asm.VFMADD231PD(load(old, m), beta, sum) })
	})
}

func addSquares(t integer, r row, sums [][]vector) {
	c := at(move(field(t, "C")))
	for j, m := range r {
		squares := mul(sums[0][j], sums[0][j])
		for _, sum := range sums[1:] {
			asm.VFMADD231PD(sum[j], sum[j], squares)
		}
		store(c.Offset(8*lanes*j), add(squares, load(c.Offset(8*lanes*j), m)), m)
	}
}

// substituteTile solves a lower triangle from the top. An upper one is the same with every step reversed.
func substituteTile() {
	t := number("t")
	a, c, rows := move(field(t, "A")), move(field(t, "C")), move(field(t, "Rows"))
	aRow, aCol, cStep := step(t, "ARowStep"), step(t, "AColStep"), step(t, "CStep")
	asm.CMPB(scalar("upper"), operand.U8(0))
	unless(asm.JEQ, func() {
		for _, walk := range [][2]integer{{a, aRow}, {a, aCol}, {c, cStep}} {
			far := address(at(rows).Offset(-1))
			asm.IMULQ(walk[1], far)
			asm.ADDQ(far, walk[0])
			asm.NEGQ(walk[1])
		}
	})
	aCols, end := newStride(aCol), newLabel()
	byWidth(t, func(r row) {
		var solved [][]vector
		for i := range lanes {
			x, elements := r.load(at(c)), aCols.lines(a, i+1)
			for k, earlier := range solved {
				factor := broadcast(elements.at(k))
				for j := range r {
					asm.VFNMADD231PD(earlier[j], factor, x[j])
				}
			}
			inverse := newVector()
			asm.VMOVSD(word(0x3FF<<52), inverse.AsX())
			asm.VDIVSD(elements.at(i), inverse.AsX(), inverse.AsX())
			asm.VBROADCASTSD(inverse.AsX(), inverse)
			for j := range r {
				asm.VMULPD(inverse, x[j], x[j])
			}
			r.store(at(c), x)
			solved = append(solved, x)
			asm.ADDQ(aRow, a)
			asm.ADDQ(cStep, c)
			asm.DECQ(rows)
			asm.JEQ(end)
		}
	})
	place(end)
}
