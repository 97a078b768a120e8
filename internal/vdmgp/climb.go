package vdmgp

import (
	"errors"
	"math"

	"github.com/vgauss/vgauss/internal/ascent"
	"github.com/vgauss/vgauss/internal/hyper"
)

// effort says how a climb goes, and how far.
type effort struct {
	stage      string  // for progress reports
	iterations int     // at most
	tolerance  float64 // nats for each row, over the last few iterations

	holdScales   bool // keep the amplitude and the likelihood's parameters
	holdGeometry bool // keep W and the inducing points
}

// climb maximises the objective from a model. The anchor, which may be nil, is a fit close to it.
// The state is rejected if the model is.
func (s *search) climb(o *objective, from *model, anchor *function, e effort) (*state, error) {
	const window, finest = 8, 0.03
	tolerance := max(e.tolerance*o.weight, finest)
	lower, upper := s.box(from, e)
	best, latest := rejected(from), rejected(from)
	var scale *preconditioner
	result, err := ascent.Maximize(func(x, gradient []float64) (float64, error) {
		s.evaluations++
		next, err := o.evaluate(s.ctx, from.at(x), anchor, tolerance/window, gradient)
		if err != nil {
			return 0, err
		}
		latest = next
		return next.value, nil
	}, from.flatten(), ascent.Settings{
		Lower: lower, Upper: upper, Tolerance: tolerance, Window: window, MaxIterations: e.iterations,
		Precondition: func(v []float64) { scale.apply(v) },
		Accepted: func(iteration int, _ float64) bool {
			best, anchor, scale = latest, latest.function, s.newPreconditioner(o, latest)
			s.Control.Notify(hyper.Progress{Stage: e.stage, Iteration: iteration, Bound: best.evidence})
			return true
		},
	})
	if errors.Is(err, ascent.ErrStart) {
		err = nil
	}
	best.converged = result.Converged
	return best, err
}

// box keeps the amplitude within reach of the target's size, and pins what a climb holds.
func (s *search) box(m *model, e effort) (lower, upper []float64) {
	const leastAmplitude, mostAmplitude = 1e-4, 50
	lower, upper = filled(m.size(), math.Inf(-1)), filled(m.size(), math.Inf(1))
	low, high, x := m.view(lower), m.view(upper), m.flatten()
	low.logAmplitude[0] = math.Log(leastAmplitude * s.targetSpread)
	high.logAmplitude[0] = math.Log(mostAmplitude * math.Hypot(s.targetSpread, s.targetMean))
	_, siteLower, siteUpper := m.site.Free()
	copy(low.site, siteLower)
	copy(high.site, siteUpper)
	scales := m.size() - 1 - len(low.site)
	for i, v := range x {
		if e.holdScales && i >= scales || e.holdGeometry && i < scales {
			lower[i], upper[i] = v, v
		}
	}
	return lower, upper
}
