package formula

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/vgauss/vgauss/internal/term/smooth"
)

func (s *smoothTerm) uses(factor smooth.FactorUse) bool {
	kind, _ := smooth.Find(s.Term.Kind)
	return kind.Factor == factor
}

// isRegion reports whether a factor has the levels of some term's regions.
func (d *design) isRegion(v *variable) bool {
	return slices.ContainsFunc(d.Smooths, func(s smoothTerm) bool {
		if !s.uses(smooth.Regions) {
			return false
		}
		own := &d.Variables[d.Groupings[*s.Grouping].By[0]]
		return own == v || own.Kind == text && v.Kind == text && own.column() == v.column()
	})
}

// withIdleRegions adds to a factor's levels those in the rows that are left out. A region with no target is still on the map.
func (s *screened) withIdleRegions(v *variable, levels []level) []level {
	if s.usable.n == s.n || !s.isRegion(v) {
		return levels
	}
	everyRow := screened{binding: s.binding, usable: selection{n: s.n}}
	idle := slices.DeleteFunc(everyRow.count(v, math.MaxInt), func(l level) bool {
		return v.Kind == text && isMissingLevel(l) || !isFinite(l.Key.Value)
	})
	for i := range idle {
		idle[i].Rows, idle[i].Weight = 0, 0
	}
	return mergeLevels(levels, idle, func(l level) levelKey { return l.Key })
}

// neighbours returns the request's pairs as levels of a factor: each once, the greater first.
func (d *Draft) neighbours(v *variable) (pairs [][2]int32, err error) {
	if len(d.request.Neighbours) == 0 {
		return nil, errors.New("it needs the pairs of neighbouring regions: give --neighbours")
	}
	regions := input{Labels: d.labels(v)}
	regions.indexLabels()
	for k, labels := range d.request.Neighbours {
		var pair [2]int32
		for side, label := range labels {
			if pair[side] = regions.level(label); pair[side] == unseen {
				return nil, fmt.Errorf("pair %d of --neighbours names the region %.60q, which is in no row of %.60q; a row with no target is enough",
					k+1, label, v.Label)
			}
		}
		if pair[0] != pair[1] {
			pairs = append(pairs, [2]int32{max(pair[0], pair[1]), min(pair[0], pair[1])})
		}
	}
	slices.SortFunc(pairs, func(a, b [2]int32) int { return cmp.Or(cmp.Compare(a[0], b[0]), cmp.Compare(a[1], b[1])) })
	return slices.Compact(pairs), nil
}
