package vecchia

import (
	"context"
	"math"

	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/internal/simd"
)

// Likelihood is a log density with its derivatives. They are in the logarithms of the kernel's parameters, then in that
// of a factor on the noise's deviation, and then in a constant mean.
type Likelihood struct {
	Value       float64 // not finite if a covariance is not positive definite
	Gradient    []float64
	Information dense.Matrix // a lower triangle
}

// Likelihood returns the log density of the values at the targets, each given those at its parents.
//
// A target with the standardised residual z has the slope a(z² − 1)/2 + bz in a parameter, where a = uᵀ·∂K·u is the
// relative change of its variance and b = uᵀ·∂K·w that of its mean. The information is Σ aaᵀ/2 + bbᵀ.
func (g *Graph) Likelihood(ctx context.Context, prior Prior, o Observed) Likelihood {
	p := len(prior.Kernel.Parameters) + 2
	parts := newParts(len(g.Targets), p)
	eachChunk(ctx, len(g.Targets), func(from, to int) {
		scratch := rows.BorrowScratch()
		defer scratch.Release()
		s, n := newSystems(prior, g.Nearest, g.X.Cols, scratch), to-from
		a, b := scratch.Matrix(p, chunk+simd.Lanes), scratch.Matrix(p, chunk+simd.Lanes)
		z, precision, spare, ones := scratch.Floats(chunk), scratch.Floats(chunk), scratch.Floats(len(s.u)), scratch.Floats(len(s.u))
		clear(z)
		a.Zero()
		b.Zero()
		simd.Fill(ones, 1)
		inBatches(from, to, func(lane, k int) {
			id := g.Targets[k]
			s.place(lane, g.X.Row(int(id)), g.X, g.parentsOf(k), o)
			s.last(s.value)[lane], s.last(s.noise)[lane] = o.Value[id], o.Noise[id]
		}, func(first, _ int) {
			at := first - from
			s.solve()
			copy(precision[at:], s.last(s.u))
			addByLane(z[at:], s.u, s.value)
			s.forms(a.View(0, at, p, simd.Lanes), b.View(0, at, p, simd.Lanes), s.value)
			simd.Mul(spare, s.u, s.noise)
			simd.Scale(spare, 2, spare)
			addByLane(a.Row(p - 2)[at:], spare, s.u)
			addByLane(b.Row(p - 2)[at:], spare, s.value)
			addByLane(b.Row(p - 1)[at:], s.u, ones)
		})
		a, b, z, precision = a.View(0, 0, p, n), b.View(0, 0, p, n), z[:n], precision[:n]
		sums := parts.Row(from / chunk)
		simd.Log(precision, precision)
		weight, weighted, own := scratch.Floats(n), scratch.Floats(n), viewLikelihood(sums, p)
		simd.Fill(weight, 1)
		if g.Weight != nil {
			copy(weight, g.Weight[from:])
		}
		simd.Mul(weighted, weight, z)
		sums[0] = simd.Dot(weight, precision) - (simd.Dot(weighted, z)+simd.Sum(weight)*math.Log(2*math.Pi))/2
		dense.Serial.Gemv(1, b, weighted, 0, own.Gradient)
		simd.Mul(weighted, weighted, z)
		simd.Sub(weighted, weighted, weight)
		dense.Serial.Gemv(0.5, a, weighted, 1, own.Gradient)
		dense.Serial.SyrkWeighted(0.5, a, weight, 0, own.Information)
		dense.Serial.SyrkWeighted(1, b, weight, 1, own.Information)
	})
	return viewLikelihood(sumRows(parts), p)
}

// newParts returns a row for each chunk of the targets, with room for a likelihood in p coordinates.
func newParts(targets, p int) dense.Matrix { return dense.New((targets+chunk-1)/chunk, 1+p+p*p) }

func viewLikelihood(sums []float64, p int) Likelihood {
	return Likelihood{sums[0], sums[1:][:p], dense.ByRow(p, p, sums[1+p:])}
}

func sumRows(parts dense.Matrix) []float64 {
	sums := make([]float64, parts.Cols)
	for c := range parts.Rows {
		simd.Add(sums, sums, parts.Row(c))
	}
	return sums
}
