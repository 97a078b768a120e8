package dense

import (
	"github.com/vgauss/vgauss/internal/parallel"
	"github.com/vgauss/vgauss/internal/simd"
)

// Block sizes. A block of b, packed, stays in the second-level cache while a few rows of a at a time, in the first
// level, sweep across it.
const (
	maxDepth  = 256        // rows in a block of b
	minWidth  = 11 * grain // columns in a block of b of full depth; at least maxDepth
	maxWidth  = 84 * grain // columns in a shallow one
	chunkRows = 2 * grain  // rows of a packed at a time
	nearby    = 4096       // a matrix spread over no more elements than this gains nothing from packing
)

// product describes c = alpha·a·diag(weight)·b + beta·c, where a triangular shape leaves part of a matrix unused.
//
// An element of c is summed in the order of the inner index, in blocks that depend on the depth alone, and so has the
// same bits however c is divided among threads.
//
// When a or b is a triangle of order at most maxDepth, c may be the other factor: both are packed before c is written.
type product struct {
	a, b, c                Matrix
	alpha, beta            float64
	weight                 []float64
	aShape, bShape, cShape shape
	squares                bool // instead add each column's sum of squares to the first row of c
}

func (o Ops) multiply(p *product) {
	m, n, depth := p.c.Rows, p.c.Cols, p.a.Cols
	p.a.mustBe(m, depth)
	p.b.mustBe(depth, n)
	p.c.mustBe(m, n)
	if p.c.empty() {
		return
	}
	if p.c.ColStep != 1 {
		p.a, p.b, p.c = p.b.T(), p.a.T(), p.c.T()
		p.aShape, p.bShape, p.cShape = -p.bShape, -p.aShape, -p.cShape
	}
	if depth == 0 {
		p.scaleResult()
	} else if workers := o.workers(p.work()); workers > 1 {
		o.share(*p, workers)
	} else {
		o.multiplyPart(p, span{0, p.c.Rows}, span{0, p.c.Cols})
	}
}

func (p *product) triangularFactor() bool { return p.aShape != full || p.bShape != full }

// work estimates the cost in multiply-adds, counting the traffic of thin products.
func (p *product) work() int {
	work := (p.c.Rows + 8) * (p.c.Cols + 8) * (p.a.Cols + 8)
	if p.triangularFactor() || p.cShape != full {
		return work / 2
	}
	return work
}

func (p *product) scaleResult() {
	for i := range p.c.Rows {
		cols := p.cShape.cols(span{i, i + 1}, span{0, p.c.Cols})
		row := p.c.Data[i*p.c.RowStep:][cols.lo:cols.hi]
		if p.beta == 0 {
			clear(row)
		} else {
			simd.Scale(row, p.beta, row)
		}
	}
}

// share gives each thread rectangles of c. They pack for themselves and never wait for each other.
func (o Ops) share(p product, workers int) {
	rowParts, colParts := p.grid(workers)
	parallel.For(workers, rowParts*colParts, func(_, i int) {
		col := i / rowParts
		if p.cShape == upper {
			col = colParts - 1 - col // longest first
		}
		o.multiplyPart(&p, part(p.c.Rows, rowParts, i%rowParts), part(p.c.Cols, colParts, col))
	})
}

// grid cuts c into enough rectangles to keep the workers evenly busy. A triangular factor is never cut.
func (p *product) grid(workers int) (rowParts, colParts int) {
	m, n := p.c.Rows, p.c.Cols
	switch {
	case p.aShape != full:
		return 1, workers
	case p.bShape != full:
		return workers, 1
	case p.cShape != full:
		return 1, max(3*workers, ceilDiv(n, minWidth))
	}
	rowParts, colParts = 1, ceilDiv(n, blockWidth(min(p.a.Cols, maxDepth)))
	for rowParts*colParts%workers != 0 && rowParts*colParts < 8*workers {
		if m/rowParts > 2*n/colParts {
			rowParts++
		} else {
			colParts++
		}
	}
	return rowParts, colParts
}

func blockWidth(depth int) int {
	return min(maxWidth, max(minWidth, minWidth*maxDepth/depth/grain*grain))
}

