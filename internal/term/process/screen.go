package process

import (
	"cmp"
	"math"
	"slices"

	"github.com/vgauss/vgauss/internal/kernel"
)

// lengthscales returns the places in h.learned of those that are.
func (h setting) lengthscales() []int {
	var places []int
	for k, i := range h.learned {
		if h.kernel.Parameters[i].Role == kernel.Lengthscale {
			places = append(places, k)
		}
	}
	return places
}

// logRatio is the log of a learned parameter over its typical size.
func (h setting) logRatio(place int) float64 {
	p := h.kernel.Parameters[h.learned[place]]
	return p.Value - p.Typical
}

// screen returns start, unless its length-scales are many and outnumber the rows. The rows cannot
// use them all, and a Newton step costs the cube of their number: so a few steps rank them, and
// the longest are left out.
func (s *search) screen(on solver, start setting, e effort) (setting, error) {
	const many, steps = 200, 5
	if e.rows == 0 || !s.Units.Standardized || len(start.lengthscales()) <= max(e.rows, many) {
		return start, nil
	}
	ranked, err := s.maximize(on, start, effort{stage: e.stage, tolerance: e.tolerance, iterations: min(e.iterations, steps)})
	if err != nil {
		return start, err
	}
	places, values := ranked.lengthscales(), ranked.kernel.Values()
	slices.SortStableFunc(places, func(a, b int) int { return cmp.Compare(ranked.logRatio(a), ranked.logRatio(b)) })
	for _, k := range places[max(e.rows, many)/2:] {
		values[ranked.learned[k]] = kernel.Unused
	}
	ranked.kernel = ranked.kernel.With(values)
	ranked.learned = slices.DeleteFunc(slices.Clone(ranked.learned), func(i int) bool { return values[i] == kernel.Unused })
	return ranked.setting, nil
}

// shortened returns h with each very long length-scale brought back to where the bound has a slope in it.
func shortened(h setting) setting {
	const long, back = 10, 3 // times the typical length-scale
	return h.editKernel(func(p kernel.Parameter) float64 {
		if p.Role == kernel.Lengthscale && p.Value > p.Typical+math.Log(long) {
			return p.Typical + math.Log(back)
		}
		return p.Value
	})
}

// withAllInputs is shortened, for the inputs that were screened out too.
func withAllInputs(h setting) setting {
	h.learned = h.kernel.Free()
	return shortened(h)
}
