package solve

import (
	"math"

	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/internal/simd"
)

// tails draws out the coefficients that have heavy-tailed priors, which chains would otherwise visit seldom and leave
// slowly. The sampler moves x, and w = c·sinh(a + (x − m)/(c·cosh a)) with a = asinh(m/c), so that w ≈ x near the fit's mean m.
type tails struct {
	from, to            int
	width, rate, offset []float64 // c, 1/(c·cosh a), and a − m·rate
}

// newTails returns one for each run of such coefficients. Bending a coefficient also bends what the rows say of its sums with
// others, so c grows with the ratio of its marginal deviation to its conditional one.
func newTails(p *primal, mode *primalState) (all []tails) {
	const deviations = 2
	for _, r := range p.model.priors.runs {
		if p.model.priors.sets[r.set].Site.Traits().LogConcave {
			continue
		}
		t := tails{from: r.from, to: r.to}
		for j := r.from; j < r.to; j++ {
			m, c := mode.mean[j], deviations*mode.variance[j]*math.Sqrt(mode.precision[p.diagonalAt[j]])
			rate := 1 / math.Hypot(c, m)
			t.width, t.rate, t.offset = append(t.width, c), append(t.rate, rate), append(t.offset, math.Asinh(m/c)-m*rate)
		}
		all = append(all, t)
	}
	return all
}

// bend turns x into w, and returns the log Jacobian. It fills ∂w/∂x, and the slope of the log Jacobian in x.
func (t *tails) bend(x, derivative, slope []float64, scratch *rows.Scratch) float64 {
	x, derivative, slope = x[t.from:t.to], derivative[t.from:t.to], slope[t.from:t.to]
	other := scratch.Floats(len(x))
	simd.Mul(x, x, t.rate)
	simd.Add(x, x, t.offset)
	simd.ExpAffine(derivative, 1, x, -math.Ln2)
	simd.ExpAffine(other, -1, x, -math.Ln2)
	simd.Sub(x, derivative, other)
	simd.Add(derivative, derivative, other)
	simd.Div(slope, x, derivative)
	simd.Mul(slope, slope, t.rate)
	simd.Mul(x, x, t.width)
	simd.Mul(derivative, derivative, t.width)
	simd.Mul(derivative, derivative, t.rate)
	simd.Log(other, derivative)
	return simd.Sum(other)
}

// derivativeAt fills ∂w/∂x, given w.
func (t *tails) derivativeAt(dst, w []float64) {
	dst, w = dst[t.from:t.to], w[t.from:t.to]
	simd.Mul(dst, w, w)
	simd.AddMul(dst, t.width, t.width)
	simd.Sqrt(dst, dst)
	simd.Mul(dst, dst, t.rate)
}
