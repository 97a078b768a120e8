package simd

// SingleRows is the number of rows of [MultiplySingle].
const SingleRows = 4

// SingleLanes returns how many float32 a vector holds, or 0 if single precision would gain nothing on this processor.
func SingleLanes() int {
	switch active {
	case avx512:
		return 16
	case avx2:
		return 8
	}
	return 0
}

// Narrow rounds x into dst, which needs room for MaxTileRows more.
func Narrow(dst []float32, x []float64) { narrow(dst[:len(x)+MaxTileRows], x) }

// MultiplySingle sets SingleRows rows of c, of so many columns, to a·b in single precision. A row of b is padded to whole vectors,
// of which there are at most three. For speed it checks no bounds.
func MultiplySingle(c []float64, cStep, cols int, a []float32, aStep int, b []float32, depth int) {
	multiplySingle(c, cStep, cols, a, aStep, b, depth)
}

func narrowGo(dst []float32, x []float64) {
	for i, v := range x {
		dst[i] = float32(v)
	}
}

func multiplySingleGo(c []float64, cStep, cols int, a []float32, aStep int, b []float32, depth int) {
	for i := range SingleRows {
		for j := range cols {
			var sum float32
			for k := range depth {
				sum += a[i*aStep+k] * b[k*len(b)/depth+j]
			}
			c[i*cStep+j] = float64(sum)
		}
	}
}
