package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/vgauss/vgauss"
)

// directions lists each direction of a projection with its largest loadings.
func directions(s *vgauss.Summary) string {
	if s.ActiveDimensions == nil {
		return ""
	}
	heading := counted(*s.ActiveDimensions, "active dimension") + "\n"
	if len(s.Directions) == 0 {
		return heading
	}
	t, hidden := textTable{{"direction", "strength", "input", "loading", "sd"}}, 0
	for k, d := range s.Directions {
		name, strength := "z"+strconv.Itoa(k+1), number(d.Strength)
		if !d.Active {
			name += " (inactive)"
		}
		shown := largestLoadings(d)
		hidden += len(d.Loadings) - len(shown)
		for _, l := range shown {
			precision := cmp.Or(l.SD, math.Abs(l.Mean)/10)
			t.add(name, strength, l.Name, rounded(l.Mean, precision), rounded(l.SD, precision))
			name, strength = "", ""
		}
	}
	if hidden == 0 {
		return heading + t.String()
	}
	return fmt.Sprintf("%s%sand %s; --json lists all.\n", heading, t, counted(hidden, "smaller loading"))
}

// largestLoadings returns a few of the loadings that move the rows most.
func largestLoadings(d vgauss.Direction) []vgauss.Loading {
	const most, leastShare = 6, 0.1
	size := func(l vgauss.Loading) float64 { return math.Abs(l.Standardized) }
	list := slices.Clone(d.Loadings)
	slices.SortStableFunc(list, func(a, b vgauss.Loading) int { return cmp.Compare(size(b), size(a)) })
	shown := min(1, len(list))
	for shown < min(most, len(list)) && size(list[shown]) >= leastShare*size(list[0]) {
		shown++
	}
	return list[:shown]
}
