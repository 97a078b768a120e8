package process

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/kernel"
	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/internal/simd"
)

// trace is that of a square matrix, or of square blocks one under another.
func trace(a dense.Matrix) (sum float64) {
	for i := range a.Rows {
		sum += a.At(i, i%a.Cols)
	}
	return sum
}

// inducingMetric is a Gauss–Newton estimate of −Hessian in the inducing coordinates, factorised.
// It is block diagonal over groups of neighbours, as large as the cost of a pass justifies.
//
// Moving zᵢ adds to the span of the basis only the part of ∂k(zᵢ, ·) that lies outside it. So the
// curvature between two coordinates is the covariance of f's slopes there given the inducing
// outputs, times the coupling of their points: how much weight the rows and the fitted function
// put on both.
type inducingMetric struct {
	groups  [][]int
	factors []dense.Matrix
}

func (s *primal) inducingMetric(ctx context.Context, l layout, memory *rows.Scratch) inducingMetric {
	n, _ := s.source.Dims()
	m, d := s.inducing.Rows, len(l.moves)
	order := int(math.Sqrt(6 * float64(n) * float64(len(s.weights)) / float64(d))) // at which the blocks cost about one evaluation
	all := make([]int, m)
	for i := range all {
		all[i] = i
	}
	metric := inducingMetric{groups: neighbourhoods(s.inducing, l.moves, all, max(min(order, 2048)/d, 1))}
	metric.factors = make([]dense.Matrix, len(metric.groups))
	coupling := s.coupling(dense.On(ctx))
	for g, group := range metric.groups {
		metric.factors[g] = wideMatrix(len(group)*d, len(group)*d, memory)
		s.factorBlock(ctx, metric.factors[g], l.moves, group, coupling)
	}
	return metric
}

// coupling returns L⁻ᵀ(A − I + τ·mmᵀ)L⁻¹, summed over the outputs. τ stands for the precision that
// the rows would give one more basis function: a few times that of the weakest ones that there are.
func (s *primal) coupling(ops dense.Ops) dense.Matrix {
	m, size := s.inducing.Rows, float64(len(s.weights))
	tau := 3 * max(size/(size-trace(s.shrink))-1, 0)
	sum := dense.New(m, m)
	for from := 0; from < len(s.weights); from += m {
		for i := range m {
			row := sum.Row(i)[:i+1]
			simd.Add(row, row, s.precision.Row(from + i)[from%s.width():])
			simd.Axpy(row, tau*s.weights[from+i], s.weights[from:])
			row[i]--
		}
	}
	sum.MirrorLower()
	return s.unwhiten(ops, sum)
}

// factorBlock fills the Cholesky factor of one group's block. Slopes are finite differences, so
// that any kernel will do.
func (s *primal) factorBlock(ctx context.Context, block dense.Matrix, moves []move, group []int, coupling dense.Matrix) {
	const nudge, damping = 1e-2, 0.05
	ops, d, scratch := dense.On(ctx), len(moves), rows.BorrowScratch()
	defer scratch.Release()
	nudged := scratch.Matrix(len(group)*d, s.inducing.Cols)
	for i := range nudged.Rows {
		copy(nudged.Row(i), s.inducing.Row(group[i/d]))
		nudged.Row(i)[moves[i%d].column] += nudge * moves[i%d].unit
	}
	kernel.Gram{Kernel: s.kernel, X: nudged, Smooth: true}.Fill(ctx, block)
	h, _ := s.basis.features(ops, nudged, scratch)
	ops.Syrk(-1, h, 1, block)
	weights := scratch.Floats(block.Rows)
	for i := range block.Rows {
		if i%d == 0 {
			for j := range i + d { // halved, since Gauss–Newton overstates curvature where much is unexplained
				weights[j] = coupling.At(group[i/d], group[j/d]) / (2 * nudge * nudge)
			}
		}
		simd.Mul(block.Row(i)[:i+1], block.Row(i), weights)
	}
	floor := damping*math.Abs(trace(block))/float64(block.Rows) + 0.01
	block.AddDiagonal(floor)
	if !ops.Cholesky(block) { // negative site precisions can make the coupling indefinite
		block.Zero()
		block.AddDiagonal(math.Sqrt(floor / damping))
	}
}

// solve multiplies v, which has a run of coordinates for each inducing input, by the inverse.
func (g inducingMetric) solve(ops dense.Ops, v []float64) {
	ops.For(len(g.groups), len(v)*g.factors[0].Rows*16, func(_, k int) {
		group, factor := g.groups[k], g.factors[k]
		d, own := factor.Rows/len(group), make([]float64, factor.Rows)
		for place, i := range group {
			copy(own[place*d:], v[i*d:][:d])
		}
		dense.Serial.CholeskySolveVec(factor, own)
		for place, i := range group {
			copy(v[i*d:][:d], own[place*d:])
		}
	})
}

// neighbourhoods halves a set of points across its widest direction until no part is too large.
func neighbourhoods(z dense.Matrix, moves []move, points []int, largest int) [][]int {
	if len(points) <= largest {
		return [][]int{points}
	}
	width := func(along move) float64 {
		values := make([]float64, len(points))
		for k, i := range points {
			values[k] = z.At(i, along.column)
		}
		return stat.StdDev(values, nil) / along.unit
	}
	widest := slices.MaxFunc(moves, func(a, b move) int { return cmp.Compare(width(a), width(b)) }).column
	slices.SortStableFunc(points, func(i, j int) int { return cmp.Compare(z.At(i, widest), z.At(j, widest)) })
	half := len(points) / 2
	return append(neighbourhoods(z, moves, points[:half], largest), neighbourhoods(z, moves, points[half:], largest)...)
}
