package simd

// ExpLessProduct sets dst[i,j] = exp(x[j] + y[i,j] − (a·b)[i,j]), or 0 below −708, for exponents up to 700. The
// matrices are contiguous and row-major: dst and y have len(x) columns, and so has b. dst may be y.
func ExpLessProduct(dst, x, y, a, b []float64) {
	if len(dst) == 0 {
		return
	}
	rows, depth := len(dst)/len(x), len(b)/len(x)
	_, _ = y[:len(dst):len(y)], a[:rows*depth:len(a)]
	expLessProduct(dst, x, y, a, b, rows, depth)
}

func expLessProductGo(dst, x, y, a, b []float64, rows, depth int) {
	n := len(x)
	for i := range rows {
		row := dst[i*n:][:n]
		Add(row, x, y[i*n:])
		AddRows(row, -1, b, n, a[i*depth:][:depth])
	}
	Exp(dst, dst)
}
