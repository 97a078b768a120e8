package solve

import (
	"encoding/gob"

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
	gram    []float64 // Hᵀ·diag(λ)·H: as planes in a reply, and packed once assembled
	slope   []float64 // Hᵀa
	totals  *[4]float64
	further []float64
}

func sumsSize(planes, d, further int) int { return planes + d + 4 + further }

func viewSums(reply []float64, planes, d int) sums {
	rest := reply[planes:]
	return sums{reply[:planes], rest[:d], (*[4]float64)(rest[d:]), rest[d+4:]}
}

// The totals of a sitePass.
const (
	totalValue = iota // ΣI
	totalTrace        // Σ λ·hᵀSh
)

// sitePass sums a term's sites at q. The further sums are the gradient in the site's parameters.
type sitePass struct {
	Layout     passLayout
	Rule       site.Rule
	Site       site.Site
	Mean       []float64
	Covariance *outputCovariance // nil if the rule needs no variances
}

func (p *sitePass) Size() int { return sumsSize(p.Layout.planeSize(), len(p.Mean), p.Site.NumFree()) }

func (p *sitePass) Add(reply []float64, b *rows.Block, scratch *rows.Scratch) {
	n, out := b.Len(), viewSums(reply, p.Layout.planeSize(), len(p.Mean))
	mean, variance, located := scratch.Floats(n), scratch.Floats(n), p.Layout.locate(b.X, scratch)
	rows.Mul(mean, b.X, p.Mean)
	if p.Covariance != nil {
		located.covariances(dense.ByRow(1, n, variance), p.Covariance)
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
	located.addGram(out.gram, terms.Curvature)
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
	Layout  layout
	Columns int
	Centre  []float64 // nil means zeros
	Wild    Wild
}

func (p *squaresPass) Size() int {
	return sumsSize(p.Layout.planeSize(), p.Columns, site.SummarySize(p.Site))
}

func (p *squaresPass) Add(reply []float64, b *rows.Block, scratch *rows.Scratch) {
	out := viewSums(reply, p.Layout.planeSize(), p.Columns)
	if p.Wild.Limited != nil {
		tamed := *b
		tamed.Weight = b.FillWeights(scratch.Floats(b.Len()))
		p.Wild.discount(tamed.Weight, b.X, scratch)
		b = &tamed
	}
	precision := addStandIns(out, p.Site, b, p.Centre, scratch)
	if p.Site.NumFree() > 0 || p.Site.Traits().Scaled {
		p.Site.Summarize(out.further, b.Y, b.Trials, b.Weight, b.Offset)
	}
	p.Layout.locate(b.X, scratch).addGram(out.gram, precision)
}

// addStandIns adds the slope and the totals of a squaresPass, and returns the rows' precisions.
func addStandIns(out sums, s site.Site, b *rows.Block, centre []float64, scratch *rows.Scratch) []float64 {
	n := b.Len()
	residual, precision, slope := scratch.Floats(n), scratch.Floats(n), scratch.Floats(n)
	standIn(s, b, residual, precision)
	if centre != nil {
		rows.Mul(slope, b.X, centre)
		simd.Sub(residual, residual, slope)
	}
	simd.Mul(slope, precision, residual)

	out.totals[totalSquares] += simd.Dot(slope, residual)
	out.totals[totalWeight] += simd.Sum(precision)
	if b.Extra != nil {
		out.totals[totalExtra] += simd.Dot(precision, b.Extra)
	}
	out.totals[totalTargets] += float64(len(b.Y))
	rows.AddMulT(out.slope, b.X, slope)
	return precision
}
