package solve

import (
	"context"

	"github.com/vgauss/vgauss/internal/covar"
	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/simd"
)

func (p *primal) start(ctx context.Context, from *Posterior) error {
	ops, d := dense.On(ctx), p.model.d
	if from != nil {
		if precision, ok := p.precisionOf(ctx, from); ok && len(precision.Data) == p.size() {
			p.accepted = p.state(ops, from.Mean, precision, make([]float64, d), from.Covariance)
		}
		if p.accepted != nil {
			return nil
		}
	}
	precision, slope := p.zeros(), make([]float64, d)
	p.model.priors.startPrecision(slope)
	p.addDiagonal(precision, slope)
	clear(slope)
	for i := range p.model.terms {
		t := &p.model.terms[i]
		q, err := sumSquares(ctx, p.sources[i], p.Groups, t.Site, nil)
		if err != nil {
			return err
		}
		if from == nil {
			t.Site, _ = t.Site.Start(q.further)
		}
		if t.Site.Traits().Quadratic {
			p.squares[i] = q
		}
		if p.model.outputs() > 1 {
			addSoftmaxStart(precision, q.gram)
			break
		}
		factor := startPrecision(t.Site, q.further, q.totals[totalTargets] > 0)
		simd.Axpy(precision.Data, factor, q.gram.Data)
		simd.Axpy(slope, factor, q.slope)
	}
	p.accepted = p.state(ops, make([]float64, d), precision, slope, nil)
	if p.accepted == nil || p.model.priors.singular(p.packing, precision, p.accepted.variance) {
		return p.model.priors.startError()
	}
	return nil
}

// precisionOf returns the precision of an earlier posterior.
func (p *primal) precisionOf(ctx context.Context, from *Posterior) (a dense.Matrix, ok bool) {
	if p.Groups != nil {
		return p.arrowPrecision(ctx, from)
	}
	ops, s := dense.On(ctx), from.Covariance
	if full, isFull := s.(*covar.Cholesky); isFull {
		s = covar.Blocks{full}
	}
	if blocks, isFull := s.(covar.Blocks); isFull {
		a = dense.New(s.Dim(), blocks[0].Dim())
		for k, block := range blocks {
			factor := block.Root.Clone()
			ops.InvertLower(factor)
			ops.GemmLower(1, factor, factor.T(), 0, a.View(k*a.Cols, 0, a.Cols, a.Cols))
		}
		return a, true
	}
	a = explicit(s)
	if ok = ops.Cholesky(a); ok {
		ops.CholeskyInverse(a)
		a.ZeroUpper()
	}
	return a, ok
}
