package rows

import (
	"math/bits"
	"slices"
	"sync"

	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/simd"
)

// tiled holds sparse rows as a grid of tiles, each a list of entries (compressed sparse blocks; Buluç et al. 2009). A tile
// reads and writes only short runs of the two vectors, which stay in cache however large the matrix is. One copy serves
// both products, and a thread that owns a band of tiles owns its part of the result.
type tiled struct {
	row, col         axis
	bands            []band // of rows
	count            int    // of entries
	entries, columns func() Matrix
}

// axis is how the rows, or the columns, are cut into bands.
type axis struct {
	size, bands int
	shift       int // a band is 1<<shift long
}

// band is a row of tiles: tile c holds entries [starts[c], starts[c+1]), whose places count from the tile's corner.
type band struct {
	starts   []int
	row, col []uint16
	values   []float64
}

func newAxis(size int) axis {
	// Enough bands to share among threads, each no longer than the second-level cache holds.
	const wanted, shortest, longest = 8, 8, 15
	shift := min(max(bits.Len(uint(size/wanted))-1, shortest), longest)
	return axis{size: size, bands: (size + 1<<shift - 1) >> shift, shift: shift}
}

// entryCost is the time that one sparse entry takes, in dense multiply-adds.
const entryCost = 16

// newTiled copies a source of sparse rows a band at a time, and shows each to seen. A lazy source is built whole only if
// its entries are asked for.
func newTiled(ops dense.Ops, l *Local, seen func(first int, b *Block)) *tiled {
	t := &tiled{row: newAxis(l.n), col: newAxis(l.d)}
	t.bands = make([]band, t.row.bands)
	t.entries = sync.OnceValue(func() Matrix { return l.Whole().X })
	t.columns = sync.OnceValue(func() Matrix { return t.entries().(*Sparse).Transposed() })
	scratch := make([]Scratch, ops.Threads())
	ops.For(t.row.bands, entryCost*entryCost*l.n, func(worker, r int) {
		first := r << t.row.shift
		b := l.build(first, min(l.n, first+1<<t.row.shift), &scratch[worker])
		t.bands[r] = newBand(b.X.(*Sparse), t.col)
		seen(first, b)
		scratch[worker].Reset()
	})
	for _, b := range t.bands {
		t.count += len(b.values)
	}
	return t
}

// newBand sorts rows into tiles, by counting.
func newBand(h *Sparse, col axis) band {
	n, _ := h.Dims()
	all, shift := h.Index[h.Starts[0]:h.Starts[n]], col.shift&31
	starts, rowOf, colOf, valueOf := make([]int, col.bands+1), make([]uint16, len(all)), make([]uint16, len(all)), make([]float64, len(all))
	for _, j := range all {
		starts[j>>shift+1]++
	}
	for c := range col.bands {
		starts[c+1] += starts[c]
	}
	next := slices.Clone(starts)
	for i := range n {
		index, values := h.Row(i)
		for k, j := range index {
			at := next[j>>shift]
			next[j>>shift]++
			rowOf[at], colOf[at], valueOf[at] = uint16(i), uint16(j&(1<<shift-1)), values[k]
		}
	}
	return band{starts, rowOf, colOf, valueOf}
}

func (t *tiled) Dims() (n, d int) { return t.row.size, t.col.size }
func (t *tiled) Entries() Matrix  { return t.entries() }
func (t *tiled) Columns() Matrix  { return t.columns() }

func (t *tiled) AddProduct(ops dense.Ops, dst, x dense.Matrix) {
	t.sweep(ops, &t.row, &t.col, dst, x, productKernel(dst, x))
}

func (t *tiled) AddTransposed(ops dense.Ops, dst, y dense.Matrix) {
	t.sweep(ops, &t.col, &t.row, dst, y, productKernel(dst, y))
}

func (t *tiled) AddSquares(ops dense.Ops, dst, x []float64) {
	t.sweep(ops, &t.row, &t.col, Vector(dst), Vector(x), (*simd.Scatter).AddSquares)
}

func (t *tiled) AddSquaresTransposed(ops dense.Ops, dst, y []float64) {
	t.sweep(ops, &t.col, &t.row, Vector(dst), Vector(y), (*simd.Scatter).AddSquares)
}

func productKernel(dst, src dense.Matrix) func(*simd.Scatter) {
	if isVector(dst, src) {
		return (*simd.Scatter).Add
	}
	return (*simd.Scatter).AddRows
}

// sweep runs the kernel on every tile, from src along the axis in to dst along the axis out.
func (t *tiled) sweep(ops dense.Ops, out, in *axis, dst, src dense.Matrix, kernel func(*simd.Scatter)) {
	if t.count == 0 || dst.Cols == 0 {
		return
	}
	if dst.Rows != out.size || src.Rows != in.size {
		panic("rows: shapes do not match")
	}
	// The kernels check no bounds; taking the last rows does.
	_, _ = dst.Row(out.size-1), src.Row(in.size - 1)[dst.Cols-1]
	ops.For(out.bands, t.count*(entryCost+2*dst.Cols), func(_, a int) {
		s := simd.Scatter{Dst: dst.Data[(a<<out.shift)*dst.RowStep:], DstStep: dst.RowStep, SrcStep: src.RowStep, Width: dst.Cols}
		for b := range in.bands {
			r, c := a, b
			if out == &t.col {
				r, c = b, a
			}
			band := &t.bands[r]
			if lo, hi := band.starts[c], band.starts[c+1]; lo < hi {
				if s.To, s.From, s.Values = band.row[lo:hi], band.col[lo:hi], band.values[lo:hi]; out == &t.col {
					s.To, s.From = s.From, s.To
				}
				s.Src = src.Data[(b<<in.shift)*src.RowStep:]
				kernel(&s)
			}
		}
	})
}
