package rows

import (
	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/simd"
)

// Split shares out the columns among several predictors, each of which is hᵀw over its own. The first is the main one.
type Split struct {
	Predictors int
	Owner      []uint8 // of each column; none, if it is Predictors
	Later      []uint8 // of any further columns, in turn
}

// Only returns h with zeros outside the columns of predictors k and l.
func (s *Split) Only(h Matrix, k, l int, scratch *Scratch) Matrix {
	if k != l && s.Predictors == 2 {
		return h
	}
	var kept [8]int
	kept[k], kept[l] = 1, 1
	n, d := h.Dims()
	sparse, isSparse := h.(*Sparse)
	if !isSparse {
		x := scratch.Matrix(d, n)
		x.CopyFrom(AsDense(h).T())
		for j := range d {
			if kept[s.owner(j)] == 0 {
				clear(x.Row(j))
			}
		}
		return Dense{x.T()}
	}
	entries, at := sparse.Starts[n]-sparse.Starts[0], 0
	part := &Sparse{Cols: d, Starts: scratch.Ints(n + 1), Index: scratch.Index(entries), Values: scratch.Floats(entries)}
	part.Starts[0] = 0
	for i := range n {
		index, values := sparse.Row(i)
		for e, j := range index {
			part.Index[at], part.Values[at] = j, values[e]
			at += kept[s.owner(int(j))&7]
		}
		part.Starts[i+1] = at
	}
	part.Index, part.Values = part.Index[:at], part.Values[:at]
	return part
}

func (s *Split) owner(column int) uint8 {
	if column < len(s.Owner) {
		return s.Owner[column]
	}
	return s.Later[(column-len(s.Owner))%len(s.Later)]
}

// Apart returns a row for each predictor of each row of h, in that order.
func (s *Split) Apart(h Matrix) *Sparse {
	whole := AsSparse(h)
	n, d := whole.Dims()
	apart := &Sparse{Cols: d, Starts: []int{0}}
	for at := range n * s.Predictors {
		index, values := whole.Row(at / s.Predictors)
		for e, j := range index {
			if int(s.owner(int(j))) == at%s.Predictors {
				apart.Index, apart.Values = append(apart.Index, j), append(apart.Values, values[e])
			}
		}
		apart.Starts = append(apart.Starts, len(apart.Index))
	}
	return apart
}

// Polarize takes a line for each pair of predictors k·K + l. Those with k ≥ l hold the variances of the rows that
// [Split.Only] gives, and all become covariances: cov(a, b) = (var(a + b) − var a − var b)/2.
func (s *Split) Polarize(lines dense.Matrix) {
	for k := range s.Predictors {
		for l := range k {
			both := lines.Row(k*s.Predictors + l)
			simd.Sub(both, both, lines.Row(k*s.Predictors+k))
			simd.Axpby(both, -0.5, lines.Row(l*s.Predictors+l), 0.5)
			copy(lines.Row(l*s.Predictors+k), both)
		}
	}
}
