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

// rowWalk points at an entry of a sparse row, with so many left.
type rowWalk struct {
	index, values, left integer
	row                 operand.Mem
	failed              operand.LabelRef
}

// eachRow emits body for every row. The result is false if a column is out of range.
func eachRow(body func(r rowWalk)) {
	r := rowWalk{row: asm.AllocLocal(8), failed: newLabel()}
	next, done, ok := newLabel(), newLabel(), must(asm.Return("ok").Resolve()).Addr
	asm.MOVQ(imm(0), r.row)
	place(next)
	start := r.element("starts")
	first := move(start)
	r.index, r.values, r.left = address(at(base("index")).Idx(first, 4)), address(at(base("values")).Idx(first, 8)), move(start.Offset(8))
	asm.SUBQ(first, r.left)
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

// skip moves on by n entries.
func (r rowWalk) skip(n int) {
	asm.ADDQ(imm(4*n), r.index)
	asm.ADDQ(imm(8*n), r.values)
	asm.SUBQ(imm(n), r.left)
}

// entry loads the column and the value that lie offset entries ahead, and further more unless that is nil.
func (r rowWalk) entry(further integer, offset int, order operand.Op) (column integer, value vector) {
	column, value = asm.GP64(), asm.XMM()
	asm.MOVLQSX(at(r.index).Idx(further, 4).Offset(4*offset), column)
	asm.CMPQ(column, order)
	asm.JCC(r.failed)
	asm.VMOVSD(at(r.values).Idx(further, 8).Offset(8*offset), value)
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
		column, value := r.entry(nil, k, order)
		visit(k, value, at(other).Idx(column, 8))
	}
	r.skip(unroll)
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
	other, step := base("other"), inBytes(number("step"))
	// meet turns a column into the start of its line, in place, and meets the panel's columns so far there.
	meet := func(start integer, value vector) {
		asm.IMULQ(step, start)
		asm.ADDQ(other, start)
		for l, column := range columns {
			w.pair(l, value, at(start).Idx(column, 8))
		}
	}

	nextPanel, nextLine := newLabel(), newLabel()
	place(nextPanel)
	for k := range panelColumns {
		exits = append(exits, newLabel())
		asm.CMPQ(r.left, imm(k))
		asm.JLE(exits[k])
		column, value := r.entry(nil, k, scalar("order"))
		start := move(column)
		meet(start, value)
		w.open(k, value, at(start).Idx(column, 8))
		columns = append(columns, column)
	}
	later := move(imm(panelColumns))
	asm.CMPQ(later, r.left)
	unless(asm.JGE, func() {
		place(nextLine)
		meet(r.entry(later, 0, scalar("order")))
		asm.INCQ(later)
		asm.CMPQ(later, r.left)
		asm.JLT(nextLine)
	})
	for l := panelColumns - 1; l >= 0; l-- {
		w.closing(l, at(r.values).Offset(8*l))
		place(exits[l])
	}
	r.skip(panelColumns)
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
