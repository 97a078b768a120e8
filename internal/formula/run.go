package formula

import (
	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/internal/simd"
	"github.com/vgauss/vgauss/table"
)

// run is the longest range of predictors that are neighbouring columns of one row-major matrix.
// Reading them together, in the order of memory, is several times faster than one at a time.
type run struct {
	input, count int
	data         []float64 // from the first column's first row
	stride       int
}

func (b *binding) findRun() {
	var current run
	for i := range b.bound[:b.Predictors] {
		switch c := &b.bound[i]; {
		case c.Kind == table.Text || c.Stride <= 1 || b.n == 0:
			current = run{}
		case c.Stride == current.stride && current.count < c.Stride &&
			len(current.data) > (b.n-1)*c.Stride+current.count && &current.data[current.count] == &c.Numbers[0]:
			current.count++
		default:
			current = run{i, 1, c.Numbers[:cap(c.Numbers)], c.Stride}
		}
		if current.count > b.run.count {
			b.run = current
		}
	}
	for i := range b.run.count {
		b.bound[b.run.input+i].inRun = true
	}
}

func (f *frame) runRow(i int) []float64 { return f.run.data[f.row(i)*f.run.stride:][:f.run.count] }

// transpose returns the run's columns for a frame of consecutive rows.
func (f *frame) transpose() []float64 {
	if f.transposed == nil {
		f.transposed = f.scratch.Floats(f.run.count * f.n)
		simd.Transpose(f.transposed, f.n, f.run.data[f.start*f.run.stride:], f.run.stride, f.run.count, f.n, nil)
	}
	return f.transposed
}

func (f *frame) runIsFinite() bool {
	sum := 0.0
	for i := 0; i < f.n && f.run.count > 0; i++ {
		sum += simd.Sum(f.runRow(i))
	}
	return isFinite(sum)
}

// runScaling returns the centre and inverse scale of each column of the run, if the rows are
// dense and hold nothing else but perhaps an intercept.
func (b *binding) runScaling(scratch *rows.Scratch) (centres, factors []float64) {
	before := b.columns - b.run.count
	if b.Sparse || b.run.count == 0 || len(b.Terms) != b.columns || before != 0 && (before != 1 || len(b.Terms[0].Parts) > 0) {
		return nil, nil
	}
	centres, factors = scratch.Floats(b.run.count), scratch.Floats(b.run.count)
	for j, t := range b.Terms[before:] {
		if input, plain := b.plainInput(&t); !plain || input != b.run.input+j || b.Inputs[input].Imputed {
			return nil, nil
		}
		centres[j], factors[j] = t.Centre[0], 1/t.Scale[0]
	}
	return centres, factors
}

// fillFromRun writes the frame's rows to a row-major matrix.
func (f *frame) fillFromRun(dst dense.Matrix, centres, factors []float64) {
	before := dst.Cols - len(centres)
	for i := range f.n {
		row := dst.Row(i)
		row[0] = 1
		simd.Sub(row[before:], f.runRow(i), centres)
		simd.Mul(row[before:], row[before:], factors)
	}
}
