package main

import (
	"math"
	"slices"

	"github.com/mmcloughlin/avo/attr"
	"github.com/mmcloughlin/avo/ir"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// lanes is the number of float64 in a vector of the width being emitted: 8 or 4.
var lanes int

func wide() bool { return lanes == 8 }

// vector is a virtual register. The functions below return a new one and leave their arguments alone.
type vector = reg.VecVirtual

func newVector() vector {
	if wide() {
		return asm.ZMM()
	}
	return asm.YMM()
}

func zero() vector {
	v := newVector()
	// Spelled out so that avo knows the whole register is written and nothing is read.
	asm.Instruction(&ir.Instruction{Opcode: "VXORPD", Operands: []operand.Op{v.AsX(), v.AsX(), v.AsX()}, Outputs: []operand.Op{v}})
	return v
}

func clone(x vector) vector {
	v := newVector()
	asm.VMOVAPD(x, v)
	return v
}

func broadcast(from operand.Mem) vector {
	v := newVector()
	asm.VBROADCASTSD(from, v)
	return v
}

// constants are the words of the file's table; the first eight make AVX2's masks.
var (
	constants []uint64
	table     operand.Mem
)

func word(b uint64) operand.Mem {
	if constants == nil {
		constants = []uint64{}
		table = asm.StaticGlobal("constants")
		asm.DataAttributes(attr.RODATA | attr.NOPTR)
		for i := range 8 {
			constants = append(constants, math.MaxUint64*uint64(1-i/4))
			asm.AppendDatum(operand.U64(constants[i]))
		}
	}
	if !slices.Contains(constants, b) {
		constants = append(constants, b)
		asm.AppendDatum(operand.U64(b))
	}
	return table.Offset(8 * slices.Index(constants, b))
}

// constant returns x in every lane, and bits the same for a bit pattern.
func constant(x float64) vector { return bits(math.Float64bits(x)) }
func bits(b uint64) vector      { return invariant(word(b)) }

func apply(instruction func(...operand.Op), arguments ...operand.Op) vector {
	v := newVector()
	slices.Reverse(arguments)
	instruction(append(arguments, v)...)
	return v
}

func add(x, y vector) vector { return apply(asm.VADDPD, x, y) }
func sub(x, y vector) vector { return apply(asm.VSUBPD, x, y) }
func mul(x, y vector) vector { return apply(asm.VMULPD, x, y) }
func div(x, y vector) vector { return apply(asm.VDIVPD, x, y) }
func sqrt(x vector) vector   { return apply(asm.VSQRTPD, x) }
func and(x, y vector) vector { return apply(asm.VANDPD, x, y) }
func xor(x, y vector) vector { return apply(asm.VXORPD, x, y) }
func abs(x vector) vector    { return and(x, bits(math.MaxInt64)) }
func neg(x vector) vector    { return xor(x, bits(1<<63)) }

// atMost and atLeast limit x; a NaN x stays NaN.
func atMost(x, limit vector) vector  { return apply(asm.VMINPD, limit, x) }
func atLeast(x, limit vector) vector { return apply(asm.VMAXPD, limit, x) }

// These treat each lane as an integer.
func addBits(x, y vector) vector          { return apply(asm.VPADDQ, x, y) }
func subBits(x, y vector) vector          { return apply(asm.VPSUBQ, x, y) }
func shiftLeft(x vector, n uint8) vector  { return apply(asm.VPSLLQ, x, operand.U8(n)) }
func shiftRight(x vector, n uint8) vector { return apply(asm.VPSRLQ, x, operand.U8(n)) }

// fma returns x·y + z, fnma z − x·y, and fms x·y − z, each rounded once.
func fma(x, y, z vector) vector  { return fuse(asm.VFMADD231PD, x, y, z) }
func fnma(x, y, z vector) vector { return fuse(asm.VFNMADD231PD, x, y, z) }
func fms(x, y, z vector) vector  { return fuse(asm.VFMSUB231PD, x, y, z) }

func fuse(instruction func(...operand.Op), x, y, z vector) vector {
	v := clone(z)
	instruction(x, y, v)
	return v
}

// polynomial returns c[0] + c[1]·x + …
func polynomial(x vector, c ...float64) vector {
	v := clone(constant(c[len(c)-1]))
	for _, coefficient := range slices.Backward(c[:len(c)-1]) {
		asm.VFMADD213PD(constant(coefficient), x, v)
	}
	return v
}

// condition is a truth value in each lane. Comparisons with NaN are false.
type condition operand.Op

func equal(x, y vector) condition     { return compare(0x00, x, y) }
func less(x, y vector) condition      { return compare(0x11, x, y) }
func lessEqual(x, y vector) condition { return compare(0x12, x, y) }

func compare(predicate uint8, x, y vector) condition {
	var c condition = asm.K()
	if !wide() {
		c = asm.YMM()
	}
	asm.VCMPPD(operand.U8(predicate), y, x, c)
	return c
}

// choose returns x where c holds and y elsewhere.
func choose(c condition, x, y vector) vector {
	v := newVector()
	if wide() {
		// avo takes the destination of a masked instruction for an input.
		asm.Instruction(&ir.Instruction{
			Opcode: "VBLENDMPD", Operands: []operand.Op{x, y, c, v}, Inputs: []operand.Op{x, y, c}, Outputs: []operand.Op{v},
		})
	} else {
		asm.VBLENDVPD(c, x, y, v)
	}
	return v
}

// fold adds the halves of an eight-lane vector, and returns four lanes.
func fold(x vector) reg.Register {
	if !wide() {
		return x
	}
	v := asm.YMM()
	asm.VEXTRACTF64X4(operand.U8(1), x, v)
	asm.VADDPD(x.AsY(), v, v)
	return v
}

// total returns the sum of the lanes in the first lane.
func total(x vector) vector {
	four, pairs, v := fold(x), asm.YMM(), asm.XMM()
	asm.VHADDPD(four, four, pairs)
	asm.VEXTRACTF128(operand.U8(1), pairs, v)
	asm.VADDPD(pairs.AsX(), v, v)
	return v
}
