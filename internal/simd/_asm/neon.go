package main

import (
	"bytes"
	"fmt"
	"math"
	"slices"
)

// avo knows no arm64, so the two NEON kernels are written as text. Their Go side is cpu_arm64.go.
type neon struct{ bytes.Buffer }

// withNEON lists the functions that reach them, through the suffix Portable.
var withNEON = map[string]bool{"multiplyTile": true, "Exp": true, "ExpAffine": true}

func neonAssembly() []byte {
	var n neon
	n.WriteString("#include \"textflag.h\"\n#include \"go_asm.h\"\n")
	n.multiply()
	n.expAffine()
	return n.Bytes()
}

func (n *neon) op(format string, args ...any) { fmt.Fprintf(n, "\t"+format+"\n", args...) }

func (n *neon) label(name string, number int) { fmt.Fprintf(n, "\n%s%d:\n", name, number) }

func (n *neon) zero(v int)      { n.op("VEOR V%[1]d.B16, V%[1]d.B16, V%[1]d.B16", v) }
func (n *neon) move(to, v int)  { n.op("VMOV V%d.B16, V%d.B16", v, to) }
func (n *neon) fma(z, x, y int) { n.op("VFMLA V%d.D2, V%d.D2, V%d.D2", x, y, z) }

// encode emits to = x op y for an instruction that Go's assembler lacks.
func (n *neon) encode(name string, to, x, y int) {
	code := map[string]int{"FADD": 0x4E60D400, "FSUB": 0x4EE0D400, "FCMGE": 0x6E60E400, "FCMGT": 0x6EE0E400}[name]
	n.op("WORD $%#x // %s V%d.2D, V%d.2D, V%d.2D", code|y<<16|x<<5|to, name, to, x, y)
}

// pair moves one or two consecutive vectors at an offset from an address; kind is LD or ST.
func (n *neon) pair(kind string, v, count, offset int, address string) {
	memory, registers, opcode := fmt.Sprintf("%d(%s)", offset, address), fmt.Sprintf("F%d", v), "FMOVQ"
	if count > 1 {
		registers, opcode = fmt.Sprintf("(F%d, F%d)", v, v+1), "F"+kind+"PQ"
	}
	if kind == "LD" {
		n.op("%s %s, %s", opcode, memory, registers)
	} else {
		n.op("%s %s, %s", opcode, registers, memory)
	}
}

// multiply is Tile.Multiply for an even number of columns. V0–V23 hold four rows of up to six vectors, V24–V29 a row
// of B, and V30–V31 elements of A. Rows past the edge repeat the last one and are not stored.
func (n *neon) multiply() {
	n.WriteString("\n// func multiplyNEON(t *Tile)\nTEXT ·multiplyNEON(SB), NOSPLIT, $0-8\n")
	n.op("MOVD t+0(FP), R0")
	for i, name := range []string{"A", "B", "C", "Rows", "Cols", "Depth", "ARowStep", "AColStep", "BStep", "CStep", "Beta"} {
		n.op("MOVD Tile_%s(R0), R%d", name, 4+i)
	}
	n.op("LSL $3, R10\n\tLSL $3, R11\n\tLSL $3, R12\n\tLSL $3, R13\n\tLSL $1, R14")
	a := []string{"R4", "R1", "R2", "R3"}
	for i := 1; i < 4; i++ {
		n.op("ADD R10, %[1]s, %[2]s\n\tCMP $%[3]d, R7\n\tCSEL GT, %[2]s, %[1]s, %[2]s", a[i-1], a[i], i)
	}
	for vectors := 6; vectors > 0; vectors-- {
		n.op("CMP $%d, R8\n\tBLT narrower%d", 2*vectors, vectors)
		for v := range 4 * vectors {
			n.zero(v)
		}
		n.op("CBZ R9, store%d", vectors)
		n.label("term", vectors)
		for j := 0; j < vectors; j += 2 {
			n.pair("LD", 24+j, vectors-j, 16*j, "R5")
		}
		for i, row := range a {
			n.op("VLD1R.P (%s)(R11), [V%d.D2]", row, 30+i%2)
			for j := range vectors {
				n.fma(i*vectors+j, 24+j, 30+i%2)
			}
		}
		n.op("ADD R12, R5\n\tSUB $1, R9\n\tCBNZ R9, term%d", vectors)
		n.store(vectors)
		n.label("narrower", vectors)
	}
	n.label("done", 0)
	n.op("RET")
}

