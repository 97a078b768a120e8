package process

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat/combin"

	"github.com/vgauss/vgauss/internal/kernel"
)

// Each length-scale that is learned gains evidence by chance. Where the rows are few or the signal
// is weak, a length-scale for every input fits the noise, and a simpler kernel predicts better.

// lengthscales returns the places in h.learned of those that are.
func (h setting) lengthscales() []int {
	var places []int
	for k, group := range h.learned {
		if h.kernel.Parameters[group[0]].Role == kernel.Lengthscale {
			places = append(places, k)
		}
	}
	return places
}

// reach is the log of a learned parameter over its typical size.
func (h setting) reach(place int) float64 {
	p := h.kernel.Parameters[h.learned[place][0]]
	return p.Value - p.Typical
}

// shortestFirst is lengthscales in order of reach.
func (h setting) shortestFirst() []int {
	places := h.lengthscales()
	slices.SortStableFunc(places, func(a, b int) int { return cmp.Compare(h.reach(a), h.reach(b)) })
	return places
}

// screen returns start, unless its length-scales are many and outnumber the rows. The rows cannot
// use them all, and a Newton step costs the cube of their number: so a few steps rank them, and
// the longest are left out.
func (s *search) screen(on solver, start setting, e effort) (setting, error) {
	const many, steps = 200, 5
	if e.rows == 0 || !s.Units.Standardized || len(start.lengthscales()) <= max(e.rows, many) {
		return start, nil
	}
	ranked, err := s.climb(on, start, effort{stage: e.stage, tolerance: e.tolerance, iterations: min(e.iterations, steps)})
	if err != nil {
		return start, err
	}
	return ranked.without(ranked.shortestFirst()[max(e.rows, many)/2:]), nil
}

func (h setting) isTied() bool {
	return slices.ContainsFunc(h.learned, func(group []int) bool { return len(group) > 1 })
}

// inUse counts the length-scales that are left to the fit, and those that have not run away.
func (h setting) inUse() (offered, used int) {
	for _, p := range h.kernel.Parameters {
		if p.Role == kernel.Lengthscale && !p.Fixed {
			if offered++; p.Value < p.Typical+math.Log(300) {
				used++
			}
		}
	}
	return offered, used
}

// price is the evidence to discount for the freedom of the length-scales, in nats: the cost of
// naming those in use, and one for the value of each after the first, as Akaike has it.
func (h setting) price() float64 {
	offered, used := h.inUse()
	if used == 0 || h.isTied() {
		return 0
	}
	return combin.LogGeneralizedBinomial(float64(offered), float64(used)) + float64(used-1)
}

// simplify returns whichever has most evidence after its price: full, the same kernel with one
// length-scale for all inputs, or with only its most relevant inputs. It tries them only if full
// has few rows for each length-scale, or little gain over noise.
func (s *search) simplify(full optimum, gain float64) (optimum, error) {
	const rowsForEach = 15
	n := s.rows()
	best, places := full, full.shortestFirst()
	count, used := full.inUse()
	if !s.Units.Standardized || s.blank.kernel.Text != full.kernel.Text || len(places) < 3 || n > pilotLimit || n >= rowsForEach*count && gain > 3*float64(count) {
		return full, nil
	}
	starts := []setting{s.blank.tied()}
	for keep := 1; keep < min(used, len(places)); keep += 1 + keep/4 {
		starts = append(starts, full.without(places[keep:]))
	}
	on, e := s.solverFor(full.setting), effort{stage: "simpler kernels", tolerance: 0.1, iterations: min(s.iterations(40), 40)}
	for _, start := range starts {
		start.site, start.inducing = s.blank.site, full.inducing
		other, err := s.challenge(on, optimum{score: math.Inf(-1)}, start, e)
		if err != nil {
			return best, err
		}
		if other.function != nil && other.score-other.price() > best.score-best.price() {
			best = other
		}
	}
	if best.function == full.function {
		return full, nil
	}
	on.resume(best.function)
	return s.climb(on, best.setting, s.exactEffort())
}

// tied returns h with its length-scales learned as one.
func (h setting) tied() setting {
	places, all := h.lengthscales(), []int(nil)
	for _, k := range places {
		all = append(all, h.learned[k]...)
	}
	h.learned = append(h.except(places), all)
	return h
}

// without returns h with the length-scales at some places made infinite.
func (h setting) without(places []int) setting {
	values := h.kernel.Values()
	for _, k := range places {
		values[h.learned[k][0]] = kernel.Unused
	}
	h.kernel, h.learned = h.kernel.With(values), h.except(places)
	return h
}

func (h setting) except(places []int) [][]int {
	var kept [][]int
	for k, group := range h.learned {
		if !slices.Contains(places, k) {
			kept = append(kept, group)
		}
	}
	return kept
}
