package formula

import (
	"context"
	"slices"
	"sync/atomic"

	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/internal/simd"
	"github.com/vgauss/vgauss/table"
)

// plainTerms returns the terms after any intercept, if they are the inputs themselves, in order,
// and the design has nothing else.
func (d *design) plainTerms() (terms []term, ok bool) {
	terms = d.Terms
	if len(terms) > 0 && len(terms[0].Parts) == 0 {
		terms = terms[1:]
	}
	if d.Kernel || d.Features != nil || len(d.Offsets) > 0 || len(terms) != d.Predictors || d.shape().columns != len(d.Terms) {
		return nil, false
	}
	for j := range terms {
		if input, plain := d.plainInput(&terms[j]); !plain || input != j {
			return nil, false
		}
	}
	return terms, true
}

// plainInput returns the input that a term is, if it is no more than that.
func (d *design) plainInput(t *term) (input int, ok bool) {
	if len(t.Parts) != 1 || t.Parts[0].Power > 0 {
		return 0, false
	}
	v := &d.Variables[t.Parts[0].Variable]
	return v.Steps[0].Input, v.Kind == number && v.isColumn()
}

// PlainPredictor returns a linear model's latent mean for each row of t, in the user's units, as one
// product with the table where it lies. means gives the scaled latent means of a block.
//
// It returns nil unless the model is a weighted sum of its inputs, the table is long enough to
// repay finding the weights, and every row is finite. The caller then takes [Recipe.Queries].
func (r *Recipe) PlainPredictor(ctx context.Context, t *table.Table, means func(*rows.Block, *rows.Scratch) []float64) []float64 {
	d := r.Design
	if t.Len() < rows.BlockRows {
		return nil
	}
	terms, ok := d.plainTerms()
	if !ok {
		return nil
	}
	b, err := d.bind(t, d.Predictors, new(Findings))
	if err != nil {
		return nil
	}
	identity := &rows.Sparse{Cols: b.columns, Starts: make([]int, b.columns+1), Values: slices.Repeat([]float64{1}, b.columns)}
	for j := range b.columns {
		identity.Starts[j+1], identity.Index = j+1, append(identity.Index, int32(j))
	}
	weights := means(&rows.Block{X: identity}, new(rows.Scratch))
	if len(weights) != b.columns {
		return nil
	}
	simd.Scale(weights, r.TargetScale, weights)
	constant := r.TargetCentre + r.TargetScale*r.LinkCentre
	if len(terms) < len(weights) {
		constant, weights = constant+weights[0], weights[1:]
	}
	for j := range terms {
		weights[j] /= terms[j].Scale[0]
		constant -= weights[j] * terms[j].Centre[0]
	}

	out := make([]float64, b.n)
	var unusable atomic.Bool
	err = b.visitAll(ctx, selection{n: b.n}, func(at int, f *frame) {
		sums := out[at:][:f.n]
		simd.Fill(sums, constant)
		f.addWeighted(sums, weights)
		if !isFinite(simd.Sum(sums)) {
			unusable.Store(true)
		}
	})
	if err != nil || unusable.Load() {
		return nil
	}
	return out
}

// addWeighted adds the weighted sum of the inputs to each row's element of dst.
func (f *frame) addWeighted(dst, weights []float64) {
	if f.run.count > 0 {
		simd.DotRows(dst, 1, f.run.data[f.start*f.run.stride:], f.run.stride, weights[f.run.input:][:f.run.count])
	}
	for j, weight := range weights {
		if !f.bound[j].inRun {
			simd.Axpy(dst, weight, f.input(j))
		}
	}
}
