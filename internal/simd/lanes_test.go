package simd

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestLaneKernelsAgreeWithTheirDefinitions(t *testing.T) {
	eachImplementation(t, func(t *testing.T) {
		random := rand.New(rand.NewPCG(1, 2))
		for _, order := range []int{4, 8, 20} {
			u, w := make([]float64, order*Lanes), make([]float64, order*Lanes)
			for i := range u {
				u[i], w[i] = random.NormFloat64(), random.NormFloat64()
			}
			a, b := make([]float64, LaneRow(order)), make([]float64, LaneRow(order))
			LaneSquares(a, u)
			LaneProducts(b, w)
			uu, uw := make([]float64, Lanes), make([]float64, Lanes)
			LaneForms(uu, uw, b, b, u, w)

			// The matrix exp(−(uᵢ − uⱼ)²) + wᵢwⱼ + I.
			ExpAffine(a, -1, a, 0)
			Add(a, a, b)
			for i := range order {
				diagonal := a[LaneRow(i)+i*Lanes:][:Lanes]
				Affine(diagonal, 1, diagonal, 1)
			}
			LaneCholesky(a, order)
			x := slices.Clone(u)
			LaneForward(x, a)
			LaneBackward(x, a)
			for p := range Lanes {
				for i := p; i < len(u); i += Lanes {
					left := x[i] - u[i]
					for j := p; j < len(u); j += Lanes {
						left += (math.Exp(-(u[i]-u[j])*(u[i]-u[j])) + w[i]*w[j]) * x[j]
						s := w[i] * w[j] * w[i] * w[j]
						uu[p], uw[p] = uu[p]-s*u[i]*u[j], uw[p]-s*u[i]*w[j]
					}
					if !(math.Abs(left) < 1e-12) {
						t.Fatalf("order %d, entry %d: the solve leaves %g", order, i, left)
					}
				}
				if !(math.Abs(uu[p])+math.Abs(uw[p]) < 1e-10) {
					t.Fatalf("order %d, lane %d: the forms are off by %g and %g", order, p, uu[p], uw[p])
				}
			}
		}
	})
}
