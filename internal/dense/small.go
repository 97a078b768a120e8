package dense

import "math"

// SolveSmall replaces the n × m matrix b with a⁻¹·b, by elimination with partial pivoting, and
// returns the determinant of a, which it destroys. Both are row-major. It is for an order of a
// few, at which calls to the vector kernels would cost more than they save.
func SolveSmall(n int, a, b []float64) (determinant float64) {
	m := len(b) / n
	determinant = 1
	for k := range n {
		best := k
		for i := k + 1; i < n; i++ {
			if math.Abs(a[i*n+k]) > math.Abs(a[best*n+k]) {
				best = i
			}
		}
		pivotA, pivotB := a[k*n+k:(k+1)*n], b[k*m:][:m]
		if best != k {
			swap(pivotA, a[best*n+k:])
			swap(pivotB, b[best*m:])
			determinant = -determinant
		}
		determinant *= pivotA[0]
		inverse := 1 / pivotA[0]
		for i := range n {
			if i != k {
				factor := a[i*n+k] * inverse
				subtractScaled(a[i*n+k:], factor, pivotA)
				subtractScaled(b[i*m:], factor, pivotB)
			}
		}
	}
	for k := range n {
		inverse := 1 / a[k*(n+1)]
		for j := range m {
			b[k*m+j] *= inverse
		}
	}
	return determinant
}

func swap(x, y []float64) {
	for j := range x {
		x[j], y[j] = y[j], x[j]
	}
}

func subtractScaled(dst []float64, factor float64, x []float64) {
	dst = dst[:len(x)]
	for j, v := range x {
		dst[j] -= factor * v
	}
}
