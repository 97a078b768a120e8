package dense

import (
	"sync"
	"unsafe"

	"github.com/vgauss/vgauss/internal/simd"
)

// workspace is one goroutine's room for packed factors. It touches the pool only when something is packed.
type workspace struct{ a, b buffer }

func (w *workspace) release() {
	w.a.release(&aPool)
	w.b.release(&bPool)
}

// buffer is scratch memory borrowed from a pool.
type buffer struct{ data *[]float64 }

var aPool, bPool sync.Pool

// take returns n elements that start on a cache line. They hold rubbish.
func (b *buffer) take(pool *sync.Pool, n int) []float64 {
	const line = 8
	if b.data == nil {
		if b.data, _ = pool.Get().(*[]float64); b.data == nil {
			b.data = new([]float64)
		}
	}
	if len(*b.data) < n+line {
		*b.data = make([]float64, n+n/4+line)
	}
	skip := -uintptr(unsafe.Pointer(&(*b.data)[0])) / 8 % line
	return (*b.data)[skip:][:n]
}

func (b *buffer) release(pool *sync.Pool) {
	if b.data != nil {
		pool.Put(b.data)
	}
}

// panels is a block of b, cut into strips as wide as a tile.
type panels struct {
	data               []float64
	rowStep, panelStep int
	firstRow           int
	cols               span
}

// packB prepares a block of b for so many rows of a, using it where it lies if a copy would not pay.
func (p *product) packB(space *workspace, inner, cols span, rows int) panels {
	height, width := simd.TileSize()
	b := p.b.block(inner, cols)
	if b.ColStep == 1 && p.weight == nil && !p.triangularFactor() && (rows <= height || b.Rows*b.RowStep <= nearby) {
		return panels{b.Data, b.RowStep, width, inner.lo, cols}
	}
	step := min(width, ceilDiv(b.Cols, height)*height)
	data := space.b.take(&bPool, ceilDiv(b.Cols, width)*step*b.Rows)
	for j, at := cols.lo, 0; j < cols.hi; j, at = j+width, at+step*b.Rows {
		strip := span{j, min(cols.hi, j+width)}
		used := p.bShape.rows(strip, inner)
		if used.len() <= 0 {
			continue
		}
		var weight []float64
		if p.weight != nil {
			weight = p.weight[used.lo:used.hi]
		}
		panel := Matrix{Rows: used.len(), Cols: strip.len(), RowStep: step, ColStep: 1, Data: data[at+(used.lo-inner.lo)*step:]}
		copyScaled(panel, p.b.block(used, strip), weight)
		p.bShape.clearOutside(panel, used.lo-j)
	}
	return panels{data, step, step * b.Rows, inner.lo, cols}
}

// packA returns a block of a for so many columns of b. The kernel reads it with any steps, so it is copied only for
// a triangular product or to gather columns that lie far apart.
func (p *product) packA(space *workspace, rows, terms span, cols int) Matrix {
	a := p.a.block(rows, terms)
	spreads := a.ColStep < maxDepth && a.ColStep%64 != 0 // over few pages and many sets of the cache
	if !p.triangularFactor() && (spreads || a.Cols*a.ColStep <= nearby || cols <= grain/2) {
		return a
	}
	packed := a
	if a.ColStep == 1 {
		packed.RowStep = oddLines(a.Cols)
	} else {
		packed.ColStep = oddLines(a.Rows)
	}
	packed.Data = space.a.take(&aPool, (a.Rows-1)*packed.RowStep+(a.Cols-1)*packed.ColStep+1)
	copyScaled(packed, a, nil)
	p.aShape.clearOutside(packed, rows.lo-terms.lo)
	return packed
}

// oddLines rounds n elements up to an odd number of cache lines, a step that spreads over all the cache's sets.
func oddLines(n int) int { return (n+7)&^7 | 8 }

// copyScaled sets dst = diag(scale)·src. A scale that is not nil needs dst to have contiguous rows.
func copyScaled(dst, src Matrix, scale []float64) {
	if dst.ColStep != 1 {
		dst, src = dst.T(), src.T()
	}
	if src.ColStep == 1 {
		simd.CopyRows(dst.Data, dst.RowStep, src.Data, src.RowStep, dst.Rows, dst.Cols, scale)
	} else {
		simd.Transpose(dst.Data, dst.RowStep, src.Data, src.ColStep, dst.Rows, dst.Cols, scale)
	}
}
