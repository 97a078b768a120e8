package sparse

import (
	"context"
	"slices"

	"github.com/vgauss/vgauss/internal/cost"
	"github.com/vgauss/vgauss/internal/dense"
)

// InvertEntries inverts the symmetric matrix with the given entries, which have i ≥ j and include the whole diagonal.
// It reports false if that is not positive definite, or fills in too far.
func InvertEntries(i, j []int32, values []float64) (s *Inverse, ok bool) {
	var pairs []Pair
	for e := range i {
		if i[e] != j[e] {
			pairs = append(pairs, Pair{i[e], j[e]})
		}
	}
	pattern := NewPattern(int(slices.Max(i))+1, 1, nil, pairs)
	analysis, ok := Analyze(context.Background(), pattern, 60*cost.Budget)
	if !ok {
		return nil, false
	}
	packed := make([]float64, pattern.Size())
	for e, value := range values {
		packed[pattern.Index(int(i[e]), int(j[e]))] += value
	}
	return analysis.Invert(dense.Serial, packed)
}
