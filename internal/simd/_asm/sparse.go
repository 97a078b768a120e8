package main

import (
	"math"

	"github.com/mmcloughlin/avo/operand"
)

var _ = group("sparse", func() {
	const rows = "(each []float64, starts []int, index []int32, values, other []float64, step, order int) (ok bool)"
	routine("sparseDots"+rows, sparseDots)
	routine("addSparseRows"+rows, addSparseRows)
	routine("quadratics"+rows, quadratics)
	routine("addOuters"+rows, addOuters)
})

// rowWalk is at entry first of a sparse row, with so many entries left.
type rowWalk struct {
	index, values, first, left integer
	row                        operand.Mem
	failed                     operand.LabelRef
}

// eachRow emits body for every row. The result is false if a column is out of range.
func eachRow(body func(r rowWalk)) {
	r := rowWalk{base("index"), base("values"), asm.GP64(), asm.GP64(), asm.AllocLocal(8), newLabel()}
	next, done, ok := newLabel(), newLabel(), must(asm.Return("ok").Resolve()).Addr
	asm.MOVQ(imm(0), r.row)
	place(next)
	start := r.element("starts")
	asm.MOVQ(start, r.first)
	asm.MOVQ(start.Offset(8), r.left)
	asm.SUBQ(r.first, r.left)
	body(r)
	asm.INCQ(r.row)
	asm.CMPQ(length("each"), r.row)
	asm.JGT(next)

	asm.MOVB(operand.U8(1), ok)
	asm.JMP(done)
	place(r.failed)
	asm.MOVB(operand.U8(0), ok)
	place(done)
}

// element returns the row's element of a slice.
func (r rowWalk) element(param string) operand.Mem { return at(base(param)).Idx(move(r.row), 8) }

// entry loads the column and the value that lie offset entries after the given one.
func (r rowWalk) entry(entry integer, offset int, order operand.Op) (column integer, value vector) {
	column, value = asm.GP64(), asm.XMM()
	asm.MOVLQSX(at(r.index).Idx(entry, 4).Offset(4*offset), column)
	asm.CMPQ(column, order)
	asm.JCC(r.failed)
	asm.VMOVSD(at(r.values).Idx(entry, 8).Offset(8*offset), value)
	return column, value
}

// entries emits visit for each entry, with the element of the vector other in its column.
func (r rowWalk) entries(visit func(k int, value vector, element operand.Mem)) {
	const unroll = 16
	other, order, again, done := base("other"), number("order"), newLabel(), newLabel()
	place(again)
	for k := range unroll {
		asm.CMPQ(r.left, imm(k))
		asm.JLE(done)
		column, value := r.entry(r.first, k, order)
		visit(k, value, at(other).Idx(column, 8))
	}
	asm.ADDQ(imm(unroll), r.first)
	asm.SUBQ(imm(unroll), r.left)
	asm.JMP(again)
	place(done)
}

func sparseDots() {
	eachRow(func(r rowWalk) {
		sums := [2]vector{asm.XMM(), asm.XMM()}
		asm.VMOVSD(word(0), sums[0])
		asm.VMOVAPD(sums[0], sums[1])
		r.entries(func(k int, value vector, element operand.Mem) { asm.VFMADD231SD(element, value, sums[k%2]) })
		asm.VADDSD(sums[0], sums[1], sums[0])
		asm.VMOVSD(sums[0], r.element("each"))
	})
}

func addSparseRows() {
	eachRow(func(r rowWalk) {
		weight := asm.XMM()
		asm.VMOVSD(r.element("each"), weight)
		r.entries(func(_ int, value vector, element operand.Mem) {
			asm.VFMADD213SD(element, weight, value)
			asm.VMOVSD(value, element)
		})
	})
}

// panelColumns is how many of a row's columns are held in registers while the lines below them pass by.
const panelColumns = 8

// pairWalk visits each pair of entries of a sparse row once, in the lower triangle other.
type pairWalk struct {
	// open meets column l of a panel on the diagonal; pair meets it on a later line, whose entry has the given value.
	open, pair func(l int, value vector, element operand.Mem)
	// closing is called for each column opened, the last first.
	closing func(l int, value operand.Mem)
}

func (w pairWalk) emit(r rowWalk) {
	var columns []integer
	var exits []operand.LabelRef
	// line meets the panel's columns so far on the line of an entry, and returns that line's diagonal element.
	line := func(entry integer, offset int) (integer, vector, operand.Mem) {
		column, value := r.entry(entry, offset, scalar("order"))
		start := move(column)
		asm.IMULQ(scalar("step"), start)
		asm.ADDQ(must(asm.Param("other").Base().Resolve()).Addr, inBytes(start))
		for l, other := range columns {
			w.pair(l, value, at(start).Idx(other, 8))
		}
		return column, value, at(start).Idx(column, 8)
	}

	nextPanel, nextLine := newLabel(), newLabel()
	place(nextPanel)
	for k := range panelColumns {
		exits = append(exits, newLabel())
		asm.CMPQ(r.left, imm(k))
		asm.JLE(exits[k])
		column, value, diagonal := line(r.first, k)
		w.open(k, value, diagonal)
		columns = append(columns, column)
	}
	entry, end := address(at(r.first).Offset(panelColumns)), r.left
	asm.ADDQ(r.first, end)
	asm.CMPQ(entry, end)
	unless(asm.JGE, func() {
		place(nextLine)
		line(entry, 0)
		asm.INCQ(entry)
		asm.CMPQ(entry, end)
		asm.JLT(nextLine)
	})
	asm.SUBQ(r.first, end)
	for l := panelColumns - 1; l >= 0; l-- {
		w.closing(l, at(r.values).Idx(r.first, 8).Offset(8*l))
		place(exits[l])
	}
	asm.ADDQ(imm(panelColumns), r.first)
	asm.SUBQ(imm(panelColumns), r.left)
	asm.JGT(nextPanel)
}

func quadratics() {
	eachRow(func(r rowWalk) {
		var sums [panelColumns]vector
		total, half := asm.XMM(), asm.XMM()
		asm.VMOVSD(word(0), total)
		asm.VMOVSD(word(math.Float64bits(0.5)), half)
		pairWalk{
			open: func(l int, value vector, element operand.Mem) {
				sums[l] = asm.XMM()
				asm.VMULSD(element, value, sums[l])
				asm.VMULSD(half, sums[l], sums[l])
			},
			pair:    func(l int, value vector, element operand.Mem) { asm.VFMADD231SD(element, value, sums[l]) },
			closing: func(l int, value operand.Mem) { asm.VFMADD231SD(value, sums[l], total) },
		}.emit(r)
		asm.VADDSD(total, total, total)
		asm.VMOVSD(total, r.element("each"))
	})
}

func addOuters() {
	eachRow(func(r rowWalk) {
		var scaled [panelColumns]vector
		weight := asm.XMM()
		asm.VMOVSD(r.element("each"), weight)
		add := func(l int, value vector, element operand.Mem) {
			sum := asm.XMM()
			asm.VMOVSD(element, sum)
			asm.VFMADD231SD(value, scaled[l], sum)
			asm.VMOVSD(sum, element)
		}
		pairWalk{
			open: func(l int, value vector, element operand.Mem) {
				scaled[l] = asm.XMM()
				asm.VMULSD(weight, value, scaled[l])
				add(l, value, element)
			},
			pair:    add,
			closing: func(int, operand.Mem) {},
		}.emit(r)
	})
}
