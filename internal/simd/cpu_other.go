//go:build (!amd64 && !arm64) || purego

package simd

func supported() []implementation { return []implementation{plain} }

func multiplyTilePortable(t *Tile, squares bool) { multiplyTileGo(t, squares) }

func expPortable(dst, x []float64) { expGo(dst, x) }

func expAffinePortable(dst []float64, a float64, x []float64, b float64) { expAffineGo(dst, a, x, b) }
