package solve

import (
	"context"
	"math"
	"slices"

	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/hyper"
	"github.com/vgauss/vgauss/internal/simd"
)

// Information implements [hyper.Objective] by the average of the observed and the expected information, with the sites
// held still (Gilmour, Thompson and Cullis 1995). For a parameter of a Gaussian prior, let t = −Q⁻¹·∂Q·m and g = Q·t.
// Two such have the information (tᵀg′ − gᵀS·g′)/2, which costs one product with S each.
func (s *solver) Information(context.Context) (information dense.Matrix, accurate bool) {
	m, n := s.model, len(s.parameters)
	if slices.ContainsFunc(s.parameters, func(p hyper.Parameter) bool { return p.Role == hyper.Variational }) {
		return information, false
	}
	at := s.system.current()
	tangents := m.tangents(at)
	if !slices.ContainsFunc(tangents, func(t tangent) bool { return t.g != nil }) {
		return information, false
	}
	information, accurate = dense.New(n, n), s.exact
	spread := make([]float64, m.d)
	for i, own := range tangents {
		if own.g == nil {
			information.Set(i, i, s.parameters[i].Information)
			accurate = false
			continue
		}
		at.covariance.Mul(spread, own.g)
		for j, other := range tangents[:i+1] {
			switch {
			case other.g == nil:
			case other.t != nil:
				information.Set(i, j, (simd.Dot(other.t, own.g)-simd.Dot(other.g, spread))/2)
			case i == j:
				information.Set(i, j, s.noiseInformation(at)-simd.Dot(own.g, spread)/2)
			default:
				information.Set(i, j, simd.Dot(other.g, spread)/2)
			}
		}
		// The two informations agree where there is much of either. Near a scale of zero the observed one vanishes.
		const plenty, least = 200, 1
		accurate = accurate && information.At(i, i) > plenty
		information.Set(i, i, max(information.At(i, i), least))
	}
	return information, accurate
}

// tangent holds t and g for one hyperparameter. For Gaussian noise g = 2·HᵀΛr, with the residuals r, and t is nil.
// Both are nil for a parameter that has neither form.
type tangent struct{ t, g []float64 }

func (m *model) tangents(at marginals) []tangent {
	var tangents []tangent
	for _, t := range m.terms {
		tangents = append(tangents, make([]tangent, t.Site.NumFree())...)
	}
	if m.learnsNoise() && m.terms[0].Site.Traits().Quadratic && len(m.terms) == 1 {
		g := slices.Clone(at.prior.Slope) // at the optimum the priors' slope cancels the likelihood's
		m.priors.addCouplings(g, at.mean)
		simd.Scale(g, -2, g)
		tangents[0].g = g
	}
	for k, set := range m.priors.sets {
		if !set.learned {
			continue
		}
		var own tangent
		if set.Site.Traits().Quadratic {
			own = tangent{make([]float64, m.d), make([]float64, m.d)}
			for _, r := range m.priors.runs {
				if r.set == k {
					simd.Scale(own.t[r.from:r.to], 2, at.mean[r.from:])
				}
			}
			simd.Mul(own.g, own.t, at.prior.Curvature)
		}
		tangents = append(tangents, own)
	}
	columns := m.d / m.outputs()
	for _, term := range m.priors.terms {
		for p := 0; p < len(term.Theta) && term.learned; p++ {
			own := tangent{make([]float64, m.d), make([]float64, m.d)}
			for first := 0; first < m.d; first += columns {
				term.Tangent(own.t[first:], term.Theta, p, at.mean[first:])
				term.addProduct(own.g[first:], own.t[first:])
			}
			tangents = append(tangents, own)
		}
	}
	return tangents
}

// noiseInformation is 2·rᵀΛr at the mode. The gradient in the noise's log scale is rᵀΛr − ν, for the residual degrees
// of freedom ν = n − tr(S·HᵀΛH), and is zero after a step of ½·log(rᵀΛr/ν). The logarithmic mean of the two makes that Newton's step.
func (s *solver) noiseInformation(at marginals) float64 {
	prior := simd.Dot(at.prior.Curvature, at.variance) + 2*simd.Dot(at.couplings, s.model.priors.coupling)
	freedom, slope := s.model.weight-(float64(s.model.d)-prior), s.system.gradient()[0] // since tr(S·A) = d
	if step := math.Log1p(slope/freedom) / 2; freedom > 0 && math.Abs(step) > 1e-6 {
		return slope / step
	}
	return 2 * (freedom + slope)
}
