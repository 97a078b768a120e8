//go:build !purego

package simd

func supported() []implementation { return []implementation{neon, plain} }

// These two leave an odd last column or element alone.

//go:noescape
func multiplyNEON(t *Tile)

//go:noescape
func expAffineNEON(dst []float64, a float64, x []float64, b float64)

func multiplyTilePortable(t *Tile, squares bool) {
	switch {
	case active != neon:
		multiplyTileGo(t, squares)
	case squares:
		var sums [MaxTileRows / 2 * MaxTileCols / 2]float64
		product := *t
		product.C, product.CStep, product.Alpha, product.Beta = sums[:], t.Cols, 1, 0
		multiplyTilePortable(&product, false)
		for i := range t.Rows {
			addMulGo(t.C[:t.Cols], sums[i*t.Cols:], sums[i*t.Cols:])
		}
	default:
		multiplyNEON(t)
		if t.Cols%2 == 1 {
			last := *t
			last.Cols, last.B, last.C = 1, t.B[t.Cols-1:], t.C[t.Cols-1:]
			multiplyTileGo(&last, false)
		}
	}
}

func expPortable(dst, x []float64) { expAffinePortable(dst, 1, x, 0) }

func expAffinePortable(dst []float64, a float64, x []float64, b float64) {
	if active != neon {
		expAffineGo(dst, a, x, b)
		return
	}
	expAffineNEON(dst, a, x, b)
	if last := len(dst) - 1; last%2 == 0 {
		pair := [2]float64{x[last]}
		expAffineNEON(pair[:], a, pair[:], b)
		dst[last] = pair[0]
	}
}