// multiplyPart computes one rectangle of c on the calling goroutine.
func (o Ops) multiplyPart(p *product, rows, cols span) {
	if rows.len() <= 0 || cols.len() <= 0 {
		return
	}
	depth := p.a.Cols
	step := depth
	if depth > maxDepth && !p.squares {
		step = ceilDiv(ceilDiv(depth, ceilDiv(depth, maxDepth)), simd.MaxTileRows) * simd.MaxTileRows
	}
	strips := 1
	if cols.len() > minWidth {
		strips = ceilDiv(cols.len(), blockWidth(step))
	}
	var space workspace
	for s := range strips {
		strip := part(cols.len(), strips, s)
		strip = span{cols.lo + strip.lo, cols.lo + strip.hi}
		for k := 0; k < depth; k += step {
			o.multiplyBlock(p, &space, rows, strip, span{k, min(depth, k+step)})
		}
	}
	space.release()
}

// multiplyBlock adds the terms in inner to a rectangle of c.
func (o Ops) multiplyBlock(p *product, space *workspace, rows, cols, inner span) {
	cols = p.bShape.cols(inner, cols)
	rows = p.cShape.rows(cols, p.aShape.rows(inner, rows))
	if rows.len() <= 0 || cols.len() <= 0 || o.Stopped() {
		return
	}
	b := p.packB(space, inner, cols, rows.len())
	for i := rows.lo; i < rows.hi && !o.Stopped(); i += chunkRows {
		chunk := span{i, min(rows.hi, i+chunkRows)}
		terms := p.aShape.cols(chunk, inner)
		p.multiplyChunk(p.packA(space, chunk, terms, cols.len()), &b, chunk, terms)
	}
}

// multiplyChunk runs the tiles for a, which holds the given rows and terms of p.a.
func (p *product) multiplyChunk(a Matrix, b *panels, chunk, terms span) {
	height, width := simd.TileSize()
	tile := simd.Tile{ARowStep: a.RowStep, AColStep: a.ColStep, BStep: b.rowStep, CStep: p.c.RowStep, Alpha: p.alpha}
	for i := chunk.lo; i < chunk.hi; i += height {
		rows := span{i, min(chunk.hi, i+height)}
		wanted := p.cShape.cols(rows, b.cols)
		needed := p.aShape.cols(rows, span{0, p.a.Cols})
		tile.Rows = rows.len()
		ahead := height * a.RowStep
		for j, panel := b.cols.lo, 0; j < wanted.hi; j, panel = j+width, panel+b.panelStep {
			cols := span{j, j + width}.within(wanted)
			all := p.bShape.rows(cols, needed)
			inner := all.within(terms)
			if cols.len() <= 0 || inner.len() <= 0 {
				continue
			}
			tile.Cols, tile.Depth, tile.Beta = cols.len(), inner.len(), 1
			if inner.lo == all.lo {
				tile.Beta = p.beta
			}
			tile.A = a.Data[(i-chunk.lo)*a.RowStep+(inner.lo-terms.lo)*a.ColStep:]
			// The tiles of these rows fetch the next rows of a, one each.
			if tile.Next = tile.A; ahead < len(tile.A) {
				tile.Next, ahead = tile.A[ahead:], ahead+a.RowStep
			}
			tile.B = b.data[panel+(inner.lo-b.firstRow)*b.rowStep+cols.lo-j:]
			tile.C = p.c.Data[i*p.c.RowStep+cols.lo:]
			switch {
			case p.squares:
				tile.AddSquares()
			case p.cShape != full && cols.lo <= i && i < cols.hi:
				multiplyAcrossDiagonal(&tile, i-cols.lo, p.cShape)
			default:
				tile.Multiply()
			}
		}
	}
}

// multiplyAcrossDiagonal runs a tile that meets the diagonal at the given column, and puts back what lay beyond it.
func multiplyAcrossDiagonal(tile *simd.Tile, column int, s shape) {
	c, rowStep, colStep := tile.C[column:], tile.CStep, 1
	if s == upper {
		rowStep, colStep = colStep, rowStep
	}
	var saved [simd.MaxTileRows * (simd.MaxTileRows - 1) / 2]float64
	n := 0
	for j := 1; j < tile.Rows; j++ {
		for i := range j {
			saved[n] = c[i*rowStep+j*colStep]
			n++
		}
	}
	tile.Multiply()
	n = 0
	for j := 1; j < tile.Rows; j++ {
		for i := range j {
			c[i*rowStep+j*colStep] = saved[n]
			n++
		}
	}
}
