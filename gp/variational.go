package gp

import (
	"context"
	"errors"
	"math"

	"github.com/vgauss/vgauss/covar"
	"github.com/vgauss/vgauss/infer"
	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/rows"
	"github.com/vgauss/vgauss/site"
)

// variational is the sparse solver for sites other than the Gaussian: the linear model's solver
// on the features of the basis.
type variational struct {
	primal
	*inner
	last, kept *infer.Posterior
	prior      *infer.Factor // nil for N(0, I)
}

func (s *variational) solve(ctx context.Context, h hyper) (float64, error) {
	ops := dense.On(ctx)
	if !s.begin(ops, h) {
		return math.Inf(-1), ctx.Err()
	}
	options := s.options
	options.Start = s.kept
	problem := infer.Problem{Source: s.features(), Site: h.site.Fixed(), Factor: s.prior}
	if s.prior == nil {
		problem.Priors = []infer.Prior{{Site: site.Gaussian(1)}}
	}
	q, err := infer.Fit(ctx, problem, options)
	if errors.Is(err, infer.ErrNotFinite) {
		return math.Inf(-1), nil
	} else if err != nil {
		return 0, err
	}
	s.last, s.weights, s.covariance, s.report = q, q.Mean, joined(q.Covariance), q.Report
	s.passes += s.report.Evaluations
	s.method = options.Method
	factor := s.covariance.Root.Clone()
	ops.InvertLower(factor)
	s.precision = dense.New(factor.Rows, factor.Rows)
	ops.GemmLower(1, factor, factor.T(), 0, s.precision)
	return s.report.LogEvidence, ctx.Err()
}

// joined returns c as one matrix, even if size has made the classes of a softmax independent.
func joined(c covar.Covariance) *covar.Cholesky {
	blocks, independent := c.(covar.Blocks)
	if !independent {
		return c.(*covar.Cholesky)
	}
	root := dense.New(c.Dim(), c.Dim())
	for k, block := range blocks {
		m := block.Dim()
		root.View(k*m, k*m, m, m).CopyFrom(block.Root)
	}
	return &covar.Cholesky{Root: root}
}

func (s *sparse) linear() *infer.Posterior {
	return &infer.Posterior{Mean: s.weights, Covariance: s.covariance}
}

func (s *variational) features() rows.Source {
	// EP keeps a site for each row, which it can only do in this process.
	if local, ok := s.source.(*rows.Local); ok && s.options.Method.Method == site.EP {
		return rows.NewLocal(s.basis.block(local.Whole(), new(rows.Scratch)))
	}
	return featureSource{s.source, s.basis}
}

func (s *variational) resume(from process) {
	if old, ok := from.(*sparse); ok {
		s.kept = old.linear()
	}
}

func (s *variational) keep(ctx context.Context) process {
	s.kept = s.last
	return s.primal.keep(ctx)
}
