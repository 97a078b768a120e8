package vdmgp

import (
	"math"
	"slices"

	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/simd"
)

// hints looks in the residuals of a fit for directions that it lacks. A direction of length 0 has no gradient,
// so a climb cannot find them.
type hints struct {
	*search
	ops     dense.Ops
	x       dense.Matrix // the sample's inputs
	latent  dense.Matrix // K × n
	tests   dense.Matrix // weighted residuals, alone and times the basis of each latent coordinate and of the fit
	sizes   []float64    // weighted sizes of the residuals, normalised
	singles []clue
	focus   []int // the inputs that are examined in pairs: all, or the most promising
}

func (s *search) newHints(at *state) *hints {
	h := &hints{search: s, ops: dense.On(s.ctx), x: s.sample.x}
	h.latent = product(h.ops, at.function.Geometry.Mean, h.x)
	for k := range h.latent.Rows {
		s.sample.normalize(h.latent.Row(k))
	}
	fitted, residual := s.sample.residuals(at)
	known := h.latent
	if known.Rows > 1 {
		known = dense.ByRow(known.Rows+1, known.Cols, slices.Concat(known.Data, fitted))
	}
	h.tests = dense.ByRow(1+degree*known.Rows, known.Cols, slices.Concat(filled(known.Cols, 1), h.basis(h.ops, known).Data))
	h.sizes = make([]float64, len(residual))
	simd.Abs(h.sizes, residual)
	s.sample.normalize(h.sizes)
	for _, v := range [][]float64{residual, h.sizes} { // so that a sum with a normalised variable is standard normal by chance
		simd.Mul(v, v, s.sample.weight)
		simd.Scale(v, 1/math.Sqrt(s.sample.total), v)
	}
	h.tests.T().ScaleRows(residual)
	h.singles = h.singleClues()
	for _, c := range h.singles[:min(wide, len(h.singles))] {
		h.focus = append(h.focus, c.inputs[0])
	}
	slices.Sort(h.focus)
	return h
}

func (h *hints) basis(ops dense.Ops, v dense.Matrix) dense.Matrix { return h.sample.basis(ops, v) }

// span is a set of projections of the sample, kept orthonormal.
type span struct {
	*sample
	members [][]float64
}

func (h *hints) span() *span {
	s := &span{sample: h.sample}
	for k := range h.latent.Rows {
		s.add(slices.Clone(h.latent.Row(k)))
	}
	return s
}

// add takes in a normalised projection, unless it is nearly in the span already.
func (s *span) add(v []float64) bool {
	const leastNew = 0.1
	for _, member := range s.members {
		simd.Axpy(v, -simd.Dot3(s.weight, v, member)/s.total, member)
	}
	if _, sd := s.normalize(v); sd < leastNew {
		return false
	}
	s.members = append(s.members, v)
	return true
}

// admit scales a direction to unit spread, and reports whether it adds to the span.
func (s *span) admit(direction []float64) bool {
	v := make([]float64, s.x.Cols)
	dense.Serial.Gemv(1, s.x.T(), direction, 0, v)
	_, sd := s.normalize(v)
	if sd == 0 {
		return false
	}
	simd.Scale(direction, 1/sd, direction)
	return s.add(v)
}

// oblique returns up to count directions that mix the inputs. They come from the moments of the inputs, whitened and
// less what the latent coordinates explain: the first moments under each test, and the second under the residuals
// (principal Hessian directions; Li 1992) and under their sizes.
func (h *hints) oblique(count int) (directions [][]float64) {
	white, back := h.whitened()
	first := product(h.ops, white, h.tests.T())
	slopes := leading(product(h.ops, first, first.T()), min(2, first.Cols))
	bends := leading(h.sample.covariance(h.ops, white, h.tests.Row(0)), 3)
	fans := leading(h.sample.covariance(h.ops, white, h.sizes), 1)
	span := h.span()
	for _, v := range slices.Concat(head(slopes, 1), head(bends, 2), fans, slopes, bends) {
		if direction := back(v); len(directions) < count && span.admit(direction) {
			directions = append(directions, direction)
		}
	}
	return directions
}

func head[T any](list []T, n int) []T { return list[:min(n, len(list))] }

// whitened returns the inputs in focus, decorrelated as far as the rows allow and less their regression on the latent
// coordinates, with the map from a direction among them to one among the inputs.
func (h *hints) whitened() (white dense.Matrix, back func([]float64) []float64) {
	white = selectRows(h.x, h.focus)
	for _, member := range h.span().members {
		for j := range white.Rows {
			simd.Axpy(white.Row(j), -simd.Dot3(h.sample.weight, white.Row(j), member)/h.sample.total, member)
		}
	}
	factor := h.sample.covariance(h.ops, white, h.sample.weight)
	factor.AddDiagonal(1e-3 + float64(white.Rows)/float64(white.Cols))
	dense.Serial.Cholesky(factor) // positive definite by construction
	h.ops.SolveLeft(dense.Lower(factor), white)
	return white, func(v []float64) []float64 {
		v = slices.Clone(v)
		dense.Serial.SolveVec(dense.Lower(factor).T(), v)
		direction := make([]float64, h.x.Rows)
		for i, j := range h.focus {
			direction[j] = v[i]
		}
		return direction
	}
}

// leading returns the eigenvectors of a symmetric matrix whose eigenvalues are largest in size.
func leading(a dense.Matrix, count int) (chosen [][]float64) {
	values, vectors, ok := dense.SymmetricEigen(a)
	for low, high := 0, len(values)-1; ok && low <= high && len(chosen) < count; {
		if -values[low] > values[high] {
			chosen = append(chosen, column(vectors, low))
			low++
		} else {
			chosen = append(chosen, column(vectors, high))
			high--
		}
	}
	return chosen
}

// broad returns up to count directions that ignore the target: every input if there is room, or else the
// principal components of those in focus.
func (h *hints) broad(count int) (directions [][]float64) {
	candidates := dense.Identity(len(h.focus))
	if len(h.focus) > count {
		if h.diagonal() {
			return nil
		}
		components := leading(h.sample.covariance(h.ops, selectRows(h.x, h.focus), h.sample.weight), count)
		candidates = dense.ByRow(len(components), len(h.focus), slices.Concat(components...))
	}
	span := h.span()
	for i := range candidates.Rows {
		direction := make([]float64, h.x.Rows)
		for c, j := range h.focus {
			direction[j] = candidates.At(i, c)
		}
		if span.admit(direction) {
			directions = append(directions, direction)
		}
	}
	return directions
}

// filler returns count more directions, or as many as the inputs span, whatever the evidence for them.
func (h *hints) filler(count int) (directions [][]float64) {
	span := h.span()
	for _, c := range h.singles {
		axis := make([]float64, h.x.Rows)
		axis[c.inputs[0]] = 1
		if len(directions) < count && span.admit(axis) {
			directions = append(directions, axis)
		}
	}
	return directions
}
