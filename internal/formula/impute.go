package formula

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/vgauss/vgauss/internal/parallel"
	"github.com/vgauss/vgauss/table"
)

// The values of [Request.Missing].
const (
	Drop   = "drop"   // a row with a missing number is left out; the empty string does the same
	Impute = "impute" // a missing input takes its median, and an indicator marks it
	Refuse = "error"  // a missing number is an error when fitting
)

// MissingPolicies lists the values of [Request.Missing].
func MissingPolicies() []string { return []string{Drop, Impute, Refuse} }

// imputation is what the training rows say of a number that may be imputed.
type imputation struct {
	median  float64
	hasGaps bool
}

// imputable returns the inputs that only terms read. A group or an offset is never made up.
func (d *design) imputable() (inputs []int) {
	excluded := map[int]bool{}
	for e, hasRole := range d.expressions() {
		for _, s := range e.Steps {
			if hasRole && s.readsInput() {
				excluded[s.Input] = true
			}
		}
	}
	for i := range d.Predictors {
		if !excluded[i] && !d.namesGroups(i) {
			inputs = append(inputs, i)
		}
	}
	return inputs
}

// addImputation marks the inputs to impute, and adds an indicator for each number with gaps. With
// no medians yet, it marks all that may be.
func (p *planner) addImputation(known map[string]imputation) {
	for _, i := range p.imputable() {
		in := &p.Inputs[i]
		found, hasMedian := known[in.Name]
		in.Imputed, in.Fill = hasMedian || known == nil || in.Kind == table.Text, found.median
		if found.hasGaps {
			p.Terms = append(p.Terms, term{Parts: []part{{Variable: len(p.Variables)}}})
			p.Variables = append(p.Variables, variable{expression: expression{
				Label: in.Name + showLabel(""), Steps: []step{{Op: opMissing, Input: i}},
			}})
		}
	}
}

// commonest returns the position of the level with the most weight, the first in a tie.
func commonest(levels []level) int {
	best := 0
	for i, l := range levels {
		if l.Weight > levels[best].Weight {
			best = i
		}
	}
	return best
}

// medianSearch finds a weighted median exactly, from histograms that can be merged. Each round
// narrows the range to the values in one bin, so there are at most eight.
type medianSearch struct {
	Input     int
	Low, High uint64 // the ranks that bound the median
	Done      bool

	half, below float64 // half of all the weight, and the weight under Low
	next        uint64  // the least rank over High
	hasGaps     bool
	median      float64 // NaN if there are no values
}

const bins = 256

// histogram holds the values of one search in its range.
type histogram struct {
	Bins []bin
	Gaps int
}

type bin struct {
	Weight    float64
	Low, High uint64
}

// rank maps floats to integers in the same order.
func rank(value float64) uint64 {
	raw := math.Float64bits(value)
	return raw ^ (uint64(int64(raw)>>63) | 1<<63)
}

func valueAt(rank uint64) float64 {
	return math.Float64frombits(rank ^ (uint64(int64(^rank)>>63) | 1<<63))
}

func (b *bin) merge(other bin) {
	switch {
	case b.Weight == 0:
		*b = other
	case other.Weight > 0:
		*b = bin{b.Weight + other.Weight, min(b.Low, other.Low), max(b.High, other.High)}
	}
}

func (h *histogram) merge(later histogram) {
	h.Bins, h.Gaps = mergeEach(h.Bins, later.Bins, (*bin).merge), h.Gaps+later.Gaps
}

func (d *design) newMedianSearches() (searches []medianSearch) {
	for i, in := range d.Inputs {
		if in.Imputed && in.Kind != table.Text {
			searches = append(searches, medianSearch{Input: i, High: math.MaxUint64})
		}
	}
	return searches
}

// histograms bins the usable rows for each search that goes on.
func (s *screened) histograms(ctx context.Context, searches []medianSearch) []histogram {
	all := make([]histogram, len(searches))
	parallel.For(parallel.Threads(ctx), len(searches), func(_, k int) {
		search, h := &searches[k], &all[k]
		if search.Done || ctx.Err() != nil {
			return
		}
		h.Bins = make([]bin, bins)
		c, width := &s.bound[search.Input], (search.High-search.Low)/bins+1
		for i := range s.usable.n {
			value, weight := c.At(s.usable.row(i)), 1.0
			if s.weight != nil {
				weight = s.weight[i]
			}
			if math.IsNaN(value) {
				h.Gaps++
			} else if r := rank(value); r >= search.Low && r <= search.High {
				h.Bins[(r-search.Low)/width].merge(bin{weight, r, r})
			}
		}
	})
	return all
}

// narrow moves to the bin that holds the median. Where the weight splits evenly between two values
// the median is their mean, or the lower if they only name levels.
func (m *medianSearch) narrow(h histogram, namesLevels bool) {
	filled := slices.DeleteFunc(h.Bins, func(b bin) bool { return b.Weight == 0 })
	if len(filled) == 0 {
		m.Done, m.median = true, math.NaN()
		return
	}
	if m.half == 0 {
		for _, b := range filled {
			m.half += b.Weight / 2
		}
		m.hasGaps = h.Gaps > 0
	}
	const rounding = 1e-12 // of sums of weights
	for len(filled) > 1 && m.below+filled[0].Weight < m.half*(1-rounding) {
		m.below, filled = m.below+filled[0].Weight, filled[1:]
	}
	if len(filled) > 1 {
		m.next = filled[1].Low
	}
	m.Low, m.High = filled[0].Low, filled[0].High
	m.Done, m.median = m.Low == m.High, valueAt(m.Low)
	if m.Done && !namesLevels && m.below+filled[0].Weight <= m.half*(1+rounding) {
		m.median = m.median/2 + valueAt(cmp.Or(m.next, m.Low))/2
	}
}

// absorbHistograms ends a round of the searches, and after the last plans again with their medians.
func (d *Draft) absorbHistograms(s *Survey) error {
	done := true
	for k := range d.searches {
		search := &d.searches[k]
		if !search.Done {
			search.narrow(s.Histograms[k], slices.ContainsFunc(d.Variables, func(v variable) bool {
				return v.Kind == coded && v.column() == search.Input
			}))
		}
		done = done && search.Done
	}
	if !done {
		return nil
	}
	d.imputations = map[string]imputation{}
	for _, search := range d.searches {
		if !math.IsNaN(search.median) {
			d.imputations[d.Inputs[search.Input].Name] = imputation{search.median, search.hasGaps}
		}
	}
	d.round, d.searches = firstRound, nil
	return d.plan()
}

// filled returns a number input with its gaps filled, if it is imputed.
func (f *frame) filled(input int) []float64 {
	values, in := f.input(input), &f.Inputs[input]
	if !in.Imputed || !slices.ContainsFunc(values, math.IsNaN) {
		return values
	}
	filled := f.scratch.Floats(f.n)
	for i, value := range values {
		if filled[i] = value; math.IsNaN(value) {
			filled[i] = in.Fill
		}
	}
	return filled
}
