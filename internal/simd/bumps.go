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

// AddScaledRows adds c[i] times row i of x both to row i of dst and to sum. Rows are contiguous, and as long as sum.
func AddScaledRows(dst, sum, x, c []float64) {
	size := len(c) * len(sum)
	addScaledRows(dst[:size:len(dst)], sum, x[:size:len(x)], c)
}

func addScaledRowsGo(dst, sum, x, c []float64) {
	n := len(sum)
	for i, v := range c {
		Axpy(dst[i*n:][:n], v, x[i*n:])
		Axpy(sum, v, x[i*n:])
	}
}

func standardizeGo(dst, squares, x []float64, scale, shift, limit float64) {
	for i := range dst {
		v := min(max(scale*x[i]+shift, -limit), limit)
		squares[i], dst[i] = v*v, v
	}
}

func blurBumpGo(p, pa, product, sum, a, b []float64, stretch float64) {
	for i := range p {
		p[i] = 1 / (1 + stretch*b[i])
		pa[i] = p[i] * a[i]
		product[i] *= p[i]
		sum[i] += pa[i] * a[i]
	}
}

func pullBumpGo(da, db, a, p, s0, s1, s2 []float64, stretch float64) {
	for i := range da {
		half := s0[i] / 2
		first := s1[i] - a[i]*half
		da[i] += p[i] * (first - a[i]*half)
		db[i] -= p[i] * (stretch*p[i]*(a[i]*first+s2[i]) + half)
	}
}
