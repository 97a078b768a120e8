package smooth

import (
	"math"
	"slices"

	"github.com/vgauss/vgauss/internal/hyper"
)

// chain is the prior in which each node follows from one or two others,
//
//	w = a·w[parent] + b·w[grandparent] + N(0, v),
//
// so that Q = Lᵀ·V⁻¹·L for a sparse triangular L with a unit diagonal. A node's parent and grandparent are linked too.
type chain struct {
	order               []int32 // parents first
	parent, grandparent []int32

	parameters []hyper.Parameter
	readouts   []hyper.Readout
	law        func(theta []float64) func(node int32) link

	// The entries of Q are the diagonal and then these pairs.
	toParent, toGrandparent []int32 // each node's entry
	i, j                    []int32
}

// link is the law of one node. Its b does not depend on θ.
type link struct{ a, b, v float64 }

func (c *chain) index() {
	n := len(c.parent)
	c.toParent, c.toGrandparent = make([]int32, n), make([]int32, n)
	entry := func(node, other int32) int32 {
		if other != none {
			c.i, c.j = append(c.i, max(node, other)), append(c.j, min(node, other))
		}
		return int32(len(c.i) - 1)
	}
	for node := range int32(n) {
		entry(node, node)
	}
	for node := range int32(n) {
		c.toParent[node], c.toGrandparent[node] = entry(node, c.parent[node]), entry(node, c.grandparent[node])
	}
}

// between returns the entry of a node's parent and grandparent.
func (c *chain) between(node int32) int32 {
	if p := c.parent[node]; c.parent[p] == c.grandparent[node] {
		return c.toParent[p]
	}
	return c.toParent[c.grandparent[node]]
}

func (c *chain) Parameters() []hyper.Parameter { return slices.Clone(c.parameters) }
func (c *chain) Readouts() []hyper.Readout     { return slices.Clone(c.readouts) }
func (c *chain) Entries() (i, j []int32)       { return slices.Clone(c.i), slices.Clone(c.j) }

func (c *chain) Precision(dst, theta []float64) (logDet float64) {
	clear(dst)
	law := c.law(theta)
	for _, node := range c.order {
		l, p, g := law(node), c.parent[node], c.grandparent[node]
		q := 1 / l.v
		dst[node] += q
		logDet += math.Log(q)
		if p != none {
			dst[p] += q * l.a * l.a
			dst[c.toParent[node]] -= q * l.a
		}
		if g != none {
			dst[g] += q * l.b * l.b
			dst[c.toGrandparent[node]] -= q * l.b
			dst[c.between(node)] += q * l.a * l.b
		}
	}
	return logDet
}

// slopes returns ∂a/∂θₚ and ∂ log v/∂θₚ of a node. Both are smooth and of order 1, so differences give ten digits.
func (c *chain) slopes(theta []float64, p int) func(node int32) (a, logV float64) {
	const step = 1e-5
	above, below := slices.Clone(theta), slices.Clone(theta)
	above[p], below[p] = theta[p]+step, theta[p]-step
	high, low := c.law(above), c.law(below)
	return func(node int32) (a, logV float64) {
		h, l := high(node), low(node)
		return (h.a - l.a) / (2 * step), (h.v - l.v) / (h.v + l.v) / step
	}
}

// AddGradient adds ∂ log v·(E r²/v − 1)/2 + ∂a·E[r·w[parent]]/v for each node's innovation r.
func (c *chain) AddGradient(dst, theta, moments []float64) {
	for k := range dst {
		law, slopes := c.law(theta), c.slopes(theta, k)
		for _, node := range c.order {
			l, p, g := law(node), c.parent[node], c.grandparent[node]
			own, withParent, withGrandparent := moments[node], 0.0, 0.0 // E[r·w] for the three
			if p != none {
				own, withParent = own-l.a*moments[c.toParent[node]], moments[c.toParent[node]]-l.a*moments[p]
			}
			if g != none {
				far, between := moments[c.toGrandparent[node]], moments[c.between(node)]
				own, withParent, withGrandparent = own-l.b*far, withParent-l.b*between, far-l.a*between-l.b*moments[g]
			}
			a, logV := slopes(node)
			dst[k] += logV*((own-l.a*withParent-l.b*withGrandparent)/l.v-1)/2 + a*withParent/l.v
		}
	}
}

// Tangent is L⁻¹·(∂ log V·r − ∂L·w − V·L⁻ᵀ·∂Lᵀ·V⁻¹·r), for the innovations r = L·w.
func (c *chain) Tangent(dst, theta []float64, k int, w []float64) {
	law, slopes, back := c.law(theta), c.slopes(theta, k), make([]float64, len(w))
	at := func(x []float64, node int32) float64 {
		if node == none {
			return 0
		}
		return x[node]
	}
	for _, node := range slices.Backward(c.order) {
		l, p, g := law(node), c.parent[node], c.grandparent[node]
		a, logV := slopes(node)
		r := w[node] - l.a*at(w, p) - l.b*at(w, g)
		dst[node] = logV*r + a*at(w, p) + l.v*back[node]
		if p != none {
			back[p] += a*r/l.v + l.a*back[node]
		}
		if g != none {
			back[g] += l.b * back[node]
		}
	}
	for _, node := range c.order {
		l := law(node)
		dst[node] += l.a*at(dst, c.parent[node]) + l.b*at(dst, c.grandparent[node])
	}
}
