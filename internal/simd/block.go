package simd

// CopyRows copies a rows×cols block whose rows are contiguous and start every srcStep and dstStep elements.
// Row i is multiplied by scale[i] unless scale is nil.
func CopyRows(dst []float64, dstStep int, src []float64, srcStep, rows, cols int, scale []float64) {
	if rows > 0 && cols > 0 {
		_, _ = dst[(rows-1)*dstStep+cols-1], src[(rows-1)*srcStep+cols-1]
		copyRows(dst, dstStep, src, srcStep, rows, cols, checkScale(scale, rows))
	}
}

// Transpose is CopyRows from a source whose columns are contiguous: dst[i·dstStep+j] = scale[i]·src[j·srcStep+i].
func Transpose(dst []float64, dstStep int, src []float64, srcStep, rows, cols int, scale []float64) {
	if rows > 0 && cols > 0 {
		_, _ = dst[(rows-1)*dstStep+cols-1], src[(cols-1)*srcStep+rows-1]
		transpose(dst, dstStep, src, srcStep, rows, cols, checkScale(scale, rows))
	}
}

// DotRows adds alpha·a·x to dst, where a is len(dst)×len(x) and its contiguous rows start every step elements.
func DotRows(dst []float64, alpha float64, a []float64, step int, x []float64) {
	if len(dst) > 0 && len(x) > 0 {
		_ = a[(len(dst)-1)*step+len(x)-1]
		dotRows(dst, alpha, a, step, x)
	}
}

// AddRows adds alpha·aᵀ·x to dst, where a is len(x)×len(dst) and its contiguous rows start every step elements.
func AddRows(dst []float64, alpha float64, a []float64, step int, x []float64) {
	if len(dst) > 0 && len(x) > 0 {
		_ = a[(len(x)-1)*step+len(dst)-1]
		addRows(dst, alpha, a, step, x)
	}
}

func checkScale(scale []float64, rows int) []float64 {
	if scale != nil {
		_ = scale[rows-1]
	}
	return scale
}

func copyRowsGo(dst []float64, dstStep int, src []float64, srcStep, rows, cols int, scale []float64) {
	for i := range rows {
		to, from := dst[i*dstStep:][:cols], src[i*srcStep:]
		if scale == nil {
			copy(to, from)
		} else {
			scaleGo(to, scale[i], from)
		}
	}
}

func transposeGo(dst []float64, dstStep int, src []float64, srcStep, rows, cols int, scale []float64) {
	for i := range rows {
		factor := 1.0
		if scale != nil {
			factor = scale[i]
		}
		to := dst[i*dstStep:][:cols]
		for j := range to {
			to[j] = factor * src[j*srcStep+i]
		}
	}
}

func dotRowsGo(dst []float64, alpha float64, a []float64, step int, x []float64) {
	for i := range dst {
		dst[i] += alpha * dotGo(x, a[i*step:])
	}
}

func addRowsGo(dst []float64, alpha float64, a []float64, step int, x []float64) {
	for i, v := range x {
		axpyGo(dst, alpha*v, a[i*step:])
	}
}
