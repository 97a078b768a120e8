package site

import "github.com/vgauss/vgauss/internal/simd"

// locationScale is the part shared by densities g((y − f)/scale)/scale whose only
// learned parameter is the scale.
type locationScale struct {
	scale    float64
	constant float64 // log φ at f = y
	curves   curves
}

func (l *locationScale) observe(y, _ float64) observation {
	return observation{y: y, centre: y, width: l.scale}
}

// addGradient uses ∂I/∂log scale = −1 + (y − m)a + vλ, true of any such density.
func (l *locationScale) addGradient(b Batch, out Terms, _ *workspace) {
	sum := 0.0
	for i, m := range b.Mean {
		sum += (at(b.Y, i, 0)-m)*out.Slope[i] + b.Variance[i]*out.Curvature[i] - at(b.Weight, i, 1)
	}
	out.Gradient[0] += sum
}

func (l *locationScale) noise() (float64, *curves) { return l.scale, &l.curves }

// scaled is a density with a locationScale.
type scaled interface {
	density
	expecter
	noise
	isScaled()
}

func (*locationScale) isScaled() {}

// expectScaled gives each row its own scale by a change of units, which takes the row to the density's.
func expectScaled(d scaled, b Batch, g given, out Terms, w *workspace) {
	n, shift, score := len(b.Mean), g.shift[spreadSlot], g.score[spreadSlot]
	own := workspaces.Get().(*workspace)
	defer workspaces.Put(own)
	ratio := own.column(0, n)
	if shift != nil {
		simd.ExpAffine(ratio, -1, shift, 0)
		for j, line := range []*[]float64{&b.Y, &b.Limit, &b.Entry, &b.Mean, &b.Variance} {
			if *line != nil {
				simd.Mul(own.column(j+1, n), *line, ratio)
				*line = own.column(j+1, n)
			}
		}
		simd.Mul(b.Variance, b.Variance, ratio)
	}
	d.expect(b, out, w)
	for i, m := range b.Mean {
		score[i] = (at(b.Y, i, 0)-m)*out.Slope[i] + b.Variance[i]*out.Curvature[i] - 1
	}
	if shift != nil {
		simd.Sub(out.Value, out.Value, shift)
	}
	censor(b, out, score, func(i int, lo, hi float64) (expectation, float64) {
		return expectBracket(d, lo, hi, b.Mean[i], b.Variance[i])
	})
	if shift != nil {
		simd.Mul(out.Slope, out.Slope, ratio)
		simd.Mul(out.Curvature, out.Curvature, ratio)
		simd.Mul(out.Curvature, out.Curvature, ratio)
	}
}
