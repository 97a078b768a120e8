package process

import (
	"context"
	"encoding/gob"
	"math"

	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/kernel"
	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/internal/simd"
	"github.com/vgauss/vgauss/internal/term/noise"
)

func init() {
	gob.Register(&varyingNoise{})
	gob.Register(&weightSumsPass{})
}

// varyingNoise gives a row the noise variance σ²/p(x), where 1/p is a constant times the posterior mean of e²ᵍ. The
// solvers take p as a factor of the row's weight, so all of them serve as they are. It is a plain value.
type varyingNoise struct {
	Model *noise.Model // of the columns, and then the trend
	Trend *trend       // nil unless the model reads it
	Shift float64      // of log p, which keeps the total weight of the fit's rows as it was
}

// trend is a cheap stand-in for the fitted mean: k(x, Z)·Weights.
type trend struct {
	Kernel  *kernel.Kernel
	Z       dense.Matrix
	Weights []float64
}

// withTrend returns x with one more column, which is the trend, or zeros for nil.
func withTrend(x dense.Matrix, t *trend, scratch *rows.Scratch) dense.Matrix {
	wider := scratch.Matrix(x.Cols+1, x.Rows)
	wider.View(0, 0, x.Cols, x.Rows).CopyFrom(x.T())
	clear(wider.Row(x.Cols))
	for from := 0; from < x.Rows && t != nil; from += rows.BlockRows {
		n := min(x.Rows-from, rows.BlockRows)
		cross := scratch.Matrix(t.Z.Rows, n)
		t.Kernel.Against(x.View(from, 0, n, x.Cols), scratch).Cross(cross, t.Z)
		simd.AddRows(wider.Row(x.Cols)[from:][:n], 1, cross.Data, cross.RowStep, t.Weights)
	}
	return wider.T()
}

// logPrecisions returns log p at the rows of x, and the variance of g.
func (v *varyingNoise) logPrecisions(x rows.Matrix, scratch *rows.Scratch) (logs, variance []float64) {
	logs, variance = v.Model.Marginals(withTrend(rows.AsDense(x), v.Trend, scratch), scratch)
	simd.Add(logs, logs, variance)
	simd.Affine(logs, -2, logs, 0)
	return logs, variance
}

// Precisions implements [posterior.Noisy].
func (v *varyingNoise) Precisions(x rows.Matrix, scratch *rows.Scratch) []float64 {
	p, _ := v.logPrecisions(x, scratch)
	simd.ExpAffine(p, 1, p, v.Shift)
	return p
}

// weighing returns p as the solvers get it. It is rounded, so that a training row has the same weight, by which it is
// known, on any processor.
func (v *varyingNoise) weighing(x rows.Matrix, scratch *rows.Scratch) []float64 {
	const steps = 256
	p, _ := v.logPrecisions(x, scratch)
	for i, log := range p {
		p[i] = float64(float32(math.Exp(math.Round(log*steps)/steps + v.Shift)))
	}
	return p
}

// Map returns b with its weights multiplied by p.
func (v *varyingNoise) Map(b *rows.Block, scratch *rows.Scratch) *rows.Block {
	own := *b
	own.Weight, own.Weighting = v.weighing(b.X, scratch), rows.Precisions
	if b.Weight != nil {
		simd.Mul(own.Weight, own.Weight, b.Weight)
	}
	return &own
}

// over returns a source with its weights multiplied by p.
func (v *varyingNoise) over(source rows.Source) rows.Source {
	if local, ok := source.(*rows.Local); ok {
		return local.Map(v.Map)
	}
	_, d := source.Dims()
	return rows.Mapped(source, v, d)
}

// weightSums are Σw, Σw·p, and the number of observations alone and times log p.
type weightSums struct{ before, after, count, logs float64 }

func (v *varyingNoise) sums(ctx context.Context, source rows.Source) (weightSums, error) {
	reply, err := source.Sum(ctx, &weightSumsPass{v})
	if err != nil {
		return weightSums{}, err
	}
	return weightSums{reply[0], reply[1], reply[2], reply[3]}, nil
}

// constant is what the log density of the rows lacks when p is taken as a power of their likelihood.
func (w weightSums) constant(variance float64) float64 {
	return (w.logs + (w.after-w.before)*math.Log(2*math.Pi*variance)) / 2
}

type weightSumsPass struct{ Noise *varyingNoise }

func (*weightSumsPass) Size() int { return 4 }

func (p *weightSumsPass) Add(reply []float64, b *rows.Block, scratch *rows.Scratch) {
	for i, factor := range p.Noise.weighing(b.X, scratch) {
		w, count := at(b.Weight, i, 1), copies(b, i)
		reply[0] += w
		reply[1] += w * factor
		reply[2] += count
		reply[3] += count * math.Log(factor)
	}
}

// copies is the number of observations for which row i counts.
func copies(b *rows.Block, i int) float64 {
	if b.Weighting == rows.Precisions {
		return 1
	}
	return at(b.Weight, i, 1)
}
