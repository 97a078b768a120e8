package site

import "github.com/vgauss/vgauss/internal/simd"

// AtPoints is [Site.Expect] where every f is known, and is quicker. It does not read b.Variance, and out.Curvature is
// only scratch.
func AtPoints(s Site, b *Batch, out *Terms) { s.concrete().atPoints(b, out, true) }

// SlopesAt is [AtPoints] where out.Value is only scratch too.
func SlopesAt(s Site, b *Batch, out *Terms) { s.concrete().atPoints(b, out, false) }

func (m *member) atPoints(b *Batch, out *Terms, wantsValue bool) {
	quick, isQuick := m.density.(vectorised)
	isQuick = isQuick && b.Trials == nil && !m.censored && (out.Gradient == nil || m.NumFree() == 0)
	for lo := 0; lo < len(b.Mean); lo += chunk {
		hi := min(lo+chunk, len(b.Mean))
		y := noVariance[:hi-lo]
		if b.Y != nil {
			y = b.Y[lo:hi]
		}
		switch {
		case !isQuick:
			rows := b.Slice(lo, hi)
			rows.Variance = noVariance[:hi-lo]
			m.Expect(rows, out.Slice(lo, hi))
		case wantsValue:
			quick.atPoints(out.Value[lo:hi], out.Slope[lo:hi], y, b.Mean[lo:hi])
		default:
			quick.slopes(out.Slope[lo:hi], y, b.Mean[lo:hi])
		}
	}
	if isQuick && b.Weight != nil {
		simd.Mul(out.Value[:len(b.Mean)], out.Value, b.Weight)
		simd.Mul(out.Slope[:len(b.Mean)], out.Slope, b.Weight)
	}
}

// vectorised is a density whose logarithm and slope, for one trial, need only the vector kernels.
type vectorised interface {
	atPoints(value, slope, y, f []float64)
	slopes(dst, y, f []float64)
}

func (logistic) atPoints(value, slope, y, f []float64) { simd.LogisticAt(value, slope, y, f) }
func (logistic) slopes(dst, y, f []float64)            { simd.LogisticSlope(dst, y, f) }

func (t *student) atPoints(value, slope, y, f []float64) {
	simd.Sub(slope, y, f)
	simd.Scale(value, 1/t.square, slope)
	simd.Mul(value, value, slope)
	simd.Log1p(value, value)
	simd.Affine(value, -(t.df+1)/2, value, t.constant)
	t.slopes(slope, y, f)
}

func (t *student) slopes(dst, y, f []float64) { simd.StudentSlope(dst, y, f, t.df+1, t.square) }
