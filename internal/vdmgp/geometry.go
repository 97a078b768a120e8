package vdmgp

import (
	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/simd"
)

// geometry is all that a row needs to take the kernel's expectations. It travels in passes.
type geometry struct {
	Centre, Scale  []float64    // a column is standardised as (x − Centre)·Scale; Scale is 0 for a constant one
	Mean, Variance dense.Matrix // of W, K × D, for standardised columns
	Centres        dense.Matrix // m × (2K+1): z, −z²/2 and 1 for each inducing point
	Negated        dense.Matrix // minus the first 2K columns of Centres

	// Pooled gives every row the mean latent variance B. The sum of ψ₂ is then one symmetric
	// product, many times cheaper. That is exact if W is certain, and otherwise close but no bound.
	Pooled  bool
	B       []float64
	Damping dense.Matrix // pooled, m × m: exp(−Σₖ tₖ(zᵢₖ−zⱼₖ)²)
	Gaps    dense.Matrix // not pooled: (zᵢ−zⱼ)² for each pair j ≤ i, row after row
}

func newGeometry(centre, scale []float64, mean, variance, inducing dense.Matrix, pooled bool) *geometry {
	m, k := inducing.Rows, inducing.Cols
	g := &geometry{Centre: centre, Scale: scale, Mean: mean, Variance: variance, Centres: dense.New(m, 2*k+1), Pooled: pooled}
	for i := range m {
		row := g.Centres.Row(i)
		for c := range k {
			z := inducing.At(i, c)
			row[c], row[k+c] = z, -z*z/2
		}
		row[2*k] = 1
	}
	g.Negated = g.Centres.View(0, 0, m, 2*k).Clone()
	g.Negated.Scale(-1)
	if pooled {
		g.pool()
		return g
	}
	g.Gaps = dense.New(pairs(m), k)
	eachPair(m, func(p, i, j int) {
		for c := range k {
			gap := g.Centres.At(i, c) - g.Centres.At(j, c)
			g.Gaps.Set(p, c, gap*gap)
		}
	})
	return g
}

func (g *geometry) pool() {
	g.B = make([]float64, g.dimensions())
	rates := make([]float64, len(g.B))
	for k := range g.B {
		for j, scale := range g.Scale {
			if scale != 0 {
				g.B[k] += g.Variance.At(k, j)
			}
		}
		rates[k] = pairRate(g.B[k])
	}
	g.Damping = g.decay(rates)
}

// pairRate is t = (1 − 1/(1+2b))/4, the rate at which ψ₂ falls with the gap between two inducing points.
func pairRate(b float64) float64 { return b / (2 + 4*b) }

// decay returns exp(−Σₖ rateₖ(zᵢₖ−zⱼₖ)²).
func (g *geometry) decay(rates []float64) dense.Matrix {
	m := g.points()
	out := dense.New(m, m)
	for k, rate := range rates {
		z := column(g.Centres, k)
		squares := make([]float64, m)
		for i := range m {
			simd.SquaredDistances(squares, z[i:i+1], z, m)
			simd.Axpy(out.Row(i), -rate, squares)
		}
	}
	simd.Exp(out.Data, out.Data)
	return out
}

// gram returns the kernel between the inducing points.
func (g *geometry) gram() dense.Matrix { return g.decay(filled(g.dimensions(), 0.5)) }

func (g *geometry) dimensions() int { return g.Mean.Rows }
func (g *geometry) points() int     { return g.Centres.Rows }

func (g *geometry) inducing() dense.Matrix { return g.Centres.View(0, 0, g.points(), g.dimensions()) }

func pairs(m int) int { return m * (m + 1) / 2 }

// eachPair visits the pairs j ≤ i in their stored order.
func eachPair(m int, visit func(p, i, j int)) {
	p := 0
	for i := range m {
		for j := range i + 1 {
			visit(p, i, j)
			p++
		}
	}
}

func filled(n int, value float64) []float64 {
	v := make([]float64, n)
	simd.Fill(v, value)
	return v
}

// column returns a copy of column j.
func column(m dense.Matrix, j int) []float64 {
	v := make([]float64, m.Rows)
	for i := range v {
		v[i] = m.At(i, j)
	}
	return v
}

// band views n whole rows of a contiguous row-major matrix, with exactly their numbers as Data.
func band(m dense.Matrix, from, n int) dense.Matrix {
	return dense.ByRow(n, m.Cols, m.Data[from*m.Cols:(from+n)*m.Cols])
}

// product returns a·b.
func product(ops dense.Ops, a, b dense.Matrix) dense.Matrix {
	c := dense.New(a.Rows, b.Cols)
	ops.Gemm(1, a, b, 0, c)
	return c
}
