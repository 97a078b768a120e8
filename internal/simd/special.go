package simd

import "math"

func expGo(dst, x []float64) {
	for i := range dst {
		dst[i] = flushedExp(x[i])
	}
}

func expAffineGo(dst []float64, a float64, x []float64, b float64) {
	for i := range dst {
		dst[i] = flushedExp(a*x[i] + b)
	}
}

func logGo(dst, x []float64) {
	for i := range dst {
		dst[i] = math.Log(x[i])
	}
}

func log1pGo(dst, x []float64) {
	for i := range dst {
		dst[i] = math.Log1p(x[i])
	}
}

func erfcGo(dst, x []float64) {
	for i := range dst {
		dst[i] = math.Erfc(x[i])
	}
}

func erfcxGo(dst, x []float64) {
	for i := range dst {
		dst[i] = scaledErfc(x[i])
	}
}

func normalCDFGo(dst, x []float64) {
	for i := range dst {
		dst[i] = math.Erfc(-x[i]/math.Sqrt2) / 2
	}
}

func flushedExp(x float64) float64 {
	if x < -708 {
		return 0
	}
	return math.Exp(x)
}

// scaledErfc returns exp(x²)·erfc x, by Laplace's continued fraction where erfc would underflow.
func scaledErfc(x float64) float64 {
	if x < 25 {
		square := x * x
		if square > 710 {
			return math.Inf(1)
		}
		return math.Exp(square) * (1 + math.FMA(x, x, -square)) * math.Erfc(x)
	}
	fraction := x
	for k := 8.0; k > 0; k-- {
		fraction = x + k/2/fraction
	}
	return 1 / math.SqrtPi / fraction
}
