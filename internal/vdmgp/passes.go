package vdmgp

import (
	"encoding/gob"

	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/internal/simd"
	"github.com/vgauss/vgauss/site"
)

func init() {
	gob.Register(&statisticsPass{})
	gob.Register(&gradientPass{})
	gob.Register(&fitcStatisticsPass{})
	gob.Register(&fitcGradientPass{})
	gob.Register(&columnsPass{})
}

// likelihood gives each row a quadratic lower bound on its log likelihood, c + νf − λf²/2.
type likelihood struct {
	Site site.Site
	// Anchor is the posterior at whose marginals the bounds are tight. Any gives a valid bound; without
	// one they are tight around the observations. Gaussian noise is its own bound, and needs none.
	Anchor *function
}

// quadratics holds Σc, ν and λ of a tile's rows.
type quadratics struct {
	constant   float64
	nu, lambda []float64
}

func ruleFor(s site.Site) site.Rule {
	if s.Traits().Quadratic {
		return site.Rule{}
	}
	return site.Rule{Method: site.LocalBound}
}

func part(v []float64, from, to int) []float64 {
	if v == nil {
		return nil
	}
	return v[from:to]
}

// siteTerms applies the site's bound to the rows of b that begin at from, given the marginals of f without offset.
func siteTerms(s site.Site, b *rows.Block, from int, mean, variance, gradient []float64, scratch *rows.Scratch) site.Terms {
	n := len(mean)
	to := from + n
	if b.Offset != nil {
		shifted := scratch.Floats(n)
		simd.Add(shifted, mean, b.Offset[from:to])
		mean = shifted
	}
	terms := site.Terms{Value: scratch.Floats(n), Slope: scratch.Floats(n), Curvature: scratch.Floats(n), Gradient: gradient}
	ruleFor(s).Apply(s, site.Batch{
		Y: part(b.Y, from, to), Trials: part(b.Trials, from, to), Weight: part(b.Weight, from, to), Mean: mean, Variance: variance,
	}, terms)
	return terms
}

func (l likelihood) quadratics(b *rows.Block, from, to int, scratch *rows.Scratch) quadratics {
	mean, variance := scratch.Floats(to-from), scratch.Floats(to-from)
	switch {
	case l.Site.Traits().Quadratic:
		clear(mean)
		clear(variance)
	case l.Anchor == nil:
		site.Guess(mean, l.Site, part(b.Y, from, to), part(b.Trials, from, to))
		if b.Offset != nil {
			simd.Sub(mean, mean, b.Offset[from:to])
		}
		simd.Fill(variance, 0.25)
	default:
		e := l.Anchor.Geometry.tile(b.X, from, to, scratch).expectations()
		l.Anchor.moments(&e, mean, variance, dense.Matrix{})
	}
	terms := siteTerms(l.Site, b, from, mean, variance, nil, scratch)
	q := quadratics{nu: terms.Slope, lambda: terms.Curvature}
	simd.AddMul(q.nu, q.lambda, mean)
	simd.AddMul(variance, mean, mean)
	q.constant = simd.Sum(terms.Value) - simd.Dot(q.nu, mean) + simd.Dot(q.lambda, variance)/2
	return q
}

// statisticsPass sums all that the bound's value needs.
type statisticsPass struct {
	Geometry   *geometry
	Likelihood likelihood
}

// statistics views the reply of a statisticsPass.
type statistics struct {
	totals []float64    // Σc and Σλ
	psi1   []float64    // Σνψ₁
	pairs  dense.Matrix // see accumulate
}

func (p *statisticsPass) view(reply []float64) statistics {
	m := p.Geometry.points()
	return statistics{reply[:2], reply[2 : 2+m], p.Geometry.pairSums(reply[2+m:])}
}

func (p *statisticsPass) Size() int {
	r, c := p.Geometry.pairSumsShape()
	return 2 + p.Geometry.points() + r*c
}

func (p *statisticsPass) Add(reply []float64, b *rows.Block, _ *rows.Scratch) {
	out := p.view(reply)
	eachTile(b.Len(), func(from, to int, scratch *rows.Scratch) {
		q := p.Likelihood.quadratics(b, from, to, scratch)
		e := p.Geometry.tile(b.X, from, to, scratch).expectations()
		out.totals[0] += q.constant
		out.totals[1] += simd.Sum(q.lambda)
		dense.Serial.Gemv(1, e.first.values, q.nu, 1, out.psi1)
		e.accumulate(out.pairs, q.lambda)
	})
}

// gradientPass sums the gradient of Σ(ν·E f − λ·E f²/2) with the function's weights and form held, and that of the
// likelihood in its own parameters. What passes through the gaps between inducing points is left to the caller.
type gradientPass struct {
	Function   *function
	Likelihood likelihood
}

func (p *gradientPass) Size() int { return p.Function.Geometry.slopesSize(p.Likelihood.Site.NumFree()) }

func (p *gradientPass) Add(reply []float64, b *rows.Block, _ *rows.Scratch) {
	f, g := p.Function, p.Function.Geometry
	out := g.slopes(reply, p.Likelihood.Site.NumFree())
	eachTile(b.Len(), func(from, to int, scratch *rows.Scratch) {
		q := p.Likelihood.quadratics(b, from, to, scratch)
		e := g.tile(b.X, from, to, scratch).expectations()
		mean, variance, gapped := e.vector(), e.vector(), e.matrix(e.rates.Rows)
		h := f.moments(&e, mean, variance, gapped)
		if len(out.site) > 0 {
			siteTerms(p.Likelihood.Site, b, from, mean, variance, out.site, scratch)
		}
		da, db := e.zeros(g.dimensions()), e.zeros(g.dimensions())
		if !g.Pooled { // through t, whose slope in b is p²/2
			precision := e.second.precision().Data
			gapped.T().ScaleRows(q.lambda)
			simd.Mul(db.Data, precision, precision)
			simd.Mul(db.Data, db.Data, gapped.Data)
			simd.Scale(db.Data, -0.5, db.Data)
		}
		e.first.values.ScaleRows(f.Weights)
		e.addSlopes(e.first, e.first.values, q.nu, out, da, db)
		e.addSlopes(e.second, h, q.lambda, out, da, db)
		e.pullProjection(da, db, out)
	})
}
