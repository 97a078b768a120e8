package site

import (
	"cmp"
	"math"

	"github.com/vgauss/vgauss/internal/simd"
)

// propagate is EP's update, for at most one chunk. A row of weight w > 1 is w copies of one site, of
// which the cavity lacks only one; a lighter row is one site, φ^w.
func (r Rule) propagate(d density, b Batch, out Terms, w *workspace) {
	var powers, means, variances, shifts [chunk]float64 // of each row's cavity; the shift is from the marginal's mean
	var narrow [chunk]tilted
	eta, n := cmp.Or(r.Power, 1), len(b.Mean)
	for i, m := range b.Mean {
		weight, v, precision := at(b.Weight, i, 1), b.Variance[i], at(b.Precision, i, 0)
		share := eta / max(weight, 1)
		if kept := 1 - share*precision*v; kept > 0 && weight > 0 {
			shifts[i] = -share * (at(b.Shift, i, 0) - precision*m) * v / kept
			powers[i], variances[i] = share*weight, v/kept
		}
		means[i] = m + shifts[i]
	}
	cavities := b
	cavities.Mean, cavities.Variance = means[:n], variances[:n]
	tiltNarrow(narrow[:n], d, cavities, powers[:n], w)
	for i, m := range b.Mean {
		weight, v, precision := at(b.Weight, i, 1), b.Variance[i], at(b.Precision, i, 0)
		slope, share, t := at(b.Shift, i, 0)-precision*m, eta/max(weight, 1), narrow[i]
		switch {
		case weight == 0:
			out.set(i, expectation{})
			continue
		case powers[i] == 0: // it has no cavity
			out.set(i, expectation{weight * expectByQuadrature(d, b.observe(d, i), m, v).value, slope, precision})
			continue
		case t.shrink == 0:
			t = tilt(d, b.observe(d, i), powers[i], means[i], variances[i])
		}
		removed := -0.5 * (math.Log1p(-share*precision*v) + share*slope*shifts[i]) // log E_q[site^−share]
		out.set(i, expectation{
			value:     (t.logZ+removed)/share - 0.5*precision*v,
			slope:     (t.slope + t.curvature*shifts[i]) / (t.shrink * share),
			curvature: t.curvature / (t.shrink * share),
		})
	}
}

// tiltNarrow is [tilt] across the vector lanes, by one Gauss-Hermite rule on the cavity. It serves the rows whose site
// changes little within their cavity, and leaves the others' entries as they are.
func tiltNarrow(dst []tilted, d density, cavities Batch, powers []float64, w *workspace) {
	const pairs, widest, mostBend, mostRise = 4, 0.12, 0.02, 4
	closed, isClosed := d.(expecter)
	if _, isSmooth := d.(smooth); !isClosed || !isSmooth || len(dst) == 0 {
		return
	}
	n, nodes := len(dst), cavities
	var space [13][chunk]float64
	line := func(k int) []float64 { return space[k][:n] }
	first, terms := Terms{Value: line(0), Slope: line(1), Curvature: line(2)}, Terms{Value: line(3), Slope: line(4), Curvature: line(5)}
	deviation, weight, total, slope, square, curvature := line(6), line(7), line(8), line(9), line(10), line(11)
	nodes.Mean, nodes.Variance = line(12), noVariance[:n]
	simd.Sqrt(deviation, cavities.Variance)
	for k, node := range hermiteRules()[pairs] {
		copy(nodes.Mean, cavities.Mean)
		simd.Axpy(nodes.Mean, node.x, deviation)
		closed.expect(nodes, terms, w)
		if k == 0 {
			copy(space[:3], space[3:6])
		}
		simd.Sub(terms.Value, terms.Value, first.Value)
		simd.Mul(terms.Value, terms.Value, powers)
		simd.ExpAffine(weight, 1, terms.Value, math.Log(node.w))
		simd.Add(total, total, weight)
		simd.AddMul(curvature, weight, terms.Curvature)
		simd.Sub(terms.Slope, terms.Slope, first.Slope)
		simd.Mul(weight, weight, terms.Slope)
		simd.Add(slope, slope, weight)
		simd.AddMul(square, weight, terms.Slope)
	}
	simd.Log(weight, total)
	limit := widest * cavities.observe(d, 0).width
	for i, power := range powers {
		mean := slope[i] / total[i]
		bend := power*curvature[i]/total[i] - power*power*(square[i]/total[i]-mean*mean)
		if v := cavities.Variance[i]; deviation[i] <= limit && math.Abs(v*bend) <= mostBend && math.Abs(terms.Value[i]) <= mostRise {
			dst[i] = tilted{power*first.Value[i] + weight[i], power * (first.Slope[i] + mean), bend, 1 - v*bend}
		}
	}
}
