package covar

import (
	"math"
	"slices"

	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/internal/simd"
)

// Blend returns the covariance whose factor lies a step along the way from one member's to that of another found from it.
// The step may pass 1. It needs no product with A, and a short step gains if the second member is the better.
// Two chevrons must share their full rows, which an [Ascent] moves.
func Blend(ops dense.Ops, from, to *Structured, step float64) (s *Structured, ok bool) {
	s = &Structured{Form: to.Form, Order: to.Order, Lead: to.Lead}
	if to.Root != nil {
		s.Root = &rows.Sparse{Cols: s.Order, Starts: to.Root.Starts, Index: to.Root.Index, Values: slices.Clone(from.Root.Values)}
		simd.Axpby(s.Root.Values, step, to.Root.Values, 1-step)
		for j := range s.Order {
			index, values := s.Root.Row(j)
			s.Determinant += 2 * math.Log(values[slices.Index(index, int32(j))])
		}
		return s, !math.IsNaN(s.Determinant)
	}
	// Variances move by ratios, and so stay positive.
	s.Independent = make([]float64, s.Order)
	ops.Chunks(s.Order, 4, func(lo, hi int) {
		v := s.Independent[lo:hi]
		simd.Div(v, to.Independent[lo:], from.Independent[lo:])
		simd.Log(v, v)
		simd.ExpAffine(v, step, v, 0)
		simd.Mul(v, v, from.Independent[lo:])
	})
	s.Panel = to.Panel
	return s, s.finishChevron(ops)
}

// newPanel returns a d × k matrix of zeros whose rows start on cache lines.
func newPanel(d, k int) dense.Matrix { return dense.New(d, padded(k)).View(0, 0, d, k) }
