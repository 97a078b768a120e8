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

// restart searches again if a very long length-scale should be short after all. The slope in log ℓ
// vanishes out there, but that in 1/ℓ² does not, and its ratio to the curvature is a score test.
// A prior leaves no length-scale so long.
func (s *search) restart(on solver, best optimum, e effort) (optimum, error) {
	const worthwhile = 0.5 // nats
	for best.converged && s.Optimize {
		values, wanted := best.kernel.Values(), false
		for _, k := range best.lengthscales() {
			i := best.learned[k]
			p, slope, curvature := best.kernel.Parameters[i], best.mode.Gradient[k], best.mode.Information.At(k, k)
			if curvature > 0 && slope < -curvature && slope*slope/(2*curvature) > worthwhile { // take a Newton step in 1/ℓ²
				values[i], wanted = max(p.Value-math.Log1p(-2*slope/curvature)/2, min(p.Value, p.Typical)), true
			}
		}
		if !wanted {
			break
		}
		start, before := best.setting, best
		start.kernel = start.kernel.With(values)
		var err error
		best, err = s.better(on, best, start, e)
		if err != nil || !best.beats(before, worthwhile) {
			return best, err
		}
	}
	return best, nil
}
