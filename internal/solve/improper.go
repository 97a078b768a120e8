package solve

import (
	"slices"
)

// startError is the reason that the starting precision is not positive definite.
func (p *priors) startError() error {
	if len(p.flat) > 0 {
		return ErrImproper
	}
	return ErrNotFinite
}

// singular reports whether only rounding bounds some coefficient that has a flat prior.
func (p *priors) singular(l layout, precision, variance []float64) bool {
	return slices.ContainsFunc(p.flat, func(j int) bool { return precision[l.index(j, j)]*variance[j] > 1e13 })
}

// growthWatch finds out an improper posterior, under which the bound rises for ever as some
// variance grows.
type growthWatch struct{ first []float64 }

// unbounded reports whether a coefficient with a flat prior has spread far beyond its first variance.
func (w *growthWatch) unbounded(p *priors, variance []float64) bool {
	if w.first == nil && len(p.flat) > 0 {
		w.first = slices.Clone(variance)
	}
	return slices.ContainsFunc(p.flat, func(j int) bool { return variance[j] > 1e9*w.first[j] })
}
