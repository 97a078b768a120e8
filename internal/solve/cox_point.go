package solve

import (
	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/internal/simd"
	"github.com/vgauss/vgauss/site"
)

// atPoint returns the log partial likelihood at a known f, with the prior of its level, and each log Rₛ. It fills the slope.
func (p *partial) atPoint(slope, f []float64, scratch *rows.Scratch) (value float64, logTotal []float64) {
	risk, total, rate := scratch.Floats(len(f)), scratch.Floats(len(p.weight)), scratch.Floats(len(p.weight))
	if simd.ExpAffine(risk, 1, f, -p.shift); p.block.Weight != nil {
		simd.Mul(risk, risk, p.block.Weight)
	}
	p.sumAtRisk(total, risk)
	simd.Div(rate, p.weight, total)
	p.sumOverSteps(slope, rate)
	simd.Mul(slope, slope, risk)
	level := simd.Dot(f, p.failed)/p.events - p.shift
	simd.Axpby(slope, 1-level, p.failed, -1)
	simd.Log(total, total)
	return p.events*level*(1-level/2) - simd.Dot(total, p.weight), total
}

// sitesOfDraws returns the site of each component of a mixture, whose baselines are Breslow's at the mean log Rₛ of its share of the
// draws. Those are measured from the origin.
func (p *partial) sitesOfDraws(ops dense.Ops, draws dense.Matrix, origin []float64, shares dense.Matrix) (sites []site.Site, _ error) {
	n, scratch := p.block.Len(), new(rows.Scratch)
	logs, start := dense.New(shares.Rows, len(p.weight)), make([]float64, n)
	if rows.Mul(start, p.block.X, origin); p.block.Offset != nil {
		simd.Add(start, start, p.block.Offset)
	}
	for i := 0; i < draws.Rows && !ops.Stopped(); i++ {
		f := scratch.Floats(n)
		rows.Mul(f, p.block.X, draws.Row(i)[:len(origin)])
		simd.Add(f, f, start)
		_, logTotal := p.atPoint(scratch.Floats(n), f, scratch)
		for k := range shares.Rows {
			simd.Axpy(logs.Row(k), shares.At(k, i), logTotal)
		}
		scratch.Reset()
	}
	clear(p.within)
	for k := range shares.Rows {
		simd.ExpAffine(p.rate, -1, logs.Row(k), 0)
		simd.Mul(p.rate, p.rate, p.weight)
		own, err := p.site()
		if err != nil {
			return nil, err
		}
		sites = append(sites, own)
	}
	return sites, nil
}
