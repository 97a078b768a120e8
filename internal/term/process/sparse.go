package process

import (
	"context"
	"math"

	"github.com/vgauss/vgauss/internal/covar"
	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/internal/simd"
	"github.com/vgauss/vgauss/internal/solve"
)

// sparse is the posterior N(weights, covariance) over the weights of a basis. With several
// outputs, each has its own run of weights.
type sparse struct {
	setting
	basis      *basis
	weights    []float64
	covariance covar.Blocks // one block, or one for each class if they are independent
	precision  dense.Matrix // its inverse A: the blocks' lower triangles, one under another; not stored
	method     solve.Method

	// lost is Σ λ·(k(x, x) − ‖h‖²), known once the gradient is: about what better inducing inputs
	// could gain.
	lost float64
}

func (s *sparse) prepare(context.Context) error { return nil }

func (s *sparse) Outputs() int { return len(s.weights) / s.inducing.Rows }

func (s *sparse) meansFrom(dst []float64, h dense.Matrix, constant float64, scratch *rows.Scratch) {
	outputs, m, one := s.Outputs(), h.Cols, scratch.Floats(h.Rows)
	for c := range outputs {
		simd.Fill(one, constant)
		simd.AddRows(one, 1, h.Data, h.ColStep, s.weights[c*m:][:m])
		for i, v := range one {
			dst[i*outputs+c] = v
		}
	}
}

// roots returns the matrix whose row i·outputs + c has the dot products with other such rows that
// the weights' covariance gives output c of row i.
func (s *sparse) roots(ops dense.Ops, h dense.Matrix, scratch *rows.Scratch) dense.Matrix {
	outputs, size := s.Outputs(), len(s.weights)
	width, side := s.width(), scratch.Matrix(h.Rows, outputs*size)
	side.Zero()
	for c := range outputs {
		block, from := c*h.Cols/width, c*h.Cols%width
		ops.Gemm(1, h, s.covariance[block].Root.View(0, from, width, h.Cols).T(), 0, side.View(0, c*size+block*width, h.Rows, width))
	}
	return dense.ByRow(h.Rows*outputs, size, side.Data)
}

// Marginals implements [posterior.Function].
func (s *sparse) Marginals(x rows.Matrix, mean, variance []float64, scratch *rows.Scratch) {
	h, extra := s.basis.features(dense.Serial, rows.AsDense(x), scratch)
	s.meansFrom(mean, h, s.mean, scratch)
	if variance == nil {
		return
	}
	s.variancesFrom(variance, h, scratch)
	k := s.Outputs()
	for i, v := range extra {
		dense.ByRow(k, k, variance[i*k*k:]).AddDiagonal(v)
	}
}

// variancesFrom fills each row's covariance over the outputs, without what the features leave out.
func (s *sparse) variancesFrom(dst []float64, h dense.Matrix, scratch *rows.Scratch) {
	k := s.Outputs()
	if len(s.covariance) == k {
		clear(dst[:h.Rows*k*k])
		own := scratch.Floats(h.Rows)
		for c, block := range s.covariance {
			block.Variances(own, rows.Dense{Matrix: h}, scratch)
			for i, v := range own {
				dst[i*k*k+c*(k+1)] = v
			}
		}
		return
	}
	roots := s.roots(dense.Serial, h, scratch)
	for i := range h.Rows {
		own := dense.ByRow(k, k, dst[i*k*k:][:k*k])
		dense.Serial.Syrk(1, roots.View(i*k, 0, k, roots.Cols), 0, own)
		own.MirrorLower()
	}
}

// Covariance implements [posterior.Function].
func (s *sparse) Covariance(ctx context.Context, a, b rows.Matrix) dense.Matrix {
	ops, scratch, k := dense.On(ctx), new(rows.Scratch), s.Outputs()
	left, right := bothSides(a, b, func(x dense.Matrix) dense.Matrix {
		h, _ := s.basis.features(ops, x, scratch)
		return h
	})
	extra, joint := priorCovariance(ctx, s.kernel, a, b), dense.New(left.Rows*k, right.Rows*k)
	ops.Gemm(-1, left, right.T(), 1, extra)
	ops.Gemm(1, s.roots(ops, left, scratch), s.roots(ops, right, scratch).T(), 0, joint)
	for i := range joint.Rows {
		for j, v := range extra.Row(i / k) {
			joint.Row(i)[j*k+i%k] += v
		}
	}
	return joint
}

// cavities removes each row's site from the weights' posterior, and then adds what the features
// leave out.
func (s *sparse) cavities(raw *rows.Block, mean, variance []float64, scratch *rows.Scratch) {
	b := s.basis.Map(raw, scratch)
	s.meansFrom(mean, rows.AsDense(b.X), 0, scratch)
	s.variancesFrom(variance, rows.AsDense(b.X), scratch)
	solve.LeaveOut(s.method, s.site, b, mean, variance)
}

// width is the order of a block of the covariance.
func (s *sparse) width() int { return s.covariance[0].Dim() }

// stacked returns the roots of the covariance's blocks, one under another, each after an edit.
func (s *sparse) stacked(edit func(block dense.Matrix)) dense.Matrix {
	width := s.width()
	all := dense.New(len(s.weights), width)
	for k, block := range s.covariance {
		own := all.View(k*width, 0, width, width)
		own.CopyFrom(block.Root)
		edit(own)
	}
	return all
}

// illConditioned reports whether products with K_ZZ⁻¹ would lose digits that matter beside a noise
// variance, so that each block must be whitened first, at the cost of more arithmetic.
func illConditioned(b *basis, inverse dense.Matrix, noise float64) bool {
	variance, trace := 0.0, 0.0
	for i := range inverse.Rows {
		row, own := inverse.Row(i)[:i+1], b.Factor.Row(i)[:i+1]
		variance, trace = math.Max(variance, simd.Dot(own, own)), trace+simd.Dot(row, row)
	}
	return variance*trace*math.Max(variance/noise, 1) > 1e9
}
