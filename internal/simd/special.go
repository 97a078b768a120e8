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
		if v := x[i]; v < 0x1p-1022 { // math.Log mistakes subnormals on amd64
			dst[i] = math.Log(v*0x1p54) - 54*math.Ln2
		} else {
			dst[i] = math.Log(v)
		}
	}
}

func log1pGo(dst, x []float64) {
	for i := range dst {
		dst[i] = math.Log1p(x[i])
	}
}

func normalCDFGo(dst, x []float64) {
	for i := range dst {
		dst[i] = math.Erfc(-x[i]/math.Sqrt2) / 2
	}
}

func flushedExp(x float64) float64 {
	switch {
	case x < -708:
		return 0
	case x > 709: // math.Exp overflows early on amd64
		return math.Exp(x-1) * math.E
	}
	return math.Exp(x)
}

// scaledErfc returns exp(x²)·erfc x, by Laplace's continued fraction where erfc would underflow.
func scaledErfc(x float64) float64 {
	if x < 25 {
		square := float64(x * x)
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
