package formula

import (
	"math"
	"slices"
)

// A code such as 9999, or a slip of the keyboard, can hold nearly all of a column's variance. Such values are wild,
// and the column is scaled by the rest: its bulk. Each round cuts off the values that rule the fourth moment, and
// keeps the cut only if it leaves a far smaller deviation.

const (
	heavyKurtosis = 6 // one value in eight, far from the rest, gives more
	wildShrinkage = 3 // of the deviation

	// WildDistance is how many deviations of the bulk lie between its mean and a wild value.
	WildDistance = 10

	ofTarget = -1
)

// cut is the range of a variable, or of the target less its offset, that the next round measures.
type cut struct {
	Variable  int
	Low, High float64
}

// proposeCut adds a cut if a few far values may rule the moments. They then lie about √kurtosis deviations out.
func (d *Draft) proposeCut(variable int, m moments) {
	kurtosis := m.Fourths / m.Squares * m.Weight / m.Squares
	if m.Distinct > 2 && !m.isConstant() && kurtosis > heavyKurtosis && isFinite(kurtosis) {
		reach := math.Sqrt(kurtosis) / 2 * m.deviation()
		d.cuts = append(d.cuts, cut{variable, m.Mean - reach, m.Mean + reach})
	}
}

// proposeCuts starts the search from the first round's moments. A kernel's inputs are warped instead.
func (d *Draft) proposeCuts() {
	if !d.Standardized {
		return
	}
	d.bulks = map[int]moments{}
	for i, v := range d.Variables {
		if v.Kind == number && !d.Kernel {
			d.proposeCut(i, d.first.Moments[i])
		}
	}
	if d.Target.Kind == number && d.Trials == nil {
		d.proposeCut(ofTarget, d.first.Residual)
	}
}

// bulkOf returns the moments of a variable without its wild values, and whether it has any.
func (d *Draft) bulkOf(variable int) (bulk moments, hasWild bool) {
	if bulk, hasWild = d.bulks[variable]; hasWild {
		return bulk, true
	}
	if variable == ofTarget {
		return d.first.Residual, false
	}
	return d.first.Moments[variable], false
}

func (d *Draft) absorbCuts(s *Survey) {
	tried := d.cuts
	d.cuts = nil
	for k, c := range tried {
		before, _ := d.bulkOf(c.Variable)
		if m := s.Moments[k]; m.Distinct > 2 && !m.isConstant() && wildShrinkage*m.deviation() < before.deviation() {
			d.bulks[c.Variable] = m
			d.proposeCut(c.Variable, m)
		}
	}
}

// measureCuts gives each cut the moments of the values within it.
func (m *meter) measureCuts(cuts []cut, y, offset []float64) {
	for _, c := range cuts {
		values := y
		if c.Variable != ofTarget {
			values = m.evaluate(&m.Variables[c.Variable].expression)
		}
		kept, weights := m.scratch.Floats(m.n)[:0], m.scratch.Floats(m.n)[:0]
		for i, value := range values {
			if c.Variable == ofTarget && offset != nil {
				value -= offset[i]
			}
			if value >= c.Low && value <= c.High {
				if kept = append(kept, value); m.w != nil {
					weights = append(weights, m.w[i])
				}
			}
		}
		if m.w == nil {
			weights = nil
		}
		if into := m.next(); len(kept) > 0 {
			into.add(kept, weights, m.scratch)
		}
	}
}

// hasWild reports whether a term is scaled by the bulk of its one number.
func (d *Draft) hasWild(t *term) bool {
	return !d.isCompound(t) && slices.ContainsFunc(t.Parts, func(p part) bool { return d.bulks[p.Variable].Weight > 0 })
}

// IgnoreWildTargets centres and scales the target by its bulk, as suits a likelihood that discounts far values.
func (d *Draft) IgnoreWildTargets(r *Recipe) {
	bulk, hasWild := d.bulkOf(ofTarget)
	if !hasWild || r.Coding != Measurement {
		return
	}
	if r.TargetScale = bulk.magnitude(); d.Kernel || d.constantColumns() != nil {
		r.TargetCentre, r.TargetScale = bulk.Mean, bulk.deviation()
	}
}
