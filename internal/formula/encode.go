package formula

import (
	"context"
	"fmt"

	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/internal/simd"
	"github.com/vgauss/vgauss/table"
)

// cachedEntries is the size up to which rows are built once. Larger ones are built a block at a
// time, whenever they are needed, so that the table is the only copy of the data.
const cachedEntries = 1 << 23

// Encoded is the usable rows of a table, scaled. It may view the table, which must not change.
type Encoded struct {
	Source *rows.Local

	// Y, Weight, Offset and Trials are those of the source's blocks, end to end.
	Y, Weight, Offset, Trials []float64
	Limit, Entry, Stratum     []float64 // likewise

	Weighting rows.Weighting
	Findings  Findings
	NewGroups int // groups that the training rows did not have; see [Layout]

	Beyond bool // some row lies beyond the reach of a term

	usable selection
}

// Len returns the number of usable rows.
func (e *Encoded) Len() int { return e.usable.n }

// TableRow returns the row of the table, counted from 0, that row i came from.
func (e *Encoded) TableRow(i int) int { return e.usable.row(i) }

// Observations returns the rows of t with their targets, weights and trials.
func (r *Recipe) Observations(ctx context.Context, t *table.Table) (*Encoded, error) {
	return r.encode(ctx, t, observing)
}

// Queries returns the rows of t for prediction: inputs and offsets only.
func (r *Recipe) Queries(ctx context.Context, t *table.Table) (*Encoded, error) {
	return r.encode(ctx, t, predicting)
}

func (r *Recipe) encode(ctx context.Context, t *table.Table, use purpose) (*Encoded, error) {
	s, err := r.Design.screen(ctx, t, use)
	if err != nil {
		return nil, err
	}
	simd.Affine(s.y, 1, s.y, -r.TargetCentre)
	simd.Scale(s.y, 1/r.TargetScale, s.y)
	r.Transform.WarpTargets(s.y)
	r.scaleBounds(s)
	if s.offset == nil && r.LinkCentre != 0 {
		s.offset = make([]float64, s.usable.n)
	}
	r.scaleOffset(s.offset)
	e := &Encoded{Y: s.y, Weight: s.weight, Offset: s.offset, Trials: s.trials, NewGroups: s.numberNewGroups(), usable: s.usable}
	e.Findings, e.Limit, e.Entry, e.Stratum, e.Weighting = s.findings, s.limit, s.entry, s.stratum, r.Weighting()
	sets := s.countBeyond()
	if e.Beyond = sets > 0; e.Beyond {
		s.design = s.compressed()
	}
	columns := s.columns + max(e.NewGroups, sets)*s.effects
	if columns > 2*MaxCoefficients {
		return nil, &table.Error{Cause: fmt.Sprintf("the new groups have more than the limit of %d effects", MaxCoefficients)}
	}
	block := func(x rows.Matrix, from, to int) *rows.Block {
		n := to - from
		if r.Transform.Inputs != nil {
			r.Transform.WarpInputs(rows.AsDense(x))
		}
		b := &rows.Block{X: x, Y: window(e.Y, from, n), Offset: window(e.Offset, from, n), Trials: window(e.Trials, from, n)}
		b.Limit, b.Entry, b.Stratum = window(e.Limit, from, n), window(e.Entry, from, n), window(e.Stratum, from, n)
		if e.Weight != nil {
			b.Weight, b.Weighting = e.Weight[from:to], e.Weighting
		}
		return b
	}
	switch {
	case s.Sparse && s.entries == 0 && s.matrix != nil && s.usable.kept == nil:
		x := &rows.Sparse{Cols: columns, Starts: s.matrix.Starts, Index: s.matrix.Index, Values: s.matrix.Values}
		e.Source = rows.NewLocal(block(x, 0, s.n))
	case s.y != nil && s.stored() <= cachedEntries: // rows without targets are read only once
		x, fill := s.allocateRows(s.usable, columns, new(rows.Scratch))
		err = s.visitAll(ctx, s.usable, fill)
		e.Source = rows.NewLocal(block(x, 0, s.usable.n))
	default:
		e.Source = rows.NewLazy(s.usable.n, columns, func(from, to int, scratch *rows.Scratch) *rows.Block {
			part := s.usable.slice(from, to)
			x, fill := s.allocateRows(part, columns, scratch)
			s.visit(part, fill)
			return block(x, from, to)
		})
	}
	return e, err
}

func (r *Recipe) scaleOffset(offset []float64) {
	simd.Affine(offset, 1/r.TargetScale, offset, r.LinkCentre)
}

// stored returns the number of entries in all the rows.
func (s *screened) stored() int {
	if !s.Sparse {
		return s.usable.n * s.columns
	}
	entries := s.usable.n * s.entries
	if s.matrix != nil {
		entries += s.matrix.Starts[s.n] - s.matrix.Starts[0]
	}
	return entries
}

// allocateRows returns a matrix for the selected rows, and the function that fills it from frames.
func (b *binding) allocateRows(s selection, columns int, scratch *rows.Scratch) (rows.Matrix, func(at int, f *frame)) {
	if centres, factors := b.runScaling(scratch); centres != nil {
		x := scratch.Matrix(s.n, columns)
		return rows.Dense{Matrix: x}, func(at int, f *frame) { f.fillFromRun(x.View(at, 0, f.n, columns), centres, factors) }
	}
	if !b.Sparse {
		x := dense.ByColumn(s.n, columns, scratch.Floats(s.n*columns))
		return rows.Dense{Matrix: x}, func(at int, f *frame) { f.fillDense(x.View(at, 0, f.n, columns)) }
	}
	x := &rows.Sparse{Cols: columns, Starts: scratch.Ints(s.n + 1)}
	entries := b.fillStarts(x.Starts, s)
	x.Index, x.Values = scratch.Index(entries), scratch.Floats(entries)
	return x, func(at int, f *frame) { f.fillSparse(x, at) }
}
