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

// leastScale is added to a scale that has a predictor, so that noise-free rows leave a finite precision.
const leastScale = 1 / scaleRange

// expectScaled gives each row its own scale by a change of units, which takes the row to the density's.
func expectScaled(d scaled, b Batch, g given, out Terms, w *workspace) {
	n, shift, score := len(b.Mean), g.shift[spreadSlot], g.score[spreadSlot]
	own := workspaces.Get().(*workspace)
	defer workspaces.Put(own)
	ratio := own.column(0, n)
	if shift != nil {
		simd.Exp(ratio, shift)
		simd.Affine(ratio, 1, ratio, leastScale)
		simd.Reciprocal(ratio, ratio)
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
		simd.Log(own.column(6, n), ratio)
		simd.Add(out.Value, out.Value, own.column(6, n))
	}
	if _, isTailed := d.(tailed); isTailed && (b.Limit != nil || b.Entry != nil) {
		censorTails(d, b, out, score)
	} else {
		censor(b, out, score, func(i int, lo, hi float64) (expectation, float64) {
			return expectBracket(d, lo, hi, b.Mean[i], b.Variance[i])
		})
	}
	if shift != nil {
		simd.Affine(own.column(6, n), -leastScale, ratio, 1)
		simd.Mul(score, score, own.column(6, n))
		simd.Mul(out.Slope, out.Slope, ratio)
		simd.Mul(out.Curvature, out.Curvature, ratio)
		simd.Mul(out.Curvature, out.Curvature, ratio)
	}
}
