package process

import (
	"context"
	"math"
	"slices"

	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/internal/simd"
)

// Under a hurdle or extra zeros the level of the function trades off against the likelihood's parameters. Their uncertainty then
// stays a share of the function's, however many the rows.

// marginals are those of the function at a few of the rows.
type marginals struct {
	x              rows.Matrix
	mean, variance []float64
}

func (o *objective) keptMarginals() (*marginals, error) {
	const few = 32
	n := min(few, o.sample.Len())
	m := &marginals{o.sample.X.Slice(0, n), make([]float64, n), make([]float64, n)}
	if err := o.kept.function.prepare(o.ctx); err != nil {
		return nil, err
	}
	o.kept.function.Marginals(m.x, m.mean, m.variance, new(rows.Scratch))
	return m, nil
}

// shift returns the root mean square of the last solve's moves from the kept means, in their deviations. It is 0 unless the
// likelihood alone has changed.
func (o *objective) shift(ctx context.Context) float64 {
	if o.before == nil || o.last.mean != o.kept.mean || !slices.Equal(o.last.kernel.Values(), o.kept.kernel.Values()) {
		return 0
	}
	moved, moves := o.on.keep(ctx), make([]float64, len(o.before.mean))
	if o.on.resume(o.kept.function); moved.prepare(ctx) != nil {
		return 0
	}
	moved.Marginals(o.before.x, moves, nil, new(rows.Scratch))
	simd.Sub(moves, moves, o.before.mean)
	simd.Mul(moves, moves, moves)
	simd.Div(moves, moves, o.before.variance)
	return math.Sqrt(simd.Sum(moves) / float64(len(moves)))
}
