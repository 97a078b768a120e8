package solve

import (
	"context"
	"encoding/gob"
	"math"
	"slices"

	"github.com/vgauss/vgauss/internal/cost"
	"github.com/vgauss/vgauss/internal/covar"
	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/internal/simd"
	"github.com/vgauss/vgauss/internal/sparse"
	"github.com/vgauss/vgauss/site"
)

// Gram sums products of the leading columns of some rows, in a dense or a sparse matrix.
type Gram struct {
	source  rows.Source
	layout  layout
	columns int
}

// NewGram returns nil if the matrix would cost more than the cost model allows a fit of so many outputs.
func NewGram(ctx context.Context, source rows.Source, columns, outputs int) (*Gram, error) {
	n, _ := source.Dims()
	g := &Gram{source, &denseLayout{Columns: columns, Outputs: 1, form: covar.Full{}}, columns}
	size := covar.Size{Rows: n, Coefficients: columns}
	if order := float64(columns * outputs); order*order*(order+cost.Lookup) < cost.Budget/50 {
		return g, nil
	}
	entries, err := source.Sum(ctx, &entriesPass{})
	if err != nil {
		return nil, err
	}
	if entries[0] < float64(n)*float64(columns) {
		size.NonZeros = int(entries[0])
	}
	cheapest := covar.Diagonal{}.Cost(size).Times(float64(outputs))
	if size.NonZeros > 0 {
		if l, err := leadingLayout(ctx, source, columns, cost.Allowance(cheapest)); l != nil || err != nil {
			g.layout = l
			return g, err
		}
	}
	if cost.Machine().Choose(size.Dense().Times(float64(outputs)), cheapest) > 0 {
		return nil, nil
	}
	return g, nil
}

// leadingLayout returns the sparse layout of the leading columns, or nil if it takes more work than the allowance.
func leadingLayout(ctx context.Context, source rows.Source, columns int, allowance float64) (layout, error) {
	whole, _, err := sparse.Survey(ctx, source, 1, nil, allowance)
	if whole == nil {
		return nil, err
	}
	var pairs []sparse.Pair
	whole.EachEntry(make([]float64, whole.Size()), func(i, j int, _ float64) {
		if j < i && i < columns {
			pairs = append(pairs, sparse.Pair{I: int32(i), J: int32(j)})
		}
	})
	border := slices.DeleteFunc(slices.Clone(whole.Border), func(j int32) bool { return int(j) >= columns })
	pattern := sparse.NewPattern(columns, 1, border, pairs)
	analysis, ok := sparse.Analyze(ctx, pattern, allowance)
	if !ok {
		return nil, ctx.Err()
	}
	return &sparseLayout{pattern, analysis}, nil
}

// IsDense reports whether the matrix has a place for every entry.
func (g *Gram) IsDense() bool {
	_, isDense := g.layout.(*denseLayout)
	return isDense
}

// Index returns the place of an entry in a packed matrix.
func (g *Gram) Index(i, j int) int { return g.layout.index(i, j) }

// Each visits the lower triangle of a packed matrix.
func (g *Gram) Each(packed []float64, visit func(i, j int, value float64)) {
	if l, isSparse := g.layout.(*sparseLayout); isSparse {
		l.Pattern.EachEntry(packed, visit)
		return
	}
	for i := range g.columns {
		for j, value := range packed[i*g.columns:][:i+1] {
			visit(i, j, value)
		}
	}
}

// Invert returns the inverse of a packed matrix, which it keeps, or false if that is not positive definite.
func (g *Gram) Invert(ctx context.Context, packed []float64) (covar.Covariance, bool) {
	return g.layout.invert(dense.On(ctx), packed, make([]float64, g.columns), nil)
}

// Emphasis says how much a row counts: its weight times its trials, and, given a metric, times the excess of
// hᵀ·Metric·h over Threshold.
type Emphasis struct {
	Metric    covar.Covariance
	Threshold float64
	Wild
}

// Wild makes a row that goes beyond ±Limit in one of the Limited columns soon count for only the share Least.
type Wild struct {
	Limited      []int
	Limit, Least float64
}

func (w Wild) discount(weight []float64, h rows.Matrix, scratch *rows.Scratch) {
	n, d := h.Dims()
	for _, j := range w.Limited {
		unit, values := scratch.Floats(d), scratch.Floats(n)
		clear(unit)
		unit[j] = 1
		rows.Mul(values, h, unit)
		for i, value := range values {
			if value*value > w.Limit*w.Limit {
				weight[i] *= max(math.Pow(w.Limit/value, 8), w.Least)
			}
		}
	}
}

