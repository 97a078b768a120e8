package solve

import (
	"cmp"
	"context"
	"encoding/gob"
	"fmt"
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/internal/simd"
	"github.com/vgauss/vgauss/site"
)

func init() { gob.Register(&densityPass{}) }

// LogJoint returns the problem's unnormalised log density at each row of draws, in one pass over
// each term. [Posterior.Refit] puts the fitted parameters into a problem.
func LogJoint(ctx context.Context, problem Problem, draws mat.Matrix) ([]float64, error) {
	ops, w := dense.On(ctx), dense.FromGonum(draws)
	m, err := newModel(ops, problem, Method{})
	if err != nil {
		return nil, cmp.Or(ctx.Err(), err)
	}
	if w.Cols != m.d {
		return nil, fmt.Errorf("the draws have %d coefficients, and the problem %d", w.Cols, m.d)
	}
	density := m.priors.logDensities(w)
	simd.Affine(density, 1, density, m.constant)
	for _, t := range m.terms {
		reply, err := t.source(ops).Sum(ctx, &densityPass{Site: t.Site, Split: problem.Split, Draws: w})
		if err != nil {
			return nil, err
		}
		simd.Add(density, density, reply)
	}
	return density, ctx.Err()
}

// logDensities returns the priors' log density at each row of draws, a coefficient at a time.
func (p *priors) logDensities(draws dense.Matrix) []float64 {
	n := draws.Rows
	density, line, terms := make([]float64, n), dense.New(1, n), site.NewTerms(n)
	for _, r := range p.runs {
		for j := r.from; j < r.to; j++ {
			s, stretch := &p.sets[r.set], 1.0
			if s.Separate {
				stretch = s.Scales[r.before+j-r.from] / scaleOf(s.Site)
			}
			line.CopyFrom(draws.View(0, j, n, 1).T())
			line.Scale(1 / stretch)
			site.AtPoints(s.Site, &site.Batch{Mean: line.Data}, &terms)
			simd.Affine(terms.Value, 1, terms.Value, -math.Log(stretch))
			simd.Add(density, density, terms.Value)
		}
	}
	own := site.NewTerms(draws.Cols)
	for i := 0; i < n && p.covered != nil; i++ {
		p.applyDiagonal(site.Rule{Method: site.LaplaceMethod}, site.Batch{Mean: draws.Row(i)}, own)
		density[i] += p.constant + simd.Sum(own.Value) + p.addCouplings(own.Slope, draws.Row(i))
	}
	return density
}

// densityPass sums log φ for each draw; with Extra, its expectation.
type densityPass struct {
	Site  site.Site
	Split *rows.Split
	Draws dense.Matrix // row-major
}

func (p *densityPass) Size() int { return p.Draws.Rows }

func (p *densityPass) Add(reply []float64, b *rows.Block, scratch *rows.Scratch) {
	const drawsAtOnce = 48
	if p.Split != nil {
		p.addSplit(reply, b, scratch)
		return
	}
	n, d := b.X.Dims()
	k := p.Draws.Cols / d
	latent, terms, variance := scratch.Matrix(drawsAtOnce*k, n), scratchTerms(scratch, n), scratch.Floats(n)
	for first := 0; first < len(reply); first += drawsAtOnce {
		count := min(drawsAtOnce, len(reply)-first)
		for class := range k {
			project(latent.View(class*drawsAtOnce, 0, count, n), p.Draws.View(first, class*d, count, d), b.X)
		}
		for i := range count {
			if k > 1 {
				reply[first+i] += logSoftmax(dense.Matrix{Rows: k, Cols: n, RowStep: drawsAtOnce * n, ColStep: 1, Data: latent.Data[i*n:]}, b, terms)
				continue
			}
			clear(variance)
			b.Shift(latent.Row(i), variance)
			if at := observe(b, latent.Row(i), variance); b.Extra == nil {
				site.AtPoints(p.Site, &at, &terms)
			} else {
				p.Site.Expect(at, terms)
			}
			reply[first+i] += simd.Sum(terms.Value)
		}
	}
}

// project sets dst = draws·Hᵀ.
func project(dst, draws dense.Matrix, h rows.Matrix) {
	if x, ok := h.(rows.Dense); ok {
		dense.Serial.Gemm(1, draws, x.T(), 0, dst)
		return
	}
	for i := range draws.Rows {
		rows.Mul(dst.Row(i), h, draws.Row(i))
	}
}

// logSoftmax returns the log probability of the block's classes, given a line of latent values for
// each class. It overwrites those, and the terms.
func logSoftmax(latent dense.Matrix, b *rows.Block, terms site.Terms) float64 {
	for i, y := range b.Y {
		terms.Value[i] = latent.At(int(y), i)
	}
	site.NormalizeLines(linesOf(latent), terms.Slope, terms.Curvature)
	if simd.Sub(terms.Value, terms.Value, terms.Slope); b.Weight != nil {
		return simd.Dot(terms.Value, b.Weight)
	}
	return simd.Sum(terms.Value)
}
