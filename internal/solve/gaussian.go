package solve

import (
	"errors"
	"slices"

	"github.com/vgauss/vgauss/internal/hyper"
	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/internal/simd"
	"github.com/vgauss/vgauss/site"
)

// Structure is a sparse precision Q(θ): the Gaussian prior of some columns' coefficients.
type Structure interface {
	// Parameters describes θ.
	Parameters() []hyper.Parameter
	// Readouts names what is reported of θ, whose first coordinate is the given one of the model's.
	Readouts(first int) []hyper.Readout
	// Entries lists those of Q with i ≥ j, the diagonal of every column that it covers among them.
	Entries() (i, j []int32)
	// Precision fills the entries of Q, and returns log det(Q/2π) over its range.
	Precision(dst, theta []float64) (logDet float64)
	// AddGradient adds ∂/∂θ of E log N(w | 0, Q⁻¹), given E[wᵢwⱼ] at each entry.
	AddGradient(dst, theta, moments []float64)
	// Tangent sets dst = −Q⁻¹·∂Q/∂θₚ·w on its own columns.
	Tangent(dst, theta []float64, p int, w []float64)
}

// Gaussian is the prior N(Mean, Q(θ)⁻¹), once for each output.
type Gaussian struct {
	Structure
	Theta []float64 // the values at which θ is held; nil learns it
	Mean  []float64 // over all columns; nil means zeros
}

// gaussians are a model's Gaussian priors at their present θ. Their diagonal acts as a site on each coefficient, and
// the rest couples pairs of them.
type gaussians struct {
	terms []gaussianTerm

	covered  []int32   // the coefficients that they cover
	diagonal []float64 // for each of those
	centre   []float64 // the mean of every coefficient; nil for zeros
	constant float64

	left, right []int32   // the coefficients of each coupling
	coupling    []float64 // Qᵢⱼ
	starts      []int     // of the runs of couplings that have one left, and a rising right

	// asRows says that the system takes each coupling as the Gaussian site of weight −Qᵢⱼ on the row eᵢ − eⱼ. The
	// diagonal and the constant then make up for what those sites add.
	asRows  bool
	weights []float64
}

type gaussianTerm struct {
	Gaussian
	learned bool
	i, j    []int32
	values  []float64
}

func newGaussians(given []Gaussian, columns, outputs int) (gaussians, error) {
	var g gaussians
	for _, prior := range given {
		t := gaussianTerm{Gaussian: prior, learned: prior.Theta == nil}
		t.i, t.j = prior.Entries()
		t.values = make([]float64, len(t.i))
		for _, p := range prior.Parameters() {
			if t.learned {
				t.Theta = append(t.Theta, p.Value)
			}
		}
		if len(t.i) > 0 && int(slices.Max(t.i)) >= columns {
			return g, errors.New("a Gaussian prior covers more columns than there are")
		}
		if prior.Mean != nil {
			g.centre = slices.Repeat(prior.Mean, outputs)
		}
		g.terms = append(g.terms, t)
	}
	g.eachEntry(columns, outputs, func(_ *gaussianTerm, _ int, i, j int32) {
		if i == j {
			g.covered = append(g.covered, i)
		} else {
			if last := len(g.left) - 1; last < 0 || g.left[last] != i || g.right[last] >= j {
				g.starts = append(g.starts, last+1)
			}
			g.left, g.right = append(g.left, i), append(g.right, j)
		}
	})
	g.starts = append(g.starts, len(g.left))
	g.diagonal, g.coupling, g.weights = make([]float64, len(g.covered)), make([]float64, len(g.left)), make([]float64, len(g.left))
	return g, nil
}

// eachEntry visits those of every term and output, with their coefficients.
func (g *gaussians) eachEntry(columns, outputs int, visit func(t *gaussianTerm, e int, i, j int32)) {
	for k := range g.terms {
		t := &g.terms[k]
		for first := int32(0); int(first) < columns*outputs; first += int32(columns) {
			for e, i := range t.i {
				visit(t, e, first+i, first+t.j[e])
			}
		}
	}
}