// Products holds Σ u·hhᵀ, packed, with Σ u·h and Σ u.
type Products struct {
	Packed, Columns []float64
	Total           float64
	Targets         []float64 // the likelihood's summary, if it has classes

	// Start, unless nil, spares a fit of the same rows and likelihood its first pass.
	Start *Start
}

// Scale multiplies every u.
func (p *Products) Scale(factor float64) {
	simd.Scale(p.Packed, factor, p.Packed)
	simd.Scale(p.Columns, factor, p.Columns)
	p.Total *= factor
}

// Add adds a multiple of other products.
func (p *Products) Add(factor float64, other Products) {
	simd.Axpy(p.Packed, factor, other.Packed)
	simd.Axpy(p.Columns, factor, other.Columns)
	p.Total += factor * other.Total
}

// Start is the least-squares problem from which a fit starts.
type Start struct{ sums sums }

// Sum makes one pass. The likelihood may be nil.
func (g *Gram) Sum(ctx context.Context, e Emphasis, likelihood site.Site) (Products, error) {
	pass := &gramPass{Emphasis: e, Layout: g.layout, Columns: g.columns, Site: likelihood}
	if _, d := g.source.Dims(); likelihood != nil && d == g.columns && g.IsDense() && e.Metric == nil && e.Limited == nil {
		pass.Factor = evenPrecision(likelihood)
	}
	if likelihood != nil && pass.Factor == 0 && likelihood.Traits().Classes == 0 {
		pass.Site = nil
	}
	reply, err := g.source.Sum(ctx, pass)
	if err != nil {
		return Products{}, err
	}
	s := viewSums(reply[g.columns+2:], g.layout.planeSize(), g.columns)
	p := Products{Packed: s.gram, Columns: reply[2:][:g.columns], Total: reply[0], Targets: s.further}
	if pass.Factor > 0 && reply[1] == 0 {
		s.gram = make([]float64, len(p.Packed))
		simd.Scale(s.gram, pass.Factor, p.Packed)
		p.Start = &Start{s}
	}
	return p, nil
}

func init() { gob.Register(&gramPass{}) }

// gramPass sums Σ u, the number of rows that have trials, Σ u·h, and then what a squaresPass does, but that its matrix
// is Σ u·hhᵀ.
type gramPass struct {
	Emphasis
	Layout  layout
	Columns int
	Site    site.Site
	Factor  float64 // the stand-ins' precision over u; 0 leaves them out
}

func (p *gramPass) Size() int {
	further := 0
	if p.Site != nil {
		further = site.SummarySize(p.Site)
	}
	return 2 + p.Columns + sumsSize(p.Layout.planeSize(), p.Columns, further)
}

func (p *gramPass) Add(reply []float64, b *rows.Block, scratch *rows.Scratch) {
	out, h := viewSums(reply[p.Columns+2:], p.Layout.planeSize(), p.Columns), leading(b.X, p.Columns, scratch)
	weight, work := scratch.Floats(b.Len()), scratch.Floats(b.Len())
	b.FillWeights(weight)
	if b.Trials != nil {
		simd.Mul(weight, weight, b.Trials)
		reply[1] += float64(b.Len())
	}
	if p.Metric != nil {
		p.Metric.Variances(work, h, scratch)
		simd.Affine(work, 1, work, -p.Threshold)
		simd.Clamp(work, work, 0, math.Inf(1))
		simd.Mul(weight, weight, work)
	}
	p.discount(weight, h, scratch)
	if p.Site != nil {
		p.Site.Summarize(out.further, b.Y, b.Trials, b.Weight, b.Offset)
	}
	if p.Factor > 0 {
		addStandIns(out, p.Site, b, nil, scratch)
	}
	reply[0] += simd.Sum(weight)
	rows.AddMulT(reply[2:][:p.Columns], h, weight)
	p.Layout.locate(h, scratch).addGram(out.gram, weight)
}

// leading returns the first columns of h.
func leading(h rows.Matrix, columns int, scratch *rows.Scratch) rows.Matrix {
	n, d := h.Dims()
	whole, isSparse := h.(*rows.Sparse)
	switch {
	case d == columns:
		return h
	case !isSparse:
		return rows.Dense{Matrix: rows.AsDense(h).View(0, 0, n, columns)}
	}
	most := whole.Starts[n] - whole.Starts[0]
	part := &rows.Sparse{Cols: columns, Starts: scratch.Ints(n + 1), Index: scratch.Index(most)[:0], Values: scratch.Floats(most)[:0]}
	part.Starts[0] = 0
	for i := range n {
		index, values := whole.Row(i)
		for k := 0; k < len(index) && int(index[k]) < columns; k++ {
			part.Index, part.Values = append(part.Index, index[k]), append(part.Values, values[k])
		}
		part.Starts[i+1] = len(part.Index)
	}
	return part
}
