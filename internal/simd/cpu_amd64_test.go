//go:build !purego

package simd

import "testing"

func TestFlushingStaysInsideTheTile(t *testing.T) {
	if active == plain {
		t.Skip("this processor runs no assembly")
	}
	defer func(slow bool) { slowSubnormals = slow }(slowSubnormals)
	x := make([]float64, 64)
	Fill(x, 0x1p-530)
	for _, slowSubnormals = range []bool{true, false} {
		tile := Tile{Rows: 1, Cols: 1, Depth: len(x), A: x, AColStep: 1, B: x, BStep: 1, C: []float64{1}, Alpha: 1}
		tile.Multiply()
		if flushed := tile.C[0] == 0; flushed != slowSubnormals || Dot(x, x) == 0 {
			t.Errorf("flushing %v: the tile gave %v, and a later sum %v", slowSubnormals, tile.C[0], Dot(x, x))
		}
	}
}
