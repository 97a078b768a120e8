package simd

import "math"

func leapGo(z, v, g, centre, variance []float64, kick, sin, cos float64) (sum float64) {
	for i := range z {
		y := z[i] - centre[i]
		kicked := v[i] + kick*(variance[i]*g[i]+y)
		z[i], v[i] = centre[i]+sin*kicked+cos*y, cos*kicked-sin*y
		sum += v[i]
	}
	return sum
}

func bendGo(x, derivative, slope, rate, offset, width []float64) {
	for i := range x {
		u := rate[i]*x[i] + offset[i]
		q := u * u
		below, above := 15+q, 225+q*(255+6*q)
		x[i], derivative[i] = width[i]*u*(15+6*q)/below, width[i]*rate[i]*above/(below*below)
		slope[i] = rate[i] * u * (6750 - 150*q) / (below * above)
	}
}

func mulAddGo(dst, x, y []float64) {
	for i := range dst {
		dst[i] = dst[i]*x[i] + y[i]
	}
}

func normalSlopeGo(dst, x, precision []float64) {
	for i := range dst {
		dst[i] = -precision[i] * x[i]
	}
}

func logisticAtGo(value, slope, y, f []float64) {
	for i := range value {
		x, own := f[i], y[i]
		u := flushedExp(-math.Abs(x))
		tail := -u / (1 + u)
		if !(x < 0) {
			own, tail = own-1, -tail
		}
		value[i], slope[i] = own*x-math.Log1p(u), own+tail
	}
}

func logisticSlopeGo(dst, y, f []float64) {
	for i := range dst {
		dst[i] = y[i] - 1/(1+flushedExp(-f[i]))
	}
}

func boxMullerGo(x, y []float64) {
	for i := range x {
		random := math.Float64bits(x[i])
		radius := math.Sqrt(-2 * math.Log((float64(random>>32)+0.5)*0x1p-32))
		sin, cos := math.Sincos(2 * math.Pi * ((float64(uint32(random))+0.5)*0x1p-32 - 0.5))
		x[i], y[i] = radius*cos, radius*sin
	}
}

func studentSlopeGo(dst, y, f []float64, power, square float64) {
	for i := range dst {
		r := y[i] - f[i]
		dst[i] = power * r / (square + r*r)
	}
}
