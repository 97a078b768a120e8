package process

import (
	"context"
	"errors"
	"math"

	"github.com/vgauss/vgauss/internal/covar"
	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/internal/simd"
	"github.com/vgauss/vgauss/internal/solve"
	"github.com/vgauss/vgauss/site"
)

// variational is the sparse solver for sites other than the Gaussian: the linear model's solver
// on the features of the basis.
type variational struct {
	primal
	*inner
	kept  *sparse
	prior *solve.Factor // nil for N(0, I)
}

func (s *variational) solve(ctx context.Context, h setting) (float64, error) {
	ops := dense.On(ctx)
	if !s.begin(ops, h) {
		return math.Inf(-1), ctx.Err()
	}
	options := s.options
	options.IndependentClasses = independentClasses(outputs(h.site), h.inducing.Rows)
	if s.kept != nil {
		options.Start = s.kept.carriedTo(ops, s.basis)
	}
	problem := solve.Problem{Source: s.features(), Site: h.site.Fixed(), Factor: s.prior}
	if s.prior == nil {
		problem.Priors = []solve.Prior{{Site: site.Gaussian(1)}}
	}
	fitted, err := solve.Integrate(ctx, problem, options)
	if errors.Is(err, solve.ErrNotFinite) {
		return math.Inf(-1), nil
	} else if err != nil {
		return 0, err
	}
	q := fitted.Mode
	s.weights, s.covariance = q.Mean, asBlocks(q.Covariance)
	if options.Check {
		variances := make([]float64, len(q.Mean))
		q.Covariance.Diagonal(variances)
		s.gap, s.dimensions = fitted.Gap, float64(len(q.Mean))-simd.Sum(variances)
	}
	s.method = options.Method
	s.precision = s.stacked(func(block dense.Matrix) {
		factor := block.Clone()
		ops.InvertLower(factor)
		ops.GemmLower(1, factor, factor.T(), 0, block)
	})
	return s.hear(q.Report), ctx.Err()
}

func asBlocks(c covar.Covariance) covar.Blocks {
	if blocks, ok := c.(covar.Blocks); ok {
		return blocks
	}
	return covar.Blocks{c.(*covar.Cholesky)}
}

// linear returns s as the linear model's solver would have left it.
func (s *sparse) linear() *solve.Posterior {
	if len(s.covariance) == 1 {
		return &solve.Posterior{Mean: s.weights, Covariance: s.covariance[0]}
	}
	return &solve.Posterior{Mean: s.weights, Covariance: s.covariance}
}

func (s *variational) features() rows.Source {
	// EP keeps a site for each row, which it can only do in this process.
	if local, ok := s.source.(*rows.Local); ok && s.options.Method.Method == site.EP {
		return rows.NewLocal(s.basis.Map(local.Whole(), new(rows.Scratch)))
	}
	return rows.Mapped(s.source, s.basis, s.basis.Z.Rows)
}

func (s *variational) resume(from function) { s.kept, _ = from.(*sparse) }

func (s *variational) keep(ctx context.Context) function {
	s.resume(s.primal.keep(ctx))
	return s.kept
}
