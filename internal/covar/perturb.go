package covar

import (
	"math"
	"math/rand/v2"

	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/krylov"
	"github.com/vgauss/vgauss/internal/simd"
)

// Probes is the number of draws that [Implicit.AddMissed] makes.
const Probes = 8

// ProbeEffort is how well each is solved for.
var ProbeEffort = krylov.Stop{Steps: 300, Share: 1e-3}

// AddMissed adds to dst an estimate of the variance that a chevron with the given lead, or a diagonal, leaves out of each
// coefficient. It returns the number of products with A that it made. No λ may be negative.
//
// The best chevron is exact for the lead. Given the lead it takes the others to be independent, with the variances 1/Aⱼⱼ,
// and so it misses the variance of each one's mean given all the rest: xⱼ − (A·x)ⱼ/Aⱼⱼ for x ~ N(0, A⁻¹). Such an x solves
// A·x = b for b ~ N(0, A), which is a sum of noise over the sites (Papandreou and Yuille 2010; Sidén and others 2018).
func (a *Implicit) AddMissed(ops dense.Ops, dst []float64, lead []int32, random *rand.Rand) (products int) {
	d := a.Dim()
	panel := func(data []float64) dense.Matrix { return dense.ByRow(d, Probes, data) }
	work, x, conditional := make([]float64, 3*d*Probes), make([]float64, d*Probes), reciprocals(a.diagonal)
	for _, j := range lead {
		conditional[j] = 0
	}
	perturb(panel(work), a.prior, random)
	for _, t := range a.terms {
		noise := dense.New(len(t.Lambda), Probes)
		perturb(noise, t.Lambda, random)
		t.H.AddTransposed(ops, panel(work), noise)
	}
	cg := krylov.CG{
		Apply: func(dst, x []float64) {
			products++
			a.Mul(ops, panel(dst), panel(x))
		},
		Precondition: func(dst, r []float64) { scaleRows(ops, panel(dst), panel(r), conditional) },
		Stop:         ProbeEffort,
	}
	cg.Improve(ops, x, work[:len(x)], work[len(x):])
	product := panel(work)
	a.Mul(ops, product, panel(x))
	scaleRows(ops, product, product, conditional)
	simd.Sub(x, x, product.Data)
	for j := range dst {
		dst[j] += simd.Dot(panel(x).Row(j), panel(x).Row(j)) / Probes
	}
	return products + 2
}

// perturb fills each row with ±√λ. Only the covariance of the noise matters, and signs are quicker than normal draws.
func perturb(dst dense.Matrix, lambda []float64, random *rand.Rand) {
	for i, l := range lambda {
		root, signs := math.Float64bits(math.Sqrt(l)), random.Uint64()
		for k := range dst.Cols {
			dst.Data[i*dst.RowStep+k] = math.Float64frombits(root ^ signs>>k<<63)
		}
	}
}

// Widened returns s with more variance for each coefficient, independent of all else. It has no determinant.
func (s *Structured) Widened(more []float64) *Structured {
	wider := &Structured{Order: s.Order, Independent: make([]float64, s.Order), Root: s.Root, Panel: s.Panel, Weights: s.Weights, Determinant: math.NaN()}
	copy(wider.Independent, s.Independent)
	simd.Add(wider.Independent, wider.Independent, more)
	return wider
}
