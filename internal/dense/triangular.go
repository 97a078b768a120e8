package dense

import (
	"github.com/vgauss/vgauss/internal/parallel"
	"github.com/vgauss/vgauss/internal/simd"
)

// MulLeft sets b = t·b.
func (o Ops) MulLeft(t Triangle, b Matrix) { o.byColumns(Ops.mulLeft, 1, t, b) }

// MulRight sets b = b·t.
func (o Ops) MulRight(b Matrix, t Triangle) { o.MulLeft(t.T(), b.T()) }

// SolveLeft sets b = t⁻¹·b, by substitution.
func (o Ops) SolveLeft(t Triangle, b Matrix) { o.byColumns(Ops.solveLeft, 1, t, b) }

// SolveRight sets b = b·t⁻¹.
func (o Ops) SolveRight(b Matrix, t Triangle) { o.SolveLeft(t.T(), b.T()) }

// columnOp sets b to alpha times a triangular map of b, each column on its own.
type columnOp func(o Ops, alpha float64, t Triangle, b Matrix)

// byColumns gives each thread its own columns of b, or if there are too few, leaves the threads to op's products.
func (o Ops) byColumns(op columnOp, alpha float64, t Triangle, b Matrix) {
	t.mustBe(b.Rows, b.Rows)
	b.mustBe(b.Rows, b.Cols)
	if b.empty() {
		return
	}
	workers := o.workers(b.Rows * b.Rows / 2 * b.Cols)
	if workers == 1 || b.Cols < workers*grain {
		op(o, alpha, t, b)
		return
	}
	o.shareColumns(op, alpha, t, b, workers)
}

func (o Ops) shareColumns(op columnOp, alpha float64, t Triangle, b Matrix, workers int) {
	parts := workers * ceilDiv(b.Cols, workers*2*minWidth)
	parallel.For(workers, parts, func(_, i int) {
		op(o.OneThread(), alpha, t, b.block(span{0, b.Rows}, part(b.Cols, parts, i)))
	})
}

func (o Ops) mulLeft(alpha float64, t Triangle, b Matrix) {
	if t.Rows <= maxDepth {
		o.GemmLeft(alpha, t, b, 0, b)
		return
	}
	first, link, second, i, j := t.halves()
	b1, b2 := b.block(i, span{0, b.Cols}), b.block(j, span{0, b.Cols})
	o.mulLeft(alpha, second, b2)
	o.Gemm(alpha, link, b1, 1, b2)
	o.mulLeft(alpha, first, b1)
}

// solveLeaf is the largest triangle solved in one sweep over packed panels.
const solveLeaf = 8 * grain

func (o Ops) solveLeft(alpha float64, t Triangle, b Matrix) {
	if t.Rows <= solveLeaf {
		o.solvePanels(alpha, t, b)
		return
	}
	first, link, second, i, j := t.halves()
	b1, b2 := b.block(i, span{0, b.Cols}), b.block(j, span{0, b.Cols})
	o.solveLeft(alpha, first, b1)
	o.Gemm(-1, link, b1, alpha, b2)
	o.solveLeft(1, second, b2)
}

// solvePanels copies a tile's width of b at a time into the first-level cache and solves it there.
func (o Ops) solvePanels(alpha float64, t Triangle, b Matrix) {
	_, width := simd.TileSize()
	var space workspace
	if n := t.Rows; t.ColStep > maxDepth && b.Cols > 2*grain {
		step := oddLines(n)
		near := Matrix{Rows: n, Cols: n, RowStep: 1, ColStep: step, Data: space.a.take(&aPool, n*step)}
		copyScaled(near, t.Matrix, nil)
		t.Matrix = near
	}
	panel := Matrix{Rows: b.Rows, RowStep: width, ColStep: 1, Data: space.b.take(&bPool, b.Rows*width)}
	for j := 0; j < b.Cols && !o.Stopped(); j += width {
		strip := b.block(span{0, b.Rows}, span{j, min(b.Cols, j+width)})
		panel.Cols = strip.Cols
		copyScaled(panel, strip, nil)
		substitute(alpha, t, panel)
		copyScaled(strip, panel, nil)
	}
	space.release()
}

// substitute sets panel = alpha·t⁻¹·panel, a tile at a time.
func substitute(alpha float64, t Triangle, panel Matrix) {
	height, _ := simd.TileSize()
	n, step := t.Rows, panel.RowStep
	tile := simd.Tile{Cols: panel.Cols, ARowStep: t.RowStep, AColStep: t.ColStep, BStep: step, CStep: step, Alpha: -1, Beta: alpha}
	for done := 0; done < n; done += height {
		tile.Rows, tile.Depth = min(height, n-done), done
		row, solved := done, 0
		if t.shape == upper {
			row, solved = n-done-tile.Rows, n-done
		}
		tile.C = panel.Data[row*step:]
		if done > 0 {
			tile.A, tile.B = t.Data[row*t.RowStep+solved*t.ColStep:], panel.Data[solved*step:]
			tile.Next = tile.A
			tile.Multiply()
		} else if alpha != 1 {
			simd.Scale(tile.C[:tile.Rows*step], alpha, tile.C)
		}
		tile.A = t.Data[row*(t.RowStep+t.ColStep):]
		tile.Substitute(t.shape == upper)
	}
}
