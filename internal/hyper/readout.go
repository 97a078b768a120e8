package hyper

import (
	"math"
	"slices"

	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/simd"
)

// Readout says how a reported hyperparameter, in the user's units, follows from θ.
type Readout struct {
	Name      string    `json:"name"`
	Transform Transform `json:"transform"`
	First     int       `json:"first"` // the coordinate of θ, or the first of a covariance matrix
	Centre    float64   `json:"centre,omitempty"`
	Unit      float64   `json:"unit"` // above 0

	// Left and Right are linear combinations of the variables of a covariance matrix.
	Left  []float64 `json:"left,omitempty"`
	Right []float64 `json:"right,omitempty"`
}

// Transform gives the g of a readout's value Centre + Unit·g.
type Transform string

// The transforms. The first four are rising functions of one coordinate.
const (
	Identity    Transform = "identity"
	Exponential Transform = "exp"
	Tanh        Transform = "tanh"
	Logistic    Transform = "logistic"
	Deviation   Transform = "deviation"   // of Left
	Correlation Transform = "correlation" // of Left and Right
	Cumulative  Transform = "cumulative"  // Σ Left·exp θ over consecutive coordinates: a cut point, from the gaps below it
)

// Value returns the hyperparameter at theta.
func (r Readout) Value(theta []float64) float64 {
	g := theta[r.First]
	switch r.Transform {
	case Exponential:
		g = math.Exp(g)
	case Tanh:
		g = math.Tanh(g)
	case Logistic:
		g = 1 / (1 + math.Exp(-g))
	case Cumulative:
		g = 0
		for i, weight := range r.Left {
			g += weight * math.Exp(theta[r.First+i])
		}
	case Deviation, Correlation:
		root := CovarianceRoot(len(r.Left), theta[r.First:])
		left := whitened(root, r.Left)
		g = math.Sqrt(simd.Dot(left, left))
		if r.Transform == Correlation {
			right := whitened(root, r.Right)
			g = simd.Dot(left, right) / (g * math.Sqrt(simd.Dot(right, right)))
		}
	}
	return r.Centre + r.Unit*g
}

// whitened returns Lᵀ·a.
func whitened(root dense.Matrix, a []float64) []float64 {
	product := make([]float64, len(a))
	for i, weight := range a {
		simd.Axpy(product, weight, root.Row(i))
	}
	return product
}

// valid reports whether r can be read from so many coordinates.
func (r Readout) valid(coordinates int) bool {
	needs := 1
	switch r.Transform {
	case Identity, Exponential, Tanh, Logistic:
	case Cumulative:
		needs = len(r.Left)
	case Deviation, Correlation:
		needs = CovarianceSize(len(r.Left))
	default:
		return false
	}
	return needs > 0 && r.First >= 0 && r.First <= coordinates-needs && (r.Transform != Correlation || len(r.Right) == len(r.Left))
}

// Renumber returns the readouts of the listed coordinates of θ, with those counted among the listed ones.
func Renumber(readouts []Readout, listed []int) (kept []Readout) {
	for _, r := range readouts {
		if r.First = slices.Index(listed, r.First); r.First >= 0 {
			kept = append(kept, r)
		}
	}
	return kept
}
