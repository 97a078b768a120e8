package model

import (
	"cmp"
	"context"
	"math/rand/v2"
	"slices"
	"sync"

	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/internal/solve"
	"github.com/vgauss/vgauss/internal/term"
	"github.com/vgauss/vgauss/internal/term/smooth"
)

// extended is a function whose rows may also carry places beyond the reach of a term's columns, such as later times.
// There the term is a combination of its coefficients, plus a remainder that is independent of them.
type extended struct {
	*function
	processes []process
	latest    *drawing
}

type process struct {
	term.Process
	given func() smooth.Conditional
}

func (m *model) newExtended(q *solve.Posterior) *extended {
	e := &extended{function: m.newFunction(q), latest: &m.drawing}
	for k, t := range m.gaussians {
		if p, ok := t.(term.Process); ok {
			e.processes = append(e.processes, process{p, sync.OnceValue(func() smooth.Conditional { return p.Given(q.Theta[k]) })})
		}
	}
	// To the groups, the columns of places are effects of no size.
	for ; e.effects < m.SetColumns; e.effects++ {
		e.roots = append(e.roots, effectRoot{first: e.effects})
	}
	return e
}

// HasProcesses reports whether a new row may have to be placed among a term's nodes, which costs far more than a product.
func (e *extended) HasProcesses() bool { return e.processes != nil }

// remainder is that of one term, in the rows that it does not reach.
type remainder struct {
	rows       []int
	at         smooth.Points
	multiplier []float64
	covariance func(i, j int) float64
}

func (r *remainder) between(i, j int) float64 {
	if r.at.Level[i] != r.at.Level[j] {
		return 0
	}
	return r.multiplier[i] * r.multiplier[j] * r.covariance(i, j)
}

func (e *extended) hasPlaces(x rows.Matrix) bool {
	_, d := x.Dims()
	return d > e.columns && e.processes != nil
}

// gather returns the rows of x that have a place for a term.
func (e *extended) gather(x *rows.Sparse, p process) remainder {
	s := p.Columns()
	r := remainder{at: smooth.Points{X: make([][]float64, len(s.Inputs))}}
	for i := range len(x.Starts) - 1 {
		index, values := e.newEntries(x, i)
		for k, column := range index {
			set, slot := (int(column)-e.columns)/e.effects, (int(column)-e.columns)%e.effects
			if slot != s.Slot || !s.Series && set != s.Copy {
				continue
			}
			r.rows, r.at.Level, r.multiplier = append(r.rows, i), append(r.at.Level, int32(set)), append(r.multiplier, 1)
			for c, value := range values[k:][:s.Coordinates] {
				if c < len(r.at.X) {
					r.at.X[c] = append(r.at.X[c], value)
				} else {
					r.multiplier[r.at.Len] = value
				}
			}
			r.at.Len++
		}
	}
	return r
}

// resolve returns x with the combinations of coefficients that its places stand for, and the remainders.
func (e *extended) resolve(x *rows.Sparse) (resolved *rows.Sparse, remainders []remainder) {
	type entry struct {
		column int32
		value  float64
	}
	added := make([][]entry, len(x.Starts)-1)
	for _, p := range e.processes {
		r := e.gather(x, p)
		if r.rows == nil {
			continue
		}
		var means *rows.Sparse
		means, r.covariance = p.given()(r.at)
		for k, i := range r.rows {
			index, values := means.Row(k)
			for c, column := range index {
				added[i] = append(added[i], entry{int32(p.Columns().First) + column, r.multiplier[k] * values[c]})
			}
		}
		remainders = append(remainders, r)
	}
	resolved = &rows.Sparse{Cols: x.Cols, Starts: []int{0}}
	for i, row := range added {
		index, values := x.Row(i)
		for k, column := range index {
			if values[k] != 0 && (int(column) < e.columns || e.roots[(int(column)-e.columns)%e.effects].row != nil) {
				row = append(row, entry{column, values[k]})
			}
		}
		slices.SortFunc(row, func(a, b entry) int { return cmp.Compare(a.column, b.column) })
		for _, en := range row {
			resolved.Index, resolved.Values = append(resolved.Index, en.column), append(resolved.Values, en.value)
		}
		resolved.Starts = append(resolved.Starts, len(resolved.Index))
	}
	return resolved, remainders
}

// carriesPlace reports whether any row of x does.
func (e *extended) carriesPlace(x rows.Matrix) bool {
	sparse, ok := x.(*rows.Sparse)
	return ok && e.hasPlaces(x) && slices.ContainsFunc(sparse.Index[sparse.Starts[0]:sparse.Starts[len(sparse.Starts)-1]], func(column int32) bool {
		return int(column) >= e.columns && e.roots[(int(column)-e.columns)%e.effects].row == nil
	})
}

// Marginals implements [posterior.Function].
func (e *extended) Marginals(x rows.Matrix, mean, variance []float64, scratch *rows.Scratch) {
	var remainders []remainder
	if e.carriesPlace(x) {
		x, remainders = e.resolve(x.(*rows.Sparse))
	}
	e.function.Marginals(x, mean, variance, scratch)
	outputs := e.Outputs()
	for _, r := range remainders {
		for k := 0; k < len(r.rows) && variance != nil; k++ {
			dense.ByRow(outputs, outputs, variance[r.rows[k]*outputs*outputs:]).AddDiagonal(max(r.between(k, k), 0))
		}
	}
}

