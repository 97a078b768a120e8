package solve

import (
	"encoding/gob"
	"slices"

	"github.com/vgauss/vgauss/internal/covar"
	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/internal/simd"
	"github.com/vgauss/vgauss/internal/sparse"
)

func init() {
	gob.Register(&denseLayout{})
	gob.Register(&sparseLayout{})
}

// passLayout is the part of a [layout] that a pass needs. It works on a copy sent through encoding/gob.
type passLayout interface {
	planeSize() int
	// locate prepares a block of rows.
	locate(h rows.Matrix, scratch *rows.Scratch) locatedRows
}

// layout is how the primal system packs a symmetric matrix over the coefficients into a vector. A pass sums planes:
// for each pair of outputs, one symmetric matrix Hᵀ·diag(λ)·H over the columns. With one output a plane is the whole.
type layout interface {
	passLayout
	// pairs lists the outputs k ≥ l that have a plane.
	pairs() []outputPair
	size() int
	// assemble packs a matrix given as planes, whose memory it may keep.
	assemble(planes []float64) []float64
	// index returns the place of the entry of two coefficients.
	index(i, j int) int
	// subtractProduct subtracts plane·x from dst.
	subtractProduct(ops dense.Ops, dst, plane, x []float64)
	// subtractWhole does so for a packed matrix, whose outputs are not independent.
	subtractWhole(ops dense.Ops, dst, packed, x []float64)
	newRoot() root
	// invert returns the best covariance for the precision a, which it keeps, and replaces b with a⁻¹·b.
	invert(ops dense.Ops, a, b []float64, previous covar.Covariance) (s covar.Covariance, ok bool)
	// isInverse reports whether that covariance is a⁻¹ itself.
	isInverse() bool
	// moments packs a covariance S so that its dot product with a packed matrix C is tr(C·S). It may use the room, unless that is nil.
	moments(room []float64, s covar.Covariance) []float64
	// precisionOf packs the inverse of an earlier covariance, if it can.
	precisionOf(ops dense.Ops, s covar.Covariance) (a []float64, ok bool)
}

type outputPair struct{ K, L int }

// lowerPairs lists every k ≥ l, or only k = l.
func lowerPairs(outputs int, independent bool) (pairs []outputPair) {
	for k := range outputs {
		for l := range k + 1 {
			if l == k || !independent {
				pairs = append(pairs, outputPair{k, l})
			}
		}
	}
	return pairs
}

// locatedRows is a block of rows in a layout.
type locatedRows interface {
	// addGram adds Hᵀ·diag(weight)·H to a plane.
	addGram(plane, weight []float64)
	// covariances fills a line for each pair of s, with the covariance of those outputs in each row.
	covariances(lines dense.Matrix, s *outputCovariance)
}

// denseLayout holds every entry, in the lower triangle of a row-major matrix. If the outputs are independent it holds
// only their own blocks, one above the other.
type denseLayout struct {
	Columns, Outputs int
	Independent      bool

	form covar.Form
}

func (l *denseLayout) width() int {
	if l.Independent {
		return l.Columns
	}
	return l.Columns * l.Outputs
}

func (l *denseLayout) planeSize() int      { return l.Columns * l.Columns }
func (l *denseLayout) pairs() []outputPair { return lowerPairs(l.Outputs, l.Independent) }
func (l *denseLayout) size() int           { return l.Columns * l.Outputs * l.width() }
func (l *denseLayout) index(i, j int) int  { return max(i, j)*l.width() + min(i, j)%l.width() }
func (l *denseLayout) isInverse() bool     { return l.form == covar.Full{} }

func (l *denseLayout) view(a []float64) dense.Matrix {
	return dense.ByRow(l.Columns*l.Outputs, l.width(), a)
}

func (l *denseLayout) locate(h rows.Matrix, scratch *rows.Scratch) locatedRows {
	return plainRows{h, scratch}
}

type plainRows struct {
	h       rows.Matrix
	scratch *rows.Scratch
}

func (r plainRows) addGram(plane, weight []float64) {
	_, d := r.h.Dims()
	rows.AddGram(dense.ByRow(d, d, plane), r.h, weight)
}

func (r plainRows) covariances(lines dense.Matrix, s *outputCovariance) {
	s.fill(lines, r.h, r.scratch)
}

func (l *denseLayout) assemble(planes []float64) []float64 {
	d := l.Columns
	if l.width() == d {
		return planes
	}
	whole := l.view(make([]float64, l.size()))
	for at, pair := range l.pairs() {
		block := whole.View(pair.K*d, pair.L*d, d, d)
		block.CopyFrom(dense.ByRow(d, d, planes[at*d*d:]))
		if pair.K != pair.L {
			block.MirrorLower()
		}
	}
	return whole.Data
}

func (l *denseLayout) subtractProduct(ops dense.Ops, dst, plane, x []float64) {
	ops.Symv(-1, dense.ByRow(l.Columns, l.Columns, plane), x, 1, dst)
}

func (l *denseLayout) subtractWhole(ops dense.Ops, dst, packed, x []float64) {
	ops.Symv(-1, l.view(packed), x, 1, dst)
}

func (l *denseLayout) newRoot() root { return denseRoot{dense.New(l.width(), l.width())} }

