package main

import (
	"math"

	"github.com/mmcloughlin/avo/operand"
)

var _ = group("pairs", func() {
	const rows = "(each []float64, starts []int, index []int32, values, lower []float64, step, order int) (ok bool)"
	routine("quadratics"+rows, quadratics)
	routine("addOuters"+rows, addOuters)
})

// panelColumns is how many of a row's columns are held in registers while the lines below them pass by.
const panelColumns = 8

// pairWalk visits each pair of entries of each sparse row once, in the lower triangle.
type pairWalk struct {
	// startRow and endRow may use the row's element of each.
	startRow, endRow func(each operand.Mem)
	// open meets column l of a panel on the diagonal; pair meets it on a later line, whose entry has the given value.
	open, pair func(l int, value vector, element operand.Mem)
	// closing is called for each column opened, the last first.
	closing func(l int, value operand.Mem)
}

func (w pairWalk) emit() {
	step := asm.AllocLocal(8)
	asm.MOVQ(inBytes(number("step")), step)
	row, failed, done := asm.AllocLocal(8), newLabel(), newLabel()
	index, values, first, end := base("index"), base("values"), asm.GP64(), asm.GP64()
	element := func(param string) operand.Mem {
		i := move(row)
		return at(base(param)).Idx(i, 8)
	}
	// line returns the column of an entry, where its line starts, and its value.
	line := func(entry integer, offset int) (column, start integer, value vector) {
		column, value = asm.GP64(), asm.XMM()
		asm.MOVLQSX(at(index).Idx(entry, 4).Offset(4*offset), column)
		asm.CMPQ(column, scalar("order"))
		asm.JCC(failed)
		start = move(column)
		asm.IMULQ(step, start)
		asm.ADDQ(must(asm.Param("lower").Base().Resolve()).Addr, start)
		asm.VMOVSD(at(values).Idx(entry, 8).Offset(8*offset), value)
		return column, start, value
	}

	nextRow, nextPanel := newLabel(), newLabel()
	asm.MOVQ(imm(0), row)
	place(nextRow)
	asm.MOVQ(element("starts"), first)
	asm.MOVQ(element("starts").Offset(8), end)
	asm.SUBQ(first, end) // from here on, the entries left
	w.startRow(element("each"))

	place(nextPanel)
	var columns []integer
	var exits []operand.LabelRef
	for k := range panelColumns {
		exits = append(exits, newLabel())
		asm.CMPQ(end, imm(k))
		asm.JLE(exits[k])
		column, start, value := line(first, k)
		for l, other := range columns {
			w.pair(l, value, at(start).Idx(other, 8))
		}
		w.open(k, value, at(start).Idx(column, 8))
		columns = append(columns, column)
	}
	entry := address(at(first).Offset(panelColumns))
	asm.ADDQ(first, end)
	again := newLabel()
	asm.CMPQ(entry, end)
	unless(asm.JGE, func() {
		place(again)
		_, start, value := line(entry, 0)
		for l, other := range columns {
			w.pair(l, value, at(start).Idx(other, 8))
		}
		asm.INCQ(entry)
		asm.CMPQ(entry, end)
		asm.JLT(again)
	})
	asm.SUBQ(first, end)
	for l := panelColumns - 1; l >= 0; l-- {
		w.closing(l, at(values).Idx(first, 8).Offset(8*l))
		place(exits[l])
	}
	asm.ADDQ(imm(panelColumns), first)
	asm.SUBQ(imm(panelColumns), end)
	asm.JGT(nextPanel)

	w.endRow(element("each"))
	asm.INCQ(row)
	asm.CMPQ(length("each"), row)
	asm.JGT(nextRow)

	ok := must(asm.Return("ok").Resolve()).Addr
	asm.MOVB(operand.U8(1), ok)
	asm.JMP(done)
	place(failed)
	asm.MOVB(operand.U8(0), ok)
	place(done)
}

func quadratics() {
	var sums [panelColumns]vector
	total := asm.XMM()
	pairWalk{
		startRow: func(operand.Mem) { asm.VMOVSD(word(0), total) },
		open: func(l int, value vector, element operand.Mem) {
			sums[l] = asm.XMM()
			asm.VMULSD(element, value, sums[l])
			asm.VMULSD(word(math.Float64bits(0.5)), sums[l], sums[l])
		},
		pair:    func(l int, value vector, element operand.Mem) { asm.VFMADD231SD(element, value, sums[l]) },
		closing: func(l int, value operand.Mem) { asm.VFMADD231SD(value, sums[l], total) },
		endRow: func(each operand.Mem) {
			asm.VADDSD(total, total, total)
			asm.VMOVSD(total, each)
		},
	}.emit()
}

func addOuters() {
	var scaled [panelColumns]vector
	weight := asm.XMM()
	add := func(l int, value vector, element operand.Mem) {
		sum := asm.XMM()
		asm.VMOVSD(element, sum)
		asm.VFMADD231SD(value, scaled[l], sum)
		asm.VMOVSD(sum, element)
	}
	pairWalk{
		startRow: func(each operand.Mem) { asm.VMOVSD(each, weight) },
		open: func(l int, value vector, element operand.Mem) {
			scaled[l] = asm.XMM()
			asm.VMULSD(weight, value, scaled[l])
			add(l, value, element)
		},
		pair:    add,
		closing: func(int, operand.Mem) {},
		endRow:  func(operand.Mem) {},
	}.emit()
}
