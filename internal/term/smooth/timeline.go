package smooth

import (
	"cmp"
	"errors"
	"math"
	"slices"
	"sort"
)

// timeline holds the nodes of one or more series: a column for each, at a time counted in steps from an origin.
type timeline struct {
	Origin  float64 `json:"origin"`
	Step    float64 `json:"step"`              // the median gap within a series
	Regular bool    `json:"regular,omitempty"` // every gap is a whole number of steps
	Span    float64 `json:"span"`              // of the longest series, in steps
	Several bool    `json:"several,omitempty"` // it has "by"

	Series []int32   `json:"series"`
	Times  []float64 `json:"times"`

	order []int32 // the nodes by series and time
}

const (
	none = -1 // in place of a node
	// ticks is the resolution of a step. It hides rounding, and keeps two nodes from being so close that Q is singular.
	ticks    = 1024
	farthest = 1e12 // steps
)

func (*timeline) Parse(Call) error { return nil }

// measure finds the step of the distinct points of the training rows, which it returns, or nil while d is waiting.
func (l *timeline) measure(d *Data) ([]Point, error) {
	points := d.Distinct(math.MaxInt32, 0)
	if points == nil {
		return nil, nil
	}
	var gaps []float64
	first, longest := points[0], 0.0
	l.Origin, l.Several = first.X[0], d.Levels != nil
	for i, p := range points {
		if p.Level != first.Level {
			first = p
		} else if i > 0 {
			gaps = append(gaps, p.X[0]-points[i-1].X[0])
		}
		l.Origin, longest = min(l.Origin, p.X[0]), max(longest, p.X[0]-first.X[0])
	}
	if gaps == nil {
		return nil, errors.New("no series has two different times")
	}
	slices.Sort(gaps)
	l.Step, l.Regular = gaps[(len(gaps)-1)/2], true
	length, steps := 0.0, 0.0
	for _, gap := range gaps {
		const slack = 0.01 // of times written with few digits, such as 1958.083
		whole := math.Round(gap / l.Step)
		l.Regular = l.Regular && whole > 0 && math.Abs(gap/l.Step-whole) < slack*whole
		length, steps = length+gap, steps+whole
	}
	if l.Regular {
		l.Step = length / steps
	}
	l.Span = longest / l.Step
	return points, nil
}

// time returns that of a value of the input.
func (l *timeline) time(x float64) float64 {
	return math.Round(ticks*min(max((x-l.Origin)/l.Step, -farthest), farthest)) / ticks
}

func (l *timeline) add(series int32, t float64) {
	l.Series, l.Times = append(l.Series, series), append(l.Times, t)
}

func (l *timeline) compare(node, series int32, t float64) int {
	return cmp.Or(cmp.Compare(l.Series[node], series), cmp.Compare(l.Times[node], t))
}

func (l *timeline) Prepare(int) bool {
	if len(l.Times) < 2 || len(l.Series) != len(l.Times) || !isScale(l.Step) || !(l.Span > 0.5 && l.Span < farthest) {
		return false
	}
	l.order = make([]int32, len(l.Times))
	for node := range l.order {
		l.order[node] = int32(node)
	}
	compare := func(a, b int32) int { return l.compare(a, l.Series[b], l.Times[b]) }
	slices.SortFunc(l.order, compare)
	for k, node := range l.order {
		if !(math.Abs(l.Times[node]) <= farthest) || k > 0 && compare(l.order[k-1], node) == 0 {
			return false
		}
	}
	return true
}

// rank returns the place in order of the first node that does not come before a time of a series.
func (l *timeline) rank(series int32, t float64) int {
	return sort.Search(len(l.order), func(k int) bool { return l.compare(l.order[k], series, t) >= 0 })
}

// node returns that at a place in order, or none if it is not of the series.
func (l *timeline) node(series int32, rank int) int32 {
	if rank < 0 || rank >= len(l.order) || l.Series[l.order[rank]] != series {
		return none
	}
	return l.order[rank]
}

// around returns the nearest nodes of a series before a time, and at or after it.
func (l *timeline) around(series int32, t float64) (before, after int32) {
	rank := l.rank(series, t)
	return l.node(series, rank-1), l.node(series, rank)
}

// chain links each node to one or two neighbours. Each series runs both ways from its oldest column, so that columns
// added later change nothing for the earlier ones.
func (l *timeline) chain(memory int) *chain {
	n := len(l.order)
	c := &chain{parent: slices.Repeat([]int32{none}, n), grandparent: slices.Repeat([]int32{none}, n)}
	for rest := l.order; len(rest) > 0; {
		count := sort.Search(len(rest), func(k int) bool { return l.Series[rest[k]] != l.Series[rest[0]] })
		own := rest[:count]
		anchor := slices.Index(own, slices.Min(own))
		link := func(k, direction, reach int) {
			if c.order = append(c.order, own[k]); reach >= 1 {
				c.parent[own[k]] = own[k-direction]
			}
			if reach >= 2 && memory >= 2 {
				c.grandparent[own[k]] = own[k-2*direction]
			}
		}
		for k := anchor; k < count; k++ {
			link(k, 1, k-anchor)
		}
		for k := anchor - 1; k >= 0; k-- {
			link(k, -1, count-1-k)
		}
		rest = rest[count:]
	}
	c.index()
	return c
}
