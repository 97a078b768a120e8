package formula

import (
	"context"
	"slices"

	"github.com/vgauss/vgauss/internal/parallel"
	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/internal/simd"
	"github.com/vgauss/vgauss/table"
)

// selection is some rows of a table: those listed in kept, or else n rows from the start.
type selection struct {
	start, n int
	kept     []int
}

func (s selection) slice(from, to int) selection {
	if s.kept == nil {
		return selection{start: s.start + from, n: to - from}
	}
	if kept := s.kept[from:to]; to == from || kept[to-from-1]-kept[0] >= to-from {
		return selection{n: to - from, kept: kept}
	}
	return selection{start: s.kept[from], n: to - from}
}

// row returns the table's row for row i of the selection.
func (s selection) row(i int) int {
	if s.kept != nil {
		return s.kept[i]
	}
	return s.start + i
}

// frame evaluates a design on a few rows, a column at a time, in memory from its scratch.
type frame struct {
	*binding
	selection
	n          int
	scratch    *rows.Scratch
	transposed []float64 // the inputs of the run, one after another, once one is needed

	inputs    [][]float64 // of the latest points
	reached   []bool      // by a partial term
	anyBeyond bool        // some row carries a place
}

// load empties the scratch and moves to other rows.
func (f *frame) load(s selection) {
	f.scratch.Reset()
	f.selection, f.n, f.transposed, f.anyBeyond = s, s.n, nil, false
}

// visit calls use with a frame on each block of s, in order; at is the number of rows before it.
func (b *binding) visit(s selection, use func(at int, f *frame)) {
	f := frame{binding: b, scratch: rows.BorrowScratch()}
	defer f.scratch.Release()
	for at := 0; at < s.n; at += rows.BlockRows {
		f.load(s.slice(at, min(at+rows.BlockRows, s.n)))
		use(at, &f)
	}
}

// chunkRows is fixed, so that the number of threads changes no sum.
const chunkRows = 8 * rows.BlockRows

func chunks(n int) int { return (n + chunkRows - 1) / chunkRows }

// visitAll is visit from many goroutines, each of which takes a chunk of rows at a time.
func (b *binding) visitAll(ctx context.Context, s selection, use func(at int, f *frame)) error {
	parallel.For(parallel.Threads(ctx), chunks(s.n), func(_, i int) {
		if from := i * chunkRows; ctx.Err() == nil {
			b.visit(s.slice(from, min(from+chunkRows, s.n)), func(at int, f *frame) { use(from+at, f) })
		}
	})
	return ctx.Err()
}

func (f *frame) input(i int) []float64 {
	c := &f.bound[i]
	switch {
	case f.kept == nil && c.Stride <= 1:
		return c.Numbers[f.start:][:f.n]
	case f.kept == nil && c.inRun:
		return f.transpose()[(i-f.run.input)*f.n:][:f.n]
	}
	values := f.scratch.Floats(f.n)
	for k := range values {
		values[k] = c.At(f.row(k))
	}
	return values
}

// factor returns each row's level, or unseen.
func (f *frame) factor(v *variable) []int32 {
	levels := f.scratch.Index(f.n)
	if v.Kind == text {
		c := &f.bound[v.column()]
		for i := range levels {
			levels[i] = c.recode[c.Codes[f.row(i)]+1]
		}
		return levels
	}
	for i, value := range f.evaluate(&v.expression) {
		levels[i] = v.levelOf.find(value)
	}
	return levels
}

// cell returns the text of a factor in row i.
func (f *frame) cell(v *variable, i int) string {
	if v.isColumn() {
		return f.inputCell(v.column(), i)
	}
	one := frame{binding: f.binding, selection: f.slice(i, i+1), n: 1, scratch: f.scratch}
	return showNumber(one.evaluate(&v.expression)[0])
}

// inputCell returns the text of an input in row i.
func (f *frame) inputCell(input, i int) string {
	c := &f.bound[input]
	if c.Kind != table.Text {
		return showValue(f.Inputs[input].Kind, c.At(f.row(i)))
	}
	if code := c.Codes[f.row(i)]; code >= 0 {
		return showLabel(c.Levels[code])
	}
	return showLabel("")
}

// keys returns each row's combination of a grouping's factors, or a negative number if one is unseen.
func (f *frame) keys(g *grouping) []int {
	keys := f.scratch.Ints(f.n)
	clear(keys)
	for _, by := range g.By {
		v := &f.Variables[by]
		size := f.size(v)
		for i, level := range f.factor(v) {
			if keys[i] = keys[i]*size + int(level); level == unseen {
				keys[i] = unseen
			}
		}
	}
	return keys
}

