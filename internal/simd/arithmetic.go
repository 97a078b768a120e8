package simd

import "math"

func fillGo(dst []float64, a float64) {
	for i := range dst {
		dst[i] = a
	}
}

func scaleGo(dst []float64, a float64, x []float64) {
	for i := range dst {
		dst[i] = a * x[i]
	}
}

func affineGo(dst []float64, a float64, x []float64, b float64) {
	for i := range dst {
		dst[i] = a*x[i] + b
	}
}

func axpyGo(dst []float64, a float64, x []float64) {
	for i := range dst {
		dst[i] += a * x[i]
	}
}

func axpbyGo(dst []float64, a float64, x []float64, b float64) {
	for i := range dst {
		dst[i] = a*x[i] + b*dst[i]
	}
}

func centreAndScaleGo(dst, x, _ []float64, centre, factor float64) {
	for i := range dst {
		dst[i] = (x[i] - centre) * factor
	}
}

func addGo(dst, x, y []float64) {
	for i := range dst {
		dst[i] = x[i] + y[i]
	}
}

func subGo(dst, x, y []float64) {
	for i := range dst {
		dst[i] = x[i] - y[i]
	}
}

func mulGo(dst, x, y []float64) {
	for i := range dst {
		dst[i] = x[i] * y[i]
	}
}

func divGo(dst, x, y []float64) {
	for i := range dst {
		dst[i] = x[i] / y[i]
	}
}

func addMulGo(dst, x, y []float64) {
	for i := range dst {
		dst[i] += x[i] * y[i]
	}
}

func addSquaredDiffGo(dst, x []float64, c float64) {
	for i := range dst {
		dst[i] += (x[i] - c) * (x[i] - c)
	}
}

func reciprocalGo(dst, x []float64) {
	for i := range dst {
		dst[i] = 1 / x[i]
	}
}

func absGo(dst, x []float64) {
	for i := range dst {
		dst[i] = math.Abs(x[i])
	}
}

func clampGo(dst, x []float64, lo, hi float64) {
	for i := range dst {
		dst[i] = min(max(x[i], lo), hi)
	}
}

func sqrtGo(dst, x []float64) {
	for i := range dst {
		dst[i] = math.Sqrt(x[i])
	}
}

func sumGo(x []float64) (sum float64) {
	for i := range x {
		sum += x[i]
	}
	return sum
}

func dotGo(x, y []float64) (sum float64) {
	for i := range x {
		sum += x[i] * y[i]
	}
	return sum
}

func dot3Go(x, y, z []float64) (sum float64) {
	for i := range x {
		sum += x[i] * y[i] * z[i]
	}
	return sum
}
