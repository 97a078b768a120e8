package vdmgp

import (
	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/internal/simd"
)

const (
	tileRows = 128   // keeps a tile's matrices in the first-level cache or near it
	farthest = 1e100 // inputs are clamped here, so that their squares stay finite
)

// tile holds the latent coordinates of a few rows. In every matrix a data row is a column, so that
// vector operations run along the rows.
type tile struct {
	*geometry
	scratch    *rows.Scratch
	n          int
	x, squares dense.Matrix // D × n, standardised; no squares if pooled
	a, b       dense.Matrix // K × n
}

// eachTile cuts n rows into tiles. Whatever visit takes from the scratch lasts for that call.
func eachTile(n int, visit func(from, to int, scratch *rows.Scratch)) {
	scratch := rows.BorrowScratch()
	defer scratch.Release()
	for from := 0; from < n; from += tileRows {
		visit(from, min(n, from+tileRows), scratch)
		scratch.Reset()
	}
}

// transposed copies rows [from, to) of h into the columns of a matrix.
func transposed(h rows.Matrix, from, to int, scratch *rows.Scratch) dense.Matrix {
	_, d := h.Dims()
	x := scratch.Matrix(d, to-from)
	if full, ok := h.(rows.Dense); ok {
		x.CopyFrom(full.View(from, 0, to-from, d).T())
		return x
	}
	byRow := scratch.Matrix(to-from, d)
	byRow.Zero()
	for i := range byRow.Rows {
		h.AddRow(byRow.Row(i), from+i, 1)
	}
	x.CopyFrom(byRow.T())
	return x
}

// standardize sets x and squares from raw, which x may be. squares may have one row, which is then only workspace.
func standardize(x, squares, raw dense.Matrix, centre, scale []float64) {
	for j, s := range scale {
		simd.Standardize(x.Row(j), squares.Row(j%squares.Rows), raw.Row(j), s, -s*centre[j], farthest)
	}
}

func (g *geometry) tile(h rows.Matrix, from, to int, scratch *rows.Scratch) tile {
	t := tile{geometry: g, scratch: scratch, n: to - from}
	var raw dense.Matrix
	if full, ok := h.(rows.Dense); ok && full.RowStep == 1 {
		t.x, raw = t.matrix(full.Cols), full.View(from, 0, t.n, full.Cols).T()
	} else {
		raw = transposed(h, from, to, scratch)
		t.x = raw
	}
	if g.Pooled {
		t.squares = t.matrix(1)
	} else {
		t.squares = t.matrix(raw.Rows)
	}
	standardize(t.x, t.squares, raw, g.Centre, g.Scale)
	t.a, t.b = t.matrix(g.dimensions()), t.matrix(g.dimensions())
	dense.Serial.Gemm(1, g.Mean, t.x, 0, t.a)
	if !g.Pooled {
		dense.Serial.Gemm(1, g.Variance, t.squares, 0, t.b)
	}
	for k, b := range g.B {
		simd.Fill(t.b.Row(k), b)
	}
	return t
}

func (t *tile) matrix(n int) dense.Matrix { return t.scratch.Matrix(n, t.n) }
func (t *tile) vector() []float64         { return t.scratch.Floats(t.n) }

func (t *tile) zeros(n int) dense.Matrix {
	m := t.matrix(n)
	clear(m.Data)
	return m
}

// bumps is log Bᵢ = Σₖ [log(pₖ)/(2s) − pₖ(aₖ − zᵢₖ)²/2] with p = 1/(1 + s·b), for a stretch s.
// With s = 1, B is ψ₁. With s = 2, ψ₂[i,j] = Bᵢ·Bⱼ·exp(−Σₖ tₖ(zᵢₖ−zⱼₖ)²); see pairRate.
type bumps struct {
	stretch  float64
	features dense.Matrix // (2K+1) × n: p·a, p and the part free of z; log B = Centres·features
	values   dense.Matrix // m × n: B or log B
}

func (t *tile) bumps(stretch float64) bumps {
	u, k := t.features(stretch), t.dimensions()
	clear(u.values.Data)
	simd.ExpLessProduct(u.values.Data, u.features.Row(2*k), u.values.Data, t.Negated.Data, band(u.features, 0, 2*k).Data)
	return u
}

func (t *tile) logBumps(stretch float64) bumps {
	u := t.features(stretch)
	dense.Serial.Gemm(1, t.Centres, u.features, 0, u.values)
	return u
}

// features returns bumps whose values are yet to be filled.
func (t *tile) features(stretch float64) bumps {
	k := t.dimensions()
	u := bumps{stretch, t.matrix(2*k + 1), t.matrix(t.points())}
	rest, product := u.features.Row(2*k), t.vector()
	clear(rest)
	simd.Fill(product, 1)
	for c := range k {
		simd.BlurBump(u.features.Row(k+c), u.features.Row(c), product, rest, t.a.Row(c), t.b.Row(c), stretch)
	}
	// One logarithm serves all dimensions. A product that underflows leaves B negligible, as it should.
	simd.Clamp(product, product, 1e-300, 1)
	simd.Log(product, product)
	simd.Axpby(rest, 0.5/stretch, product, -0.5)
	return u
}

func (u bumps) precision() dense.Matrix {
	return band(u.features, u.features.Rows/2, u.features.Rows/2)
}

// slopes is the gradient of a sum over rows, as views of a reply.
type slopes struct {
	mean, variance dense.Matrix // K × D; if pooled, the first column of variance is the gradient in B
	centres        dense.Matrix // m × 2K
	site           []float64
}

func (g *geometry) slopesSize(free int) int {
	return 2*g.dimensions()*(len(g.Scale)+g.points()) + free
}

func (g *geometry) slopes(reply []float64, free int) slopes {
	k, d, m := g.dimensions(), len(g.Scale), g.points()
	return slopes{
		dense.ByRow(k, d, reply[:k*d]), dense.ByRow(k, d, reply[k*d:2*k*d]),
		dense.ByRow(m, 2*k, reply[2*k*d:2*k*(d+m)]), reply[2*k*(d+m):][:free],
	}
}

// addSlopes carries the gradient in log B, which is weight[i,n]·factor[n], to the centres, a and b.
func (t *tile) addSlopes(u bumps, weight dense.Matrix, factor []float64, out slopes, da, db dense.Matrix) {
	k := t.dimensions()
	weight.T().ScaleRows(factor)
	dense.Serial.Gemm(1, weight, band(u.features, 0, 2*k).T(), 1, out.centres)
	sums := t.matrix(2*k + 1)
	dense.Serial.Gemm(1, t.Centres.T(), weight, 0, sums)
	for c := range k { // the sums are Σωz, −Σωz²/2 and Σω
		simd.PullBump(da.Row(c), db.Row(c), t.a.Row(c), u.features.Row(k+c), sums.Row(2*k), sums.Row(c), sums.Row(k+c), u.stretch)
	}
}

// pullProjection carries the gradients in a and b to those in the mean and variance of W.
func (t *tile) pullProjection(da, db dense.Matrix, out slopes) {
	dense.Serial.Gemm(1, da, t.x.T(), 1, out.mean)
	if !t.Pooled {
		dense.Serial.Gemm(1, db, t.squares.T(), 1, out.variance)
		return
	}
	for k := range db.Rows {
		out.variance.Row(k)[0] += simd.Sum(db.Row(k))
	}
}
