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

// FromDraws returns the distribution of weighted draws of θ, a row each, beside a mixture whose components are at the
// given θ. The components differ most in the leading coordinate.
func FromDraws(draws dense.Matrix, weights []float64, readouts []Readout, leading int, components [][]float64) *Distribution {
	n, p := draws.Rows, draws.Cols
	d, scores := &Distribution{Readouts: readouts}, dense.New(p, n)
	order := make([]int, p)
	for j := range order {
		order[j] = j
	}
	order[0], order[leading] = leading, 0
	for a, j := range order {
		values := draws.View(0, j, n, 1).Clone().Data
		axis := Axis{Coordinate: j, Quantiles: quantilesOf(values, weights)}
		for i, x := range values {
			scores.Set(a, i, axis.Quantiles.score(x))
		}
		d.Axes = append(d.Axes, axis)
	}
	root := dense.New(p, p)
	for a := range p {
		for b := range a + 1 {
			root.Set(a, b, stat.Correlation(scores.Row(a), scores.Row(b), weights))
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

// quantilesOf puts each value in the middle of its weight, and interpolates. The weights add up to 1.
func quantilesOf(values, weights []float64) marginal {
	values, below, sum := slices.Clone(values), slices.Clone(weights), 0.0
	stat.SortWeighted(values, below)
	for i, weight := range below {
		below[i], sum = sum+weight/2, sum+weight
	}
	m := make(marginal, marginalSize)
	for k := range m {
		wanted := distuv.UnitNormal.CDF(float64(k)*scoreStep - farthestScore)
		i, _ := slices.BinarySearch(below, wanted)
		m[k] = values[min(i, len(values)-1)]
		if i > 0 && i < len(values) {
			m[k] -= (values[i] - values[i-1]) * (below[i] - wanted) / (below[i] - below[i-1])
		}
	}
	return m
}
