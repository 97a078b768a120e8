package hyper

import (
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/vgauss/vgauss/internal/simd"
)

// Distribution is the posterior of the hyperparameters, as a function of independent standard normal variables x:
// each coordinate of θ is its own quantile at a normal score that is linear in x. It is stored as JSON.
type Distribution struct {
	Axes     []Axis    `json:"axes"`
	Readouts []Readout `json:"readouts"`

	// Nodes holds the leading entries of x at each component of the mixture. It is nil if the mode is the only one.
	Nodes [][]float64 `json:"nodes,omitempty"`
}

// Axis is the marginal of one coordinate of θ.
type Axis struct {
	Coordinate int       `json:"coordinate"`
	Quantiles  marginal  `json:"quantiles"`
	Loadings   []float64 `json:"loadings"` // of its normal score on the leading entries of x
}

// Valid reports whether a stored distribution is safe to use beside a mixture of so many nodes.
func (d *Distribution) Valid(nodes int) bool {
	n := len(d.Axes)
	for a, axis := range d.Axes {
		if axis.Coordinate < 0 || axis.Coordinate >= n || len(axis.Quantiles) != marginalSize || len(axis.Loadings) != a+1 {
			return false
		}
	}
	return len(d.Nodes) == nodes && !slices.ContainsFunc(d.Readouts, func(r Readout) bool { return !r.valid(n) }) &&
		!slices.ContainsFunc(d.Nodes, func(x []float64) bool { return len(x) != len(d.Nodes[0]) || len(x) > n })
}

// at returns θ, given the leading entries of x; the rest are zero.
func (d *Distribution) at(x []float64) []float64 {
	theta := make([]float64, len(d.Axes))
	for _, axis := range d.Axes {
		n := min(len(x), len(axis.Loadings))
		theta[axis.Coordinate] = axis.Quantiles.at(simd.Dot(axis.Loadings[:n], x))
	}
	return theta
}

// Interval is a hyperparameter's posterior median, with central limits.
type Interval struct{ Median, Lower, Upper float64 }

// Intervals returns one for each readout, of the given probability.
func (d *Distribution) Intervals(level float64) []Interval {
	var corners [3][]float64
	z := distuv.UnitNormal.Quantile((1 + level) / 2)
	for k, score := range []float64{0, -z, z} {
		corners[k] = make([]float64, len(d.Axes))
		for _, axis := range d.Axes {
			corners[k][axis.Coordinate] = axis.Quantiles.at(score)
		}
	}
	var draws [][]float64
	intervals := make([]Interval, len(d.Readouts))
	for i, r := range d.Readouts {
		if r.Left == nil {
			intervals[i] = Interval{r.Value(corners[0]), r.Value(corners[1]), r.Value(corners[2])}
			continue
		}
		if draws == nil {
			const pairs = 1000
			draws, _ = sigmaPoints(len(d.Axes), pairs)
			for k, x := range draws {
				draws[k] = d.at(x)
			}
		}
		values := make([]float64, len(draws))
		for k, theta := range draws {
			values[k] = r.Value(theta)
		}
		slices.Sort(values)
		quantile := func(p float64) float64 { return stat.Quantile(p, stat.LinInterp, values, nil) }
		intervals[i] = Interval{quantile(0.5), quantile((1 - level) / 2), quantile((1 + level) / 2)}
	}
	return intervals
}

// Draw fills dst with a draw of each readout, given the component that was drawn from a mixture with these weights.
// Along each axis the nodes share out the probability in their order, and the draw comes from the node's own share. So
// the draws follow the marginals, and vary with the component as its fit does.
func (d *Distribution) Draw(dst, weights []float64, component int, random *rand.Rand) {
	x := make([]float64, len(d.Axes))
	for a := range x {
		if d.Nodes == nil || a >= len(d.Nodes[0]) {
			x[a] = random.NormFloat64()
			continue
		}
		below, own := 0.0, 0.0
		for c, node := range d.Nodes {
			switch at := d.Nodes[component][a]; {
			case node[a] < at:
				below += weights[c]
			case node[a] == at:
				own += weights[c]
			}
		}
		x[a] = distuv.UnitNormal.Quantile(min(max(below+own*random.Float64(), 1e-12), 1-1e-12))
	}
	theta := d.at(x)
	for i, r := range d.Readouts {
		dst[i] = r.Value(theta)
	}
}
