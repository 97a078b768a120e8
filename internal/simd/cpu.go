package simd

//go:generate go run -C _asm .

// implementation names one set of kernels.
type implementation int

const (
	plain implementation = iota
	avx2
	avx512
	neon
)

// active is the best implementation that this processor runs. Only tests change it.
var active = supported()[0]

// TileSize returns the largest Tile of this processor. The rows divide the columns.
func TileSize() (rows, cols int) {
	if active == avx512 {
		return MaxTileRows, MaxTileCols
	}
	return MaxTileRows / 2, MaxTileCols / 2
}

// EachImplementation calls visit with each set of kernels that this processor runs switched on in turn, best first.
// It is for tests: no other goroutine may be using the package.
func EachImplementation(visit func(name string)) {
	defer func(best implementation) { active = best }(active)
	for _, active = range supported() {
		visit([...]string{plain: "go", avx2: "avx2", avx512: "avx512", neon: "neon"}[active])
	}
}
