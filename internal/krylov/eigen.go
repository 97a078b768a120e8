package krylov

import (
	"math"
	"slices"

	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/simd"
)

// Eigen refines k eigenpairs A·v = θ·diag(metric)·v from either end of the spectrum, by the locally optimal block
// method (LOBPCG; Knyazev 2001). Each step takes the best pairs in the span of the vectors, their residuals and their
// last move, so no step loses ground. The metric may change between steps.
type Eigen struct {
	Values  []float64    // ascending
	Vectors dense.Matrix // d × k, orthonormal in the metric

	ops      dense.Ops
	apply    func(dst, x dense.Matrix)
	diagonal []float64
	whole    bool         // basis is the identity: the problem is solved outright
	moved    bool         // the last move is known
	basis    dense.Matrix // [vectors, residuals, last move]
	image    dense.Matrix // A·basis
	spare    dense.Matrix
}

// Split says how many of the k pairs to take from the low end of the ascending values; the rest come from the high end.
type Split func(values []float64) (low int)

// EigenFloats returns the numbers that an Eigen holds.
func EigenFloats(d, k int) float64 { return 3 * float64(d) * float64(eigenWidth(d, k)) }

func eigenWidth(d, k int) int {
	if d <= max(3*k, 48) {
		return d
	}
	return 3 * k
}

// NewEigen starts from the span of the columns of start. apply sets dst = A·x, and diagonal is that of A. Call Rotate first.
func NewEigen(ops dense.Ops, apply func(dst, x dense.Matrix), diagonal []float64, start dense.Matrix) *Eigen {
	d, k := start.Rows, start.Cols
	width := eigenWidth(d, k)
	e := &Eigen{
		Values: make([]float64, k), ops: ops, apply: apply, diagonal: diagonal, whole: width == d,
		image: dense.New(d, width), spare: dense.New(d, width),
	}
	if e.whole {
		e.basis, e.Vectors = dense.Identity(d), dense.New(d, k)
		apply(e.image, e.basis)
		return e
	}
	e.basis = dense.New(d, width)
	e.Vectors = e.third(e.basis, 0)
	e.Vectors.CopyFrom(start)
	apply(e.third(e.image, 0), e.Vectors)
	return e
}

func (e *Eigen) third(m dense.Matrix, i int) dense.Matrix {
	return m.View(0, i*len(e.Values), m.Rows, len(e.Values))
}

// Rotate takes the eigenpairs within the present span, at no cost in products. It reports false if they cannot be found.
func (e *Eigen) Rotate(metric []float64, split Split) bool {
	return e.project(len(e.Values), metric, split)
}

// Step widens the span by one product with A, and takes the best eigenpairs in it.
func (e *Eigen) Step(metric []float64, split Split) bool {
	if e.whole {
		return e.Rotate(metric, split)
	}
	k, images, residuals := len(e.Values), e.third(e.image, 0), e.third(e.basis, 1)
	e.ops.Chunks(len(metric), k, func(lo, hi int) {
		for j := lo; j < hi; j++ {
			vector, image, residual := e.Vectors.Row(j), images.Row(j), residuals.Row(j)
			for i, value := range e.Values {
				residual[i] = (image[i] - value*metric[j]*vector[i]) / (e.diagonal[j] + math.Abs(value)*metric[j])
			}
		}
	})
	e.apply(e.third(e.image, 1), residuals)
	if e.moved {
		return e.project(3*k, metric, split)
	}
	return e.project(2*k, metric, split)
}

// project is the Rayleigh-Ritz step on the leading columns of the basis.
func (e *Eigen) project(width int, metric []float64, split Split) bool {
	d, k := e.basis.Rows, len(e.Values)
	if e.whole {
		width = d
	}
	basis, image := e.basis.View(0, 0, d, width), e.image.View(0, 0, d, width)
	gram, restricted := dense.New(width, width), dense.New(width, width)
	e.ops.SyrkWeighted(1, basis.T(), metric, 0, gram)
	e.ops.GemmLower(1, basis.T(), image, 0, restricted)
	values, vectors, ok := generalEigen(e.ops, restricted, gram)
	if !ok || len(values) < k || e.ops.Stopped() {
		return false
	}
	low, high := split(values), len(values)-k
	copy(e.Values, slices.Concat(values[:low], values[high+low:]))
	mix := dense.New(width, k)
	mix.View(0, 0, width, low).CopyFrom(vectors.View(0, 0, width, low))
	mix.View(0, low, width, k-low).CopyFrom(vectors.View(0, high+low, width, k-low))
	if e.whole {
		e.Vectors.CopyFrom(mix)
		return true
	}
	e.combine(e.basis, mix)
	e.combine(e.image, mix)
	e.moved = e.moved || width > k
	return true
}

// combine replaces the first third of m with m·mix, and the last with what the other two thirds gave to that.
func (e *Eigen) combine(m, mix dense.Matrix) {
	k, vectors, move := mix.Cols, e.third(e.spare, 0), e.third(e.spare, 1)
	keep := 0.0
	if rest := mix.Rows - k; rest > 0 {
		e.ops.Gemm(1, m.View(0, k, m.Rows, rest), mix.View(k, 0, rest, k), 0, move)
		e.third(m, 2).CopyFrom(move)
		vectors, keep = move, 1
	}
	e.ops.Gemm(1, e.third(m, 0), mix.View(0, 0, k, k), keep, vectors)
	e.third(m, 0).CopyFrom(vectors)
}

// generalEigen solves a·v = θ·gram·v, both held in their lower triangles. Directions that depend on earlier ones are left out.
func generalEigen(ops dense.Ops, a, gram dense.Matrix) (values []float64, vectors dense.Matrix, ok bool) {
	kept, factor := independent(gram)
	small := dense.New(len(kept), len(kept))
	for i, p := range kept {
		for j, q := range kept {
			small.Set(i, j, a.At(max(p, q), min(p, q)))
		}
	}
	ops.SolveLeft(dense.Lower(factor), small)
	ops.SolveRight(small, dense.Lower(factor).T())
	values, rotation, ok := dense.SymmetricEigen(small)
	if !ok {
		return nil, dense.Matrix{}, false
	}
	ops.SolveLeft(dense.Lower(factor).T(), rotation)
	vectors = dense.New(a.Rows, len(kept))
	for i, p := range kept {
		vectors.View(p, 0, 1, len(kept)).CopyFrom(rotation.View(i, 0, 1, len(kept)))
	}
	return values, vectors, true
}

// independent returns the vectors of a Gram matrix that lie clear of the span of those before them, and the Cholesky
// factor of their part of it.
func independent(gram dense.Matrix) (kept []int, factor dense.Matrix) {
	const clearance = 1e-9 // the least squared sine of the angle to that span
	factor = dense.New(gram.Rows, gram.Rows)
	for p := range gram.Rows {
		row := factor.Row(len(kept))[:len(kept)+1]
		for i, q := range kept {
			row[i] = (gram.At(p, q) - simd.Dot(row[:i], factor.Row(i))) / factor.At(i, i)
		}
		if left := gram.At(p, p) - simd.Dot(row[:len(kept)], row); left > clearance*gram.At(p, p) {
			row[len(kept)] = math.Sqrt(left)
			kept = append(kept, p)
		}
	}
	return kept, factor.View(0, 0, len(kept), len(kept))
}
