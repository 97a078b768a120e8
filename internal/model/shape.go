package model

import (
	"context"
	"math"
	"slices"

	"github.com/vgauss/vgauss/internal/formula"
	"github.com/vgauss/vgauss/internal/posterior"
	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/internal/simd"
	"github.com/vgauss/vgauss/internal/term/smooth"
)

// Shape is the posterior of one smooth alone, in the user's units, at points that picture it.
type Shape struct {
	*formula.Smooth
	At       smooth.Points
	Mean, SD [][]float64 // by output and point
}

// Shapes returns one for each smooth of a linear model. A centred term is measured from its mean over the training rows,
// and each class of a softmax from the mean over the classes.
func Shapes(ctx context.Context, mixture *posterior.Posterior) (shapes []Shape) {
	mode, ok := mixture.Mode.(*Conditional)
	for k := 0; ok && k < len(mode.Smooths) && ctx.Err() == nil; k++ {
		s := Shape{Smooth: &mode.Smooths[k]}
		s.At = smooth.Picture(s.Penalized, s.Box, len(s.Levels))
		x, centre := mode.rowsOf(s.Smooth, s.At), &rows.Sparse{Cols: mode.Columns, Starts: []int{0, len(s.Means)}, Values: s.Means}
		for j := range s.Means {
			centre.Index = append(centre.Index, int32(s.First+j))
		}
		for range mode.Outputs() {
			s.Mean, s.SD = append(s.Mean, make([]float64, s.At.Len)), append(s.SD, make([]float64, s.At.Len))
		}
		unit := s.Unit
		if s.Predictor == "" {
			unit *= mode.Scale
		}
		for _, c := range mixture.Components() {
			s.add(ctx, c.Conditional.(*Conditional).extended, c.Weight, x, centre, unit)
		}
		for output, squares := range s.SD {
			for i, mean := range s.Mean[output] {
				squares[i] = math.Sqrt(max(squares[i]-mean*mean, 0))
			}
		}
		shapes = append(shapes, s)
	}
	return shapes
}

// rowsOf returns the rows that have only one term, as [formula.Layout] lays them out.
func (m *model) rowsOf(s *formula.Smooth, at smooth.Points) *rows.Sparse {
	_, entries := s.Size()
	index, values, reached := make([]int32, at.Len*entries), make([]float64, at.Len*entries), slices.Repeat([]bool{true}, at.Len)
	s.Fill(index, values, at, new(rows.Scratch))
	if partial, ok := s.Penalized.(smooth.Partial); ok && !s.Series {
		partial.Reaches(reached, at, new(rows.Scratch))
	}
	x := &rows.Sparse{Cols: m.Columns + (s.Copy+1)*m.SetColumns, Starts: []int{0}}
	for i := range at.Len {
		for e := i * entries; e < (i+1)*entries && reached[i]; e++ {
			x.Index, x.Values = append(x.Index, int32(s.First)+index[e]), append(x.Values, values[e])
		}
		for c := 0; c < s.Coordinates && !reached[i]; c++ {
			if x.Index, x.Values = append(x.Index, int32(m.Columns+s.Copy*m.SetColumns+s.Slot+c)), append(x.Values, 1); c < len(at.X) {
				x.Values[len(x.Values)-1] = at.X[c][i]
			}
		}
		x.Starts = append(x.Starts, len(x.Index))
	}
	return x
}

// add takes in one component's first and second moments of x − centre.
func (s *Shape) add(ctx context.Context, c *extended, weight float64, x, centre *rows.Sparse, unit float64) {
	k, scratch := c.Outputs(), new(rows.Scratch)
	level, levelVariance, shared := make([]float64, k), c.Covariance(ctx, centre, nil), c.Covariance(ctx, centre, x)
	c.Marginals(centre, level, nil, scratch)
	for from := 0; from < s.At.Len; from += rows.BlockRows {
		scratch.Reset()
		n := min(rows.BlockRows, s.At.Len-from)
		means, variances := scratch.Floats(n*k), scratch.Floats(n*k*k)
		c.Marginals(x.Slice(from, from+n), means, variances, scratch)
		for output := range k {
			contrast := make([]float64, k)
			if k > 1 {
				simd.Fill(contrast, -unit/float64(k))
			}
			contrast[output] += unit
			for i := range n {
				mean, variance := simd.Dot(contrast, means[i*k:])-simd.Dot(contrast, level), 0.0
				for at := range k * k {
					a, b := at/k, at%k
					variance += contrast[a] * contrast[b] * (variances[i*k*k+at] - 2*shared.At(a, (from+i)*k+b) + levelVariance.At(a, b))
				}
				s.Mean[output][from+i] += weight * mean
				s.SD[output][from+i] += weight * (variance + mean*mean)
			}
		}
	}
}
