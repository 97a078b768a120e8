package simd

import (
	"slices"
	"testing"
)

// counting returns small integers, on which every kernel is exact and so must equal its twin.
func counting(n, period int) []float64 {
	x := make([]float64, n)
	for i := range x {
		x[i] = float64(i*i%period - period/2)
	}
	return x
}

// agree checks that a kernel and its twin do the same to a destination, and so to the gaps in it.
func agree(t *testing.T, name string, rows, cols int, kernel, twin func(dst []float64)) {
	t.Helper()
	got, want := counting(700, 7), counting(700, 7)
	kernel(got)
	twin(want)
	if !slices.Equal(got, want) {
		t.Fatalf("%s differs from its twin at %d×%d", name, rows, cols)
	}
}

func TestBlocksMatchTheirTwins(t *testing.T) {
	src, x := counting(700, 101), counting(20, 13)
	eachImplementation(t, func(t *testing.T) {
		for size := range 20 * 20 {
			m, n := size/20, size%20
			for _, scale := range [][]float64{nil, x} {
				agree(t, "CopyRows", m, n, func(d []float64) { CopyRows(d, 21, src, 23, m, n, scale) },
					func(d []float64) { copyRowsGo(d, 21, src, 23, m, n, scale) })
				agree(t, "Transpose", m, n, func(d []float64) { Transpose(d, 21, src, 23, m, n, scale) },
					func(d []float64) { transposeGo(d, 21, src, 23, m, n, scale) })
			}
			agree(t, "DotRows", m, n, func(d []float64) { DotRows(d[:m], 2, src, 23, x[:n]) },
				func(d []float64) { dotRowsGo(d[:m], 2, src, 23, x[:n]) })
			agree(t, "AddRows", m, n, func(d []float64) { AddRows(d[:n], 2, src, 23, x[:m]) },
				func(d []float64) { addRowsGo(d[:n], 2, src, 23, x[:m]) })
		}
	})
}

func TestTilesOfEverySizeMatchTheirTwins(t *testing.T) {
	a, b := counting(700, 5), counting(700, 11)
	for i := range MaxTileRows {
		a[i*(13+2)] = 2 // a diagonal that divides exactly
	}
	eachImplementation(t, func(t *testing.T) {
		height, width := TileSize()
		for size := range height * width {
			m, n := size/width+1, size%width+1
			for variant, flag := range []bool{false, true, false} {
				on := func(c []float64) *Tile {
					return &Tile{
						Rows: m, Cols: n, Depth: 4 * variant, A: a, ARowStep: 13, AColStep: 2, B: b, BStep: 29, C: c, CStep: 31,
						Alpha: 3, Beta: float64(size % 3),
					}
				}
				agree(t, "multiplyTile", m, n, func(c []float64) { multiplyTile(on(c), flag) }, func(c []float64) { multiplyTileGo(on(c), flag) })
				agree(t, "substituteTile", m, n, func(c []float64) { on(c).Substitute(flag) }, func(c []float64) { substituteTileGo(on(c), flag) })
			}
		}
	})
}