// groups returns each row's level of a grouping, or unseen.
func (f *frame) groups(g *grouping) []int {
	levels := f.keys(g)
	if len(g.By) > 1 {
		for i, key := range levels {
			level, seen := slices.BinarySearch(g.Keys, int64(key))
			if levels[i] = level; !seen {
				levels[i] = unseen
			}
		}
	}
	return levels
}

// numbers returns the columns of a part that is no factor, one after another.
func (f *frame) numbers(p part) []float64 {
	v := &f.Variables[p.Variable]
	switch {
	case p.Power > 0:
		shifted := f.scratch.Floats(f.n)
		simd.Affine(shifted, 1, f.evaluate(&f.Variables[p.Base].expression), -p.Shift)
		return f.powers(shifted, p.Power)[(p.Power-1)*f.n:]
	case v.Kind == expanded:
		return f.expand(p.Variable)
	case v.Kind == powers:
		return f.powers(f.evaluate(&v.expression), v.Degree)
	case v.Kind == orthogonal:
		q := f.recurrence(v, v.Degree)
		simd.Scale(q, v.Unit, q)
		return q
	}
	return f.evaluate(&v.expression)
}

func (f *frame) powers(x []float64, degree int) []float64 {
	all := f.scratch.Floats(degree * f.n)
	copy(all, x)
	for j := 1; j < degree; j++ {
		simd.Mul(all[j*f.n:][:f.n], all[(j-1)*f.n:][:f.n], x)
	}
	return all
}

// recurrence returns q₁ … q_degree of an orthogonal variable. The last is left undivided if its
// Beta is not yet known.
func (f *frame) recurrence(v *variable, degree int) []float64 {
	x, all := f.evaluate(&v.expression), f.scratch.Floats((degree+1)*f.n)
	q := func(j int) []float64 { return all[j*f.n:][:f.n] }
	simd.Fill(q(0), 1)
	for j := range degree {
		simd.Affine(q(j+1), 1, x, -v.Alpha[j])
		simd.Mul(q(j+1), q(j+1), q(j))
		if j > 0 {
			simd.Axpy(q(j+1), -v.Beta[j-1], q(j-1))
		}
		if j < len(v.Beta) {
			simd.Scale(q(j+1), 1/v.Beta[j], q(j+1))
		}
	}
	return all[f.n:]
}

// product calls use for each combination of the columns of a term's numbers, in order, with their
// product and the term's column for the first level of every factor. A nil product is all ones.
func (f *frame) product(t *term, use func(column int, product []float64)) {
	f.multiply(t.Parts, f.width(t), 0, nil, use)
}

func (f *frame) multiply(parts []part, width, column int, product []float64, use func(int, []float64)) {
	if len(parts) == 0 {
		use(column, product)
		return
	}
	last, rest := parts[len(parts)-1], parts[:len(parts)-1]
	count := f.partWidth(last)
	if f.Variables[last.Variable].isFactor() {
		f.multiply(rest, width/count, column, product, use)
		return
	}
	all := f.numbers(last)
	for j := range count {
		next := all[j*f.n:][:f.n]
		if product != nil {
			both := f.scratch.Floats(f.n)
			simd.Mul(both, next, product)
			next = both
		}
		f.multiply(rest, width/count, column+j*(width/count), next, use)
	}
}

// cells returns how far each row's levels move it along a term's columns, or a negative number
// where one of them has no column. It is nil for a term without factors.
func (f *frame) cells(t *term) []int32 {
	var cells []int32
	stride := int32(1)
	for _, p := range t.Parts {
		if v := &f.Variables[p.Variable]; v.isFactor() {
			levels, first := f.factor(v), int32(p.first())
			for i, level := range levels {
				levels[i] = (level - first) * stride
			}
			for i, cell := range cells {
				if levels[i] >= 0 {
					levels[i] += cell
				}
				if cell < 0 {
					levels[i] = cell
				}
			}
			cells = levels
		}
		stride *= int32(f.partWidth(p))
	}
	return cells
}

// featureRow returns the sparse features of row i.
func (f *frame) featureRow(i int) (index []int32, values []float64) {
	from, to := f.matrix.Starts[f.row(i)], f.matrix.Starts[f.row(i)+1]
	return f.matrix.Index[from:to], f.matrix.Values[from:to]
}
