package solve

import (
	"context"
	"slices"

	"github.com/vgauss/vgauss/internal/covar"
	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/memory"
	"github.com/vgauss/vgauss/internal/simd"
)

// point is the mean and A, with the residual ∂B/∂m and A* − A.
func (p *primal) point() point {
	s, d := p.accepted, p.model.d
	at := newPoint(d + p.size())
	copy(at.position, s.mean)
	copy(at.position[d:], s.precision)
	copy(at.residual, s.slope)
	simd.Sub(at.residual[d:], s.target, s.precision)
	copy(at.moments, s.mean)
	if !p.atMode() {
		packed := s.moments
		if packed == nil {
			packed = p.moments(at.moments[d:], s.cov)
		}
		simd.Scale(at.moments[d:], -0.5, packed)
	}
	return at
}

func (p *primal) tryFrom(ctx context.Context, at point, step float64) (float64, error) {
	d := p.model.d
	from := *p.accepted
	from.mean, from.precision = at.position[:d], at.position[d:]
	from.slope, from.target = at.residual[:d], p.track(memory.Floats(p.size()))
	simd.Add(from.target, at.residual[d:], from.precision)
	p.tried = p.along(dense.On(ctx), &from, step)
	return p.evaluate(ctx, p.tried)
}

// anticipate corrects the full step of the mean, next, to third order. Where it continues the last
// step, the curvature will go on changing as it did from A to A*, and half of that change counts.
func (p *primal) anticipate(ops dense.Ops, cov *covar.Cholesky, next []float64, before *primalState) {
	s := p.accepted
	precision := dense.ByRow(len(next), len(next), s.precision)
	last, pushed := slices.Clone(s.mean), make([]float64, len(next))
	if before.sites != nil { // the start counts as a step from zero
		simd.Sub(last, s.mean, before.mean)
	}
	ops.Symv(1, precision, last, 0, pushed)
	if share := simd.Dot(next, pushed) / simd.Dot(last, pushed); share > 0 {
		ops.Symv(1, precision, next, 0, pushed)
		simd.Sub(pushed, pushed, s.slope)
		cov.Mul(last, pushed)
		simd.Axpy(p.ahead.mean, min(share, 1)/2, last)
	}
}
