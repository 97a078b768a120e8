package rows

import (
	"math/bits"
	"sync"

	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/simd"
)

// tiled holds sparse rows as a grid of tiles, each a list of entries (compressed sparse blocks; Buluç et al. 2009). A tile
// reads and writes only short runs of the two vectors, which stay in cache however large the matrix is. One copy serves
// both products, and a thread that owns a band of tiles owns its part of the result.
type tiled struct {
	*Sparse
	row, col axis
	starts   []int // tile (r, c) holds entries [starts[t], starts[t+1]), with t = r·col.bands + c
	values   []float64
	columns  func() Matrix
}

// axis is how the rows, or the columns, are cut into bands.
type axis struct {
	size, bands int
	shift       int      // a band is 1<<shift long
	stride      int      // between the tile numbers of neighbouring bands
	within      []uint16 // each entry's place in its band
}

func newAxis(size, entries int) axis {
	// Enough bands to share among threads, each no longer than the second-level cache holds.
	const wanted, shortest, longest = 8, 8, 15
	shift := min(max(bits.Len(uint(size/wanted))-1, shortest), longest)
	return axis{size: size, bands: (size + 1<<shift - 1) >> shift, shift: shift, stride: 1, within: make([]uint16, entries)}
}

func (a *axis) band(b int) (from, to int) { return b << a.shift, min(a.size, (b+1)<<a.shift) }

func newTiled(ops dense.Ops, h *Sparse) *tiled {
	n, d := h.Dims()
	entries := h.Starts[n] - h.Starts[0]
	t := &tiled{Sparse: h, row: newAxis(n, entries), col: newAxis(d, entries), values: make([]float64, entries)}
	t.row.stride = t.col.bands
	t.starts = make([]int, t.row.bands*t.col.bands+1)
	t.starts[len(t.starts)-1] = entries
	t.columns = sync.OnceValue(func() Matrix { return h.Transposed() })
	ops.For(t.row.bands, entryCost*entries, func(_, r int) { t.fillBand(r) })
	return t
}

// entryCost is the time that one sparse entry takes, in dense multiply-adds.
const entryCost = 16

// fillBand sorts a band of rows into its tiles, by counting.
func (t *tiled) fillBand(r int) {
	from, to := t.row.band(r)
	shift, next := t.col.shift&31, make([]int, t.col.bands)
	for _, j := range t.Index[t.Starts[from]:t.Starts[to]] {
		next[j>>shift]++
	}
	at := t.Starts[from] - t.Starts[0]
	for c, count := range next {
		next[c], at = at, at+count
	}
	copy(t.starts[r*t.col.bands:], next)
	rowOf, colOf, valueOf := t.row.within, t.col.within, t.values
	for i := from; i < to; i++ {
		index, values := t.Row(i)
		for k, j := range index {
			at := next[j>>shift]
			next[j>>shift]++
			rowOf[at], colOf[at], valueOf[at] = uint16(i-from), uint16(j&(1<<shift-1)), values[k]
		}
	}
}

func (t *tiled) Entries() Matrix { return t.Sparse }
func (t *tiled) Columns() Matrix { return t.columns() }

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
	if len(t.values) == 0 || dst.Cols == 0 {
		return
	}
	if dst.Rows != out.size || src.Rows != in.size {
		panic("rows: shapes do not match")
	}
	// The kernels check no bounds; taking the last rows does.
	_, _ = dst.Row(out.size-1), src.Row(in.size - 1)[dst.Cols-1]
	ops.For(out.bands, len(t.values)*(entryCost+2*dst.Cols), func(_, a int) {
		s := simd.Scatter{Dst: dst.Data[(a<<out.shift)*dst.RowStep:], DstStep: dst.RowStep, SrcStep: src.RowStep, Width: dst.Cols}
		for b := range in.bands {
			tile := a*out.stride + b*in.stride
			if lo, hi := t.starts[tile], t.starts[tile+1]; lo < hi {
				s.To, s.From, s.Values = out.within[lo:hi], in.within[lo:hi], t.values[lo:hi]
				s.Src = src.Data[(b<<in.shift)*src.RowStep:]
				kernel(&s)
			}
		}
	})
}
