package rows

import (
	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/simd"
)

// Prepared is a matrix H made ready for very many products with a few vectors at a time, which are the rows of
// row-major matrices, and come in fours. It is safe for concurrent use.
type Prepared struct {
	columns           []int // those that are held densely
	forward, backward *dense.Packed
	rest              *Sparse // nil if it has no entries
}

// Prepare copies h.
func Prepare(h Matrix) *Prepared {
	const denseShare = 1.0 / 16 // of the rows, from which a column is quicker as a dense one
	n, d := h.Dims()
	whole, counts, slots, p := AsSparse(h), make([]int, d), make([]int, d), new(Prepared)
	for e := whole.Starts[0]; e < whole.Starts[n]; e++ {
		if whole.Values[e] != 0 {
			counts[whole.Index[e]]++
		}
	}
	for j, count := range counts {
		if slots[j] = -1; count > 0 && float64(count) >= denseShare*float64(n) {
			slots[j], p.columns = len(p.columns), append(p.columns, j)
		}
	}
	head, rest := dense.New(n, len(p.columns)), &Sparse{Cols: d, Starts: []int{0}}
	for i := range n {
		index, values := whole.Row(i)
		for k, j := range index {
			if slots[j] >= 0 {
				head.Set(i, slots[j], values[k])
			} else if values[k] != 0 {
				rest.Index, rest.Values = append(rest.Index, j), append(rest.Values, values[k])
			}
		}
		rest.Starts = append(rest.Starts, len(rest.Index))
	}
	if p.columns != nil {
		p.forward, p.backward = dense.Pack(head.T()), dense.Pack(head)
	}
	if rest.Index != nil {
		p.rest = rest
	}
	return p
}

// Mul sets dst = w·Hᵀ.
func (p *Prepared) Mul(ops dense.Ops, dst, w dense.Matrix, scratch *Scratch) {
	switch len(p.columns) {
	case 0:
		dst.Zero()
	case w.Cols:
		ops.MulPacked(dst, w, p.forward)
	default:
		chosen := scratch.Matrix(w.Rows, len(p.columns))
		for i := range w.Rows {
			from, to := w.Row(i), chosen.Row(i)
			for k, j := range p.columns {
				to[k] = from[j]
			}
		}
		ops.MulPacked(dst, chosen, p.forward)
	}
	for k := 0; k < w.Rows && p.rest != nil; k += 4 {
		across := scratch.Matrix(w.Cols, 4)
		across.CopyFrom(w.View(k, 0, 4, w.Cols).T())
		p.rest.addFour(dst.View(k, 0, 4, dst.Cols), across.Data)
	}
}

// AddMulT adds a·H to dst.
func (p *Prepared) AddMulT(ops dense.Ops, dst, a dense.Matrix, scratch *Scratch) {
	chosen := scratch.Matrix(a.Rows, len(p.columns))
	if p.columns != nil {
		ops.MulPacked(chosen, a, p.backward)
	}
	if chosen.Cols == dst.RowStep {
		simd.Add(dst.Data[:len(chosen.Data)], dst.Data, chosen.Data)
	} else {
		for i := range a.Rows {
			from, to := chosen.Row(i), dst.Row(i)
			for k, j := range p.columns {
				to[j] += from[k]
			}
		}
	}
	for k := 0; k < a.Rows && p.rest != nil; k += 4 {
		own, across := dst.View(k, 0, 4, dst.Cols), scratch.Matrix(dst.Cols, 4)
		across.CopyFrom(own.T())
		p.rest.addFourTransposed(across.Data, a.View(k, 0, 4, a.Cols))
		own.CopyFrom(across.T())
	}
}

// addFour adds H·x to the rows of dst, for four vectors x side by side. Rows of a few entries are too short for the vector kernels.
func (h *Sparse) addFour(dst dense.Matrix, x []float64) {
	n, e, values := dst.Cols, 0, h.Values[:len(h.Index)]
	first, second, third, fourth := dst.Row(0)[:n], dst.Row(1)[:n], dst.Row(2)[:n], dst.Row(3)[:n]
	for i, end := range h.Starts[1:][:n] {
		a, b, c, d := first[i], second[i], third[i], fourth[i]
		for ; e < end; e++ {
			v, from := values[e], (*[4]float64)(x[4*int(h.Index[e]):])
			a, b, c, d = a+v*from[0], b+v*from[1], c+v*from[2], d+v*from[3]
		}
		first[i], second[i], third[i], fourth[i] = a, b, c, d
	}
}

// addFourTransposed adds Hᵀ·y, for the four rows y, to as many vectors side by side.
func (h *Sparse) addFourTransposed(dst []float64, y dense.Matrix) {
	n, e, values := y.Cols, 0, h.Values[:len(h.Index)]
	first, second, third, fourth := y.Row(0)[:n], y.Row(1)[:n], y.Row(2)[:n], y.Row(3)[:n]
	for i, end := range h.Starts[1:][:n] {
		a, b, c, d := first[i], second[i], third[i], fourth[i]
		for ; e < end; e++ {
			v, to := values[e], (*[4]float64)(dst[4*int(h.Index[e]):])
			to[0], to[1], to[2], to[3] = to[0]+v*a, to[1]+v*b, to[2]+v*c, to[3]+v*d
		}
	}
}
