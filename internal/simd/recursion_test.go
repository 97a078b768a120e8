package simd

import "testing"

func TestRecurMatchesItsTwins(t *testing.T) {
	x, scale, left, right := counting(20, 13), counting(24, 3), counting(40, 5), counting(48, 11)
	eachImplementation(t, func(t *testing.T) {
		for size := range 3 * 19 {
			rows, cols := 1+size/3, RecursionColumns*(1+size%3)
			for rank, twin := range []func(dst, m, x, rowScale, colScale, left, right []float64){recurGo, recurTwiceGo} {
				left := left[:(rank+1)*rows]
				agree(t, "Recur", rows, cols, func(v []float64) { Recur(v[:cols], v[30:], x[:rows], scale[2:], scale, left, right) },
					func(v []float64) { twin(v[:cols], v[30:], x[:rows], scale[2:], scale, left, right) })
			}
		}
	})
}
