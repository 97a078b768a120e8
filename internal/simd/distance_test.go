package simd

import "testing"

func TestDistancesMatchTheirTwins(t *testing.T) {
	points, x, w := counting(1400, 101), counting(9, 13), counting(150, 11)
	eachImplementation(t, func(t *testing.T) {
		for size := range 9 * 150 {
			d, n := size/150, size%150
			agree(t, "SquaredDistances", d, n, func(v []float64) { SquaredDistances(v[:n], x[:d], points, 151) },
				func(v []float64) { squaredDistancesGo(v[:n], x[:d], points, 151) })
			agree(t, "DifferenceMoments", d, n, func(v []float64) { DifferenceMoments(v, v[20:], w[:n], x[:d], points, 151) },
				func(v []float64) { differenceMomentsGo(v, v[20:], w[:n], x[:d], points, 151) })
		}
	})
}
