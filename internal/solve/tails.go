package solve

import (
	"math"
	"slices"

	"github.com/vgauss/vgauss/internal/simd"
)

// tails draws out the coefficients that have heavy-tailed priors, which chains would otherwise visit seldom and leave
// slowly. The sampler moves x, and w is the curve of [simd.Bend] with w ≈ x near the fit's mean. Its slope is six times as
// great far out, where the rows hold a coefficient, as at zero, where the prior does.
type tails struct {
	from, to            int
	rate, offset, width []float64
}

// newTails returns one for each run of such coefficients. Bending a coefficient also bends what the rows say of its sums with
// others, so the width grows with the ratio of its marginal deviation to its conditional one.
func newTails(p *primal, mode *primalState) (all []tails) {
	const deviations = 1.2
	for _, r := range p.model.priors.runs {
		if p.model.priors.sets[r.set].Site.Traits().LogConcave {
			continue
		}
		t := tails{from: r.from, to: r.to}
		for j := r.from; j < r.to; j++ {
			t.width = append(t.width, deviations*mode.variance[j]*math.Sqrt(mode.precision[p.diagonalAt[j]]))
		}
		t.passThrough(mode.mean[r.from:r.to])
		all = append(all, t)
	}
	return all
}

// passThrough sets the rate and the offset at which the curve has the value m and the slope 1 at m, by Newton's method.
func (t *tails) passThrough(m []float64) {
	const steps = 8
	n := len(m)
	t.rate, t.offset = slices.Repeat([]float64{1}, n), make([]float64, n)
	w, derivative, slope := make([]float64, n), make([]float64, n), make([]float64, n)
	simd.Div(t.offset, m, t.width)
	for range steps {
		clear(w)
		simd.Bend(w, derivative, slope, t.rate, t.offset, t.width)
		for j := range m {
			t.offset[j] -= (w[j] - m[j]) / derivative[j]
		}
	}
	for j := range m {
		t.rate[j] = 1 / derivative[j]
		t.offset[j] -= t.rate[j] * m[j]
	}
}

// stretch makes t the curve D·w(x/D), from that of the mode.
func (t *tails) stretch(mode tails, stretch []float64) {
	simd.Div(t.rate, mode.rate, stretch[t.from:])
	simd.Mul(t.width, mode.width, stretch[t.from:])
}

// bend turns x into w. It fills ∂w/∂x, and the slope of its logarithm in x.
func (t *tails) bend(x, derivative, slope []float64) {
	simd.Bend(x[t.from:t.to], derivative[t.from:], slope[t.from:], t.rate, t.offset, t.width)
}
