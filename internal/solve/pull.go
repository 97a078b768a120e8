package solve

import (
	"math"
	"math/rand/v2"

	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/simd"
)

// Pull describes, at a mean m, a prior N(μ, Q⁻¹) whose scale follows the size of the coefficients. The scale is not integrated.
// Its uncertainty widens the posterior of the size gᵀ·(w − μ) instead. The zero value widens nothing.
type Pull struct {
	Slope []float64 // g = Q·(m − μ)
	Size  float64   // at the mean
	Rank  float64   // of Q
}

// factor multiplies the size's variance. With the scale at its best for each w, the prior's curvature is less than Q by 2·ggᵀ/rank.
func (p Pull) factor(variance float64) float64 {
	const most = 4 // beyond this a quadratic no longer describes it
	return 1 / max(1-2*variance/p.Rank, 1.0/most)
}

// Stretch returns that of a Gaussian fit.
func (p Pull) Stretch(q *Posterior) Stretch {
	if p.Slope == nil || !q.Exact || q.Matched {
		return Stretch{}
	}
	spread := make([]float64, len(p.Slope))
	q.Covariance.Mul(spread, p.Slope)
	return Stretch{Directions: dense.ByRow(1, len(p.Slope), p.Slope), Factors: []float64{p.factor(simd.Dot(p.Slope, spread))}}
}

// widen does the same to centred draws and to their moments. Each draw's size is multiplied by log-normal noise, which keeps its sign,
// and every column follows by its regression on the size.
func (p Pull) widen(ops dense.Ops, draws dense.Matrix, weights []float64, m moments, listed []int, seed uint64) {
	sizes, weighed, slopes := make([]float64, draws.Rows), make([]float64, draws.Rows), make([]float64, draws.Cols)
	ops.Gemv(1, draws.View(0, 0, draws.Rows, len(p.Slope)), p.Slope, 0, sizes)
	simd.Mul(weighed, weights, sizes)
	variance := simd.Dot(weighed, sizes)
	if !(variance > 0) {
		return
	}
	ops.Gemv(1/variance, draws.T(), weighed, 0, slopes)

	added := (p.factor(variance) - 1) * variance
	sigma, random := math.Sqrt(math.Log1p(added/(p.Size*p.Size+variance))), rand.New(rand.NewPCG(seed, 0))
	for i, size := range sizes {
		simd.Axpy(draws.Row(i), (p.Size+size)*math.Expm1(sigma*(random.NormFloat64()-sigma/2)), slopes)
	}
	for a, j := range listed {
		simd.Axpy(m.cross.Row(a), added*slopes[j], slopes)
	}
	simd.Mul(slopes, slopes, slopes)
	simd.Axpy(m.variance, added, slopes)
}
