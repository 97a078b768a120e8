package smooth

import (
	"cmp"
	"fmt"
	"math"

	"github.com/vgauss/vgauss/internal/rows"
)

// trend is rw2(t): the second differences on a grid of steps are N(0, σ²), and the term is straight between its nodes.
// Nodes at irregular times would make Q as large as the inverse cube of the least gap.
type trend struct {
	timeline
	K      int  `json:"k"`                // the most nodes of a series
	Coarse bool `json:"coarse,omitempty"` // that lengthened the step
}

const mostNodes = 1 << 24

func (r *trend) Parse(c Call) (err error) {
	r.K, err = c.whole("k", leastK, mostNodes)
	r.K = cmp.Or(r.K, 2000)
	return err
}

func (r *trend) Learn(d *Data) error {
	points, err := r.measure(d)
	if points == nil {
		return err
	}
	if stretch := r.Span / float64(r.K-1); stretch > 1+1e-9 {
		r.Step, r.Span, r.Coarse = r.Step*stretch, float64(r.K-1), true
	}
	return r.Extend(points)
}

// Extend lengthens the grid of each series to cover its points. A grid has at least two nodes.
func (r *trend) Extend(points []Point) error {
	for len(points) > 0 {
		series, count := points[0].Level, 1
		for count < len(points) && points[count].Level == series {
			count++
		}
		from, to := math.Floor(r.time(points[0].X[0])), math.Ceil(r.time(points[count-1].X[0]))
		first, last := r.ends(series)
		low, high := from, from-1
		if first != none {
			low, high = r.Times[first], r.Times[last]
		}
		if to = max(to, low+1); float64(len(r.Times))+max(to-high, 0)+max(low-from, 0) > mostNodes {
			return fmt.Errorf("its times span more than the limit of %d steps", mostNodes)
		}
		for t := high + 1; t <= to; t++ {
			r.add(series, t)
		}
		for t := low - 1; t >= from; t-- {
			r.add(series, t)
		}
		points = points[count:]
	}
	return nil
}

func (r *trend) ends(series int32) (first, last int32) {
	_, first = r.around(series, math.Inf(-1))
	last, _ = r.around(series, math.Inf(1))
	return first, last
}

func (r *trend) Prepare(inputs int) bool {
	valid := r.timeline.Prepare(inputs)
	for k := 0; valid && k < len(r.order); k++ {
		node := r.order[k]
		before, after := r.node(r.Series[node], k-1), r.node(r.Series[node], k+1)
		valid = before == none && after != none || before != none && r.Times[node] == r.Times[before]+1
	}
	return valid
}

func (r *trend) Size() (columns, entries int) { return len(r.Times), 2 }

func (r *trend) Traits() Traits { return Traits{Centred: !r.Several, Truncated: r.Coarse} }

// segment returns the two neighbouring nodes that are nearest to a time, and its place from 0 at the first to 1 at the
// second. They are none for a new series.
func (r *trend) segment(series int32, t float64) (left, right int32, place float64) {
	rank := r.rank(series, t)
	if r.node(series, rank-1) == none {
		rank++
	} else if r.node(series, rank) == none {
		rank--
	}
	if left, right = r.node(series, rank-1), r.node(series, rank); left == none || right == none {
		return none, none, t
	}
	return left, right, t - r.Times[left]
}

func (r *trend) Reaches(dst []bool, at Points, _ *rows.Scratch) {
	for i, x := range at.X[0] {
		left, _, place := r.segment(at.level(i), r.time(x))
		dst[i] = left != none && place >= 0 && place <= 1
	}
}

func (r *trend) Fill(index []int32, values []float64, at Points, _ *rows.Scratch) {
	for i, x := range at.X[0] {
		left, right, place := r.segment(at.level(i), r.time(x))
		if left > right {
			left, right, place = right, left, 1-place
		}
		index[2*i], index[2*i+1], values[2*i], values[2*i+1] = max(left, 0), max(right, 1), 1-place, place
	}
}

type trendPrior struct {
	*chain
	basis     *trend
	variances func(theta []float64) (start, slope, bend float64)
}

// Prior has as θ₀ the logarithm of the typical distance from a line, which is σ·√(span³/420). The first slope has the
// variance of an ordinary coefficient, and as much again as the slope wanders over the span.
func (r *trend) Prior(s Setting) Prior {
	const leastBend = 1e-5 // units; below it rounding in Q shows in the bound
	perStep, spread := math.Sqrt(420/r.Span)/r.Span, s.roughness()
	spread.Lower = max(spread.Lower, math.Log(leastBend*s.Unit/perStep))
	spread.Value = max(spread.Value, spread.Lower+1)
	p := trendPrior{chain: r.chain(2), basis: r}
	var start func([]float64) float64
	p.parameters, p.readouts, start = r.wander(s, spread, perStep)
	p.variances = func(theta []float64) (_, slope, bend float64) {
		bend = math.Exp(2*theta[0]) * perStep * perStep
		line := WeakScale * s.Unit / r.Span
		return start(theta), 12*line*line + bend*r.Span, bend
	}
	p.law = func(theta []float64) func(int32) link {
		start, slope, bend := p.variances(theta)
		return func(node int32) link {
			switch {
			case p.parent[node] == none:
				return link{v: start}
			case p.grandparent[node] == none:
				return link{a: 1, v: slope}
			}
			return link{2, -1, bend}
		}
	}
	return p
}

// Given carries on the line through the last two nodes. A new series starts at the origin.
func (p trendPrior) Given(theta []float64) Conditional {
	start, slope, bend := p.variances(theta)
	return func(at Points) (*rows.Sparse, func(i, j int) float64) {
		w, places, isNew := newWeights(), make([]float64, at.Len), make([]bool, at.Len)
		for i := range places {
			left, right, place := p.basis.segment(at.level(i), p.basis.time(at.X[0][i]))
			w.add(left, 1-place)
			w.add(right, place)
			w.endRow()
			places[i], isNew[i] = place, left == none
		}
		return &w.Sparse, func(i, j int) float64 {
			s, t := places[i], places[j]
			covariance := bend * (bends(s-1, t-1) + bends(-s, -t))
			if isNew[i] {
				covariance += start + slope*s*t
			}
			return covariance
		}
	}
}

// bends returns Σₖ (s − k)₊·(t − k)₊ over k ≥ 0: the covariance, s and t steps ahead, from a unit bend at each step.
func bends(s, t float64) float64 {
	n := max(math.Ceil(min(s, t)), 0)
	return n * ((s-(n-1)/2)*(t-(n-1)/2) + (n*n-1)/12)
}
