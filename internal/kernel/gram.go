package kernel

import (
	"context"

	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/parallel"
	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/internal/simd"
)

// Gram is the covariance matrix K of a set of observations. Its methods take row-major matrices,
// use the context's threads, which never change a result, and leave rubbish once it is cancelled.
type Gram struct {
	Kernel *Kernel
	X      dense.Matrix
	Jitter float64 // the diagonal is multiplied by 1 + Jitter
	Smooth bool    // Fill leaves out white terms
}

// tileSize is the side of the squares of K that are worked on at a time.
const tileSize = 256

func (g Gram) tiles() int { return (g.X.Rows + tileSize - 1) / tileSize }

func (g Gram) span(tile int) (from, to int) {
	return tile * tileSize, min((tile+1)*tileSize, g.X.Rows)
}

// each calls use for every tile of points, with the kernel prepared for them.
func (g Gram) each(ctx context.Context, use func(tile int, p Panel, scratch *rows.Scratch)) {
	parallel.For(parallel.Threads(ctx), g.tiles(), func(_, tile int) {
		if ctx.Err() == nil {
			scratch := rows.BorrowScratch()
			defer scratch.Release()
			use(tile, g.panel(tile, scratch), scratch)
		}
	})
}

func (g Gram) panel(tile int, scratch *rows.Scratch) Panel {
	from, to := g.span(tile)
	return g.Kernel.Against(g.X.View(from, 0, to-from, g.X.Cols), scratch)
}

// Fill sets the lower triangle of dst to that of K.
func (g Gram) Fill(ctx context.Context, dst dense.Matrix) {
	g.each(ctx, func(tile int, p Panel, scratch *rows.Scratch) {
		from, to := g.span(tile)
		variances := scratch.Floats(to - from)
		p.variances(variances)
		for j, v := range variances {
			dst.Set(from+j, from+j, v*(1+g.Jitter))
		}
		past := 0 // the diagonal
		if g.Smooth {
			past = 1
		}
		for i := from + 1 - past; i < g.X.Rows; i++ {
			p.row(dst.Row(i)[from:min(i+past, to)], g.X.Row(i))
		}
	})
}

// Gradient returns the gradient of ½ tr[(ααᵀ − R)·K], reading the lower triangle of r.
func (g Gram) Gradient(ctx context.Context, alpha []float64, r dense.Matrix) []float64 {
	parts := dense.New(g.tiles(), len(g.Kernel.Parameters))
	g.each(ctx, func(tile int, p Panel, scratch *rows.Scratch) {
		from, to := g.span(tile)
		q, dθ := scratch.Floats(to-from), scratch.Floats(parts.Cols)
		clear(dθ)
		for j := range q {
			q[j] = (alpha[from+j]*alpha[from+j] - r.At(from+j, from+j)) * (1 + g.Jitter) / 2
		}
		p.varianceGradient(dθ, q)
		for i := from + 1; i < g.X.Rows; i++ {
			q := q[:min(i, to)-from]
			simd.Scale(q, alpha[i], alpha[from:])
			simd.Sub(q, q, r.Row(i)[from:])
			p.rowGradient(dθ, nil, q, g.X.Row(i))
		}
		copy(parts.Row(tile), dθ)
	})
	gradient := make([]float64, parts.Cols)
	for tile := range parts.Rows {
		simd.Add(gradient, gradient, parts.Row(tile))
	}
	return gradient
}

// Tangents returns the matrix whose column p is (∂K/∂θₚ)·v.
func (g Gram) Tangents(ctx context.Context, v []float64) dense.Matrix {
	tangents := dense.New(g.X.Rows, len(g.Kernel.Parameters))
	g.each(ctx, func(tile int, _ Panel, scratch *rows.Scratch) {
		first, last := g.span(tile)
		for other := range g.tiles() {
			scratch.Reset()
			from, to := g.span(other)
			p, q := g.panel(other, scratch), scratch.Floats(to-from)
			copy(q, v[from:to])
			for i := first; i < last; i++ {
				if other != tile {
					p.rowGradient(tangents.Row(i), nil, q, g.X.Row(i))
					continue
				}
				clear(q)
				q[i-from] = v[i] * (1 + g.Jitter)
				p.varianceGradient(tangents.Row(i), q)
				copy(q, v[from:to])
				q[i-from] = 0
				p.rowGradient(tangents.Row(i), nil, q, g.X.Row(i))
			}
		}
	})
	return tangents
}
