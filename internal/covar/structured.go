package covar

import (
	"encoding/gob"
	"math"
	"math/rand/v2"
	"slices"
	"sync"

	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/modelfile"
	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/internal/simd"
)

func init() { gob.Register(&Structured{}) }

// Structured is the covariance of every form but the full one:
//
//	S = diag(Independent) + RootᵀRoot + Panel·diag(Weights)·Panelᵀ.
//
// Any of the three parts may be absent. The variance of a row allocates nothing once the scratch is warm.
type Structured struct {
	Form        string // the form that may start a search from it, as spelt
	Order       int
	Independent []float64
	Root        *rows.Sparse
	Panel       dense.Matrix // row-major
	// Weights is nil for ones. Otherwise a weight may be negative, Panel is orthonormal and Independent is constant.
	Weights     []float64
	Lead        []int32 // the coefficients that own a chevron's full rows
	Determinant float64 // log det S

	once    sync.Once
	columns *rows.Sparse // Rootᵀ
}

// Dim implements [Covariance].
func (s *Structured) Dim() int { return s.Order }

// LogDet implements [Covariance].
func (s *Structured) LogDet() float64 { return s.Determinant }

// weightedSquares returns Σ Weights·x², for the columns of the panel from first on.
func (s *Structured) weightedSquares(x []float64, first int) float64 {
	if s.Weights == nil {
		return simd.Dot(x, x)
	}
	return simd.Dot3(x, x, s.Weights[first:])
}

// Diagonal implements [Covariance].
func (s *Structured) Diagonal(dst []float64) {
	clear(dst[copy(dst, s.Independent):])
	if s.Root != nil {
		for k, j := range s.Root.Index {
			dst[j] += s.Root.Values[k] * s.Root.Values[k]
		}
	}
	for j := range s.Panel.Rows {
		dst[j] = max(0, dst[j]+s.weightedSquares(s.Panel.Row(j), 0))
	}
}

// Variances implements [Covariance].
func (s *Structured) Variances(dst []float64, h rows.Matrix, scratch *rows.Scratch) {
	clear(dst)
	if s.Root != nil {
		s.addRootSquares(dst, h, scratch)
	}
	if sparse, ok := h.(*rows.Sparse); ok {
		s.addSparseVariances(dst, sparse, scratch)
	} else {
		s.addDenseVariances(dst, rows.AsDense(h), scratch)
	}
	atLeastZero(dst)
}

func (s *Structured) addSparseVariances(dst []float64, h *rows.Sparse, scratch *rows.Scratch) {
	const run = 64 // rows at a time, so that their projections stay in cache
	head, projected := h.Head(s.Panel.Rows, scratch), scratch.Matrix(min(run, len(dst)), s.Panel.Cols)
	for i := range dst {
		index, values := h.Row(i)
		if s.Independent != nil {
			sum := 0.0
			for k, j := range index {
				sum += values[k] * values[k] * s.Independent[j]
			}
			dst[i] += sum
		}
		if projected.Cols == 0 {
			continue
		}
		if n := min(run, len(dst)-i); i%run == 0 {
			dense.Serial.Gemm(1, head.View(i, 0, n, head.Cols), s.Panel.View(0, 0, head.Cols, projected.Cols), 0, projected.View(0, 0, n, projected.Cols))
		}
		row := projected.Row(i % run)
		simd.AddChosenRows(row, s.Panel.Data, s.Panel.RowStep, index[head.Cols:], values[head.Cols:])
		dst[i] += s.weightedSquares(row, 0)
	}
}

func (s *Structured) addDenseVariances(dst []float64, h dense.Matrix, scratch *rows.Scratch) {
	if s.Independent != nil && h.ColStep == 1 {
		for i := range dst {
			dst[i] += simd.Dot3(h.Row(i), h.Row(i), s.Independent)
		}
	} else if s.Independent != nil {
		squares := scratch.Floats(len(dst))
		for j, variance := range s.Independent {
			simd.Mul(squares, h.Column(j), h.Column(j))
			simd.Axpy(dst, variance, squares)
		}
	}
	if s.Panel.Cols > 0 {
		projected := scratch.Matrix(len(dst), s.Panel.Cols)
		dense.Serial.Gemm(1, h, s.Panel, 0, projected)
		for i := range dst {
			dst[i] += s.weightedSquares(projected.Row(i), 0)
		}
	}
}