func (n *neon) store(vectors int) {
	n.label("store", vectors)
	n.op("ADD $Tile_Alpha, R0\n\tVLD2R (R0), [V30.D2, V31.D2] // Alpha and Beta")
	for i := range 4 {
		for j := 0; j < vectors; j += 2 {
			count := min(2, vectors-j)
			for k := range count {
				n.zero(24 + k)
				n.fma(24+k, i*vectors+j+k, 30)
			}
			n.op("CBZ R14, %d(PC)", 2+count)
			n.pair("LD", 26, count, 16*j, "R6")
			for k := range count {
				n.fma(24+k, 26+k, 31)
			}
			n.pair("ST", 24, count, 16*j, "R6")
		}
		n.op("ADD R13, R6\n\tSUB $1, R7\n\tCBZ R7, done0")
	}
	n.op("RET")
}

// expAffine follows exp in special.go, two elements at a time.
func (n *neon) expAffine() {
	const x, rounded, whole, r, y, spare, a, b = 0, 1, 2, 3, 4, 5, 6, 7
	constants := append([]float64{math.Log2E, rounder, -ln2High, -ln2Low, expMin, expMax, math.Inf(1)}, expSeries[1:]...)
	held := func(c float64) int { return 8 + slices.Index(constants, c) }
	n.WriteString("\n")
	for i, c := range constants {
		fmt.Fprintf(n, "DATA constants<>+%d(SB)/8, $%#016x // %v\n", 8*i, math.Float64bits(c), c)
	}
	fmt.Fprintf(n, "GLOBL constants<>(SB), RODATA|NOPTR, $%d\n", 8*len(constants))
	n.WriteString("\n// func expAffineNEON(dst []float64, a float64, x []float64, b float64)\nTEXT ·expAffineNEON(SB), NOSPLIT, $0-64\n")
	n.op("MOVD dst_base+0(FP), R0\n\tMOVD dst_len+8(FP), R1\n\tMOVD x_base+32(FP), R2\n\tMOVD $constants<>(SB), R3")
	n.op("LSR $1, R1\n\tCBZ R1, done0")
	n.op("MOVD a+24(FP), R4\n\tVDUP R4, V%d.D2\n\tMOVD b+56(FP), R4\n\tVDUP R4, V%d.D2", a, b)
	for _, c := range constants {
		n.op("VLD1R.P 8(R3), [V%d.D2]", held(c))
	}
	fma := func(to, x, y, z int) {
		n.move(to, z)
		n.fma(to, x, y)
	}
	n.label("pair", 0)
	n.op("VLD1.P 16(R2), [V%d.D2]", spare)
	fma(x, a, spare, b)
	fma(rounded, x, held(math.Log2E), held(rounder))
	n.encode("FSUB", whole, rounded, held(rounder))
	fma(r, whole, held(-ln2High), x)
	n.fma(r, whole, held(-ln2Low))
	sum := held(expSeries[len(expSeries)-1])
	for i, c := range slices.Backward(expSeries[:len(expSeries)-1]) {
		fma(y+i%2, sum, r, held(c))
		sum = y + i%2
	}
	n.op("VSHL $%d, V%[2]d.D2, V%[2]d.D2\n\tVADD V%[2]d.D2, V%[3]d.D2, V%[3]d.D2", mantissaBits, rounded, y)
	n.encode("FADD", spare, x, held(math.Inf(1)))
	n.encode("FCMGE", r, held(expMax), x)
	n.op("VBIF V%d.B16, V%d.B16, V%d.B16", r, spare, y)
	n.encode("FCMGT", r, held(expMin), x)
	n.zero(spare)
	n.op("VBIT V%d.B16, V%d.B16, V%d.B16", r, spare, y)
	n.op("VST1.P [V%d.D2], 16(R0)\n\tSUB $1, R1\n\tCBNZ R1, pair0", y)
	n.label("done", 0)
	n.op("RET")
}
