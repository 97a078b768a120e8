package solve

import (
	"context"
	"math"
	"slices"

	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/internal/simd"
)

// stretch returns what the links of the risk sets add to a covariance S that was found without them. They lower its
// precision by D = Σ h̄ₛ·h̄ₛᵀ − events·c·cᵀ, which matters in few directions: those in which the rows at risk change as time
// goes on. Block Lanczos on S·D finds them, starting from the drift of the risk sets under the fit's own predictor, and
// from the leading coefficients, whose variances are then exact to fourth order in S·D.
func (p *partial) stretch(ctx context.Context, s *primalState) Stretch {
	const mostLeading, depth, slight, most = 24, 2, 1e-3, 0.99
	d := len(s.mean)
	next := [][]float64{p.timesLinks(s.mean)}
	for j := range min(p.leading, mostLeading) {
		next = append(next, make([]float64, d))
		next[j+1][j] = 1
	}
	var directions, spread, linked [][]float64 // g, S·g and D·S·g, with the g orthonormal under S
	for range depth {
		first := len(directions)
		for _, g := range next {
			g, z := slices.Clone(g), make([]float64, d)
			s.cov.Mul(z, g)
			whole := simd.Dot(g, z)
			for k := range directions {
				along := simd.Dot(spread[k], g)
				simd.Axpy(g, -along, directions[k])
				simd.Axpy(z, -along, spread[k])
			}
			if left := simd.Dot(g, z); left > 1e-8*whole && ctx.Err() == nil {
				simd.Scale(g, 1/math.Sqrt(left), g)
				simd.Scale(z, 1/math.Sqrt(left), z)
				directions, spread, linked = append(directions, g), append(spread, z), append(linked, p.timesLinks(z))
			}
		}
		next = linked[first:]
	}
	projected := dense.New(len(spread), len(spread))
	for k := range spread {
		for l := range spread {
			projected.Set(k, l, (simd.Dot(spread[k], linked[l])+simd.Dot(spread[l], linked[k]))/2)
		}
	}
	values, vectors, _ := dense.SymmetricEigen(projected)
	var kept, factors []float64
	for k, value := range values {
		if math.Abs(value) > slight {
			g := make([]float64, d)
			for l := range directions {
				simd.Axpy(g, vectors.At(l, k), directions[l])
			}
			kept, factors = append(kept, g...), append(factors, 1/(1-min(value, most)))
		}
	}
	return Stretch{Directions: dense.ByRow(len(factors), d, kept), Factors: factors}
}

// timesLinks returns D·z, at the risks last weighed.
func (p *partial) timesLinks(z []float64) []float64 {
	product := make([]float64, len(z))
	rows.Mul(p.perRow, p.block.X, z)
	simd.Mul(p.perRow, p.perRow, p.risk)
	p.sumAtRisk(p.perStep, p.perRow)
	simd.Div(p.perStep, p.perStep, p.total)
	simd.Mul(p.perStep, p.perStep, p.rate)
	p.sumOverSteps(p.perRow, p.perStep)
	simd.Mul(p.perRow, p.perRow, p.risk)
	rows.AddMulT(product, p.block.X, p.perRow)
	simd.Axpy(product, -p.events*simd.Dot(p.centre, z), p.centre)
	return product
}
