package main

import "github.com/mmcloughlin/avo/operand"

var _ = group("lanes", func() {
	routine("laneSquares(dst, x []float64, order int)", acrossLanes(func(first int) {
		lanePairs(first, func(own, other, sum vector) vector {
			difference := sub(own, other)
			return fma(difference, difference, sum)
		})
	}))
	routine("laneProducts(dst, x []float64, order int)", acrossLanes(func(first int) { lanePairs(first, fma) }))
	routine("laneCholesky(a []float64, order int)", acrossLanes(laneCholesky))
	routine("laneForward(x, l []float64, order int)", acrossLanes(laneForward))
	routine("laneBackward(x, l []float64, order int)", acrossLanes(laneBackward))
	routine("laneForms(uu, uw, a, b, u, w []float64, order int)", acrossLanes(laneForms))
})

// entry is the bytes of one entry of all eight problems.
const entry = 64

// acrossLanes emits body for each vector of an entry, which starts so many bytes into it.
func acrossLanes(body func(first int)) func() {
	return func() {
		for first := 0; first < entry; first += 8 * lanes {
			body(first)
		}
	}
}

func baseFrom(param string, first int) integer { return address(at(base(param)).Offset(first)) }

func entries(param string) integer {
	n := number(param)
	asm.SHLQ(operand.U8(6), n)
	return n
}

// forOffsets runs body for offset = 0, step, … below end, which may be zero.
func forOffsets(end integer, step int, body func(offset integer)) {
	offset, top := move(imm(0)), newLabel()
	asm.CMPQ(offset, end)
	unless(asm.JGE, func() {
		place(top)
		body(offset)
		asm.ADDQ(imm(step), offset)
		asm.CMPQ(offset, end)
		asm.JLT(top)
	})
}

func get(line, offset integer) vector { return load(at(line).Idx(offset, 1), nil) }

// after returns the start of the next row of a packed triangle, given that of row i.
func after(row, i integer, more int) integer {
	return address(at(row).Idx(i, 1).Offset(entry * (1 + more)))
}

func lanePairs(first int, update func(own, other, sum vector) vector) {
	dst, x := baseFrom("dst", first), baseFrom("x", first)
	forOffsets(entries("order"), entry, func(i integer) {
		own, end := get(x, i), address(at(i).Offset(entry))
		forOffsets(end, entry, func(j integer) { store(at(dst).Idx(j, 1), update(own, get(x, j), get(dst, j)), nil) })
		asm.ADDQ(end, dst)
	})
}

// laneCholesky takes four rows at a time, and in them two columns.
func laneCholesky(first int) {
	rows := []integer{baseFrom("a", first), nil, nil, nil}
	forOffsets(entries("order"), 4*entry, func(i integer) {
		for r := range 3 {
			rows[r+1] = after(rows[r], i, r)
		}
		upper := baseFrom("a", first)
		forOffsets(i, 2*entry, func(j integer) {
			lower := after(upper, j, 0)
			eliminatePair(rows, upper, lower, j, false)
			asm.MOVQ(after(lower, j, 1), upper)
		})
		eliminatePair(rows, rows[0], rows[1], i, true)
		eliminatePair(rows[2:], rows[2], rows[3], address(at(i).Offset(2*entry)), true)
		asm.MOVQ(after(rows[3], i, 3), rows[0])
	})
}

// eliminatePair finishes columns j and j + 1 of the rows, given rows j and j + 1. On the diagonal those are the first two.
func eliminatePair(rows []integer, upper, lower, j integer, diagonal bool) {
	cell := func(row integer, column int) operand.Mem { return at(row).Idx(j, 1).Offset(entry * column) }
	left, right := make([]vector, len(rows)), make([]vector, len(rows))
	for r, row := range rows {
		left[r] = load(cell(row, 0), nil)
		if r > 0 || !diagonal {
			right[r] = load(cell(row, 1), nil)
		}
	}
	forOffsets(j, entry, func(k integer) {
		x, y := get(upper, k), get(lower, k)
		for r, row := range rows {
			own := get(row, k)
			asm.VFNMADD231PD(own, x, left[r])
			if right[r] != nil {
				asm.VFNMADD231PD(own, y, right[r])
			}
		}
	})
	if diagonal {
		inverse := div(constant(1), sqrt(left[0]))
		link := mul(left[1], inverse)
		store(cell(upper, 0), inverse, nil)
		store(cell(lower, 0), link, nil)
		store(cell(lower, 1), div(constant(1), sqrt(fnma(link, link, right[1]))), nil)
		rows, left, right = rows[2:], left[2:], right[2:]
	}
	for r, row := range rows {
		v := mul(left[r], load(cell(upper, 0), nil))
		store(cell(row, 0), v, nil)
		store(cell(row, 1), mul(fnma(v, load(cell(lower, 0), nil), right[r]), load(cell(lower, 1), nil)), nil)
	}
}

func laneForward(first int) {
	x, row := baseFrom("x", first), baseFrom("l", first)
	forOffsets(entries("order"), entry, func(i integer) {
		sum := get(x, i)
		forOffsets(i, entry, func(j integer) { asm.VFNMADD231PD(get(row, j), get(x, j), sum) })
		store(at(x).Idx(i, 1), mul(sum, get(row, i)), nil)
		asm.MOVQ(after(row, i, 0), row)
	})
}

func laneBackward(first int) {
	x, row, i := baseFrom("x", first), baseFrom("l", first), entries("order")
	forOffsets(i, entry, func(j integer) { asm.MOVQ(after(row, j, 0), row) })
	repeat(i, entry, func() {
		asm.SUBQ(i, row)
		asm.SUBQ(imm(entry), row)
		own := mul(get(x, i), get(row, i))
		store(at(x).Idx(i, 1), own, nil)
		forOffsets(i, entry, func(j integer) { store(at(x).Idx(j, 1), fnma(own, get(row, j), get(x, j)), nil) })
	})
}

func laneForms(first int) {
	a, b, u, w := baseFrom("a", first), baseFrom("b", first), baseFrom("u", first), baseFrom("w", first)
	uu, uw := load(at(base("uu")).Offset(first), nil), load(at(base("uw")).Offset(first), nil)
	forOffsets(entries("order"), entry, func(i integer) {
		half := mul(mul(get(a, i), get(b, i)), constant(0.5))
		alongU, alongW := mul(half, get(u, i)), mul(half, get(w, i))
		forOffsets(i, entry, func(j integer) {
			v := mul(get(a, j), get(b, j))
			asm.VFMADD231PD(v, get(u, j), alongU)
			asm.VFMADD231PD(v, get(w, j), alongW)
		})
		asm.VFMADD231PD(add(alongU, alongU), get(u, i), uu)
		asm.VFMADD231PD(alongU, get(w, i), uw)
		asm.VFMADD231PD(alongW, get(u, i), uw)
		asm.MOVQ(after(a, i, 0), a)
		asm.MOVQ(after(b, i, 0), b)
	})
	store(at(base("uu")).Offset(first), uu, nil)
	store(at(base("uw")).Offset(first), uw, nil)
}
