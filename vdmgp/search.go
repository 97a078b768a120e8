package vdmgp

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/simd"
)

const (
	searchPoints = 40 // inducing points while directions are sought
	activeRatio  = 2  // of Σμ² to Σv, above which a direction is active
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

func (s *search) room() int { return min(cmp.Or(s.Dimensions, defaultDimensions), len(s.varying)) }

// worthwhile is the gain in nats for which a model takes another direction.
func (s *search) worthwhile() float64 { return max(2, 1e-3*s.sample.total) }

// findDirections grows a model from a constant, a few directions at a time, while the bound rises.
func (s *search) findDirections(constant *state) (*state, error) {
	const mostRounds = 8
	s.inputBasis = s.sample.basis(dense.On(s.ctx), s.sample.x)
	best := constant
	for round := 0; round < mostRounds && best.dimensions() < s.room(); round++ {
		next, err := s.grow(best)
		if err != nil {
			return nil, err
		}
		gain := next.value - best.value
		if gain > s.worthwhile() || gain > 0 && next.dimensions() <= best.dimensions() {
			best = next
		}
		if gain < s.worthwhile() {
			break
		}
	}
	return s.shed(best)
}

// grow tries each kind of new direction briefly, and goes on with the best.
func (s *search) grow(from *state) (*state, error) {
	h, room := s.newHints(from), s.room()-from.dimensions()
	proposals := [][][]float64{h.axes(min(room, 4))}
	if !s.diagonal() {
		proposals = append(proposals, h.oblique(min(room, 4)))
	}
	if from.dimensions() == 0 {
		proposals = append(proposals, h.broad(room))
	}
	best := rejected(from.model)
	for _, directions := range proposals {
		if len(directions) == 0 {
			continue
		}
		trial, err := s.try(from, directions)
		if err != nil {
			return nil, err
		}
		if trial.value > best.value {
			best = trial
		}
	}
	if best.function == nil {
		return best, nil
	}
	return s.settle(best)
}

// try climbs a little from the model with more directions.
func (s *search) try(from *state, directions [][]float64) (*state, error) {
	brief := effort{stage: "trying directions", iterations: 30, tolerance: 1e-3}
	if from.dimensions() > 0 {
		return s.climb(s.rough, s.extend(from.model, directions, 0.25), from.function, brief)
	}
	// A first fit that may call everything noise does so before it has found anything.
	m := s.extend(from.model, directions, 1.2/math.Sqrt(float64(len(directions))))
	m.logAmplitude = math.Log(math.Hypot(s.targetSpread, s.targetMean))
	if scale, ok := m.site.Parameter("scale"); ok && scale.Learned {
		scale.Value = max(scale.Value*0.5, scale.Lower)
		m.site = m.site.With(scale)
	}
	held, err := s.climb(s.rough, m, nil, effort{stage: brief.stage, iterations: 10, holdScales: true})
	if err != nil {
		return nil, err
	}
	return s.climb(s.rough, held.model, held.function, brief)
}

// extend returns m with more directions, each of the given spread, and new inducing points.
func (s *search) extend(m *model, directions [][]float64, spread float64) *model {
	out := *m
	means := slices.Clone(m.mean.Data)
	for _, direction := range directions {
		if m.axes != nil {
			j := slices.IndexFunc(direction, func(v float64) bool { return v != 0 })
			out.axes, direction = append(slices.Clip(out.axes), j), direction[j:j+1]
		}
		for _, v := range direction {
			means = append(means, spread*v)
		}
	}
	k, width := m.dimensions()+len(directions), m.mean.Cols
	narrow := filled(len(directions)*width, math.Log(spread*spread*min(0.003/float64(width), 1/s.sample.total)))
	out.mean, out.logVariance = dense.ByRow(k, width, means), dense.ByRow(k, width, slices.Concat(m.logVariance.Data, narrow))
	out.inducing = dense.Matrix{}
	return s.withPoints(&out, min(cmp.Or(s.Inducing, searchPoints), searchPoints))
}

// withPoints returns m with inducing points added, up to count in all.
func (s *search) withPoints(m *model, count int) *model {
	n := min(s.sample.Len(), 32*count)
	mean, _ := m.projection(s.sample.x.Rows)
	out := *m
	latent := product(dense.Serial, mean, s.sample.x.View(0, 0, s.sample.x.Rows, n))
	out.inducing = cover(latent, s.sample.weight[:n], m.inducing, count, s.random)
	return &out
}

// settle climbs to an optimum, dropping directions as they die.
func (s *search) settle(at *state) (*state, error) {
	const mostRounds = 10
	for range mostRounds {
		m := prune(at.model)
		if at.converged && m == at.model && at.settled {
			break
		}
		next, err := s.climb(s.rough, m, at.function, effort{stage: "fitting directions", iterations: 50, tolerance: 2e-4})
		if err != nil || next.function == nil {
			return at, err
		}
		at, next.settled = next, true
	}
	return at, nil
}

// shed drops the weakest direction for as long as the bound hardly falls.
func (s *search) shed(best *state) (*state, error) {
	for best.dimensions() > 1 {
		m := principal(best.model)
		weakest := 0
		for k := range m.dimensions() {
			if m.signalRatio(k) < m.signalRatio(weakest) {
				weakest = k
			}
		}
		next, err := s.climb(s.rough, m.keep(slices.Delete(sequence(m.dimensions()), weakest, weakest+1)), best.function,
			effort{stage: "dropping a direction", iterations: 30, tolerance: 5e-4})
		if err != nil || next.value < best.value-s.worthwhile()/2 {
			return best, err
		}
		best = next
	}
	return best, nil
}

func sequence(n int) []int {
	list := make([]int, n)
	for i := range list {
		list[i] = i
	}
	return list
}

// prune returns m without its inactive directions, or m itself if it has none. Directions that have
// come to lie in a common subspace count once.
func prune(m *model) *model {
	turned := principal(m)
	active := slices.DeleteFunc(sequence(m.dimensions()), func(k int) bool { return !turned.isActive(k) })
	if len(active) == m.dimensions() {
		return m
	}
	return turned.keep(active)
}

// principal turns the latent space, which the kernel does not notice, so that the mean loadings are orthogonal.
func principal(m *model) *model {
	if m.axes != nil || m.dimensions() < 2 {
		return m
	}
	_, turn, ok := dense.SymmetricEigen(product(dense.Serial, m.mean, m.mean.T()))
	if !ok {
		return m
	}
	out := *m
	out.mean, out.inducing = product(dense.Serial, turn.T(), m.mean), product(dense.Serial, m.inducing, turn)
	squares := turn.T().Clone()
	simd.Mul(squares.Data, squares.Data, squares.Data)
	out.logVariance = product(dense.Serial, squares, dense.ByRow(m.mean.Rows, m.mean.Cols, m.variances()))
	simd.Log(out.logVariance.Data, out.logVariance.Data)
	return &out
}
