package main

import (
	"fmt"
	"slices"

	"github.com/mmcloughlin/avo/operand"
)

// element is one vector's worth of an element-wise kernel's parameters.
type element struct {
	slices map[string]operand.Mem
	mask   mask
	sums   *[][]vector // for each result yet to be added to, its partial sums
}

// get returns the current elements of a slice, or a float64 parameter in every lane.
func (e element) get(param string) vector {
	if from, ok := e.slices[param]; ok {
		return load(from, e.mask)
	}
	return invariant(scalar(param))
}

// set writes the current elements of a slice. Get every input first, as it may be the same slice.
func (e element) set(param string, v vector) { store(e.slices[param], v, e.mask) }

// sum adds v to the next result.
func (e element) sum(v vector) {
	if e.mask != nil && wide() {
		v = choose(e.mask, v, zero())
	} else if e.mask != nil {
		v = and(v, load(at(e.mask), nil))
	}
	// The partial sums take turns, which hides the latency of addition.
	partial := (*e.sums)[0]
	*e.sums = (*e.sums)[1:]
	v = add(partial[0], v)
	for i, next := range append(slices.Clone(partial[1:]), v) {
		asm.VMOVAPD(next, partial[i])
	}
}

// hoisted are the loop invariants that stay in registers, and spare is how many more may.
var (
	hoisted []hoist
	spare   int
)

type hoist struct {
	from operand.Mem
	to   vector
}

// invariant returns a number that does not change during the loop, in every lane.
func invariant(from operand.Mem) vector {
	if i := slices.IndexFunc(hoisted, func(h hoist) bool { return h.from == from }); i >= 0 {
		return hoisted[i].to
	}
	if spare == 0 {
		return broadcast(from)
	}
	spare--
	hoisted = append(hoisted, hoist{from, newVector()})
	return hoisted[len(hoisted)-1].to
}

// elementwise emits a function that applies body along its slices. Its comment is its name followed by doc.
func elementwise(declaration, doc string, body func(element)) {
	s := parse(declaration)
	checks := ""
	for _, other := range s.slices[1:] {
		checks += fmt.Sprintf("_ = %[1]s[:len(%[2]s):len(%[1]s)]\n", other, s.slices[0])
	}
	emit(s, fmt.Sprintf("// %s %s.\n", s.name, doc), checks, func() {
		// The invariants are known only after the loop is written, so their loads follow it.
		setUp, start, end := newLabel(), newLabel(), newLabel()
		if wide() {
			spare = max(0, 20-2*s.results)
		}
		asm.JMP(setUp)
		place(start)
		loop(s, body)
		asm.JMP(end)
		place(setUp)
		for _, h := range hoisted {
			asm.VBROADCASTSD(h.from, h.to)
		}
		asm.JMP(start)
		place(end)
		hoisted, spare = nil, 0
	})
}

func loop(s signature, body func(element)) {
	offset, places := move(imm(0)), map[string]operand.Mem{}
	for _, name := range s.slices {
		places[name] = at(base(name)).Idx(offset, 1)
	}
	sums := make([][]vector, s.results)
	for i := range sums {
		for range max(1, 3/s.results) {
			sums[i] = append(sums[i], zero())
		}
	}
	left := length(s.slices[0])
	if !wide() && s.results <= 1 {
		unroll(left, offset, places, sums, body)
	}
	newSweep(left).run(func(m mask) {
		pending := sums
		body(element{places, m, &pending})
		asm.ADDQ(imm(8*lanes), offset)
	})
	for i, partial := range sums {
		v := partial[0]
		for _, next := range partial[1:] {
			v = add(v, next)
		}
		asm.VMOVSD(total(v), must(asm.ReturnIndex(i).Resolve()).Addr)
	}
}
