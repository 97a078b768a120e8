package solve

import (
	"encoding/gob"

	"github.com/vgauss/vgauss/internal/covar"
	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/internal/simd"
	"github.com/vgauss/vgauss/site"
)

func init() {
	gob.Register(&sitePass{})
	gob.Register(&squaresPass{})
}

// sums views the reply to a pass.
type sums struct {
	gram    dense.Matrix // Hᵀ·diag(λ)·H, in the lower triangle
	slope   []float64    // Hᵀa
	totals  *[4]float64
	further []float64
}

func sumsSize(p packing, further int) int { return p.size() + p.D + 4 + further }

func viewSums(reply []float64, p packing) sums {
	rest := reply[p.size():]
	return sums{p.view(reply), rest[:p.D], (*[4]float64)(rest[p.D:]), rest[p.D+4:]}
}

// The totals of a sitePass.
const (
	totalValue = iota // ΣI
	totalTrace        // Σ λ·hᵀSh
)

// sitePass sums a term's sites at q. The further sums are the gradient in the site's parameters.
type sitePass struct {
	Packing    packing
	Rule       site.Rule
	Site       site.Site
	Mean       []float64
	Covariance covar.Covariance // nil if the rule needs no variances
}

func (p *sitePass) Size() int { return sumsSize(p.Packing, p.Site.NumFree()) }

func (p *sitePass) Add(reply []float64, b *rows.Block, scratch *rows.Scratch) {
	n, out := b.Len(), viewSums(reply, p.Packing)
	mean, variance := scratch.Floats(n), scratch.Floats(n)
	rows.Mul(mean, b.X, p.Mean)
	if p.Covariance != nil {
		p.Covariance.Variances(variance, b.X, scratch)
	} else {
		clear(variance)
	}
	b.Shift(mean, variance)
	terms := scratchTerms(scratch, n)
	terms.Gradient = out.further
	p.Rule.Apply(p.Site, observe(b, mean, variance), terms)

	out.totals[totalValue] += simd.Sum(terms.Value)
	if b.Extra != nil {
		simd.Sub(variance, variance, b.Extra)
	}
	out.totals[totalTrace] += simd.Dot(terms.Curvature, variance)
	rows.AddMulT(out.slope, b.X, terms.Slope)
	p.Packing.addGram(out.gram, b.X, terms.Curvature)
}

func scratchTerms(scratch *rows.Scratch, n int) site.Terms {
	return site.Terms{Value: scratch.Floats(n), Slope: scratch.Floats(n), Curvature: scratch.Floats(n)}
}

// The totals of a squaresPass.
const (
	totalSquares = iota // Σ precision·residual²
	totalWeight         // Σ precision
	totalExtra          // Σ precision·Extra
	totalTargets        // the number of rows that have one
)

// squaresPass sums the least-squares problem of a term's stand-ins, with the residuals taken at
// Centre. The further sums are the site's summary of the rows.
type squaresPass struct {
	Site    site.Site
	Packing packing
	Centre  []float64 // nil means zeros
}

func (p *squaresPass) Size() int { return sumsSize(p.Packing, site.SummarySize(p.Site)) }

func (p *squaresPass) Add(reply []float64, b *rows.Block, scratch *rows.Scratch) {
	n, out := b.Len(), viewSums(reply, p.Packing)
	residual, precision, slope := scratch.Floats(n), scratch.Floats(n), scratch.Floats(n)
	standIn(p.Site, b, residual, precision)
	if p.Centre != nil {
		rows.Mul(slope, b.X, p.Centre)
		simd.Sub(residual, residual, slope)
	}
	simd.Mul(slope, precision, residual)

	out.totals[totalSquares] += simd.Dot(slope, residual)
	out.totals[totalWeight] += simd.Sum(precision)
	if b.Extra != nil {
		out.totals[totalExtra] += simd.Dot(precision, b.Extra)
	}
	out.totals[totalTargets] += float64(len(b.Y))
	if p.Site.NumFree() > 0 || p.Site.Traits().Scaled {
		p.Site.Summarize(out.further, b.Y, b.Trials, b.Weight, b.Offset)
	}
	rows.AddMulT(out.slope, b.X, slope)
	p.Packing.addGram(out.gram, b.X, precision)
}
