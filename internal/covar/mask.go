package covar

import (
	"math"
	"slices"
	"sync/atomic"

	public "github.com/vgauss/vgauss/covar"

	"github.com/vgauss/vgauss/internal/cost"
	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/internal/simd"
)

// Diagonal is the form in which the coefficients are independent.
type Diagonal struct{}

func (Diagonal) String() string { return "diagonal" }

// Traits implements [Form].
func (Diagonal) Traits() Traits {
	return Traits{Width: 1, Concave: true, Blends: true}
}

// Cost implements [Form].
func (Diagonal) Cost(s Size) cost.Estimate {
	return s.implicit(0, 0)
}

// Best implements [Form]: Sⱼⱼ = 1/Aⱼⱼ.
func (f Diagonal) Best(_ dense.Ops, a Precision, _ Covariance) (Covariance, bool) {
	diagonal, ok := positiveDiagonal(a)
	if !ok {
		return nil, false
	}
	return &Structured{Form: f.String(), Order: a.Dim(), Independent: reciprocals(diagonal), Determinant: -sumOfLogs(diagonal)}, true
}

// Banded is the form whose Cholesky factor has K entries in each row, the diagonal among them. Unless KeepOrder is set, it
// puts strongly coupled coefficients next to each other.
type Banded public.Banded

func (f Banded) String() string { return public.Banded(f).String() }

// Traits implements [Form].
func (f Banded) Traits() Traits {
	return Traits{Width: f.K, ExactUpTo: f.K, Concave: true, Blends: true, NeedsEntries: true}
}

// Cost implements [Form].
func (f Banded) Cost(s Size) cost.Estimate {
	return s.onPattern(f.K)
}

// Best implements [Form].
func (f Banded) Best(ops dense.Ops, a Precision, previous Covariance) (Covariance, bool) {
	return bestOnPattern(ops, f, a, previous, func(diagonal []float64) []sets {
		d, k := len(diagonal), min(f.K, len(diagonal))
		patterns := []sets{band(count(d), k)}
		if !f.KeepOrder && k > 1 && k < d {
			patterns = append(patterns, band(newGraph(ops, a, diagonal, 2*k).chain(k-1), k))
		}
		return patterns
	})
}

// band returns the pattern in which each coefficient's row holds it and the k − 1 after it in the order.
func band(order []int32, k int) sets {
	pattern := newSets()
	for _, at := range places(order) {
		pattern.add(order[at:min(len(order), int(at)+k)]...)
	}
	return pattern
}

// Sparse is the form whose Cholesky factor holds, in each coefficient's row, its K strongest couplings Aᵢⱼ²/(Aᵢᵢ·Aⱼⱼ) to
// later ones. It chooses the order.
type Sparse public.Sparse

func (f Sparse) String() string { return public.Sparse(f).String() }

// Traits implements [Form].
func (f Sparse) Traits() Traits {
	return Traits{Width: f.K, ExactUpTo: f.K + 1, Concave: true, Blends: true, NeedsEntries: true}
}

// Cost implements [Form].
func (f Sparse) Cost(s Size) cost.Estimate {
	return s.onPattern(f.K)
}

// Best implements [Form].
func (f Sparse) Best(ops dense.Ops, a Precision, previous Covariance) (Covariance, bool) {
	return bestOnPattern(ops, f, a, previous, func(diagonal []float64) []sets {
		k := min(f.K, len(diagonal)-1)
		g := newGraph(ops, a, diagonal, 2*k)
		hubsFirst := descending(g.strength)
		hubsLast := slices.Clone(hubsFirst)
		slices.Reverse(hubsLast)
		return []sets{g.strongest(hubsFirst, k), g.strongest(hubsLast, k), g.strongest(g.chain(k), k)}
	})
}

// Mask is the form whose upper triangular Cholesky factor is free on the diagonal and on a given pattern.
type Mask struct{ pattern sets }

// NewMask returns the form in which row j of the factor is free in the distinct columns later[j], all beyond j.
func NewMask(later [][]int) Mask {
	pattern := newSets()
	for j, columns := range later {
		row := []int32{int32(j)}
		for _, column := range columns {
			row = append(row, int32(column))
		}
		pattern.add(row...)
	}
	return Mask{pattern}
}

func (Mask) String() string { return "mask" }

// Traits implements [Form].
func (f Mask) Traits() Traits {
	return Traits{Width: f.longestRow(), Order: f.pattern.len(), Concave: true, Blends: true, NeedsEntries: true}
}

// Cost implements [Form].
func (f Mask) Cost(s Size) cost.Estimate {
	return s.onPattern(f.longestRow())
}

// Best implements [Form].
func (f Mask) Best(ops dense.Ops, a Precision, _ Covariance) (Covariance, bool) {
	return bestOnPattern(ops, f, a, nil, func([]float64) []sets { return []sets{f.pattern} })
}

// bestOnPattern keeps the pattern of the previous covariance. With none, it takes the best of those proposed.
func bestOnPattern(ops dense.Ops, form Form, a Precision, previous Covariance, propose func(diagonal []float64) []sets) (Covariance, bool) {
	diagonal, ok := positiveDiagonal(a)
	if !ok {
		return nil, false
	}
	var patterns []sets
	if old := warm(form, previous, len(diagonal)).Root; old != nil {
		patterns = []sets{{old.Starts, old.Index}}
	} else {
		patterns = propose(diagonal)
	}
	var best *Structured
	for _, pattern := range patterns {
		s, ok := fillPattern(ops, a, pattern)
		if !ok {
			return nil, false
		}
		if best == nil || s.Determinant > best.Determinant+1e-6 {
			best = s
		}
	}
	best.Form = form.String()
	return best, true
}

// fillPattern returns the best factor whose row j is free on a rising set J that holds j: A_JJ⁻¹·eⱼ/√(A_JJ⁻¹)ⱼⱼ.
func fillPattern(ops dense.Ops, a Precision, pattern sets) (*Structured, bool) {
	d := a.Dim()
	root := &rows.Sparse{Cols: d, Starts: pattern.starts, Index: pattern.members, Values: make([]float64, len(pattern.members))}
	pivots := make([]float64, d)
	var failed atomic.Bool
	a.blocks(ops, pattern, func(j int, block dense.Matrix) {
		index, row := root.Row(j)
		own := slices.Index(index, int32(j))
		if own < 0 || !dense.Serial.Cholesky(block) {
			failed.Store(true)
			return
		}
		row[own] = 1
		dense.Serial.CholeskySolveVec(block, row)
		pivots[j] = row[own]
		simd.Scale(row, 1/math.Sqrt(row[own]), row)
	})
	if failed.Load() || ops.Stopped() {
		return nil, false
	}
	return &Structured{Order: d, Root: root, Determinant: sumOfLogs(pivots)}, true
}

// places inverts a permutation.
func places(order []int32) []int32 {
	at := make([]int32, len(order))
	for i, j := range order {
		at[j] = int32(i)
	}
	return at
}

func (f Mask) longestRow() int {
	longest := 1
	for j := range f.pattern.len() {
		longest = max(longest, len(f.pattern.at(j)))
	}
	return longest
}

// onPattern is the cost of a factor with up to so many entries in a row.
func (s Size) onPattern(most int) cost.Estimate {
	_, d, entries := s.floats()
	k := s.width(most)
	return s.implicit(k, 1.5*entries+8*d*k+2*batchFloats+k*k)
}

// MaskOf returns the form that has the pattern of a factor.
func MaskOf(root *rows.Sparse) Mask { return Mask{sets{root.Starts, root.Index}} }
