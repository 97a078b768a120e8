package solve

import (
	"context"
	"math"
	"slices"

	"github.com/vgauss/vgauss/internal/ascent"
	"github.com/vgauss/vgauss/internal/simd"
)

// learner maximises the bound over the model's hyperparameters. At the best q their gradient is the
// partial derivative, so each trial is one warm-started solve, and only as exact as is needed to
// tell it from the best so far.
type learner struct {
	*iteration
	model     *model
	free      hyperparameters
	tolerance float64

	held      []float64 // the hyperparameters of the iteration's state
	best      point     // the state at the search's current point
	bestBound float64
	astray    bool // the iteration has left that state
}

// learn leaves the iteration at the best hyperparameters found, and reports whether the search converged.
func learn(ctx context.Context, it *iteration, m *model, tolerance float64) (bool, error) {
	l := &learner{iteration: it, model: m, free: m.free(), tolerance: tolerance, bestBound: math.NaN()}
	if m.interpolates() {
		l.free.lower[0] += math.Log(100)
		l.free.upper[0] -= math.Log(100)
	}
	l.held = l.free.value
	if full := slices.Clone(l.free.charge); slices.Max(full) > 0 {
		// A lighter charge first lets the large effects come out, against which smaller ones then show.
		simd.Scale(l.free.charge, 0.4, full)
		if _, err := l.search(ctx); err != nil {
			return false, err
		}
		l.free.charge = full
	}
	return l.search(ctx)
}

func (l *learner) search(ctx context.Context) (bool, error) {
	it, tolerance := l.iteration, l.tolerance
	objective := func(theta, gradient []float64) (float64, error) { return l.evaluate(ctx, theta, gradient) }
	result, err := ascent.Maximize(objective, l.held, ascent.Settings{
		Lower: l.free.lower, Upper: l.free.upper, Tolerance: 10 * tolerance, Window: 1,
		Precondition: func(v []float64) { simd.Div(v, v, l.free.curvature) },
		Accepted: func(int, float64) bool {
			l.best, l.bestBound, l.astray = it.system.point(), it.objective, false
			l.watchRounding()
			return !it.exhausted() && (it.converged || !it.unguided)
		},
	})
	if err != nil || !l.astray {
		return result.Converged, err
	}
	return result.Converged, mustBeFinite(l.moveTo(ctx, result.X))
}

// watchRounding keeps the likelihood's scale from falling further once rounding shows in the bound.
func (l *learner) watchRounding() {
	const visible = 3e-3 // nats; one more step could make it 50 times that
	likelihood := l.model.terms[0].Site
	if p, ok := l.system.(*primal); ok && likelihood.Traits().Scaled && likelihood.NumFree() == 1 && p.rounding() > visible {
		l.free.lower[0] = l.held[0] // the search reads its box anew at each step
	}
}

// moveTo sets the hyperparameters, and restarts the iteration from the best state.
func (l *learner) moveTo(ctx context.Context, theta []float64) (finite bool, err error) {
	l.model.setFree(theta)
	l.held = slices.Clone(theta)
	if l.astray && l.best.position != nil {
		return l.restartAt(ctx, point{position: slices.Clone(l.best.position), pull: slices.Clone(l.best.pull)})
	}
	l.astray = true
	return l.restart(ctx)
}

func (l *learner) evaluate(ctx context.Context, theta, gradient []float64) (float64, error) {
	if !slices.Equal(theta, l.held) {
		if finite, err := l.moveTo(ctx, theta); !finite {
			return math.Inf(-1), err
		}
	}
	err := l.solve(ctx, func() float64 {
		if math.IsNaN(l.bestBound) {
			return max(l.tolerance, 0.01, 0.03*l.promised(theta, gradient))
		}
		return max(l.tolerance, 0.003*math.Abs(l.objective-l.bestBound))
	})
	return l.charged(theta, gradient), err
}

// charged returns the objective with its penalties, and fills their gradient.
func (l *learner) charged(theta, gradient []float64) float64 {
	simd.Sub(gradient, l.system.gradient(), l.free.charge)
	return l.objective + l.noisePenalty(theta, gradient) - simd.Dot(theta, l.free.charge)
}

// promised returns about the least that a step of the hyperparameters would gain. A start that is
// far off is not worth solving exactly. It overwrites gradient.
func (l *learner) promised(theta, gradient []float64) (gain float64) {
	const longest = 1
	l.charged(theta, gradient)
	for i, slope := range gradient {
		curvature := l.free.curvature[i]
		step := min(max(slope/curvature, l.free.lower[i]-theta[i], -longest), l.free.upper[i]-theta[i], longest)
		gain += step * (slope - curvature*step/2)
	}
	return gain
}

// interpolates reports whether the first hyperparameter is the scale of a likelihood with no more
// rows than coefficients. Its range is then narrowed, since repeated rows would leave the algebra
// too few digits at the bottom of it.
func (m *model) interpolates() bool {
	likelihood := m.terms[0]
	n, d := likelihood.dims()
	return n <= d && likelihood.Site.Traits().Scaled && likelihood.Site.NumFree() == 1
}

// noisePenalty returns −½ log(1 + σ₀²/σ²) for a likelihood's scale σ, and adds its gradient. With no
// more rows than coefficients the evidence often levels off towards σ = 0, and only this keeps σ
// from there. σ₀ is a tenth of the target's spread, which is the middle of the scale's range.
func (l *learner) noisePenalty(theta, gradient []float64) float64 {
	if !l.model.interpolates() {
		return 0
	}
	ratio := math.Exp(l.free.lower[0]+l.free.upper[0]-2*theta[0]) / 100
	gradient[0] += ratio / (1 + ratio)
	return -math.Log1p(ratio) / 2
}
