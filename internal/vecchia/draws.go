package vecchia

import (
	"context"
	"math/rand/v2"
	"slices"

	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/simd"
)

// Sampler returns a function that draws the field at the rows of x jointly, in time linear in their number. It is safe for
// concurrent use. The rows are put in an order of their own, and each one's error is drawn given those of the nearest
// earlier rows, beside the observations from which it is predicted.
func (f *Field) Sampler(ctx context.Context, x dense.Matrix) func(dst []float64, random *rand.Rand) {
	const earlier = 24
	points := Arrange(ctx, x, f.Metric, f.merged)
	g, n, first := points.Graph(ctx, earlier, func(int) bool { return true }), points.Len(), f.Len()

	// The rows join the field's points, as values without noise.
	joined := &Field{Points: &Points{X: dense.New(first+n, x.Cols)}, Prior: f.Prior}
	joined.X.View(0, 0, first, x.Cols).CopyFrom(f.X)
	joined.X.View(first, 0, n, x.Cols).CopyFrom(points.X)
	joined.Jitter = max(f.Jitter, drawJitter)
	joined.Value, joined.Noise = make([]float64, first+n), slices.Concat(f.Noise, make([]float64, n))

	mean, deviation, parents, weights := make([]float64, n), make([]float64, n), make([][]int32, n), make([][]float64, n)
	eachChunk(ctx, n, func(from, to int) {
		own, k := dense.New(to-from, x.Cols), kriging{starts: []int{0}}
		var near search
		for i, id := range g.Targets[from:to] {
			copy(own.Row(i), points.X.Row(int(id)))
			k.ids = f.neighbours(k.ids, own.Row(i), &near)
			for _, parent := range g.parentsOf(from + i) {
				k.ids = append(k.ids, int32(first)+parent)
			}
			k.starts = append(k.starts, len(k.ids))
		}
		joined.weigh(&k, own, Observed{})
		f.Marginals(k.mean, nil, own)
		simd.Sqrt(k.variance, k.variance)
		for i, id := range g.Targets[from:to] {
			mean[id], deviation[id] = k.mean[i], k.variance[i]
			parents[id], weights[id] = k.row(i)
		}
	})
	return func(dst []float64, random *rand.Rand) {
		errors := make([]float64, first+n) // those of observations are zero
		if f.latent != nil {
			f.latent.inverse.Draw(errors[:f.latent.Knots], random)
		}
		for i := range n {
			sum := deviation[i] * random.NormFloat64()
			for k, parent := range parents[i] {
				sum += weights[i][k] * errors[parent]
			}
			errors[first+i] = sum
		}
		for i, point := range points.Place {
			dst[i] = mean[point] + errors[first+int(point)]
		}
	}
}

// drawJitter keeps a smooth kernel's conditionals apart where the rows are dense.
const drawJitter = 1e-9
