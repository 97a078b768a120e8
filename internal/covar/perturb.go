package covar

import (
	"math"
	"math/rand/v2"

	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/krylov"
	"github.com/vgauss/vgauss/internal/simd"
)

// Probes is the number of draws that a [Perturbation] has.
const Probes = 8

// ProbeEffort is how well each is solved for.
var ProbeEffort = krylov.Stop{Steps: 300, Share: 1e-3}

// Perturbation shows what a chevron or a diagonal leaves out. The best chevron is exact for its lead. Given the lead it takes
// the others to be independent, with the variances 1/Aⱼⱼ, and so it misses the variance of each one's mean given all the rest:
// xⱼ − (A·x)ⱼ/Aⱼⱼ for x ~ N(0, A⁻¹). Such an x solves A·x = b for b ~ N(0, A), which is a sum of noise over the sites (Papandreou
// and Yuille 2010; Sidén and others 2018).
type Perturbation struct {
	Draws, Means dense.Matrix // x and those means, a column for each draw
	Conditional  []float64    // the variances 1/Aⱼⱼ, and zero on the lead
	Products     int          // with A, that it took
}

// Perturb returns one for the given lead. No λ may be negative.
func (a *Implicit) Perturb(ops dense.Ops, lead []int32, random *rand.Rand) Perturbation {
	products := 2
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
	simd.Sub(product.Data, x, product.Data)
	return Perturbation{panel(x), product, conditional, products}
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
