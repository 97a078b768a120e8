package kernel

import (
	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/simd"
)

// linear is k = Σₖ amplitudeₖ²·xₖx′ₖ: each amplitude is the prior deviation of a slope.
type linear struct {
	*Term
	amplitudes []float64
	points     dense.Matrix // times the amplitudes, one row an input
}

func prepareLinear(s setting) evaluator {
	amplitudes := s.powers(0, 1)
	return linear{s.Term, amplitudes, s.columns(amplitudes)}
}

func (l linear) row(dst, x []float64) {
	clear(dst)
	for k, j := range l.Columns {
		simd.Axpy(dst, l.amplitudes[k]*x[j], l.points.Row(k))
	}
}

func (l linear) rowGradient(dθ, dx, q, x []float64) {
	for k, j := range l.Columns {
		slope := l.amplitudes[k] * simd.Dot(q, l.points.Row(k))
		dθ[l.Slots[0][k]] += 2 * slope * x[j]
		if dx != nil {
			dx[j] += slope
		}
	}
}

func (l linear) variances(dst []float64) {
	clear(dst)
	for k := range l.Columns {
		simd.AddMul(dst, l.points.Row(k), l.points.Row(k))
	}
}

func (l linear) varianceGradient(dθ, q []float64) {
	for k, slot := range l.Slots[0] {
		dθ[slot] += 2 * simd.Dot3(q, l.points.Row(k), l.points.Row(k))
	}
}
