package posterior

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"

	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/memory"
	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/internal/simd"
)

// checkJoint refuses so many covariance matrices of the rows of b if memory cannot hold them.
func (p *Posterior) checkJoint(b *rows.Block, matrices int) error {
	order := float64(b.Len() * p.Mode.Outputs())
	if need := 8 * float64(matrices) * order * order; need > memory.Limit() {
		return fmt.Errorf("the covariance of %d rows needs %s of memory", b.Len(), memory.Format(need))
	}
	return nil
}

func jointOf(ctx context.Context, f Function, b *rows.Block) (mean []float64, covariance dense.Matrix, err error) {
	k := f.Outputs()
	mean = make([]float64, b.Len()*k)
	err = rows.NewLocal(b).Each(ctx, func(first int, part *rows.Block, scratch *rows.Scratch) {
		f.Marginals(part.X, mean[first*k:][:part.Len()*k], nil, scratch)
	})
	if err != nil {
		return nil, covariance, err
	}
	return mean, f.Covariance(ctx, b.X, nil).Clone(), ctx.Err()
}

// Joint returns the mean and covariance of the latent values of b, without offsets.
func (p *Posterior) Joint(ctx context.Context, b *rows.Block) ([]float64, dense.Matrix, error) {
	if err := p.checkJoint(b, 4); err != nil {
		return nil, dense.Matrix{}, err
	}
	n := b.Len() * p.Mode.Outputs()
	mean, covariance, seen := make([]float64, n), dense.New(n, n), 0.0
	for _, c := range p.components {
		shift, own, err := jointOf(ctx, c, b)
		if err != nil {
			return nil, dense.Matrix{}, err
		}
		simd.Axpy(covariance.Data, c.Weight, own.Data)
		// The spread between the components' means, by Welford's update.
		simd.Sub(shift, shift, mean)
		dense.On(ctx).Syrk(c.Weight*seen/(seen+c.Weight), rows.Vector(shift), 1, covariance)
		seen += c.Weight
		simd.Axpy(mean, c.Weight/seen, shift)
	}
	covariance.MirrorLower()
	return mean, covariance, ctx.Err()
}

// Sequential is a [Conditional] that may be able to draw its function row after row, without the covariance of all.
type Sequential interface {
	// Drawer prepares joint draws at the rows of x, or returns nil.
	Drawer(ctx context.Context, x rows.Matrix) Drawer
}

// LatentSampler returns a function that fills dst with a joint draw from one component of the latent values of b,
// without offsets. It is safe for concurrent use. Only one component's covariance need be held at a time.
func (p *Posterior) LatentSampler(ctx context.Context, b *rows.Block, component int) (func(dst []float64, random *rand.Rand), error) {
	conditional := p.components[component].Conditional
	if s, ok := conditional.(Sampler); ok {
		return func(dst []float64, random *rand.Rand) { s.DrawLatent(dst, b.X, random) }, nil
	}
	if s, ok := conditional.(Sequential); ok {
		if draw := s.Drawer(ctx, b.X); draw != nil {
			return draw, ctx.Err()
		}
	}
	if err := p.checkJoint(b, 4); err != nil {
		return nil, err
	}
	mean, covariance, err := jointOf(ctx, conditional, b)
	if err != nil {
		return nil, err
	}
	root, err := semidefiniteRoot(ctx, covariance)
	return func(dst []float64, random *rand.Rand) {
		for i := range dst {
			dst[i] = random.NormFloat64()
		}
		dense.Serial.MulVec(dense.Lower(root), dst)
		simd.Add(dst, dst, mean)
	}, err
}

// semidefiniteRoot returns a Cholesky factor of s, with as little added to the diagonal as rounding demands. Where s
// is a small difference of large terms, and further from positive than that, its negative eigenvalues become zero.
func semidefiniteRoot(ctx context.Context, s dense.Matrix) (dense.Matrix, error) {
	root := dense.New(s.Rows, s.Cols)
	factorize := func() bool {
		largest := 1e-300
		for i := range s.Rows {
			largest = max(largest, s.At(i, i))
		}
		for share := 1e-10; share < 1e-3 && ctx.Err() == nil; share *= 100 {
			root.CopyFrom(s)
			root.AddDiagonal(share * largest)
			if dense.On(ctx).Cholesky(root) {
				return true
			}
		}
		return false
	}
	if factorize() || ctx.Err() != nil {
		return root, ctx.Err()
	}
	values, vectors, ok := dense.SymmetricEigen(s)
	if ok {
		simd.Clamp(values, values, 0, math.Inf(1))
		dense.On(ctx).SyrkWeighted(1, vectors, values, 0, s)
	}
	if !ok || !factorize() {
		return root, cmp.Or(ctx.Err(), errors.New("the covariance of these rows is not finite"))
	}
	return root, nil
}
