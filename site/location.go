package site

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
