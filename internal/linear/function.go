package linear

import (
	"context"
	"slices"
	"sync"

	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/formula"
	"github.com/vgauss/vgauss/internal/posterior"
	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/internal/solve"
)

// grouped is a function whose rows may have further columns for new groups. Those effects are
// independent of all else, and have their priors' variances.
type grouped struct {
	posterior.Function
	columns   int
	variances []float64 // by effect
}

func newFunction(p *solve.Posterior, l *formula.Layout) posterior.Function {
	if len(l.Groupings) == 0 {
		return p.Function()
	}
	g := &grouped{Function: p.Function(), columns: l.Columns}
	for _, prior := range p.Priors[firstEffectPrior:][:effects(l)] {
		scale := scaleOf(prior.Site).Value
		g.variances = append(g.variances, scale*scale)
	}
	return g
}

// newEntries returns the end of row i that lies in new groups.
func (g *grouped) newEntries(x *rows.Sparse, i int) (index []int32, values []float64) {
	index, values = x.Row(i)
	known := len(index)
	for known > 0 && int(index[known-1]) >= g.columns {
		known--
	}
	return index[known:], values[known:]
}

// trim makes known a copy of x without its new groups.
func (g *grouped) trim(known, x *rows.Sparse, scratch *rows.Scratch) *rows.Sparse {
	n, _ := x.Dims()
	most := x.Starts[n] - x.Starts[0]
	*known = rows.Sparse{Cols: g.columns, Starts: scratch.Ints(n + 1), Index: scratch.Index(most)[:0], Values: scratch.Floats(most)[:0]}
	known.Starts[0] = 0
	for i := range n {
		index, values := x.Row(i)
		fresh, _ := g.newEntries(x, i)
		end := len(index) - len(fresh)
		known.Index, known.Values = append(known.Index, index[:end]...), append(known.Values, values[:end]...)
		known.Starts[i+1] = len(known.Index)
	}
	return known
}

// shared returns the covariance that new groups give row i of a and row j of b.
func (g *grouped) shared(a *rows.Sparse, i int, b *rows.Sparse, j int) (sum float64) {
	index, values := g.newEntries(a, i)
	otherIndex, otherValues := g.newEntries(b, j)
	for k, column := range index {
		if at := slices.Index(otherIndex, column); at >= 0 {
			sum += values[k] * otherValues[at] * g.variances[(int(column)-g.columns)%len(g.variances)]
		}
	}
	return sum
}

// headers keeps the scoring of one row free of allocation.
var headers = sync.Pool{New: func() any { return new(rows.Sparse) }}

// Marginals implements [posterior.Function].
func (g *grouped) Marginals(x rows.Matrix, mean, variance []float64, scratch *rows.Scratch) {
	n, d := x.Dims()
	if d == g.columns {
		g.Function.Marginals(x, mean, variance, scratch)
		return
	}
	sparse, known, outputs := x.(*rows.Sparse), headers.Get().(*rows.Sparse), g.Outputs()
	g.Function.Marginals(g.trim(known, sparse, scratch), mean, variance, scratch)
	headers.Put(known)
	for i := 0; i < n && variance != nil; i++ {
		extra := g.shared(sparse, i, sparse, i)
		for k := range outputs {
			variance[(i*outputs+k)*outputs+k] += extra
		}
	}
}

// Covariance implements [posterior.Function].
func (g *grouped) Covariance(ctx context.Context, a, b rows.Matrix) dense.Matrix {
	compress := func(x rows.Matrix) *rows.Sparse {
		if sparse, ok := x.(*rows.Sparse); ok {
			return sparse
		}
		return rows.Compress(rows.AsDense(x))
	}
	left := compress(a)
	right, knownRight := left, rows.Matrix(nil)
	if b != nil {
		right = compress(b)
		knownRight = g.trim(new(rows.Sparse), right, new(rows.Scratch))
	}
	c, outputs := g.Function.Covariance(ctx, g.trim(new(rows.Sparse), left, new(rows.Scratch)), knownRight), g.Outputs()
	for i := range c.Rows {
		if fresh, _ := g.newEntries(left, i/outputs); len(fresh) > 0 {
			for j := i % outputs; j < c.Cols; j += outputs {
				c.Set(i, j, c.At(i, j)+g.shared(left, i/outputs, right, j/outputs))
			}
		}
	}
	return c
}