// addRootSquares adds ‖Root·hᵢ‖² to dst[i].
func (s *Structured) addRootSquares(dst []float64, h rows.Matrix, scratch *rows.Scratch) {
	if sparse, ok := h.(*rows.Sparse); ok {
		s.once.Do(func() { s.columns = s.Root.Transposed() })
		sums := scratch.Floats(s.Order)
		for i := range dst {
			index, values := sparse.Row(i)
			dst[i] += squaredCombination(s.columns, index, values, sums)
		}
		return
	}
	const run = 128 // rows at a time, so that a band of their columns stays in cache
	x := rows.AsDense(h)
	buffer, sums := scratch.Floats(min(run, len(dst))*x.Cols), scratch.Floats(min(run, len(dst)))
	for from := 0; from < len(dst); from += run {
		n := min(run, len(dst)-from)
		turned, sum := dense.ByRow(x.Cols, n, buffer), sums[:n]
		turned.CopyFrom(x.View(from, 0, n, x.Cols).T())
		for r := range s.Order {
			clear(sum)
			index, values := s.Root.Row(r)
			for k, j := range index {
				simd.Axpy(sum, values[k], buffer[int(j)*n:])
			}
			simd.AddMul(dst[from:from+n], sum, sum)
		}
	}
}

// squaredCombination returns the squared length of a weighted sum of some rows of m. It touches sums, which may hold
// anything, only where those rows do.
func squaredCombination(m *rows.Sparse, which []int32, weights, sums []float64) (squares float64) {
	for _, i := range which {
		index, _ := m.Row(int(i))
		for _, j := range index {
			sums[j] = 0
		}
	}
	for k, i := range which {
		m.AddRow(sums, int(i), weights[k])
	}
	for _, i := range which {
		index, _ := m.Row(int(i))
		for _, j := range index {
			squares += sums[j] * sums[j]
			sums[j] = 0
		}
	}
	return squares
}

// Mul implements [Covariance].
func (s *Structured) Mul(dst, v []float64) { s.mulOn(dense.Serial, dst, v) }

func (s *Structured) mulOn(ops dense.Ops, dst, v []float64) {
	if s.Independent != nil {
		scaleRows(ops, rows.Vector(dst), rows.Vector(v), s.Independent)
	} else {
		clear(dst)
	}
	if s.Root != nil {
		half := make([]float64, s.Order)
		rows.Mul(half, s.Root, v)
		rows.AddMulT(dst, s.Root, half)
	}
	if s.Panel.Cols > 0 {
		half := make([]float64, s.Panel.Cols)
		ops.Gemv(1, s.Panel.T(), v, 0, half)
		if s.Weights != nil {
			simd.Mul(half, half, s.Weights)
		}
		ops.Gemv(1, s.Panel, half, 1, dst)
	}
}

// Draw implements [Covariance].
func (s *Structured) Draw(dst []float64, random *rand.Rand) {
	clear(dst)
	for j, variance := range s.Independent {
		dst[j] = math.Sqrt(variance) * random.NormFloat64()
	}
	if s.Root != nil {
		for r := range s.Order {
			s.Root.AddRow(dst, r, random.NormFloat64())
		}
	}
	if s.Panel.Cols == 0 {
		return
	}
	along := make([]float64, s.Panel.Cols)
	if s.Weights == nil {
		fillNormal(along, random)
	} else { // stretch or shrink the round draw along each direction
		dense.Serial.Gemv(1, s.Panel.T(), dst, 0, along)
		for i, weight := range s.Weights {
			along[i] *= math.Sqrt(max(0, 1+weight/s.Independent[0])) - 1
		}
	}
	dense.Serial.Gemv(1, s.Panel, along, 1, dst)
}

// Store implements [Covariance].
func (s *Structured) Store(b *modelfile.Bundle) {
	b.PutValue("form", "structured")
	b.PutValue("member_of", s.Form)
	b.PutValue("log_determinant", s.Determinant)
	if s.Independent != nil {
		b.PutFloats("independent", s.Independent)
	}
	if s.Root != nil {
		storeSparse(b.Sub("root"), s.Root)
	}
	if s.Panel.Cols > 0 {
		b.PutMatrix("panel", s.Panel)
	}
	if s.Weights != nil {
		b.PutFloats("weights", s.Weights)
	}
	if s.Lead != nil {
		b.PutInts("lead", s.Lead)
	}
}

func restoreStructured(b *modelfile.Bundle, d int) Covariance {
	s := &Structured{Order: d}
	b.Value("member_of", &s.Form)
	b.Value("log_determinant", &s.Determinant)
	if b.Has("independent") || b.Has("weights") {
		s.Independent = b.Floats("independent", d)
		b.Require(!slices.ContainsFunc(s.Independent, func(v float64) bool { return !(v >= 0) }), "it has a negative variance")
	}
	if b.Has("root.values") {
		s.Root = restoreSparse(b.Sub("root"), d, d)
	}
	if b.Has("panel") {
		s.Panel = b.Matrix("panel", d, modelfile.Any)
	}
	if b.Has("weights") {
		s.Weights = b.Floats("weights", s.Panel.Cols)
	}
	if b.Has("lead") {
		s.Lead = b.Ints("lead", s.Panel.Cols, d)
	}
	return s
}

// warm returns previous if it is a member of the form, of order d, and else an empty covariance.
func warm(form Form, previous Covariance, d int) *Structured {
	if s, ok := previous.(*Structured); ok && s.Order == d && s.Form == form.String() {
		return s
	}
	return &Structured{}
}
