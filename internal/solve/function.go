package solve

import (
	"context"
	"sync"

	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/posterior"
	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/site"
)

// outputsOf returns the number of latent values of a row under s, which may be nil.
func outputsOf(s site.Site) int {
	if s != nil && s.Traits().Target == site.Categorical {
		return max(1, s.Traits().Classes)
	}
	return 1
}

// Function returns the posterior of the latent values hᵀw.
func (p *Posterior) Function() posterior.Function { return p.projection() }

func (p *Posterior) projection() *projection {
	p.once.Do(func() {
		p.latent = &projection{posterior: p, outputs: outputsOf(p.Site)}
		p.latent.pairs = sync.OnceValue(func() []classPair { return classPairs(p.Covariance, p.latent.outputs) })
	})
	return p.latent
}

type projection struct {
	posterior *Posterior
	outputs   int
	pairs     func() []classPair
}

func (f *projection) Outputs() int { return f.outputs }

func (f *projection) Marginals(x rows.Matrix, mean, variance []float64, scratch *rows.Scratch) {
	n, _ := x.Dims()
	switch k := f.outputs; {
	case k == 1:
		if rows.Mul(mean[:n], x, f.posterior.Mean); variance != nil {
			f.posterior.Covariance.Variances(variance[:n], x, scratch)
		}
	case variance == nil:
		dense.ByRow(n, k, mean).CopyFrom(newClassMarginals(x, f.posterior.Mean, nil, scratch).means.T())
	default:
		marginals := newClassMarginals(x, f.posterior.Mean, f.pairs(), scratch)
		for i := range n {
			marginals.row(i, mean[i*k:][:k], variance[i*k*k:][:k*k])
		}
	}
}

func (f *projection) Covariance(ctx context.Context, a, b rows.Matrix) dense.Matrix {
	if b == nil {
		b = a
	}
	n, d := a.Dims()
	m, _ := b.Dims()
	k := f.outputs
	cov := dense.New(n*k, m*k)
	dense.On(ctx).For(n*k, n*k*k*d*(k*d+m), func(_, i int) {
		scratch := rows.BorrowScratch()
		defer scratch.Release()
		row, spread, line := scratch.Floats(k*d), scratch.Floats(k*d), scratch.Floats(m)
		clear(row)
		a.AddRow(row[i%k*d:][:d], i/k, 1)
		f.posterior.Covariance.Mul(spread, row)
		for class := range k {
			rows.Mul(line, b, spread[class*d:][:d])
			for j, v := range line {
				cov.Set(i, j*k+class, v)
			}
		}
	})
	return cov
}
