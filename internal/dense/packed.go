package dense

import (
	"slices"

	"github.com/vgauss/vgauss/internal/simd"
)

// Packed is a matrix laid out once as the right factor of many products with a few rows, for which packing it each time
// would cost as much as the product. It leaves out the zeros above and below each strip of columns.
type Packed struct {
	rows, cols int
	strips     []strip
}

// strip is a row-major block whose first element is (row, col).
type strip struct {
	Matrix
	row, col int
}

// Pack copies b.
func Pack(b Matrix) *Packed {
	p := &Packed{rows: b.Rows, cols: b.Cols}
	lanes, widest := simd.TileSize()
	for col, width := 0, 0; col < b.Cols; col += width {
		if width = widest; b.Cols-col > widest && b.Cols-col <= widest+lanes { // a strip of one vector would wait on its own sums
			width -= lanes
		}
		own := b.View(0, col, b.Rows, min(width, b.Cols-col)).Clone()
		isZero := func(i int) bool { return !slices.ContainsFunc(own.Row(i), func(v float64) bool { return v != 0 }) }
		lo, hi := 0, b.Rows
		for hi-lo > 1 && isZero(lo) {
			lo++
		}
		for hi-lo > 1 && isZero(hi-1) {
			hi--
		}
		p.strips = append(p.strips, strip{own.View(lo, 0, hi-lo, own.Cols), lo, col})
	}
	return p
}

// MulPacked sets the row-major c to a·b, for a b of at least one row.
func (o Ops) MulPacked(c, a Matrix, b *Packed) {
	a.mustBe(c.Rows, b.rows)
	c.mustBe(a.Rows, b.cols)
	if workers := o.workers(c.Rows * b.rows * b.cols); workers > 1 {
		o.For(len(b.strips), c.Rows*b.rows*b.cols, func(_, s int) {
			c, a := c, a
			b.strips[s].multiply(&c, &a)
		})
		return
	}
	for s := range b.strips {
		b.strips[s].multiply(&c, &a)
	}
}

func (s *strip) multiply(c, a *Matrix) {
	height, _ := simd.TileSize()
	var tile simd.Tile // filled in place, since the product may take less time than copying one
	tile.Cols, tile.Alpha, tile.ARowStep, tile.AColStep, tile.BStep, tile.CStep = s.Cols, 1, a.RowStep, a.ColStep, s.RowStep, c.RowStep
	for k := 0; k < s.Rows; k += maxDepth { // so that the block stays in the cache from one tile to the next
		b := s.Data[k*s.RowStep:]
		tile.Depth, tile.Beta, tile.B, tile.Next = min(maxDepth, s.Rows-k), float64(min(k, 1)), b, b
		for i := 0; i < c.Rows; i += height {
			tile.Rows, tile.A, tile.C = min(height, c.Rows-i), a.Data[i*a.RowStep+(s.row+k)*a.ColStep:], c.Data[i*c.RowStep+s.col:]
			tile.Multiply()
		}
	}
}
