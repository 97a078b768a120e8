package design

import (
	"context"
	"math"

	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/parallel"
	"github.com/vgauss/vgauss/internal/posterior"
	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/internal/simd"
)

// Pool is a block of candidates, and the posterior over their latent values given those picked.
type Pool struct {
	candidates *rows.Block
	goal       Goal
	beliefs    []belief
	spent      []bool // nil, or whether each candidate repeats a noise-free measurement
}

// belief is one component's posterior at the candidates.
type belief struct {
	posterior.Component
	outputs        int
	mean, variance []float64   // for each row, outputs means and their covariance
	downdates      [][]float64 // the picks have taken u·uᵀ from the covariance, for each of these u
	reference      *reference  // if the goal is to learn
}

// NewPool evaluates a posterior at the candidates.
func NewPool(ctx context.Context, components []posterior.Component, candidates *rows.Block, goal Goal) (*Pool, error) {
	p, n := &Pool{candidates: candidates, goal: goal}, candidates.Len()
	if goal.Measured != nil {
		p.spent = goal.Measured.among(candidates.X)
	}
	for _, c := range components {
		k := c.Outputs()
		p.beliefs = append(p.beliefs, belief{Component: c, outputs: k, mean: make([]float64, n*k), variance: make([]float64, n*k*k)})
	}
	return p, rows.NewLocal(candidates).Each(ctx, func(first int, block *rows.Block, scratch *rows.Scratch) {
		for _, b := range p.beliefs {
			mean, variance := b.span(first, block.Len())
			b.Marginals(block.X, mean, variance, scratch)
			if block.Offset != nil {
				simd.Add(mean, mean, block.Offset)
			}
		}
	})
}

// span returns the means and covariances of n rows from the first.
func (b *belief) span(first, n int) (mean, variance []float64) {
	k := b.outputs
	return b.mean[first*k:][:n*k], b.variance[first*k*k:][:n*k*k]
}

// Scores returns the logarithm of each candidate's expected improvement. No score rises when a row is picked.
func (p *Pool) Scores(ctx context.Context) ([]float64, error) {
	scores := make([]float64, p.candidates.Len())
	parallel.For(parallel.Threads(ctx), (len(scores)+rows.BlockRows-1)/rows.BlockRows, func(_, block int) {
		j := p.newJudge()
		for i := block * rows.BlockRows; i < min((block+1)*rows.BlockRows, len(scores)) && ctx.Err() == nil; i++ {
			scores[i] = j.score(i)
		}
	})
	return scores, ctx.Err()
}

// Pick conditions the posterior on measuring the n candidates from the first, in order.
func (p *Pool) Pick(ctx context.Context, first, n int) {
	if n == 0 {
		return
	}
	x, j := p.candidates.X, p.newJudge()
	for c := range p.beliefs {
		b := &p.beliefs[c]
		cross := b.Covariance(ctx, x, x.Slice(first, first+n))
		for i := 0; i < n && ctx.Err() == nil; i++ {
			for _, o := range j.observations(b, first+i) {
				b.condition(first+i, cross.View(0, i*b.outputs, cross.Rows, b.outputs), o)
			}
		}
	}
	for i := first; i < first+n; i++ {
		p.goal.Best = max(p.goal.Best, j.believed(i))
	}
}

// observation is a measurement of directionᵀf, for the latent values f of one row, with Gaussian noise.
type observation struct {
	direction []float64
	noise     float64 // variance
}

// condition applies an observation of the given row. cross is the covariance of all latent values
// with that row's, before any pick.
func (b *belief) condition(row int, cross dense.Matrix, o observation) {
	k := b.outputs
	u := make([]float64, cross.Rows)
	dense.Serial.Gemv(1, cross, o.direction, 0, u)
	for _, earlier := range b.downdates {
		simd.Axpy(u, -simd.Dot(earlier[row*k:][:k], o.direction), earlier)
	}
	total := simd.Dot(u[row*k:][:k], o.direction) + o.noise
	if !(total > 0) || math.IsInf(total, 1) {
		return
	}
	simd.Scale(u, 1/math.Sqrt(total), u)
	b.downdates = append(b.downdates, u)
	for i, ui := range u {
		line := b.variance[i*k:][:k]
		for j, uj := range u[i/k*k:][:k] {
			line[j] -= ui * uj
		}
		line[i%k] = max(line[i%k], 0)
	}
}
