package vdmgp

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/vgauss/vgauss/internal/dense"
)

const (
	searchPoints = 40  // inducing points at first, given enough rows
	mostPoints   = 160 // unless the user asks for more
	mostAtOnce   = 4   // directions added in one step
)

// search is one fit in progress.
type search struct {
	Options
	ctx                      context.Context
	random                   *rand.Rand
	sample                   *sample
	rough                    *objective // pooled, on the sample
	targetMean, targetSpread float64
	varying                  []int
	inputBasis               dense.Matrix // see sample.basis
	evaluations              int
}

// room is the most directions that the model may have.
func (s *search) room() int {
	usual := 12
	if s.diagonal() {
		usual = 32
	}
	return min(cmp.Or(s.Dimensions, usual), len(s.varying))
}

// firstPoints is the number of inducing points that a model starts with.
func (s *search) firstPoints() int {
	return min(searchPoints, cmp.Or(s.Inducing, max(12, int(s.sample.total/4))))
}

// searchLimit is the most inducing points that a model has while directions are sought.
func (s *search) searchLimit() int {
	if s.sample.Len() > 4096 {
		return mostPoints / 2
	}
	return mostPoints
}

// worthwhile is the gain in nats for which a model of so many directions takes more. The first must also
// pay for having been picked among the inputs.
func (s *search) worthwhile(dimensions int) float64 {
	gain := 2.0
	if dimensions == 0 {
		gain += 2 * math.Log(float64(len(s.varying)))
	}
	return max(gain, 1e-3*s.sample.total)
}

// advances reports whether next has found something that from lacks, and not just better inducing points.
func (s *search) advances(from, next *state) bool {
	needed := s.worthwhile(from.dimensions())
	if next.dimensions() <= from.dimensions() {
		needed *= 10
	}
	return next.value-from.value > needed
}

// findDirections grows a model from a constant, a few directions at a time, while the bound rises.
func (s *search) findDirections(constant *state) (best *state, err error) {
	const mostRounds = 12
	s.inputBasis = s.sample.basis(dense.On(s.ctx), s.sample.x)
	best = constant
	for round := 0; round < mostRounds && best.dimensions() < s.room(); round++ {
		from := best
		if best, err = s.grow(from); err != nil {
			return nil, err
		}
		if s.advances(from, best) {
			continue
		}
		// Too few inducing points make another direction look dearer than it is.
		from = best
		if best, err = s.addPoints(s.rough, from, s.searchLimit()); err != nil {
			return nil, err
		}
		if best == from {
			break
		}
	}
	return s.shed(best)
}

// proposal is a set of directions to add, which together start with the given spread, in length-scales.
type proposal struct {
	directions [][]float64
	spread     float64
}

// A gentle start hardly disturbs the fit. Any other at first holds the noise below its estimate: a fit that
// may call a weak signal noise does so before it has found it.
const (
	gentle = 0.15
	bold   = 1.2
	fine   = 5
)

// grow returns a better model than from, or from itself. It tries the likeliest new directions first, and
// then, more boldly, others.
func (s *search) grow(from *state) (*state, error) {
	h, room := s.newHints(from), s.room()-from.dimensions()
	count, spread := min(room, mostAtOnce), gentle
	if from.dimensions() == 0 {
		spread = bold
	}
	trend, slopes, bends := h.moments()
	likely := []proposal{
		{h.axes(count), spread},
		{h.admitted(count, slopes.head(1), bends.head(max(1, bends.clear)), slopes.head(slopes.clear)), spread},
	}
	if from.dimensions() == 0 {
		likely = append(likely, proposal{h.filler(room), spread})
	}
	spread = max(spread, bold/2)
	others := []proposal{{h.admitted(count, bends.head(3)), spread}, {h.admitted(1, trend), spread}, {h.rippled(), fine}}
	if from.inducing.Rows > searchPoints { // these have failed already, with fewer points
		others = nil
	}
	best := from
	for _, proposals := range [][]proposal{likely, others} {
		next, err := s.race(from, proposals)
		if err != nil || s.advances(from, next) {
			return next, err
		}
		if next.value > best.value && next.dimensions() <= from.dimensions() {
			best = next
		}
	}
	return best, nil
}

// race tries each proposal briefly, and goes on with the best unless it has come to nothing.
func (s *search) race(from *state, proposals []proposal) (*state, error) {
	best := rejected(from.model)
	for _, p := range proposals {
		if len(p.directions) == 0 {
			continue
		}
		trial, err := s.try(from, p)
		if err != nil {
			return nil, err
		}
		if trial.value > best.value {
			best = trial
		}
	}
	if best.value < from.value && prune(best.model).dimensions() <= from.dimensions() {
		return best, nil
	}
	return s.settle(best)
}

func (s *search) try(from *state, p proposal) (*state, error) {
	brief := effort{stage: "trying directions", iterations: 30, tolerance: 1e-3}
	m := s.extend(from.model, p.directions, p.spread/math.Sqrt(float64(len(p.directions))))
	if p.spread == gentle {
		return s.maximize(s.rough, m, from.function, brief)
	}
	if from.dimensions() == 0 {
		m.logAmplitude = math.Log(math.Hypot(s.targetSpread, s.targetMean))
	}
	if scale, ok := m.site.Parameter("scale"); ok && scale.Learned {
		scale.Value = max(scale.Value*0.5, scale.Lower)
		m.site = m.site.With(scale)
	}
	held, err := s.maximize(s.rough, m, nil, effort{stage: brief.stage, iterations: 15, holdScales: true})
	if err != nil {
		return nil, err
	}
	return s.maximize(s.rough, held.model, held.function, brief)
}

// settle searches to an optimum, dropping directions as they die.
func (s *search) settle(at *state) (*state, error) {
	const mostRounds = 8
	for round := range mostRounds {
		m := prune(at.model)
		if round > 0 && at.converged && m == at.model {
			break
		}
		next, err := s.maximize(s.rough, m, at.function, effort{stage: "fitting directions", iterations: 50, tolerance: 3e-4})
		if err != nil || next.function == nil {
			return at, err
		}
		at = next
	}
	return at, nil
}

// shed drops the least certain direction for as long as the bound hardly falls.
func (s *search) shed(best *state) (*state, error) {
	for best.dimensions() > 1 {
		m, order := principal(best.model), sequence(best.dimensions())
		slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(m.signalRatio(a), m.signalRatio(b)) })
		if m.signalRatio(order[0]) > 100 {
			break
		}
		next, err := s.maximize(s.rough, m.keep(order[1:]), best.function, effort{stage: "dropping a direction", iterations: 30, tolerance: 5e-4})
		if err != nil || next.value < best.value-s.worthwhile(1)/2 {
			return best, err
		}
		best = next
	}
	return best, nil
}
