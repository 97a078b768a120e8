package main

import (
	"fmt"

	"github.com/mmcloughlin/avo/ir"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// integer is a general register: a count, a step or an address.
type integer = reg.Register

// number loads an integer parameter, base the address of a slice, and length its length.
func number(param string) integer { return asm.Load(asm.Param(param), asm.GP64()) }
func base(param string) integer   { return asm.Load(asm.Param(param).Base(), asm.GP64()) }
func length(param string) integer { return asm.Load(asm.Param(param).Len(), asm.GP64()) }

// scalar returns where a float64 parameter lies.
func scalar(param string) operand.Mem { return must(asm.Param(param).Resolve()).Addr }

func move(from operand.Op) integer {
	r := asm.GP64()
	asm.MOVQ(from, r)
	return r
}

// inBytes turns a count of elements into one of bytes, in place.
func inBytes(n integer) integer {
	asm.SHLQ(operand.U8(3), n)
	return n
}

func imm(n int) operand.Op { return operand.I32(n) }

func at(address integer) operand.Mem { return operand.Mem{Base: address} }

func address(of operand.Mem) integer {
	r := asm.GP64()
	asm.LEAQ(of, r)
	return r
}

// advance adds n steps to an address, for n = 1, 2, 4 or 8.
func advance(address, step integer, n int) { asm.LEAQ(at(address).Idx(step, uint8(n)), address) }

// stride addresses up to eight evenly spaced lines without arithmetic.
type stride struct{ one, three integer }

func newStride(bytes integer) stride { return stride{bytes, address(at(bytes).Idx(bytes, 2))} }

// lines are addresses a stride apart.
type lines struct {
	stride
	starts []integer // of every fourth line
}

func (s stride) lines(first integer, n int) lines {
	l := lines{s, []integer{move(first)}}
	if n > 4 {
		l.starts = append(l.starts, address(at(first).Idx(s.one, 4)))
	}
	return l
}

func (l lines) at(i int) operand.Mem {
	start := at(l.starts[i/4])
	return []operand.Mem{start, start.Idx(l.one, 1), start.Idx(l.one, 2), start.Idx(l.three, 1)}[i%4]
}

// slide moves every line along by so many bytes.
func (l lines) slide(bytes operand.Op) {
	for _, start := range l.starts {
		asm.ADDQ(bytes, start)
	}
}

// mask selects the first lanes of a vector in memory; nil selects all. AVX2 cannot spare a vector for it, so there it
// is the address of one.
type mask reg.Register

// firstLanes returns the mask of n lanes, for n from 0 to lanes.
func firstLanes(n integer) mask {
	if !wide() {
		r := address(word(0))
		asm.SUBQ(inBytes(move(n)), r)
		return r
	}
	ones, k := asm.GP64(), asm.K()
	asm.MOVQ(imm(-1), ones)
	asm.BZHIQ(n, ones, ones)
	asm.KMOVW(ones.As32(), k)
	return k
}

// load reads a vector, with zeros in the lanes that m leaves out.
func load(from operand.Mem, m mask) vector {
	v := newVector()
	switch {
	case m == nil:
		asm.VMOVUPD(from, v)
	case wide():
		asm.VMOVUPD_Z(from, m, v)
	default:
		asm.VMOVUPD(at(m), v)
		asm.VMASKMOVPD(from, v, v)
	}
	return v
}

func store(to operand.Mem, v vector, m mask) {
	switch {
	case m == nil:
		asm.VMOVUPD(v, to)
	case wide():
		asm.VMOVUPD(v, m, to)
	default:
		asm.VMASKMOVPD(v, load(at(m), nil), to)
	}
}

var labels int

func newLabel() operand.LabelRef {
	labels++
	return operand.LabelRef(fmt.Sprint("l", labels))
}

func place(label operand.LabelRef) { asm.Label(string(label)) }

// unless emits body, skipped when the conditional jump is taken.
func unless(jump func(operand.Op), body func()) {
	end := newLabel()
	jump(end)
	body()
	place(end)
}

// either emits taken, run when the conditional jump is, and otherwise.
func either(jump func(operand.Op), taken, otherwise func()) {
	end := newLabel()
	unless(jump, func() {
		otherwise()
		asm.JMP(end)
	})
	taken()
	place(end)
}

// repeat runs body once for each whole step in n, and leaves the remainder in n.
func repeat(n integer, step int, body func()) { repeatAligned(n, step, 0, body) }

// repeatAligned is repeat for a hot loop, whose code starts at a multiple of so many bytes.
func repeatAligned(n integer, step, alignment int, body func()) {
	top := newLabel()
	asm.SUBQ(imm(step), n)
	unless(asm.JLT, func() {
		if alignment > 0 {
			asm.Instruction(&ir.Instruction{Opcode: "PCALIGN", Operands: []operand.Op{imm(alignment)}})
		}
		place(top)
		body()
		asm.SUBQ(imm(step), n)
		asm.JGE(top)
	})
	asm.ADDQ(imm(step), n)
}

// sweep covers so many elements a vector at a time, the last under a mask.
type sweep struct {
	n    integer
	tail mask
}

func newSweep(n integer) sweep {
	rest := move(n)
	asm.ANDQ(imm(lanes-1), rest)
	return sweep{n, firstLanes(rest)}
}

// run emits body, which advances its own addresses, for the whole vectors and again for the tail.
func (s sweep) run(body func(m mask)) {
	left := move(s.n)
	repeat(left, lanes, func() { body(nil) })
	unless(asm.JEQ, func() { body(s.tail) })
}
