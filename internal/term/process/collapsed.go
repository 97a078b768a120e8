package process

import (
	"context"
	"math"
	"slices"

	"github.com/vgauss/vgauss/internal/covar"
	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/internal/simd"
)

// collapsed is the sparse solver for Gaussian noise: Titsias's bound, from one pass.
type collapsed struct{ primal }

func (s *collapsed) solve(ctx context.Context, h setting) (float64, error) {
	ops, m, noise := dense.On(ctx), h.inducing.Rows, noiseVariance(h.site)
	if !s.begin(ops, h) {
		return math.Inf(-1), ctx.Err()
	}
	reply, err := s.source.Sum(ctx, &momentsPass{s.basis, s.whiten})
	if err != nil {
		return 0, err
	}
	sums := viewMoments(reply, m)
	if !s.whiten {
		sums.gram.MirrorLower()
		half := dense.New(m, m)
		ops.GemmLeft(1, dense.Lower(s.inverse), sums.gram, 0, half)
		ops.GemmRight(1, half, dense.Lower(s.inverse).T(), 0, sums.gram)
		ops.MulVec(dense.Lower(s.inverse), sums.projection)
	}
	misfit := sums.totals[totalSquares] - trace(sums.gram)
	s.precision = sums.gram
	s.precision.Scale(1 / noise)
	s.precision.AddDiagonal(1)
	factor := s.precision.Clone()
	if !ops.Cholesky(factor) {
		return math.Inf(-1), ctx.Err()
	}
	s.weights = slices.Clone(sums.projection)
	simd.Scale(s.weights, 1/noise, s.weights)
	ops.CholeskySolveVec(factor, s.weights)
	misfit -= simd.Dot(s.weights, sums.projection)
	bound := -(sums.totals[totalWeight]*math.Log(2*math.Pi*noise) + misfit/noise + dense.CholeskyLogDet(factor)) / 2
	s.covariance = covar.Blocks{covar.FromFactor(ops, factor)}
	return bound, ctx.Err()
}

func (s *collapsed) resume(function) {}

// momentsPass sums the moments of k(Z, x), or with Whiten those of the features.
type momentsPass struct {
	Basis  *basis
	Whiten bool
}

// moments are weighted sums over rows, with r the target less the mean and the offset.
type moments struct {
	gram       dense.Matrix // k·kᵀ, in the lower triangle
	projection []float64    // k·r
	totals     []float64
}

const (
	totalWeight  = iota
	totalSquares // r² + k(x, x)
	totalsSize
)

func viewMoments(reply []float64, m int) moments {
	return moments{dense.ByRow(m, m, reply[:m*m]), reply[m*m:][:m], reply[m*m+m:]}
}

func (p *momentsPass) Size() int { return p.Basis.Z.Rows*(p.Basis.Z.Rows+1) + totalsSize }

func (p *momentsPass) Add(reply []float64, b *rows.Block, scratch *rows.Scratch) {
	sums := viewMoments(reply, p.Basis.Z.Rows)
	_, cross, squares := p.Basis.cross(rows.AsDense(b.X), scratch)
	if p.Whiten {
		dense.Serial.SolveLeft(dense.Lower(p.Basis.Factor), cross)
	}
	residual := withMean(b, p.Basis.Mean, scratch).Offset
	simd.Sub(residual, b.Y, residual)
	simd.AddMul(squares, residual, residual)
	if b.Weight == nil {
		sums.totals[totalWeight] += float64(b.Len())
	} else {
		sums.totals[totalWeight] += simd.Sum(b.Weight)
		simd.Mul(squares, squares, b.Weight)
		simd.Mul(residual, residual, b.Weight)
	}
	sums.totals[totalSquares] += simd.Sum(squares)
	dense.Serial.Gemv(1, cross, residual, 1, sums.projection)
	dense.Serial.SyrkWeighted(1, cross, b.Weight, 1, sums.gram)
}
