// Package warp holds the rising transformations that a Gaussian process applies to a skewed or bounded target, and
// to skewed inputs. They act on scaled values, and none depends on a column's units or origin.
package warp

import (
	"math"

	"gonum.org/v1/gonum/integrate/quad"
	"gonum.org/v1/gonum/stat"
)

// Warp is z = (g(x) − Centre)/Scale. From Low to High, g is Johnson's
//
//	g(x) = log(1 + Left·(x − Low)) − log(1 + Right·(High − x)),
//
// which has a pole 1/Left below Low and one 1/Right above High: a shifted logarithm if one of the two is zero, and a
// logit if neither is. If both are, g(x) = x. Beyond Low and High it follows its tangents, so that it maps the whole
// line onto itself, and a Gaussian z gives x finite moments. A nil Warp is the identity.
type Warp struct {
	Low    float64 `json:"low"`
	High   float64 `json:"high"`
	Left   float64 `json:"left,omitempty"`
	Right  float64 `json:"right,omitempty"`
	Centre float64 `json:"centre"`
	Scale  float64 `json:"scale"`
}

// New returns the warp with the given poles over the range of x, which it takes to mean 0 and variance 1.
func New(x []float64, low, high, left, right float64) *Warp {
	w := &Warp{Low: low, High: high, Left: left, Right: right, Scale: 1}
	z := make([]float64, len(x))
	for i, v := range x {
		z[i] = w.Forward(v)
	}
	w.Centre, w.Scale = stat.PopMeanStdDev(z, nil)
	return w
}

// Valid reports whether a stored warp is safe to use.
func (w *Warp) Valid() bool {
	return w == nil || w.Low < w.High && w.Left >= 0 && w.Right >= 0 && w.Scale > 0
}

// IsLinear reports whether w only shifts and scales.
func (w *Warp) IsLinear() bool { return w == nil || w.Left == 0 && w.Right == 0 }

// curve returns g and g′ at a point from Low to High.
func (w *Warp) curve(x float64) (g, slope float64) {
	if w.IsLinear() {
		return x, 1
	}
	below, above := w.Left*(x-w.Low), w.Right*(w.High-x)
	return math.Log1p((below - above) / (1 + above)), w.Left/(1+below) + w.Right/(1+above)
}

// Forward returns z.
func (w *Warp) Forward(x float64) float64 {
	if w == nil {
		return x
	}
	inside := min(max(x, w.Low), w.High)
	g, slope := w.curve(inside)
	return (g + slope*(x-inside) - w.Centre) / w.Scale
}

// Slope returns dz/dx at x.
func (w *Warp) Slope(x float64) float64 {
	if w == nil {
		return 1
	}
	_, slope := w.curve(min(max(x, w.Low), w.High))
	return slope / w.Scale
}

// Inverse returns x.
func (w *Warp) Inverse(z float64) float64 {
	if w == nil {
		return z
	}
	g := w.Centre + w.Scale*z
	if w.IsLinear() || math.IsNaN(g) {
		return g
	}
	ratio := math.Exp(min(g, 700))
	x := w.Low + (ratio-1+ratio*w.Right*(w.High-w.Low))/(w.Left+w.Right*ratio)
	if x >= w.Low && x <= w.High {
		return x
	}
	end := min(max(x, w.Low), w.High)
	atEnd, slope := w.curve(end)
	return end + (g-atEnd)/slope
}

const hermitePoints = 24

// hermite holds the nodes and weights of a rule for the standard normal density.
var hermite = func() (rule struct{ x, weight [hermitePoints]float64 }) {
	quad.Hermite{}.FixedLocations(rule.x[:], rule.weight[:], math.Inf(-1), math.Inf(1))
	for k := range hermitePoints {
		rule.x[k] *= math.Sqrt2
		rule.weight[k] /= math.SqrtPi
	}
	return rule
}()

// Moments returns the mean and variance of x, given those of a Gaussian z.
func (w *Warp) Moments(zMean, zVariance float64) (mean, variance float64) {
	median, sd := w.Inverse(zMean), math.Sqrt(zVariance)
	for k, score := range &hermite.x {
		gap := w.Inverse(zMean+sd*score) - median
		mean, variance = mean+hermite.weight[k]*gap, variance+hermite.weight[k]*gap*gap
	}
	return median + mean, max(variance-mean*mean, 0)
}
