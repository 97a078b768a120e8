package site

import "math"

// propagate is EP's update. A row of weight w > 1 is w copies of one site, of
// which the cavity lacks only one; a lighter row is one site, φ^w.
func (r Rule) propagate(d density, b Batch, out Terms) {
	eta := r.Power
	if eta == 0 {
		eta = 1
	}
	for i, m := range b.Mean {
		w, v, precision := at(b.Weight, i, 1), b.Variance[i], at(b.Precision, i, 0)
		if w == 0 {
			out.set(i, expectation{})
			continue
		}
		slope := at(b.Shift, i, 0) - precision*m
		share := eta / max(w, 1)
		kept := 1 - share*precision*v
		o := b.observe(d, i)
		if !(kept > 0) {
			out.set(i, expectation{w * expectByQuadrature(d, o, m, v).value, slope, precision})
			continue
		}
		toCavity := -share * slope * v / kept
		t := tilt(d, o, share*w, m+toCavity, v/kept)
		removed := -0.5 * (math.Log(kept) + share*slope*toCavity) // log E_q[site^−share]
		out.set(i, expectation{
			value:     (t.logZ+removed)/share - 0.5*precision*v,
			slope:     (t.slope + t.curvature*toCavity) / (t.shrink * share),
			curvature: t.curvature / (t.shrink * share),
		})
	}
}
