package hyper

import (
	"slices"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/vgauss/vgauss/internal/dense"
)

// Deviations returns half the width of each coordinate's central 68%.
func (d *Distribution) Deviations() []float64 {
	deviations := make([]float64, len(d.Axes))
	for _, axis := range d.Axes {
		deviations[axis.Coordinate] = (axis.Quantiles.at(1) - axis.Quantiles.at(-1)) / 2
	}
	return deviations
}

// FromDraws returns the distribution of draws of θ, a row each, beside a mixture whose components are at the given θ.
// The components differ most in the leading coordinate.
func FromDraws(draws dense.Matrix, readouts []Readout, leading int, components [][]float64) *Distribution {
	n, p := draws.Rows, draws.Cols
	d, scores := &Distribution{Readouts: readouts}, dense.New(p, n)
	order := make([]int, p)
	for j := range order {
		order[j] = j
	}
	order[0], order[leading] = leading, 0
	for a, j := range order {
		values := draws.View(0, j, n, 1).Clone().Data
		sorted, axis := slices.Sorted(slices.Values(values)), Axis{Coordinate: j, Quantiles: make(marginal, marginalSize)}
		for k := range axis.Quantiles {
			axis.Quantiles[k] = stat.Quantile(distuv.UnitNormal.CDF(float64(k)*scoreStep-farthestScore), stat.LinInterp, sorted, nil)
		}
		for i, x := range values {
			scores.Set(a, i, axis.Quantiles.score(x))
		}
		d.Axes = append(d.Axes, axis)
	}
	root := dense.New(p, p)
	for a := range p {
		for b := range a + 1 {
			root.Set(a, b, stat.Correlation(scores.Row(a), scores.Row(b), nil))
		}
	}
	if !dense.Serial.Cholesky(root) {
		root = dense.Identity(p)
	}
	for a := range d.Axes {
		d.Axes[a].Loadings = root.Row(a)[:a+1]
	}
	for _, theta := range components {
		d.Nodes = append(d.Nodes, []float64{d.Axes[0].Quantiles.score(theta[leading])})
	}
	return d
}
