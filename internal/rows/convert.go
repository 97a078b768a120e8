package rows

import (
	"slices"

	"github.com/vgauss/vgauss/internal/dense"
)

// Transposed returns a copy of Hᵀ.
func (h *Sparse) Transposed() *Sparse {
	n, d := h.Dims()
	all := h.Index[h.Starts[0]:h.Starts[n]]
	t := &Sparse{Cols: n, Starts: make([]int, d+1), Index: make([]int32, len(all)), Values: make([]float64, len(all))}
	for _, j := range all {
		t.Starts[j+1]++
	}
	for j := range d {
		t.Starts[j+1] += t.Starts[j]
	}
	next := slices.Clone(t.Starts)
	for i := range n {
		index, values := h.Row(i)
		for k, j := range index {
			t.Index[next[j]], t.Values[next[j]] = int32(i), values[k]
			next[j]++
		}
	}
	return t
}

// Compress returns the non-zeros of m.
func Compress(m dense.Matrix) *Sparse {
	count := 0
	for i := range m.Rows {
		for j := range m.Cols {
			if m.At(i, j) != 0 {
				count++
			}
		}
	}
	h := &Sparse{Cols: m.Cols, Starts: make([]int, 1, m.Rows+1), Index: make([]int32, 0, count), Values: make([]float64, 0, count)}
	for i := range m.Rows {
		for j := range m.Cols {
			if v := m.At(i, j); v != 0 {
				h.Index, h.Values = append(h.Index, int32(j)), append(h.Values, v)
			}
		}
		h.Starts = append(h.Starts, len(h.Index))
	}
	return h
}

// AsSparse returns h itself if it is sparse, and otherwise its non-zeros.
func AsSparse(h Matrix) *Sparse {
	if sparse, ok := h.(*Sparse); ok {
		return sparse
	}
	return Compress(AsDense(h))
}
