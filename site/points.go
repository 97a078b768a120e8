package site

import (
	"math"

	"github.com/vgauss/vgauss/internal/simd"
)

// AtPoints is [Site.Expect] where every f is known, and is quicker. It does not read b.Variance, and out.Curvature is
// only scratch.
func AtPoints(s Site, b *Batch, out *Terms) { s.concrete().atPoints(b, out, true) }

// SlopesAt is [AtPoints] where out.Value is only scratch too, and about seven digits will do.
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

// overshoots fills lower − f and f − upper for each row's class. Its probability is the product of σ(−x) over those, times a constant.
func (d *ordinal) overshoots(under, over, y, f []float64) {
	const certain = 100 // in place of the infinite ends
	for i, x := range f {
		c := &d.classes[int(y[i])]
		under[i], over[i] = c.lower-x, x-c.upper
	}
	simd.Clamp(under, under, -certain, math.Inf(1))
	simd.Clamp(over, over, -certain, math.Inf(1))
}

func (d *ordinal) atPoints(value, slope, y, f []float64) {
	w, n := workspaces.Get().(*workspace), len(f)
	defer workspaces.Put(w)
	other, otherValue := w.column(0, n), w.column(1, n)
	d.overshoots(other, slope, y, f)
	simd.LogisticAt(value, slope, noVariance[:n], slope)
	simd.LogisticAt(otherValue, other, noVariance[:n], other)
	simd.Sub(slope, slope, other)
	for i, own := range otherValue {
		value[i] += own + d.classes[int(y[i])].constant
	}
}

func (d *ordinal) slopes(dst, y, f []float64) {
	w, n := workspaces.Get().(*workspace), len(f)
	defer workspaces.Put(w)
	other := w.column(0, n)
	d.overshoots(other, dst, y, f)
	simd.LogisticSlope(dst, noVariance[:n], dst)
	simd.LogisticSlope(other, noVariance[:n], other)
	simd.Sub(dst, dst, other)
}

// atPoints is coefficient + y·η − (y + shape)·softplus(η), except where those would cancel.
func (n *negativeBinomial) atPoints(value, slope, y, f []float64) {
	simd.Affine(slope, 1, f, -n.logShape)
	simd.LogisticAt(value, slope, noVariance[:len(f)], slope)
	var small []shapedCount
	if n.small != nil && n.shape < fewCounts {
		small = n.small()[:]
	}
	for i, count := range y {
		trials := count + n.shape
		if slope[i] = count + trials*slope[i]; isIndex(count, len(small)) {
			value[i] = small[int(count)].coefficient + count*(f[i]-n.logShape) + trials*value[i]
		} else if trials <= fewCounts {
			value[i] = n.prepare(count).coefficient + count*(f[i]-n.logShape) + trials*value[i]
		} else {
			value[i] = n.log(n.observe(count, 1), f[i])
		}
	}
}

func (n *negativeBinomial) slopes(dst, y, f []float64) {
	simd.Affine(dst, 1, f, -n.logShape)
	simd.LogisticSlope(dst, noVariance[:len(f)], dst)
	for i, count := range y {
		dst[i] = count + (count+n.shape)*dst[i]
	}
}

func (t *student) atPoints(value, slope, y, f []float64) {
	simd.Sub(slope, y, f)
	simd.Scale(value, 1/t.square, slope)
	simd.Mul(value, value, slope)
	simd.Log1p(value, value)
	simd.Affine(value, -(t.df+1)/2, value, t.constant)
	t.slopes(slope, y, f)
}

func (t *student) slopes(dst, y, f []float64) { simd.StudentSlope(dst, y, f, t.df+1, t.square) }

func (g *gaussian) atPoints(value, slope, y, f []float64) {
	simd.Sub(value, y, f)
	simd.Scale(slope, g.precision, value)
	simd.Mul(value, value, slope)
	simd.Affine(value, -0.5, value, g.constant)
}

func (g *gaussian) slopes(dst, y, f []float64) {
	simd.Sub(dst, y, f)
	simd.Scale(dst, g.precision, dst)
}

func (k *kinked) atPoints(value, slope, y, f []float64) {
	k.slopes(slope, y, f)
	simd.Sub(value, y, f)
	simd.Mul(value, value, slope)
	simd.Affine(value, -1, value, k.constant)
}

func (k *kinked) slopes(dst, y, f []float64) {
	simd.Sub(dst, y, f)
	simd.Scale(dst, math.MaxFloat64, dst)
	simd.Clamp(dst, dst, -k.below, k.above)
}
