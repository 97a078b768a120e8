package covar

import (
	"slices"

	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/krylov"
	"github.com/vgauss/vgauss/internal/simd"
)

// Precision is a symmetric matrix A = Σ⁻¹ + Hᵀ·diag(λ)·H.
type Precision interface {
	// Dim returns the order of A.
	Dim() int
	// Diagonal returns the diagonal of A, which the caller must not change.
	Diagonal() []float64
	// Mul sets dst = A·x, for row-major panels.
	Mul(ops dense.Ops, dst, x dense.Matrix)

	// blocks visits, from many goroutines, the part of A on each set of coefficients: a lower triangle that visit may overwrite.
	blocks(ops dense.Ops, sets sets, visit func(i int, block dense.Matrix))
	// effort says how far to take an iterative search.
	effort() krylov.Stop
}

// sets is a list of rising lists of coefficients.
type sets struct {
	starts  []int
	members []int32
}

func newSets() sets { return sets{starts: []int{0}} }

func (s *sets) len() int { return len(s.starts) - 1 }

func (s *sets) at(i int) []int32 { return s.members[s.starts[i]:s.starts[i+1]] }

func (s *sets) add(members ...int32) {
	s.members = append(s.members, members...)
	slices.Sort(s.members[len(s.members)-len(members):])
	s.starts = append(s.starts, len(s.members))
}

// Dense is a precision held in the lower triangle of a row-major matrix.
type Dense struct{ dense.Matrix }

// Dim implements [Precision].
func (a Dense) Dim() int { return a.Rows }

// Diagonal implements [Precision].
func (a Dense) Diagonal() []float64 {
	diagonal := make([]float64, a.Rows)
	for j := range diagonal {
		diagonal[j] = a.At(j, j)
	}
	return diagonal
}

// Mul implements [Precision].
func (a Dense) Mul(ops dense.Ops, dst, x dense.Matrix) {
	ops.GemmLeft(1, dense.Lower(a.Matrix), x, 0, dst)
	for j := range a.Rows {
		simd.Axpy(dst.Row(j), -a.At(j, j), x.Row(j))
	}
	ops.GemmLeft(1, dense.Lower(a.Matrix).T(), x, 1, dst)
}

func (a Dense) blocks(ops dense.Ops, sets sets, visit func(i int, block dense.Matrix)) {
	buffers := make([][]float64, ops.Threads())
	ops.For(sets.len(), blockCost*len(sets.members), func(worker, i int) {
		set := sets.at(i)
		block := dense.ByRow(len(set), len(set), grow(&buffers[worker], len(set)*len(set)))
		for p, j := range set {
			for q, other := range set[:p+1] {
				block.Set(p, q, a.At(int(max(j, other)), int(min(j, other))))
			}
		}
		visit(i, block)
	})
}

// blockCost is about the time that a row of a small block takes to fill and factorise, in multiply-adds.
const blockCost = 2000

// effort is high, since a product with a dense precision costs little beside the pass that made it.
func (Dense) effort() krylov.Stop { return krylov.Stop{Steps: 100, Share: 0.1, Absolute: 1e-6} }

// grow returns n arbitrary numbers from a buffer that it enlarges if need be.
func grow(buffer *[]float64, n int) []float64 {
	if cap(*buffer) < n {
		*buffer = make([]float64, n)
	}
	return (*buffer)[:n]
}

// positiveDiagonal returns A's diagonal, and whether it is positive and finite throughout.
func positiveDiagonal(a Precision) (diagonal []float64, ok bool) {
	diagonal = a.Diagonal()
	for _, v := range diagonal {
		if !(v > 0 && v-v == 0) {
			return nil, false
		}
	}
	return diagonal, true
}

func sumOfLogs(x []float64) float64 {
	var logs [512]float64
	sum := 0.0
	for ; len(x) > 0; x = x[min(len(x), len(logs)):] {
		part := logs[:min(len(x), len(logs))]
		simd.Log(part, x)
		sum += simd.Sum(part)
	}
	return sum
}

func reciprocals(x []float64) []float64 {
	r := make([]float64, len(x))
	simd.Reciprocal(r, x)
	return r
}
