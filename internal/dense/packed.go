package dense

import (
	"slices"
	"sync"

	"github.com/vgauss/vgauss/internal/simd"
)

// Packed is a matrix laid out once as the right factor of many products with a few rows, for which packing it each time
// would cost as much as the product. It leaves out the zeros above and below each strip of columns.
type Packed struct {
	rows, cols int
	strips     []strip
	singles    []singleStrip // nil if the processor has no use for them
}

// strip is a row-major block whose first element is (row, col).
type strip struct {
	Matrix
	row, col int
}

// singleStrip is one in single precision, whose rows are whole vectors.
type singleStrip struct {
	values               []float32
	row, col, rows, cols int
}

// Pack copies b.
func Pack(b Matrix) *Packed {
	lanes, _ := simd.TileSize()
	p := &Packed{rows: b.Rows, cols: b.Cols}
	if b.ColStep != 1 {
		b = b.Clone()
	}
	eachStrip(b, lanes, func(s strip) { p.strips = append(p.strips, strip{s.Clone(), s.row, s.col}) })
	if lanes = simd.SingleLanes(); lanes > 0 {
		eachStrip(b, lanes, func(s strip) {
			step := ceilDiv(s.Cols, lanes) * lanes
			values := make([]float32, s.Rows*step+simd.MaxTileRows)
			for i := range s.Rows {
				simd.Narrow(values[i*step:], s.Row(i))
			}
			p.singles = append(p.singles, singleStrip{values[:s.Rows*step], s.row, s.col, s.Rows, s.Cols})
		})
	}
	return p
}

// eachStrip views the row-major b in strips of up to three vectors.
func eachStrip(b Matrix, lanes int, visit func(strip)) {
	for col := 0; col < b.Cols; {
		width := 3 * lanes
		if ceilDiv(b.Cols-col, lanes) == 4 { // a last strip of one vector would wait on its own sums
			width = 2 * lanes
		}
		own := b.View(0, col, b.Rows, min(width, b.Cols-col))
		isZero := func(i int) bool { return !slices.ContainsFunc(own.Row(i), func(v float64) bool { return v != 0 }) }
		lo, hi := 0, b.Rows
		for hi-lo > 1 && isZero(lo) {
			lo++
		}
		for hi-lo > 1 && isZero(hi-1) {
			hi--
		}
		visit(strip{own.View(lo, 0, hi-lo, own.Cols), lo, col})
		col += width
	}
}

// Single returns Ops whose [Ops.MulPacked] may round to single precision, which takes half the time.
func (o Ops) Single() Ops {
	o.single = true
	return o
}

// MulPacked sets the row-major c to a·b, for a b of at least one row.
func (o Ops) MulPacked(c, a Matrix, b *Packed) {
	a.mustBe(c.Rows, b.rows)
	c.mustBe(a.Rows, b.cols)
	switch work := c.Rows * b.rows * b.cols; {
	case o.single && b.singles != nil && a.Rows%simd.SingleRows == 0 && a.ColStep == 1:
		o.mulSingle(&c, &a, b, work/2)
	case o.workers(work) > 1:
		c, a := c, a // only these copies escape
		o.For(len(b.strips), work, func(_, s int) { b.strips[s].multiply(&c, &a) })
	default:
		for s := range b.strips {
			b.strips[s].multiply(&c, &a)
		}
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

var narrowed = sync.Pool{New: func() any { return new([]float32) }}

func (o Ops) mulSingle(c, a *Matrix, b *Packed, work int) {
	space, size := narrowed.Get().(*[]float32), (a.Rows-1)*a.RowStep+a.Cols
	*space = slices.Grow((*space)[:0], size+simd.MaxTileRows)
	simd.Narrow(*space, a.Data[:size])
	if o.workers(work) > 1 {
		c, step := *c, a.RowStep
		o.For(len(b.singles), work, func(_, s int) { b.singles[s].multiply(&c, (*space)[:size], step) })
	} else {
		for s := range b.singles {
			b.singles[s].multiply(c, (*space)[:size], a.RowStep)
		}
	}
	narrowed.Put(space)
}

func (s *singleStrip) multiply(c *Matrix, a []float32, aStep int) {
	for i := 0; i < c.Rows; i += simd.SingleRows {
		simd.MultiplySingle(c.Data[i*c.RowStep+s.col:], c.RowStep, s.cols, a[i*aStep+s.row:], aStep, s.values, s.rows)
	}
}
