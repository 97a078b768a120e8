package rows

import "github.com/vgauss/vgauss/internal/dense"

// Differences returns the differences between neighbouring pixels of an image stored row by row: first every pixel less
// the one on its left, then every pixel less the one above it. A signal is an image of height 1.
func Differences(height, width int) Explicit {
	h := &Sparse{Cols: height * width, Starts: []int{0}}
	add := func(from, to int) {
		h.Index, h.Values = append(h.Index, int32(from), int32(to)), append(h.Values, -1, 1)
		h.Starts = append(h.Starts, len(h.Index))
	}
	for p := range h.Cols {
		if p%width > 0 {
			add(p-1, p)
		}
	}
	for p := width; p < h.Cols; p++ {
		add(p-width, p)
	}
	return NewOperator(dense.Serial, h)
}
