package process

import (
	"context"

	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/rows"
)

// solver finds the best posterior for given hyperparameters, on one set of rows.
type solver interface {
	// solve returns the bound, or −∞ if it cannot be computed at h.
	solve(ctx context.Context, h setting) (float64, error)
	// gradient is that of the bound last solved for.
	gradient(ctx context.Context) (gradient, error)
	// keep returns the posterior last solved for, and makes it the start of later solves.
	keep(ctx context.Context) function
	// resume makes an earlier posterior, or nil, the start of later solves.
	resume(from function)
	// curvature estimates −Hessian of the bound last solved for, in the layout's coordinates
	// before the inducing inputs, as a lower triangle.
	curvature(ctx context.Context, l layout) dense.Matrix
}

// sparseSolver is a solver whose inducing inputs can be learned.
type sparseSolver interface {
	solver
	inducingMetric(ctx context.Context, l layout, memory *rows.Scratch) inducingMetric
}

// solverFor returns the solver of h on all rows.
func (s *search) solverFor(h setting) solver {
	if h.near != nil {
		return s.neighbourSolver(h)
	}
	if h.inducing.Rows > 0 {
		return s.sparseSolver(s.source)
	}
	if s.gaussian() {
		return newRegression(s.sample)
	}
	return &latent{dual: newDual(s.sample), inner: &s.inner}
}

func (s *search) sparseSolver(source rows.Source) sparseSolver {
	if s.gaussian() {
		return &collapsed{primal{source: source}}
	}
	return &variational{primal: primal{source: source}, inner: &s.inner}
}
