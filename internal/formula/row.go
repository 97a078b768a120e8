package formula

import (
	"math"
	"slices"

	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/table"
)

// Row encodes one row at a time without allocating, for serving. Its inputs are numbered as in
// [Recipe.Inputs], start out missing, and keep their values until set again. It is not safe for
// concurrent use.
type Row struct {
	screened
	screener screener
	recipe   *Recipe
	dense    rows.Matrix
	sparse   rows.Sparse

	centres, factors []float64 // if the inputs are all plain numbers
}

// NewRow returns an encoder for single rows.
func (r *Recipe) NewRow() *Row {
	d := r.Design
	if d.shape().places > 0 {
		d = d.compressed()
	}
	b := &binding{design: d, shape: d.shape(), n: 1, bound: make([]boundInput, d.Predictors)}
	numbers := slices.Repeat([]float64{math.NaN()}, d.Predictors+1) // a row of a matrix, to be read as a run
	for i := range b.bound {
		b.bound[i].Column = table.Column{Numbers: numbers[i : i+1], Stride: len(numbers)}
		if d.Inputs[i].Kind == table.Text {
			b.bound[i] = boundInput{
				Column: table.Column{Kind: table.Text, Codes: []int32{table.Missing}, Levels: []string{""}},
				recode: []int32{d.Inputs[i].missingLevel(), unseen}, canonical: []string{""},
			}
		}
	}
	b.findRun()
	if d.Features != nil {
		b.matrix = &table.Sparse{Starts: []int{0, 0}}
	}
	row := &Row{screened: screened{binding: b}, recipe: r}
	row.allocate(predicting)
	row.centres, row.factors = b.runScaling(new(rows.Scratch))
	row.screener = screener{frame: &frame{binding: b, scratch: new(rows.Scratch)}, purpose: predicting, dropped: []bool{false}}
	if d.Sparse {
		row.sparse = rows.Sparse{Cols: b.columns + d.mostSets()*b.effects, Starts: []int{0, 0}}
	} else {
		row.dense = rows.Dense{Matrix: dense.New(1, b.columns)}
	}
	return row
}

// SetNumber sets an input that is not text. NaN is missing.
func (r *Row) SetNumber(input int, value float64) { r.bound[input].Numbers[0] = value }

// SetText sets a text input. The empty label is missing.
func (r *Row) SetText(input int, label string) {
	c := &r.bound[input]
	if c.Codes[0] = table.Missing; label != "" {
		c.Codes[0], c.Levels[0], c.recode[1] = 0, label, r.Inputs[input].level(label)
		if r.Inputs[input].compared {
			c.canonical[0] = canonical(label)
		}
	}
}

// SetFeatures sets the sparse features, whose indices rise from 0. Those that the model lacks are ignored.
func (r *Row) SetFeatures(index []int32, values []float64) {
	if r.matrix != nil {
		r.matrix.Index, r.matrix.Values = index, values
		r.matrix.Starts[1], _ = slices.BinarySearch(index, int32(r.features))
	}
}

// Encode returns the row, which is valid until the next call, and its scaled offset.
func (r *Row) Encode() (x rows.Matrix, offset float64, err error) {
	s, one := &r.screener, selection{n: 1}
	s.load(one)
	s.dropped[0], s.findings = false, nil
	if s.check(&r.screened); s.dropped[0] {
		return nil, 0, s.findings.Err()
	}
	if offset = r.recipe.LinkCentre; r.offset != nil {
		r.recipe.scaleOffset(r.offset)
		offset = r.offset[0]
	}
	if r.dense != nil {
		x := r.dense.(rows.Dense).Matrix
		if r.centres != nil {
			s.fillFromRun(x, r.centres, r.factors)
		} else {
			s.fillDense(x)
		}
		r.recipe.Transform.WarpInputs(x)
		return r.dense, offset, nil
	}
	entries := r.fillStarts(r.sparse.Starts, one)
	r.sparse.Index = slices.Grow(r.sparse.Index[:0], entries)[:entries]
	r.sparse.Values = slices.Grow(r.sparse.Values[:0], entries)[:entries]
	s.fillSparse(&r.sparse, 0)
	return &r.sparse, offset, nil
}
