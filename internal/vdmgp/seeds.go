package vdmgp

import (
	"math"
	"slices"

	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/simd"
)

// hints looks in the residuals of a fit for directions that it lacks. A direction of length 0 has no gradient,
// so a search cannot find them.
type hints struct {
	*search
	ops     dense.Ops
	x       dense.Matrix // the sample's inputs
	latent  dense.Matrix // K × n
	tests   dense.Matrix // see newTests
	singles []clue
	focus   []int // the inputs that are examined in pairs: all, or the most promising
}

func (s *search) newHints(at *state) *hints {
	h := &hints{search: s, ops: dense.On(s.ctx), x: s.sample.x}
	h.latent = product(h.ops, at.function.Geometry.Mean, h.x)
	for k := range h.latent.Rows {
		s.sample.normalize(h.latent.Row(k))
	}
	h.tests = h.newTests(s.sample.residuals(at))
	h.singles = h.singleClues()
	for _, c := range head(h.singles, wide) {
		h.focus = append(h.focus, c.inputs[0])
	}
	slices.Sort(h.focus)
	return h
}

// The first two tests.
const (
	plainTest = iota
	sizeTest
)

// newTests returns the residuals, their sizes, and their products with the basis of the fit and of each of the
// strongest latent coordinates. Each is weighted so that its dot product with an unrelated, normalised
// variable is standard normal.
func (h *hints) newTests(fitted, residual []float64) dense.Matrix {
	const mostCoordinates = 4
	known := band(h.latent, 0, min(h.latent.Rows, mostCoordinates))
	if known.Rows > 1 {
		known = dense.ByRow(known.Rows+1, known.Cols, slices.Concat(fitted, known.Data))
	}
	products := h.sample.basis(h.ops, known)
	products.T().ScaleRows(residual)
	tests := dense.ByRow(2+products.Rows, known.Cols, slices.Concat(residual, residual, products.Data))
	simd.Abs(tests.Row(sizeTest), residual)
	for t := range tests.Rows {
		row := tests.Row(t)
		h.sample.normalize(row)
		simd.Mul(row, row, h.sample.weight)
		simd.Scale(row, 1/math.Sqrt(h.sample.total), row)
	}
	return tests
}

// affordable returns how many of the tests can each have a matrix over pairs of so many variables.
func (h *hints) affordable(variables int) int {
	const multiplications = 4e9
	return min(h.tests.Rows, max(2, int(multiplications/float64(pairs(variables))/float64(h.tests.Cols))))
}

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

// candidates are directions that mix the inputs, best first. So many of them stand clear of chance.
type candidates struct {
	directions [][]float64
	clear      int
}

func (c candidates) head(n int) [][]float64 { return head(c.directions, n) }

// moments finds candidates in the inputs, whitened and less what the latent coordinates explain: slopes from their
// first moments under each test, and bends from their second (principal Hessian directions; Li 1992). The
// trend is the first moment under the residuals alone.
func (h *hints) moments() (trend [][]float64, slopes, bends candidates) {
	if h.diagonal() {
		return nil, slopes, bends
	}
	white, back := h.whitened()
	first := product(h.ops, white, h.tests.T())
	quartic := dense.New(white.Rows, white.Rows) // a sum of fourth powers follows the largest eigenvalues under any test
	tests := h.affordable(white.Rows)
	for t := range tests {
		second := h.sample.covariance(h.ops, white, h.tests.Row(t))
		h.ops.Syrk(1, product(h.ops, second, second), 1, quartic)
	}
	// By chance the singular values of a d × t matrix reach √d + √t, and the eigenvalues of a symmetric one 2√d.
	const margin = 1.5
	d, t := float64(white.Rows), float64(first.Cols)
	share := d / h.sample.total
	trend = append(trend, back(column(first, plainTest)))
	return trend, leading(product(h.ops, first, first.T()), margin*(d+t+2*math.Sqrt(d*t)), back),
		leading(quartic, margin*(14+2*float64(tests))*share*share, back)
}

// admitted returns the first count directions that are new to the fit and to each other, with unit spread.
func (h *hints) admitted(count int, lists ...[][]float64) (directions [][]float64) {
	span := h.span()
	for _, v := range slices.Concat(lists...) {
		if direction := slices.Clone(v); len(directions) < count && span.admit(direction) {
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
		dense.Serial.SolveVec(dense.Lower(factor).T(), v)
		direction := make([]float64, h.x.Rows)
		for i, j := range h.focus {
			direction[j] = v[i]
		}
		return direction
	}
}

// leading returns the first eigenvectors of a symmetric matrix, mapped by back. Those above chance are clear.
func leading(a dense.Matrix, chance float64, back func([]float64) []float64) (c candidates) {
	values, vectors, _ := dense.SymmetricEigen(a)
	for i := len(values) - 1; i >= 0 && len(c.directions) < mostAtOnce; i-- {
		c.directions = append(c.directions, back(column(vectors, i)))
		if values[i] > chance {
			c.clear++
		}
	}
	return c
}

// filler returns the count most promising inputs that the fit lacks, whatever the evidence for them.
func (h *hints) filler(count int) [][]float64 {
	return h.firstAxes(count, h.singles)
}

// firstAxes returns the first count inputs that the fit lacks, from clues of one input each.
func (h *hints) firstAxes(count int, clues []clue) [][]float64 {
	var axes [][]float64
	for _, c := range head(clues, wide) {
		axes = append(axes, h.axis(c.inputs[0]))
	}
	return h.admitted(count, axes)
}

func (h *hints) axis(j int) []float64 {
	direction := make([]float64, h.x.Rows)
	direction[j] = 1
	return direction
}
