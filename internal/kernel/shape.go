package kernel

import (
	"math"

	"github.com/vgauss/vgauss/internal/simd"
)

// shape is a stationary kernel as a function of r². Both methods work in place on r², may
// overwrite spare, and scale the kernel by exp(logVariance).
type shape interface {
	// values replaces r² by k.
	values(r2, spare []float64, logVariance float64)
	// slopes replaces r² by −2q·∂k/∂r², adds the gradient in its own parameters to dθ, and
	// returns Σ q·k.
	slopes(dθ, r2, spare, q []float64, logVariance float64) float64
}

// squaredExponential is exp(−r²/2).
type squaredExponential struct{}

func (squaredExponential) values(r2, _ []float64, logVariance float64) {
	simd.ExpAffine(r2, -0.5, r2, logVariance)
}

func (f squaredExponential) slopes(_, r2, _, q []float64, logVariance float64) float64 {
	f.values(r2, nil, logVariance)
	simd.Mul(r2, r2, q)
	return simd.Sum(r2)
}

// matern has smoothness ν = halves/2. With t = √(2ν)·r it is e⁻ᵗ times 1, 1 + t or 1 + t + t²/3.
type matern struct{ halves float64 }

// decay replaces r² by t and sets e to the scaled e⁻ᵗ.
func (f matern) decay(r2, e []float64, logVariance float64) {
	simd.Scale(r2, f.halves, r2)
	simd.Sqrt(r2, r2)
	simd.ExpAffine(e, -1, r2, logVariance)
}

func (f matern) values(t, e []float64, logVariance float64) {
	f.decay(t, e, logVariance)
	switch f.halves {
	case 1:
		copy(t, e)
		return
	case 3:
		simd.Affine(t, 1, t, 1)
	default:
		simd.Affine(t, 1, t, 1.5) // 1 + t + t²/3 = (t + 3/2)²/3 + 1/4
		simd.Mul(t, t, t)
		simd.Affine(t, 1.0/3, t, 0.25)
	}
	simd.Mul(t, t, e)
}

func (f matern) slopes(_, t, e, q []float64, logVariance float64) float64 {
	f.decay(t, e, logVariance)
	simd.Mul(e, e, q)
	total := simd.Sum(e)
	switch f.halves {
	case 1:
		// The slope e⁻ᵗ/t only ever multiplies differences, which are zero where t is.
		simd.Clamp(t, t, 1e-100, math.Inf(1))
		simd.Div(t, e, t)
	case 3:
		total += simd.Dot(e, t)
		simd.Scale(t, 3, e)
	default:
		total += simd.Dot(e, t) + simd.Dot3(e, t, t)/3
		simd.Affine(t, 5.0/3, t, 5.0/3)
		simd.Mul(t, t, e)
	}
	return total
}

// rationalQuadratic is (1 + u)^−α, with u = r²/2α.
type rationalQuadratic struct {
	slot  int
	alpha float64
}

func prepareRationalQuadratic(s setting) evaluator {
	slot := s.Slots[2][0]
	return newStationary(s, rationalQuadratic{slot, math.Exp(s.parameters[slot].Value)})
}

func (f rationalQuadratic) logBase(r2 []float64) {
	simd.Scale(r2, 0.5/f.alpha, r2)
	simd.Log1p(r2, r2)
}

func (f rationalQuadratic) values(r2, _ []float64, logVariance float64) {
	f.logBase(r2)
	simd.ExpAffine(r2, -f.alpha, r2, logVariance)
}

func (f rationalQuadratic) slopes(dθ, r2, qk, q []float64, logVariance float64) float64 {
	f.logBase(r2)
	simd.ExpAffine(qk, -f.alpha, r2, logVariance)
	simd.Mul(qk, qk, q)
	total, logs := simd.Sum(qk), simd.Dot(qk, r2)
	simd.ExpAffine(r2, -1, r2, 0)
	simd.Mul(r2, r2, qk)
	// ∂k/∂log α = αk·(1 − 1/(1+u) − log(1+u))
	dθ[f.slot] += f.alpha * (total - simd.Sum(r2) - logs)
	return total
}