// refresh computes Q at the present θ.
func (g *gaussians) refresh(columns, outputs int) {
	g.constant, g.diagonal, g.coupling = 0, g.diagonal[:0], g.coupling[:0]
	for _, t := range g.terms {
		g.constant += float64(outputs) * t.Precision(t.values, t.Theta) / 2
	}
	g.eachEntry(columns, outputs, func(t *gaussianTerm, e int, i, j int32) {
		if i == j {
			g.diagonal = append(g.diagonal, t.values[e])
		} else {
			g.coupling = append(g.coupling, t.values[e])
		}
	})
	if !g.asRows {
		return
	}
	sums := make([]float64, columns*outputs)
	for c, q := range g.coupling {
		sums[g.left[c]] += q
		sums[g.right[c]] += q
	}
	for k, j := range g.covered {
		g.diagonal[k] += sums[j]
	}
	simd.Scale(g.weights, -1, g.coupling)
	g.constant += simd.Sum(g.weights) * logTwoPi / 2
}

// couplingRows returns the row eᵢ − eⱼ of each coupling.
func (g *gaussians) couplingRows(d int) *rows.Block {
	h := &rows.Sparse{Cols: d, Starts: []int{0}}
	var y []float64
	for c, i := range g.left {
		if g.centre != nil {
			y = append(y, g.centre[i]-g.centre[g.right[c]])
		}
		h.Index, h.Values = append(h.Index, g.right[c], i), append(h.Values, -1, 1)
		h.Starts = append(h.Starts, len(h.Index))
	}
	return &rows.Block{X: h, Y: y, Weight: g.weights}
}

// startShift sets dst to the diagonal's precision times the mean.
func (g *gaussians) startShift(dst []float64) {
	clear(dst)
	for k := 0; k < len(g.covered) && g.centre != nil; k++ {
		dst[g.covered[k]] = g.diagonal[k] * g.centre[g.covered[k]]
	}
}

// applyDiagonal fills the terms of the coefficients that it covers.
func (g *gaussians) applyDiagonal(rule site.Rule, b site.Batch, out site.Terms) {
	for k, j := range g.covered {
		q, m := g.diagonal[k], b.Mean[j]-entry(g.centre, int(j), 0)
		out.Value[j], out.Slope[j], out.Curvature[j] = -q*m*m/2, -q*m, q
		if rule.Method != site.LaplaceMethod {
			out.Value[j] -= q * b.Variance[j] / 2
		}
	}
}

func (g *gaussians) addCouplings(slope, mean []float64) (value float64) {
	if g.left == nil {
		return 0
	}
	scratch := rows.BorrowScratch()
	defer scratch.Release()
	x, own, products := scratch.Floats(len(mean)), scratch.Floats(len(g.starts)-1), scratch.Floats(len(g.starts)-1)
	if copy(x, mean); g.centre != nil {
		simd.Sub(x, x, g.centre)
	}
	lower := simd.SparseRows{Starts: g.starts, Index: g.right, Values: g.coupling}
	lower.Dots(products, x)
	for r, product := range products {
		i := g.left[g.starts[r]]
		own[r], slope[i] = -x[i], slope[i]-product
	}
	lower.AddTo(slope, own)
	return simd.Dot(own, products)
}

// gradient returns the bound's gradient in the learned θ, given the covariance of each coupling's coefficients. A nil
// covariance means zeros.
func (g *gaussians) gradient(columns, outputs int, mean, variance, covariance []float64) (gradient []float64) {
	c := 0
	for _, t := range g.terms {
		own, moments := make([]float64, len(t.Theta)), make([]float64, len(t.i))
		for first := 0; first < columns*outputs; first += columns {
			for e := range moments {
				i, j := first+int(t.i[e]), first+int(t.j[e])
				moments[e] = (mean[i] - entry(g.centre, i, 0)) * (mean[j] - entry(g.centre, j, 0))
				if i == j {
					moments[e] += variance[i]
					continue
				}
				moments[e] += entry(covariance, c, 0)
				c++
			}
			if t.learned {
				t.AddGradient(own, t.Theta, moments)
			}
		}
		if t.learned {
			gradient = append(gradient, own...)
		}
	}
	return gradient
}

// addProduct adds Q·x to dst, for one term and output.
func (t *gaussianTerm) addProduct(dst, x []float64) {
	for e, q := range t.values {
		i, j := t.i[e], t.j[e]
		dst[i] += q * x[j]
		if i != j {
			dst[j] += q * x[i]
		}
	}
}