func (l *denseLayout) invert(ops dense.Ops, a, b []float64, previous covar.Covariance) (covar.Covariance, bool) {
	var blocks covar.Blocks
	for first, width := 0, l.width(); first < len(b); first += width {
		factor := dense.Recycled(width, width)
		copy(factor.Data, a[first*width:])
		if !ops.Cholesky(factor) {
			return nil, false
		}
		ops.CholeskySolveVec(factor, b[first:][:width])
		if l.isInverse() {
			blocks = append(blocks, covar.FromFactor(ops, factor))
		}
	}
	switch len(blocks) {
	case 0:
		return l.form.Best(ops, covar.Dense{Matrix: l.view(a)}, previous)
	case 1:
		return blocks[0], true
	}
	return blocks, true
}

// blocksOf returns the full blocks of s, or nil if it is of another kind.
func blocksOf(s covar.Covariance) covar.Blocks {
	if full, isFull := s.(*covar.Cholesky); isFull {
		return covar.Blocks{full}
	}
	blocks, _ := s.(covar.Blocks)
	return blocks
}

func (l *denseLayout) moments(room []float64, s covar.Covariance) []float64 {
	if room == nil {
		room = make([]float64, l.size())
	}
	packed, width := l.view(room), l.width()
	for first := 0; first < packed.Rows; first += width {
		part := s
		if l.Independent {
			part = blocksOf(s)[first/width]
		}
		block := packed.View(first, 0, width, width)
		if full, isFull := part.(*covar.Cholesky); isFull {
			full.FillLower(block)
		} else {
			block.CopyFrom(explicit(part))
		}
		for i := range width {
			row := block.Row(i)
			simd.Scale(row[:i], 2, row)
			clear(row[i+1:])
		}
	}
	return packed.Data
}

func (l *denseLayout) precisionOf(ops dense.Ops, s covar.Covariance) ([]float64, bool) {
	a, ok := densePrecision(ops, s)
	return a.Data, ok && len(a.Data) == l.size()
}

// densePrecision returns the lower triangle of the inverse of s, or those of its blocks one above the other.
func densePrecision(ops dense.Ops, s covar.Covariance) (a dense.Matrix, ok bool) {
	if blocks := blocksOf(s); blocks != nil {
		a = dense.New(s.Dim(), blocks[0].Dim())
		for k, block := range blocks {
			factor := block.Root.Clone()
			ops.InvertLower(factor)
			ops.GemmLower(1, factor, factor.T(), 0, a.View(k*a.Cols, 0, a.Cols, a.Cols))
		}
		return a, true
	}
	a = explicit(s)
	if !ops.Cholesky(a) {
		return a, false
	}
	ops.CholeskyInverse(a)
	a.ZeroUpper()
	return a, true
}

// sparseLayout holds the entries on a pattern, plane after plane.
type sparseLayout struct {
	Pattern  *sparse.Pattern
	analysis *sparse.Analysis
}

func (l *sparseLayout) planeSize() int                      { return l.Pattern.PlaneSize() }
func (l *sparseLayout) pairs() []outputPair                 { return lowerPairs(l.Pattern.Outputs, false) }
func (l *sparseLayout) size() int                           { return l.Pattern.Size() }
func (l *sparseLayout) index(i, j int) int                  { return l.Pattern.Index(i, j) }
func (l *sparseLayout) isInverse() bool                     { return true }
func (l *sparseLayout) assemble(planes []float64) []float64 { return planes }

func (l *sparseLayout) moments(_ []float64, s covar.Covariance) []float64 {
	return s.(*sparse.Inverse).Moments
}

func (l *sparseLayout) locate(h rows.Matrix, scratch *rows.Scratch) locatedRows {
	compressed := rows.AsSparse(h)
	return &patternRows{l.Pattern.Locate(compressed, scratch), compressed, scratch}
}

type patternRows struct {
	located sparse.Rows
	h       *rows.Sparse
	scratch *rows.Scratch
}

func (r *patternRows) addGram(plane, weight []float64) { r.located.AddGram(plane, weight, r.scratch) }

func (r *patternRows) covariances(lines dense.Matrix, s *outputCovariance) {
	s.Whole.(*sparse.Inverse).Covariances(lines, r.h, &r.located, r.scratch)
}

func (l *sparseLayout) subtractProduct(ops dense.Ops, dst, plane, x []float64) {
	l.Pattern.AddProduct(ops, dst, -1, plane, x)
}

func (l *sparseLayout) subtractWhole(ops dense.Ops, dst, packed, x []float64) {
	d, outputs := l.Pattern.Columns(), l.Pattern.Outputs
	for k := range outputs {
		for other := range outputs {
			l.subtractProduct(ops, dst[k*d:][:d], l.Pattern.Plane(packed, k, other), x[other*d:][:d])
		}
	}
}

func (l *sparseLayout) newRoot() root { return l.analysis.NewRoot() }

func (l *sparseLayout) invert(ops dense.Ops, a, b []float64, _ covar.Covariance) (covar.Covariance, bool) {
	s, ok := l.analysis.Invert(ops, a)
	if !ok {
		return nil, false
	}
	s.Mul(b, slices.Clone(b))
	return s, true
}

func (l *sparseLayout) precisionOf(_ dense.Ops, s covar.Covariance) ([]float64, bool) {
	earlier, ok := s.(*sparse.Inverse)
	if !ok || !earlier.Pattern.Equal(l.Pattern) {
		return nil, false
	}
	return earlier.Precision(), true
}
