package vdmgp

import (
	"context"
	"math"

	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/internal/simd"
	"github.com/vgauss/vgauss/site"
)

// wide is the most columns for which a matrix over pairs of columns is built.
const wide = 256

// sample holds the rows on which the structure of the model is searched for, in random order.
type sample struct {
	*rows.Block
	x           dense.Matrix // D × n, standardised
	weight      []float64
	total       float64      // of the weights
	distinct    int          // rows of different inputs and some weight
	correlation dense.Matrix // D × D; empty beyond wide columns
}

func drawSample(ctx context.Context, source rows.Source, c *columns, seed uint64) (*sample, error) {
	const fewest, most, entries = 1024, 16384, 1 << 21
	b, err := source.Sample(ctx, min(max(entries/len(c.scale), fewest), most), seed)
	if err != nil {
		return nil, err
	}
	own := new(rows.Scratch)
	s := &sample{Block: b, x: transposed(b.X, 0, b.Len(), own), weight: weightsOf(b, 0, b.Len(), own)}
	b.X = rows.Dense{Matrix: s.x.Clone().T()} // the layout that tiles copy fastest
	standardize(s.x, dense.New(1, b.Len()), s.x, c.centre, c.scale)
	s.total = simd.Sum(s.weight)
	s.distinct = s.countDistinct()
	if s.x.Rows <= wide {
		s.correlation = s.covariance(dense.On(ctx), s.x, s.weight)
	}
	return s, ctx.Err()
}

// countDistinct tells rows apart by one projection in general position.
func (s *sample) countDistinct() int {
	keys := make([]float64, s.x.Cols)
	for j := range s.x.Rows {
		simd.Axpy(keys, math.Cos(float64(j)), s.x.Row(j))
	}
	seen := map[float64]bool{}
	for i, key := range keys {
		if s.weight[i] > 0 {
			seen[key] = true
		}
	}
	return len(seen)
}

// covariance returns x·diag(weight)·xᵀ over the total weight.
func (s *sample) covariance(ops dense.Ops, x dense.Matrix, weight []float64) dense.Matrix {
	c := dense.New(x.Rows, x.Rows)
	ops.SyrkWeighted(1/s.total, x, weight, 0, c)
	c.MirrorLower()
	return c
}

// normalize gives v weighted mean 0 and variance 1, and returns the mean and deviation that it had.
// If it was constant it becomes 0.
func (s *sample) normalize(v []float64) (mean, sd float64) {
	mean = simd.Dot(s.weight, v) / s.total
	simd.Affine(v, 1, v, -mean)
	if sd = math.Sqrt(simd.Dot3(s.weight, v, v) / s.total); !(sd > 1e-9*math.Abs(mean)) {
		clear(v)
		return mean, 0
	}
	simd.Scale(v, 1/sd, v)
	return mean, sd
}

// targetSize returns the mean and deviation that f is expected to have.
func (s *sample) targetSize(likelihood site.Site) (mean, sd float64) {
	if !likelihood.Traits().Scaled {
		return 0, 2
	}
	y := append([]float64(nil), s.Y...)
	if s.Offset != nil {
		simd.Sub(y, y, s.Offset)
	}
	if mean, sd = s.normalize(y); sd == 0 {
		sd = max(math.Abs(mean), 1)
	}
	return mean, sd
}

// residuals returns the mean of f and each row's slope of the likelihood there, for a unit weight, both normalised.
func (s *sample) residuals(at *state) (fitted, residual []float64) {
	n := s.Len()
	fitted, variance := make([]float64, n), make([]float64, n)
	at.function.Marginals(s.X, fitted, variance, nil)
	unweighted := *s.Block
	unweighted.Weight = nil
	residual = siteTerms(at.site, &unweighted, 0, fitted, variance, nil, new(rows.Scratch)).Slope
	s.normalize(fitted)
	s.normalize(residual)
	return fitted, residual
}
