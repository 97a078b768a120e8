package solve

import (
	"context"
	"slices"

	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/simd"
)

// Excess returns what widens a corrected mixture to the sandwich, in the directions in which that is the wider. Unless
// it is needed, it is empty unless the sandwich is clearly wider than both the mixture and the fit that it was measured at.
func (s *Sandwich) Excess(ctx context.Context, nodes []Node, needed bool) Stretch {
	if !needed && !s.IsClearlyWider() {
		return Stretch{}
	}
	ops, against := dense.On(ctx), *s
	root, _ := spreadAlong(ops, nodes, s.whiten)
	if !ops.Cholesky(root) {
		return Stretch{}
	}
	against.ratio, against.whiten, against.mean = s.ratio.Clone(), s.whiten.Clone(), slices.Clone(s.mean)
	ops.SolveLeft(dense.Lower(root), against.whiten)
	ops.SolveVec(dense.Lower(root), against.mean)
	ops.SolveLeft(dense.Lower(root), against.ratio)
	ops.SolveRight(against.ratio, dense.Lower(root).T())
	if !needed && !against.IsClearlyWider() {
		return Stretch{}
	}
	// A stretch moves no component's mean, so their own variances must supply all of the excess.
	stretch := against.Stretch(ctx)
	if stretch.Factors != nil {
		_, within := spreadAlong(ops, nodes, stretch.Directions)
		for k, factor := range stretch.Factors {
			stretch.Factors[k] = 1 + max(factor-1, 0)/within[k]
		}
	}
	return stretch
}

// spreadAlong returns a mixture's covariance of some combinations, a row each, and the part of each one's variance that
// lies within the components.
func spreadAlong(ops dense.Ops, nodes []Node, directions dense.Matrix) (covariance dense.Matrix, within []float64) {
	r, d := directions.Rows, directions.Cols
	spread, means, weights := dense.New(r, d), dense.New(len(nodes), r), make([]float64, len(nodes))
	mean, product := make([]float64, r), make([]float64, d)
	for c, node := range nodes {
		for k := range r {
			node.Covariance.Mul(product, directions.Row(k))
			simd.Axpy(spread.Row(k), node.Weight, product)
		}
		ops.Gemv(1, directions, node.Mean, 0, means.Row(c))
		simd.Axpy(mean, node.Weight, means.Row(c))
		weights[c] = node.Weight
	}
	covariance, within = dense.New(r, r), make([]float64, r)
	dense.RowDots(within, spread, directions)
	ops.GemmLower(1, spread, directions.T(), 0, covariance)
	for c := range nodes {
		simd.Sub(means.Row(c), means.Row(c), mean)
	}
	ops.SyrkWeighted(1, means.T(), weights, 1, covariance)
	return covariance, within
}
