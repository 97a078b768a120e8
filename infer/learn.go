package infer

import (
	"context"
	"math"
	"slices"

	"github.com/vgauss/vgauss/internal/ascent"
	"github.com/vgauss/vgauss/internal/simd"
)

// learn maximises the bound over the model's hyperparameters. At the best q their gradient is the
// partial derivative, so each trial is one warm-started solve, and only as exact as is needed to
// tell it from the best so far. It reports whether the search converged.
func learn(ctx context.Context, it *iteration, m *model, tolerance float64) (bool, error) {
	h := m.free()
	current, held := math.NaN(), h.value
	enough := func() float64 {
		if math.IsNaN(current) {
			return max(tolerance, 0.01)
		}
		return max(tolerance, 0.003*math.Abs(it.objective-current))
	}
	objective := func(theta, gradient []float64) (float64, error) {
		if !slices.Equal(theta, held) {
			m.setFree(theta)
			held = slices.Clone(theta)
			if ok, err := it.restart(ctx); !ok {
				return math.Inf(-1), err
			}
		}
		err := it.solve(ctx, enough)
		copy(gradient, it.system.gradient())
		return it.objective, err
	}
	result, err := ascent.Maximize(objective, h.value, ascent.Settings{
		Lower: h.lower, Upper: h.upper, Tolerance: 10 * tolerance, Window: 1,
		Precondition: func(v []float64) { simd.Div(v, v, h.curvature) },
		Accepted: func(_ int, value float64) bool {
			current = value
			return !it.exhausted()
		},
	})
	if err != nil || slices.Equal(result.X, held) {
		return result.Converged, err
	}
	m.setFree(result.X)
	return result.Converged, mustRestart(ctx, it)
}

func mustRestart(ctx context.Context, it *iteration) error {
	ok, err := it.restart(ctx)
	if err == nil && !ok {
		return ErrNotFinite
	}
	return err
}
