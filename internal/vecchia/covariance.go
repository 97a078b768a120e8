package vecchia

import (
	"context"
	"slices"

	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/parallel"
	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/internal/simd"
)

// misses writes the errors of some predictions as combinations of the values at their sources: first the inputs that are
// predicted, and then the points that any of them is predicted from.
type misses struct {
	sources dense.Matrix
	points  []int32 // of the later sources, rising
	ids     [][]int32
	weights [][]float64
}

func (f *Field) misses(ctx context.Context, x dense.Matrix) misses {
	m := misses{ids: make([][]int32, x.Rows), weights: make([][]float64, x.Rows)}
	eachChunk(ctx, x.Rows, func(from, to int) {
		k := f.krige(x.View(from, 0, to-from, x.Cols), Observed{})
		simd.Scale(k.weights, -1, k.weights)
		for i := from; i < to; i++ {
			m.ids[i], m.weights[i] = k.row(i - from)
		}
	})
	m.points = slices.Concat(m.ids...)
	slices.Sort(m.points)
	m.points = slices.Compact(m.points)
	m.sources = dense.New(x.Rows+len(m.points), x.Cols)
	m.sources.View(0, 0, x.Rows, x.Cols).CopyFrom(x)
	for k, id := range m.points {
		copy(m.sources.Row(x.Rows+k), f.X.Row(int(id)))
	}
	for i, ids := range m.ids {
		for k, id := range ids {
			ids[k] = int32(m.sourceOf(id))
		}
		m.ids[i], m.weights[i] = append(slices.Clip(ids), int32(i)), append(slices.Clip(m.weights[i]), 1)
	}
	return m
}

// sourceOf returns the source that is the given point, or −1.
func (m misses) sourceOf(point int32) int {
	if k, ok := slices.BinarySearch(m.points, point); ok {
		return len(m.ids) + k
	}
	return -1
}

// Covariance returns that of the predictions' errors between the rows of a and those of b, or among the very rows of a if
// b has no columns. It is taken under the process itself, so it is positive semidefinite and agrees with Marginals.
func (f *Field) Covariance(ctx context.Context, a, b dense.Matrix) dense.Matrix {
	const tile = 64 // sources
	left, same := f.misses(ctx, a), b.Cols == 0
	right := left
	if !same {
		right = f.misses(ctx, b)
	}
	// Each round finds the covariances of some of the left's sources with the right's errors, and then adds them up.
	joint, threads := dense.New(len(left.ids), len(right.ids)), parallel.Threads(ctx)
	half := dense.New(min(32*tile, left.sources.Rows), len(right.ids))
	for first := 0; first < left.sources.Rows && ctx.Err() == nil; first += half.Rows {
		count := min(half.Rows, left.sources.Rows-first)
		parallel.For(threads, (count+tile-1)/tile, func(_, t int) {
			f.crossErrors(half.View(t*tile, 0, min(tile, count-t*tile), half.Cols), left, first+t*tile, right, same)
		})
		parallel.For(threads, joint.Rows, func(_, i int) {
			for k, id := range left.ids[i] {
				if at := int(id) - first; at >= 0 && at < count {
					simd.Axpy(joint.Row(i), left.weights[i][k], half.Row(at))
				}
			}
		})
	}
	if f.latent != nil && ctx.Err() == nil {
		f.latent.addCovariance(ctx, joint, left, right)
	}
	if same {
		joint.MirrorLower()
	}
	return joint
}

// crossErrors sets dst to the covariances of the left's sources, from the first on, with the right's errors.
func (f *Field) crossErrors(dst dense.Matrix, left misses, first int, right misses, same bool) {
	scratch := rows.BorrowScratch()
	defer scratch.Release()
	panel := f.Kernel.Against(left.sources.View(first, 0, dst.Rows, left.sources.Cols), scratch)
	cross, variances := scratch.Matrix(right.sources.Rows, dst.Rows), scratch.Floats(dst.Rows)
	panel.Cross(cross, right.sources)
	panel.Variances(variances)
	for k, v := range variances {
		if own := first + k - len(left.ids); own >= 0 {
			if at := right.sourceOf(left.points[own]); at >= 0 {
				cross.Set(at, k, v*(1+f.Jitter)+f.Noise[left.points[own]])
			}
		} else if same {
			cross.Set(first+k, k, v*(1+f.Jitter))
		}
	}
	sums := scratch.Matrix(dst.Cols, dst.Rows)
	sums.Zero()
	for j, ids := range right.ids {
		simd.AddChosenRows(sums.Row(j), cross.Data, cross.RowStep, ids, right.weights[j])
	}
	dst.CopyFrom(sums.T())
}
