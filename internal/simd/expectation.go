package simd

import "math"

const invRoot2Pi = 1 / (math.Sqrt2 * math.SqrtPi)

func logisticTailGo(softplus, tail, slope, x []float64) {
	for i := range softplus {
		u := flushedExp(-math.Abs(x[i]))
		rest := 1 / (1 + u)
		softplus[i], tail[i], slope[i] = math.Log1p(u), u*rest, u*rest*rest
	}
}

func addSoftplusPairGo(value, first, second, slope, v []float64, square, weight float64) {
	for i := range value {
		grown := math.Expm1(math.Sqrt(square * v[i]))
		u := slope[i] * grown * grown / (1 + grown)
		rest := 1 / (1 + u)
		value[i] += weight * math.Log1p(u)
		first[i] += weight * u * rest
		second[i] += weight * u * rest * rest
	}
}

func addHingeGo(value, slope, curvature, x, v []float64, extra, weight float64) {
	for i := range value {
		s := math.Sqrt(v[i] + extra)
		t := math.Abs(x[i]) / s
		if t >= 36 {
			continue
		}
		density, tail := weight*invRoot2Pi*math.Exp(-t*t/2), weight*math.Erfc(t/math.Sqrt2)/2
		value[i] += s * (density - t*tail)
		slope[i] += tail
		curvature[i] += density / s
	}
}

func logNormalCDFGo(value, slope, curvature, x []float64) {
	for i := range value {
		z := x[i]
		if z < 0 {
			scaled := scaledErfc(-z/math.Sqrt2) / 2
			value[i], slope[i] = math.Log(scaled)-z*z/2, invRoot2Pi/scaled
		} else {
			tail := math.Erfc(z/math.Sqrt2) / 2
			value[i], slope[i] = math.Log1p(-tail), invRoot2Pi*flushedExp(-z*z/2)/(1-tail)
		}
		curvature[i] = slope[i] * (slope[i] + z)
		if z < -100 { // the sum above has cancelled
			u := 1 / (z * z)
			curvature[i] = 1 - u*(1-u*(6-50*u))
		}
	}
}

func clenshawGo(b1, b2, p, q []float64, c0, c1, c2, c3, c4, c5, c6, c7 float64) {
	for i := range b1 {
		x, y := b1[i], b2[i]
		for _, c := range [...]float64{c7, c6, c5, c4, c3, c2, c1, c0} {
			x, y = c-q[i]*y+p[i]*x, x
		}
		b1[i], b2[i] = x, y
	}
}
