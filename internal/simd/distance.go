package simd

// SquaredDistances sets dst[j] = Σₖ (x[k] − points[k·step+j])². Differences are taken directly,
// so equal points are at distance zero exactly.
func SquaredDistances(dst, x, points []float64, step int) {
	if len(x) == 0 || len(dst) == 0 {
		clear(dst)
		return
	}
	_ = points[(len(x)-1)*step+len(dst)-1]
	squaredDistances(dst, x, points, step)
}

// DifferenceMoments sets first[k] = Σⱼ w[j]·δ and second[k] = Σⱼ w[j]·δ², where
// δ = x[k] − points[k·step+j].
func DifferenceMoments(first, second, w, x, points []float64, step int) {
	first, second = first[:len(x)], second[:len(x)]
	if len(x) == 0 || len(w) == 0 {
		clear(first)
		clear(second)
		return
	}
	_ = points[(len(x)-1)*step+len(w)-1]
	differenceMoments(first, second, w, x, points, step)
}

func squaredDistancesGo(dst, x, points []float64, step int) {
	clear(dst)
	for k, v := range x {
		AddSquaredDiff(dst, points[k*step:], v)
	}
}

func differenceMomentsGo(first, second, w, x, points []float64, step int) {
	for k, v := range x {
		var a, b float64
		for j, p := range points[k*step:][:len(w)] {
			t := w[j] * (v - p)
			a += t
			b += t * (v - p)
		}
		first[k], second[k] = a, b
	}
}
