package site

import (
	"math"

	"github.com/vgauss/vgauss/internal/simd"
)

// AtPoints is [Site.Expect] where every f is known, and is quicker. It does not read b.Variance, and out.Curvature is
// only scratch.
func AtPoints(s Site, b Batch, out Terms) {
	m := s.concrete()
	quick, isQuick := m.density.(vectorised)
	isQuick = isQuick && b.Trials == nil && !m.censored && (out.Gradient == nil || m.NumFree() == 0)
	for lo := 0; lo < len(b.Mean); lo += chunk {
		hi := min(lo+chunk, len(b.Mean))
		if !isQuick {
			rows := b.Slice(lo, hi)
			rows.Variance = noVariance[:hi-lo]
			m.Expect(rows, out.Slice(lo, hi))
			continue
		}
		y := noVariance[:hi-lo]
		if b.Y != nil {
			y = b.Y[lo:hi]
		}
		quick.atPoints(out.Value[lo:hi], out.Slope[lo:hi], out.Curvature[lo:hi], y, b.Mean[lo:hi])
	}
	if isQuick && b.Weight != nil {
		simd.Mul(out.Value[:len(b.Mean)], out.Value, b.Weight)
		simd.Mul(out.Slope[:len(b.Mean)], out.Slope, b.Weight)
	}
}

// vectorised is a density whose logarithm and slope, for one trial, need only the vector kernels.
type vectorised interface {
	atPoints(value, slope, scratch, y, f []float64)
}

// atPoints uses log φ = y·f − max(f, 0) − log(1 + e^−|f|) and σ(f) = ½ + sign(f)·(½ − σ(−|f|)).
func (logistic) atPoints(value, slope, scratch, y, f []float64) {
	simd.LogisticTail(value, slope, scratch, f)
	simd.Clamp(scratch, f, 0, math.Inf(1))
	simd.Axpby(value, -1, scratch, -1)
	simd.AddMul(value, y, f)

	simd.Scale(scratch, 1e300, f)
	simd.Clamp(scratch, scratch, -1, 1)
	simd.Affine(slope, 1, slope, -0.5)
	simd.Mul(scratch, scratch, slope)
	simd.Affine(slope, 1, y, -0.5)
	simd.Add(slope, slope, scratch)
}

func (t *student) atPoints(value, slope, scratch, y, f []float64) {
	simd.Sub(slope, y, f)
	simd.Mul(scratch, slope, slope)
	simd.Scale(value, 1/t.square, scratch)
	simd.Log1p(value, value)
	simd.Affine(value, -(t.df+1)/2, value, t.constant)
	simd.Affine(scratch, 1/(t.df+1), scratch, t.square/(t.df+1))
	simd.Div(slope, slope, scratch)
}
