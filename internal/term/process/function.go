package process

import (
	"context"

	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/kernel"
	"github.com/vgauss/vgauss/internal/modelfile"
	"github.com/vgauss/vgauss/internal/posterior"
	"github.com/vgauss/vgauss/internal/rows"
)

// function is a posterior over the latent function: [exact], [sparse] or [neighbours].
type function interface {
	posterior.Function
	// prepare must succeed before any variance is asked for.
	prepare(ctx context.Context) error
	// cavities fills the marginals of at most rows.BlockRows training rows, each left out in turn.
	cavities(b *rows.Block, mean, variance []float64, scratch *rows.Scratch)
	// store writes it. Only the mode writes the rows or the inducing inputs, which all components share.
	store(b *modelfile.Bundle, isMode bool)
}

// priorCovariance returns K between a and b, or among the very rows of a if b is nil.
func priorCovariance(ctx context.Context, k *kernel.Kernel, a, b rows.Matrix) dense.Matrix {
	x := rows.AsDense(a).Clone()
	if b == nil {
		joint := dense.New(x.Rows, x.Rows)
		kernel.Gram{Kernel: k, X: x}.Fill(ctx, joint)
		joint.MirrorLower()
		return joint
	}
	other := rows.AsDense(b)
	joint := dense.New(x.Rows, other.Rows)
	k.Against(other, new(rows.Scratch)).Cross(joint, x)
	return joint
}

// bothSides applies f to a and to b, or once if b is nil and so stands for a.
func bothSides(a, b rows.Matrix, f func(dense.Matrix) dense.Matrix) (left, right dense.Matrix) {
	if left = f(rows.AsDense(a)); b == nil {
		return left, left
	}
	return left, f(rows.AsDense(b))
}
