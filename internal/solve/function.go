package solve

import (
	"context"
	"sync"

	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/posterior"
	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/internal/simd"
	"github.com/vgauss/vgauss/site"
)

// Function returns the posterior of the latent values hᵀw.
func (p *Posterior) Function() posterior.Function { return p.projection() }

// ForRows returns the Gaussian that [Posterior.Function] has.
func (p *Posterior) ForRows() *Posterior { return p.projection().posterior }

func (p *Posterior) projection() *projection {
	p.once.Do(func() {
		p.latent = &projection{posterior: p, outputs: site.Predictors(p.Site)}
		if p.MissedShare > 0 {
			more := make([]float64, len(p.Missed))
			simd.Scale(more, p.MissedShare, p.Missed)
			p.latent.posterior = p.Widened(more)
		}
		p.latent.pairs = sync.OnceValue(func() *outputCovariance { return newOutputCovariance(p.ForRows().Covariance, p.latent.outputs) })
	})
	return p.latent
}

type projection struct {
	posterior *Posterior
	outputs   int
	pairs     func() *outputCovariance
}

func (f *projection) Outputs() int { return f.outputs }

func (f *projection) Marginals(x rows.Matrix, mean, variance []float64, scratch *rows.Scratch) {
	n, _ := x.Dims()
	switch k := f.outputs; k {
	case 1:
		rows.Mul(mean[:n], x, f.posterior.Mean)
		if variance != nil {
			f.posterior.Covariance.Variances(variance[:n], x, scratch)
		}
	default:
		dense.ByRow(n, k, mean).CopyFrom(outputMeans(x, f.posterior.Mean, scratch).T())
		if variance == nil {
			return
		}
		c := f.pairs()
		lines := scratch.Matrix(len(c.Pairs), n)
		c.fill(lines, x, scratch)
		clear(variance[:n*k*k])
		for p, pair := range c.Pairs {
			for i, v := range lines.Row(p) {
				variance[(i*k+pair.K)*k+pair.L], variance[(i*k+pair.L)*k+pair.K] = v, v
			}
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
