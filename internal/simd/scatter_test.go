package simd

import "testing"

func TestScattersMatchTheirTwins(t *testing.T) {
	src := counting(700, 101)
	to, from := []uint16{3, 3, 0, 19, 7, 3, 7, 1, 12, 12, 5}, []uint16{0, 4, 4, 20, 9, 2, 2, 17, 6, 6, 1}
	eachImplementation(t, func(t *testing.T) {
		for size := range (len(to) + 1) * 21 {
			n, width := size/21, size%21
			values := counting(n, 13)
			on := func(dst []float64) *Scatter {
				return &Scatter{To: to, From: from, Values: values, Dst: dst, Src: src, DstStep: 21, SrcStep: 23, Width: width}
			}
			agree(t, "AddRows", n, width, func(d []float64) { on(d).AddRows() },
				func(d []float64) { scatterRowsGo(d, 21, src, 23, width, to, from, values) })
			agree(t, "Add", n, 1, func(d []float64) { on(d).Add() }, func(d []float64) { scatterGo(d, src, to, from, values) })
			agree(t, "AddSquares", n, 1, func(d []float64) { on(d).AddSquares() },
				func(d []float64) { scatterSquaresGo(d, src, to, from, values) })
		}
	})
}
