package kernel

import (
	"math"
	"slices"

	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/internal/simd"
	"github.com/vgauss/vgauss/internal/spec"
)

// Batch is a kernel prepared for [simd.Lanes] small sets of observations at once, all of one size. Its vectors and
// matrices are interleaved as package simd has them. It is for one goroutine.
type Batch struct {
	// X has a row for each column of the points, which the caller fills.
	X dense.Matrix

	root          batchTerm
	raise         []float64 // 1, and on the diagonal 1 + jitter
	scaled, spare []float64
	scratch       *rows.Scratch
}

// Tangent is told that the entrywise product a∘b is a part of ∂K/∂θ, for θ the logarithm of a parameter.
type Tangent func(parameter int, a, b []float64)

// batchTerm is a node of the expression.
type batchTerm interface {
	// values returns K, which stays valid until the next call.
	values() []float64
	// tangents visits those of factor∘K, where K was last returned.
	tangents(factor []float64, visit Tangent)
}

// Batch prepares k for sets of so many points and columns, in memory taken from scratch. The diagonal is
// multiplied by 1 + jitter.
func (k *Kernel) Batch(points, columns int, jitter float64, scratch *rows.Scratch) *Batch {
	b := &Batch{X: scratch.Matrix(columns, points*simd.Lanes), scaled: scratch.Floats(points * simd.Lanes), scratch: scratch}
	b.raise, b.spare = b.matrix(), b.matrix()
	simd.Fill(b.raise, 1)
	for i := range points {
		simd.Fill(b.raise[simd.LaneRow(i+1)-simd.Lanes:][:simd.Lanes], 1+jitter)
	}
	b.root = b.prepare(setting{Term: &k.Root, parameters: k.Parameters, Scratch: scratch})
	return b
}

// Fill sets dst to the covariance matrices of the points in X.
func (b *Batch) Fill(dst []float64) { simd.Mul(dst, b.root.values(), b.raise) }

// Tangents visits the derivatives of the matrices last filled, once.
func (b *Batch) Tangents(visit Tangent) { b.root.tangents(b.raise, visit) }

func (b *Batch) order() int        { return b.X.Cols / simd.Lanes }
func (b *Batch) matrix() []float64 { return b.scratch.Floats(simd.LaneRow(b.order())) }

// column returns column j of the points, times a factor.
func (b *Batch) column(j int, factor float64) []float64 {
	simd.Scale(b.scaled, factor, b.X.Row(j))
	return b.scaled
}

var shapes = map[string]shape{"se": squaredExponential{}, "matern12": matern{1}, "matern32": matern{3}, "matern52": matern{5}}

func (b *Batch) prepare(s setting) batchTerm {
	switch f := shapes[s.Family]; {
	case len(s.Operands) > 0:
		operand := func(i int) batchTerm {
			return b.prepare(setting{Term: &s.Operands[i], parameters: s.parameters, Scratch: s.Scratch})
		}
		all := operand(0)
		for i := 1; i < len(s.Operands); i++ {
			all = &batchPair{terms: [2]batchTerm{all, operand(i)}, isSum: s.Family == spec.Sum, k: b.matrix(), factor: b.matrix()}
		}
		return all
	case s.custom == nil && f != nil:
		s = s.inUse()
		return &batchStationary{b, s.Term, f, s.level(), s.powers(1, -1), b.matrix(), b.matrix()}
	case s.custom == nil && s.Family == "linear":
		return &batchLinear{b, s.Term, s.powers(0, 1), b.matrix()}
	}
	s.parameters, s.points, s.Scratch = slices.Clone(s.parameters), s.Matrix(b.order(), b.X.Rows), new(rows.Scratch)
	return &batchOfRows{b, s, b.matrix(), b.matrix()}
}

// batchPair is a sum or a product.
type batchPair struct {
	terms     [2]batchTerm
	isSum     bool
	parts     [2][]float64
	k, factor []float64
}

func (t *batchPair) values() []float64 {
	t.parts = [2][]float64{t.terms[0].values(), t.terms[1].values()}
	if t.isSum {
		simd.Add(t.k, t.parts[0], t.parts[1])
	} else {
		simd.Mul(t.k, t.parts[0], t.parts[1])
	}
	return t.k
}

func (t *batchPair) tangents(factor []float64, visit Tangent) {
	for i, term := range t.terms {
		own := factor
		if !t.isSum {
			own = t.factor
			simd.Mul(own, factor, t.parts[1-i])
		}
		term.tangents(own, visit)
	}
}

type batchStationary struct {
	*Batch
	*Term
	shape shape
	level
	inverse []float64 // 1/lengthscale
	r2, k   []float64
}

func (t *batchStationary) values() []float64 {
	clear(t.r2)
	for place, j := range t.Columns {
		simd.LaneSquares(t.r2, t.column(j, t.inverse[place]))
	}
	copy(t.k, t.r2)
	t.shape.values(t.k, t.spare, t.logVariance)
	return t.k
}

func (t *batchStationary) tangents(factor []float64, visit Tangent) {
	simd.Scale(t.spare, 2, factor)
	visit(t.slot, t.k, t.spare)
	t.shape.slopes(nil, t.r2, t.spare, factor, t.logVariance)
	for place, j := range t.Columns {
		slot := t.Slots[1][place]
		if place == 0 || slot != t.Slots[1][place-1] {
			clear(t.spare)
		}
		simd.LaneSquares(t.spare, t.column(j, t.inverse[place]))
		if place+1 == len(t.Columns) || slot != t.Slots[1][place+1] {
			visit(slot, t.r2, t.spare)
		}
	}
}

type batchLinear struct {
	*Batch
	*Term
	amplitudes, k []float64
}

func (t *batchLinear) values() []float64 {
	clear(t.k)
	for place, j := range t.Columns {
		simd.LaneProducts(t.k, t.column(j, t.amplitudes[place]))
	}
	return t.k
}

func (t *batchLinear) tangents(factor []float64, visit Tangent) {
	for place, j := range t.Columns {
		clear(t.spare)
		simd.LaneProducts(t.spare, t.column(j, math.Sqrt2*t.amplitudes[place]))
		visit(t.Slots[0][place], t.spare, factor)
	}
}

// batchOfRows serves any other family by its evaluator, one set at a time, and by central differences.
type batchOfRows struct {
	batch *Batch
	setting
	k, above []float64
}

func (t *batchOfRows) values() []float64 { return t.fill(t.k) }

func (t *batchOfRows) fill(dst []float64) []float64 {
	for p := range simd.Lanes {
		for i := range t.points.Rows {
			for j := range t.points.Cols {
				t.points.Set(i, j, t.batch.X.At(j, i*simd.Lanes+p))
			}
		}
		t.Reset()
		e, row, variances := prepare(t.setting), t.buffer(), t.buffer()
		e.variances(variances)
		for i := range t.points.Rows {
			if i > 0 {
				e.row(row[:i], t.points.Row(i))
			}
			row[i] = variances[i]
			for j, v := range row[:i+1] {
				dst[simd.LaneRow(i)+j*simd.Lanes+p] = v
			}
		}
	}
	return dst
}

func (t *batchOfRows) tangents(factor []float64, visit Tangent) {
	const step = 1e-6
	for _, slot := range slices.Compact(slices.Concat(t.Slots...)) {
		p := &t.parameters[slot]
		if p.Fixed {
			continue
		}
		value := p.Value
		p.Value = value + step
		t.fill(t.above)
		p.Value = value - step
		simd.Axpby(t.above, -0.5/step, t.fill(t.batch.spare), 0.5/step)
		p.Value = value
		visit(slot, t.above, factor)
	}
}
