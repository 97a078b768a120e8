package covar

import (
	"github.com/vgauss/vgauss/internal/modelfile"
	"github.com/vgauss/vgauss/internal/rows"
)

// storeSparse writes a whole matrix, not a view of one.
func storeSparse(b *modelfile.Bundle, h *rows.Sparse) {
	lengths := make([]int32, len(h.Starts)-1)
	for r := range lengths {
		lengths[r] = int32(h.Starts[r+1] - h.Starts[r])
	}
	b.PutInts("lengths", lengths)
	b.PutInts("columns", h.Index)
	b.PutFloats("values", h.Values)
}

func restoreSparse(b *modelfile.Bundle, n, cols int) *rows.Sparse {
	starts := []int{0}
	for r, length := range b.Ints("lengths", n, cols+1) {
		starts = append(starts, starts[r]+int(length))
	}
	entries := starts[len(starts)-1]
	return &rows.Sparse{Cols: cols, Starts: starts, Index: b.Ints("columns", entries, cols), Values: b.Floats("values", entries)}
}
