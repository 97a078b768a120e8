package main

import (
	"maps"
	"slices"

	"github.com/mmcloughlin/avo/ir"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// unroll applies an element-wise body to as many vectors at a time as AVX2 has registers for, and leaves the rest in n. If
// there is a sum, each copy adds to one of its partial sums.
func unroll(n, offset integer, places map[string]operand.Mem, sums [][]vector, body func(element)) {
	const registers = 16
	choices := []int{4, 3, 2}
	if len(sums) > 0 {
		choices = choices[1:]
	}
	for _, copies := range choices {
		code := alternate(copies, func(k int) {
			own := maps.Clone(places)
			for name, place := range places {
				own[name] = place.Offset(8 * lanes * k)
			}
			var partial [][]vector
			if len(sums) > 0 {
				partial = [][]vector{sums[0][k : k+1]}
			}
			body(element{slices: own, sums: &partial})
		})
		if mostAlive(code, slices.Concat(sums...)) <= registers {
			repeat(n, copies*lanes, func() {
				for _, instruction := range code {
					asm.Instruction(instruction)
				}
				asm.ADDQ(imm(8*lanes*copies), offset)
			})
			return
		}
	}
}

// alternate returns copies of a body without branches, an instruction of each in turn. One after another, a long chain of dependent
// instructions would fill the processor's scheduler before the next could start. The copies share what they broadcast.
func alternate(copies int, body func(k int)) (code []*ir.Instruction) {
	var each [][]*ir.Instruction
	for k := range copies {
		each = append(each, record(func() { body(k) }))
	}
	shared := map[reg.ID]operand.Op{}
	for i, first := range each[0] {
		code = append(code, first)
		for _, own := range each[1:] {
			if first.Opcode == "VBROADCASTSD" {
				shared[own[i].OutputRegisters()[0].ID()] = first.Outputs[0]
				continue
			}
			rename(own[i].Operands, shared)
			rename(own[i].Inputs, shared)
			code = append(code, own[i])
		}
	}
	return code
}

func rename(operands []operand.Op, to map[reg.ID]operand.Op) {
	for i, op := range operands {
		if r, ok := op.(reg.Register); ok && to[r.ID()] != nil {
			operands[i] = to[r.ID()]
		}
	}
}

// record returns the instructions that body emits, and takes them back.
func record(body func()) (code []*ir.Instruction) {
	functions := must(asm.Result()).Functions()
	f := functions[len(functions)-1]
	before := len(f.Nodes)
	body()
	for _, node := range f.Nodes[before:] {
		code = append(code, node.(*ir.Instruction))
	}
	f.Nodes = f.Nodes[:before]
	return code
}

// mostAlive returns how many vector registers code without branches needs at once, if it must leave some results.
func mostAlive(code []*ir.Instruction, results []vector) (most int) {
	alive := map[reg.ID]bool{}
	for _, r := range results {
		alive[r.ID()] = true
	}
	for _, instruction := range slices.Backward(code) {
		for _, r := range instruction.OutputRegisters() {
			delete(alive, r.ID())
		}
		for _, r := range instruction.InputRegisters() {
			if r.Kind() == reg.KindVector {
				alive[r.ID()] = true
			}
		}
		most = max(most, len(alive))
	}
	return most
}
