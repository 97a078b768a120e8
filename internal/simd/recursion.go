package simd

// RecursionColumns divides the number of columns that [Recur] takes.
const RecursionColumns = 8

// Recur is one step of a Kalman filter, in one pass over the contiguous len(x)×len(dst) matrix m. It sets
//
//	m[i,j] = rowScale[i]·colScale[j]·(m[i,j] − Σₖ left[k,i]·right[k,j])
//
// and then dst = mᵀ·x. Left and right have one row each, or two.
func Recur(dst, m, x, rowScale, colScale, left, right []float64) {
	rows, cols := len(x), len(dst)
	if cols%RecursionColumns != 0 {
		panic("simd: Recur needs whole vectors")
	}
	_, _, _ = m[rows*cols-1], rowScale[rows-1], colScale[cols-1]
	if len(left) > rows {
		_, _ = left[2*rows-1], right[2*cols-1]
		recurTwice(dst, m, x, rowScale, colScale, left, right)
		return
	}
	_, _ = left[rows-1], right[cols-1]
	recur(dst, m, x, rowScale, colScale, left, right)
}

func recurGo(dst, m, x, rowScale, colScale, left, right []float64) {
	clear(dst)
	colScale, right = colScale[:len(dst)], right[:len(dst)]
	for i, weight := range x {
		row, scale, factor := m[i*len(dst):][:len(dst)], rowScale[i], left[i]
		for j, v := range row {
			row[j] = scale * colScale[j] * (v - factor*right[j])
			dst[j] += weight * row[j]
		}
	}
}

func recurTwiceGo(dst, m, x, rowScale, colScale, left, right []float64) {
	for i := range x {
		axpyGo(m[i*len(dst):][:len(dst)], -left[len(x)+i], right[len(dst):])
	}
	recurGo(dst, m, x, rowScale, colScale, left, right)
}