// Covariance implements [posterior.Function].
func (e *extended) Covariance(ctx context.Context, a, b rows.Matrix) dense.Matrix {
	if !e.carriesPlace(a) && !e.carriesPlace(b) {
		return e.function.Covariance(ctx, a, b)
	}
	n, _ := a.Dims()
	all, from := rows.AsSparse(a), 0 // the rows of b start at from
	if b != nil {
		wide, other := *all, *rows.AsSparse(b)
		wide.Cols = max(wide.Cols, other.Cols)
		other.Cols = wide.Cols
		all, from = rows.Append(&wide, &other).(*rows.Sparse), n
	}
	all, remainders := e.resolve(all)
	c, outputs := e.function.Covariance(ctx, all.Slice(0, n), all.Slice(from, len(all.Starts)-1)), e.Outputs()
	for _, r := range remainders {
		left, _ := slices.BinarySearch(r.rows, n)
		right, _ := slices.BinarySearch(r.rows, from)
		for i := 0; i < left && ctx.Err() == nil; i++ {
			for j := right; j < len(r.rows); j++ {
				c.View(r.rows[i]*outputs, (r.rows[j]-from)*outputs, outputs, outputs).AddDiagonal(r.between(i, j))
			}
		}
	}
	return c
}

// drawing keeps the work that many draws at the same rows share. A model has one, since draws come one component at a time.
type drawing struct {
	sync.Mutex
	function *extended
	x        *rows.Sparse
	resolved *rows.Sparse
	windows  []window
}

// window is some rows of a remainder with the factor of their covariance. The leading ones have been drawn before.
type window struct {
	rows   []int
	drawn  int
	factor dense.Matrix
}

// windows takes the places of each level in order. The first window is wide, and each later one is drawn given the end
// of the one before, which is exact for a series and bounds the work for any process.
func (r *remainder) windows() (all []window) {
	const first, later = 1024, 128
	order := make([]int, len(r.rows))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(i, j int) int {
		sign := cmp.Compare(r.at.Level[i], r.at.Level[j])
		for _, x := range r.at.X {
			sign = cmp.Or(sign, cmp.Compare(x[i], x[j]))
		}
		return sign
	})
	for from, drawn := 0, 0; from+drawn < len(order); {
		to, most := from+drawn+1, first
		if drawn > 0 {
			most = 2 * later
		}
		for to < len(order) && to-from < most && r.at.Level[order[to]] == r.at.Level[order[from]] {
			to++
		}
		all = append(all, r.window(order[from:to], drawn))
		if from, drawn = to, 0; to < len(order) && r.at.Level[order[to]] == r.at.Level[order[to-1]] {
			from, drawn = to-later, later
		}
	}
	return all
}

func (r *remainder) window(places []int, drawn int) window {
	w, covariance := window{drawn: drawn}, dense.New(len(places), len(places))
	for a, i := range places {
		w.rows = append(w.rows, r.rows[i])
		for b, j := range places[:a+1] {
			covariance.Set(a, b, r.between(i, j))
		}
	}
	for jitter := 1e-12; jitter < 1e3; jitter *= 100 { // rows may share a place
		w.factor = covariance.Clone()
		for a := range places {
			w.factor.Set(a, a, max(covariance.At(a, a), 0)*(1+jitter)+1e-200)
		}
		if dense.Serial.Cholesky(w.factor) {
			break
		}
	}
	return w
}

// DrawLatent implements [posterior.Sampler].
func (e *extended) DrawLatent(dst []float64, x rows.Matrix, random *rand.Rand) {
	if !e.carriesPlace(x) {
		e.function.DrawLatent(dst, x, random)
		return
	}
	resolved, windows := e.prepareDraws(x.(*rows.Sparse))
	e.function.DrawLatent(dst, resolved, random)
	outputs := e.Outputs()
	for k := range outputs {
		var values []float64
		for _, w := range windows {
			values = append(slices.Clone(values[len(values)-w.drawn:]), make([]float64, len(w.rows)-w.drawn)...)
			dense.Serial.SolveVec(dense.Lower(w.factor.View(0, 0, w.drawn, w.drawn)), values[:w.drawn])
			for i := w.drawn; i < len(values); i++ {
				values[i] = random.NormFloat64()
			}
			dense.Serial.MulVec(dense.Lower(w.factor), values)
			for i := w.drawn; i < len(values); i++ {
				dst[w.rows[i]*outputs+k] += values[i]
			}
		}
	}
}

func (e *extended) prepareDraws(x *rows.Sparse) (*rows.Sparse, []window) {
	d := e.latest
	d.Lock()
	defer d.Unlock()
	if d.function != e || !slices.Equal(d.x.Starts, x.Starts) || !slices.Equal(d.x.Index, x.Index) || !slices.Equal(d.x.Values, x.Values) {
		var remainders []remainder
		d.function, d.x, d.windows = e, x, nil
		d.resolved, remainders = e.resolve(x)
		for _, r := range remainders {
			d.windows = append(d.windows, r.windows()...)
		}
	}
	return d.resolved, d.windows
}
