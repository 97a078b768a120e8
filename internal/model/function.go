package model

import (
	"context"
	"math/rand/v2"
	"slices"
	"sync"

	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/posterior"
	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/internal/simd"
	"github.com/vgauss/vgauss/internal/solve"
	"github.com/vgauss/vgauss/internal/term"
)

// function is the posterior of the predictor at rows that may have further columns for new groups, as
// [formula.Layout] lays them out. Each new group's effects have their prior, and are independent of all else.
type function struct {
	known   posterior.Function
	fit     *solve.Posterior
	columns int
	stretch stretch

	// A new group has so many columns, of which those of one grouping are in use.
	effects int
	roots   []effectRoot // by column
}

// effectRoot is one effect's row of the root of a new level's covariance, whose first effect is given.
type effectRoot struct {
	first int
	row   []float64
}

func (m *model) newFunction(q *solve.Posterior) *function {
	f := &function{known: q.Function(), fit: q.ForRows(), columns: m.Columns, stretch: newStretch(q, m.robust.sandwich)}
	if q.Stretch.Factors != nil {
		f.stretch = newStretch(q, q.Stretch)
	}
	if f.stretch.factors == nil {
		f.stretch = newStretch(q, m.Pull(q, q.Mean).Stretch(q))
	}
	for k, t := range m.gaussians {
		if grouped, ok := t.(term.Grouped); ok {
			root := grouped.NewLevel(q.Theta[k])
			for i := range root.Rows {
				f.roots = append(f.roots, effectRoot{f.effects, root.Row(i)})
			}
			f.effects += root.Rows
		}
	}
	return f
}

// Outputs implements [posterior.Function].
func (f *function) Outputs() int { return f.known.Outputs() }

// newEntries returns the end of row i that lies in new groups.
func (f *function) newEntries(x *rows.Sparse, i int) (index []int32, values []float64) {
	index, values = x.Row(i)
	known := len(index)
	for known > 0 && int(index[known-1]) >= f.columns {
		known--
	}
	return index[known:], values[known:]
}

// trim makes known a copy of x without its new groups.
func (f *function) trim(known, x *rows.Sparse, scratch *rows.Scratch) *rows.Sparse {
	n, _ := x.Dims()
	most := x.Starts[n] - x.Starts[0]
	*known = rows.Sparse{Cols: f.columns, Starts: scratch.Ints(n + 1), Index: scratch.Index(most)[:0], Values: scratch.Floats(most)[:0]}
	known.Starts[0] = 0
	for i := range n {
		index, values := x.Row(i)
		fresh, _ := f.newEntries(x, i)
		end := len(index) - len(fresh)
		known.Index, known.Values = append(known.Index, index[:end]...), append(known.Values, values[:end]...)
		known.Starts[i+1] = len(known.Index)
	}
	return known
}

// rootOf returns the root's row of a column of a new group, and the first column of that level.
func (f *function) rootOf(column int) (row []float64, level int) {
	effect := (column - f.columns) % f.effects
	return f.roots[effect].row, column - effect + f.roots[effect].first
}

// shared returns the covariance that new groups give row i of a and row j of b.
func (f *function) shared(a *rows.Sparse, i int, b *rows.Sparse, j int) (sum float64) {
	index, values := f.newEntries(a, i)
	otherIndex, otherValues := f.newEntries(b, j)
	for k, column := range index {
		row, level := f.rootOf(int(column))
		for l, otherColumn := range otherIndex {
			if other, otherLevel := f.rootOf(int(otherColumn)); otherLevel == level {
				sum += values[k] * otherValues[l] * simd.Dot(row, other)
			}
		}
	}
	return sum
}

// headers keeps the scoring of one row free of allocation.
var headers = sync.Pool{New: func() any { return new(rows.Sparse) }}

// Marginals implements [posterior.Function].
func (f *function) Marginals(x rows.Matrix, mean, variance []float64, scratch *rows.Scratch) {
	n, d := x.Dims()
	if d == f.columns {
		f.known.Marginals(x, mean, variance, scratch)
		f.stretch.addMarginals(variance, x, f.Outputs(), scratch)
		return
	}
	sparse, known, outputs := x.(*rows.Sparse), headers.Get().(*rows.Sparse), f.Outputs()
	f.known.Marginals(f.trim(known, sparse, scratch), mean, variance, scratch)
	f.stretch.addMarginals(variance, known, outputs, scratch)
	headers.Put(known)
	for i := 0; i < n && variance != nil; i++ {
		extra := f.shared(sparse, i, sparse, i)
		for k := range outputs {
			variance[(i*outputs+k)*outputs+k] += extra
		}
	}
}

// Covariance implements [posterior.Function].
func (f *function) Covariance(ctx context.Context, a, b rows.Matrix) dense.Matrix {
	if f.effects == 0 {
		return f.stretch.addCovariance(f.known.Covariance(ctx, a, b), a, b)
	}
	left := rows.AsSparse(a)
	right, knownRight := left, rows.Matrix(nil)
	if b != nil {
		right = rows.AsSparse(b)
		knownRight = f.trim(new(rows.Sparse), right, new(rows.Scratch))
	}
	knownLeft := f.trim(new(rows.Sparse), left, new(rows.Scratch))
	c, outputs := f.stretch.addCovariance(f.known.Covariance(ctx, knownLeft, knownRight), knownLeft, knownRight), f.Outputs()
	for i := range c.Rows {
		if fresh, _ := f.newEntries(left, i/outputs); len(fresh) > 0 {
			for j := i % outputs; j < c.Cols; j += outputs {
				c.Set(i, j, c.At(i, j)+f.shared(left, i/outputs, right, j/outputs))
			}
		}
	}
	return c
}

// DrawLatent implements [posterior.Sampler]. It draws the coefficients, so its cost is linear in the rows.
func (f *function) DrawLatent(dst []float64, x rows.Matrix, random *rand.Rand) {
	all := make([]float64, len(f.fit.Mean))
	f.fit.Covariance.Draw(all, random)
	f.stretch.apply(all)
	simd.Add(all, all, f.fit.Mean)

	n, columns := x.Dims()
	outputs, values, noise := f.Outputs(), make([]float64, n), make([]float64, columns-f.columns)
	for k := range outputs {
		w := slices.Clone(all[k*f.columns:][:f.columns])
		for j := range noise {
			noise[j] = random.NormFloat64()
		}
		for j := range noise {
			row, level := f.rootOf(f.columns + j)
			w = append(w, simd.Dot(row, noise[level-f.columns:]))
		}
		rows.Mul(values, x, w)
		for i, v := range values {
			dst[i*outputs+k] = v
		}
	}
}
