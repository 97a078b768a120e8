package sensing

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"

	"github.com/vgauss/vgauss/internal/covar"
	panels "github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/rows"

	"gonum.org/v1/gonum/mat"

	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/krylov"
	"github.com/vgauss/vgauss/internal/simd"
	"github.com/vgauss/vgauss/site"
)

// Design returns the count rows of unit length that are best to measure next, best first, and what each would gain in nats,
// ½·log(1 + variance/ν²). They are the directions in which the signal is least certain, found by Lanczos, and are orthogonal.
//
// A constrained covariance forgets most of what has been measured, so the directions then come from the precision itself.
func (p *Posterior) Design(ctx context.Context, count int) (design *mat.Dense, gains []float64, err error) {
	ops, d := dense.On(ctx), len(p.Mean)
	if count < 1 || count > d {
		return nil, nil, fmt.Errorf("a design for %d coefficients has from 1 to %d rows, not %d", d, d, count)
	}
	// Both products make the wanted eigenvalues the lowest: −variance, or 1/variance.
	apply, variance := func(dst, x []float64) {
		p.Covariance.Mul(dst, x)
		simd.Scale(dst, -1, dst)
	}, func(value float64) float64 { return -value }
	if !p.Exact {
		a := p.precision(ops)
		apply, variance = func(dst, x []float64) { a.Mul(ops, panels.Vector(dst), panels.Vector(x)) }, func(value float64) float64 { return 1 / value }
	}
	random := rand.New(rand.NewPCG(p.model.Seed, uint64(p.Measurements())))
	ritz, ok := krylov.Lanczos(ops, apply, d, min(d, 80+count+min(3*count, 100)), random)
	if !ok || ctx.Err() != nil {
		return nil, nil, cmp.Or(ctx.Err(), errors.New("the posterior's covariance is not finite"))
	}
	gains = make([]float64, count)
	for i := range gains {
		gains[i] = math.Log1p(variance(ritz.Values[i])/(p.model.Noise*p.model.Noise)) / 2
	}
	return ritz.Vectors(ops, 0, count).T().Clone().Gonum(), gains, ctx.Err()
}

// precision returns MᵀM/ν² + Σ λᵢ·bᵢ·bᵢᵀ, with each site's λ at the posterior. A negative λ, which a constrained
// covariance's small variances overstate, counts as zero.
func (p *Posterior) precision(ops dense.Ops) *covar.Implicit {
	d, space := len(p.Mean), new(covar.Workspace)
	noise := make([]float64, p.Measurements())
	simd.Fill(noise, 1/(p.model.Noise*p.model.Noise))
	terms := []covar.Weighted{{H: panels.Import(rows.Stack(p.parts...)), Lambda: noise}}
	for _, f := range p.model.Filters {
		h := panels.Import(f.operator(d))
		n, _ := h.Dims()
		marginals, out := site.Batch{Mean: make([]float64, n), Variance: make([]float64, n)}, site.NewTerms(n)
		h.AddProduct(ops, panels.Vector(marginals.Mean), panels.Vector(p.Mean))
		space.Variances(ops, marginals.Variance, h, p.Covariance.(*covar.Structured))
		p.Method.Apply(f.Site, marginals, out)
		simd.Clamp(out.Curvature, out.Curvature, 0, math.Inf(1))
		terms = append(terms, covar.Weighted{H: h, Lambda: out.Curvature})
	}
	return covar.NewImplicit(ops, make([]float64, d), terms, space)
}

// RandomDesign returns count rows of unit length in directions drawn uniformly, for a first round. Both sizes must be positive.
func RandomDesign(count, d int, random *rand.Rand) *mat.Dense {
	design := dense.New(count, d)
	for i := range count {
		row := design.Row(i)
		for j := range row {
			row[j] = random.NormFloat64()
		}
		simd.Scale(row, 1/math.Sqrt(simd.Dot(row, row)), row)
	}
	return design.Gonum()
}

// Simulate returns what the rows of h would measure of a known signal, with noise of the given standard deviation.
func Simulate(h mat.Matrix, signal []float64, noise float64, random *rand.Rand) []float64 {
	x := dense.FromGonum(h)
	values := make([]float64, x.Rows)
	for i := range values {
		values[i] = noise * random.NormFloat64()
	}
	dense.Serial.Gemv(1, x, signal, 1, values)
	return values
}
