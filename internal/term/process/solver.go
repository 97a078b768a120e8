package process

import (
	"cmp"
	"context"
	"errors"
	"math"

	"github.com/vgauss/vgauss/internal/ascent"
	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/hyper"
	"github.com/vgauss/vgauss/internal/rows"
)

// solver finds the best posterior for given hyperparameters, on one set of rows.
type solver interface {
	// solve returns the bound, or −∞ if h is numerically out of reach.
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

// optimum is where a climb ended.
type optimum struct {
	setting
	function  function
	bound     float64
	score     float64 // the bound with the log of any hyperprior: what was maximised
	converged bool

	// slope and curvature are those of the score in the climb's layout.
	slope     []float64
	curvature dense.Matrix
}

// effort says how far a climb goes.
type effort struct {
	stage      string  // for progress reports; empty when all rows are fitted
	tolerance  float64 // in nats
	iterations int
	rows       int // if given, inputs that far outnumber them are screened first
}

var errStart = errors.New("the kernel matrix cannot be factorised at the given hyperparameters")

// climb maximises the bound over the hyperparameters by damped Newton steps.
func (s *search) climb(on solver, start setting, e effort) (optimum, error) {
	start, err := s.screen(on, start, e)
	if err != nil {
		return optimum{}, err
	}
	l := layout{start: start}
	var best optimum
	return s.ascend(on, l, e, &best, ascent.Settings{Memory: 3, Window: 1, Curvature: func() dense.Matrix {
		if best.curvature.Data == nil {
			best.curvature = on.curvature(s.ctx, l)
		}
		return best.curvature.Clone()
	}})
}

// challenge climbs from start and returns the better of the result and best.
func (s *search) challenge(on solver, best optimum, start setting, e effort) (optimum, error) {
	other, err := s.climb(on, start, e)
	if err == nil && other.score > best.score {
		return other, nil
	}
	if errors.Is(err, errStart) {
		err = nil
	}
	return best, err
}

// ascend runs the search that settings describe, keeping the current point in best.
func (s *search) ascend(on solver, l layout, e effort, best *optimum, settings ascent.Settings) (optimum, error) {
	x, lower, upper := l.vector()
	var last optimum
	objective := func(x, slope []float64) (float64, error) {
		s.evaluations++
		last = optimum{setting: l.setting(x), slope: slope}
		var err error
		if last.bound, err = on.solve(s.ctx, last.setting); err != nil || math.IsInf(last.bound, -1) {
			return last.bound, err
		}
		g, err := on.gradient(s.ctx)
		if err != nil {
			return 0, err
		}
		last.score = last.bound + s.hyperprior(last.setting, g) + last.generosity(g)
		l.flatten(slope, g)
		return last.score, nil
	}
	settings.Lower, settings.Upper, settings.Tolerance, settings.MaxIterations = lower, upper, e.tolerance, e.iterations
	// An inner solve need only be close beside what a step of the climb gains.
	const firstSlack, shareOfGain = 0.3, 0.03
	s.inner.options.Tolerance = max(e.tolerance/10, firstSlack)
	accepted := settings.Accepted
	settings.Accepted = func(iteration int, score float64) bool {
		if iteration > 0 {
			s.inner.options.Tolerance = max(e.tolerance/10, min(s.inner.options.Tolerance, shareOfGain*(score-best.score)))
		}
		*best = last
		best.function = on.keep(s.ctx)
		s.Notify(hyper.Progress{Stage: e.stage, Iteration: iteration, Bound: best.bound})
		return accepted == nil || accepted(iteration, score)
	}
	result, err := ascent.Maximize(objective, x, settings)
	if errors.Is(err, ascent.ErrStart) {
		err = errStart
	}
	best.converged = result.Converged
	return *best, cmp.Or(s.ctx.Err(), err)
}
