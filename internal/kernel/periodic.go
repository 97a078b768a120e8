package kernel

import (
	"math"

	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/simd"
)

// periodic is k = amplitude²·exp(−2 Σₖ sin²(π(xₖ − x′ₖ)/periodₖ)/lengthscaleₖ²): the squared
// exponential between points wrapped onto circles of radius 1/lengthscale.
type periodic struct {
	level
	*Term
	radius, frequency []float64    // 1/lengthscale and 2π/period
	phases            dense.Matrix // one row an input
	circle            dense.Matrix // two rows an input: radius·cos and radius·sin of the phase

	x, first, second []float64 // two numbers an input
	weights, sines   []float64 // one number a point
}

func preparePeriodic(s setting) evaluator {
	d := len(s.Columns)
	p := &periodic{
		level: s.level(), Term: s.Term, radius: s.powers(1, -1), frequency: s.powers(2, -1), circle: s.Matrix(2*d, s.points.Rows),
		x: s.Floats(2 * d), first: s.Floats(2 * d), second: s.Floats(2 * d), weights: s.buffer(), sines: s.buffer(),
	}
	simd.Scale(p.frequency, 2*math.Pi, p.frequency)
	p.phases = s.columns(p.frequency)
	for k := range d {
		cos, sin := p.circle.Row(2*k), p.circle.Row(2*k+1)
		for j, phase := range p.phases.Row(k) {
			cos[j], sin[j] = p.wrap(k, phase)
		}
	}
	return p
}

func (p *periodic) wrap(k int, phase float64) (cos, sin float64) {
	sin, cos = math.Sincos(phase)
	return p.radius[k] * cos, p.radius[k] * sin
}

func (p *periodic) row(dst, x []float64) {
	for k, j := range p.Columns {
		p.x[2*k], p.x[2*k+1] = p.wrap(k, x[j]*p.frequency[k])
	}
	simd.SquaredDistances(dst, p.x, p.circle.Data, p.circle.RowStep)
	simd.ExpAffine(dst, -0.5, dst, p.logVariance)
}

func (p *periodic) rowGradient(dθ, dx, q, x []float64) {
	weights, sines := p.weights[:len(q)], p.sines[:len(q)]
	p.row(weights, x)
	simd.Mul(weights, weights, q)
	dθ[p.slot] += 2 * simd.Sum(weights)
	simd.DifferenceMoments(p.first, p.second, weights, p.x, p.circle.Data, p.circle.RowStep)
	for k, j := range p.Columns {
		dθ[p.Slots[1][k]] += p.second[2*k] + p.second[2*k+1]

		// With δ the difference of the phases, ∂k/∂δ = −k·sin δ/lengthscale².
		simd.Scale(sines, p.x[2*k+1], p.circle.Row(2*k))
		simd.Axpy(sines, -p.x[2*k], p.circle.Row(2*k+1))
		simd.Mul(sines, sines, weights)
		total := simd.Sum(sines)
		dθ[p.Slots[2][k]] += total*x[j]*p.frequency[k] - simd.Dot(sines, p.phases.Row(k)[:len(q)])
		if dx != nil {
			dx[j] -= total * p.frequency[k]
		}
	}
}
