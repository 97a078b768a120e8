package process

import (
	"cmp"
	"context"
	"errors"
	"math"

	"github.com/vgauss/vgauss/internal/ascent"
	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/hyper"
	"github.com/vgauss/vgauss/internal/kernel"
)

// objective is a solver's bound as a [hyper.Objective]. The length-scales' prior is joint, which a
// [hyper.Parameter] cannot say, so it is counted here.
type objective struct {
	*search
	on         solver
	layout     layout
	last, kept optimum

	slopes []float64 // of the bound last solved for
	prior  lengthscalePrior
	before *marginals // from which shifts are measured, unless it is nil
}

// optimum is where a search ended.
type optimum struct {
	setting
	function  function // nil if the bound could not be computed
	bound     float64  // without any prior
	converged bool

	mode       hyper.Mode
	parameters []hyper.Parameter
}

// beats reports whether o has the higher posterior density.
func (o optimum) beats(other optimum, margin float64) bool {
	return o.function != nil && (other.function == nil || o.mode.Score > other.mode.Score+margin)
}

// Solve implements [hyper.Objective].
func (o *objective) Solve(ctx context.Context, theta, slopes []float64, tolerance float64) (hyper.Solution, error) {
	// An inner iteration stops on the gain that it predicts, and is then about ten times closer than that.
	const roughest, overstated = 0.3, 10
	o.evaluations++
	o.inner.options.Tolerance = min(overstated*tolerance, roughest)
	o.last = optimum{setting: o.layout.setting(theta)}
	var err error
	if o.last.bound, err = o.on.solve(ctx, o.last.setting); err != nil || math.IsInf(o.last.bound, -1) {
		return hyper.Solution{Bound: o.last.bound}, err
	}
	g, err := o.on.gradient(ctx)
	if err != nil {
		return hyper.Solution{}, err
	}
	o.layout.flatten(slopes, g)
	o.slopes = append(o.slopes[:0], slopes[:o.layout.size()]...)
	if !o.Optimize {
		o.prior = o.last.lengthscalePrior()
		for a, k := range o.prior.places {
			slopes[k] += o.prior.slopes[a]
		}
	}
	return hyper.Solution{Bound: o.last.bound + o.prior.logDensity, Shift: o.shift(ctx)}, nil
}

// Keep implements [hyper.Objective].
func (o *objective) Keep(ctx context.Context) {
	o.kept = o.last
	o.kept.function = o.on.keep(ctx)
}

// Information implements [hyper.Objective], for the coordinates before the inducing inputs.
func (o *objective) Information(ctx context.Context) (dense.Matrix, bool) {
	c := o.on.curvature(ctx, o.layout)
	if o.Optimize {
		return c, false
	}
	// The average information is that in a variance or in 1/ℓ². Where a prior holds the bound's slope away from
	// zero, taking logarithms adds twice that slope.
	for k, i := range o.last.learned {
		switch o.last.kernel.Parameters[i].Role {
		case kernel.Lengthscale:
			c.Set(k, k, c.At(k, k)+min(max(2*o.slopes[k], 0), 2))
		case kernel.Amplitude:
			c.Set(k, k, c.At(k, k)+min(max(-2*o.slopes[k], 0), 2))
		}
	}
	o.prior.addInformation(c)
	return c, false
}

// effort says how far a search goes.
type effort struct {
	stage      string  // for progress reports; empty when all rows are fitted
	tolerance  float64 // in nats
	iterations int     // 0 only evaluates the start
	rows       int     // if given, inputs that far outnumber them are screened first
}

var errStart = errors.New("the evidence cannot be computed at the given hyperparameters; give the kernel or the noise other values, or none")

// maximize finds the mode of the hyperparameters by damped Newton steps. Inducing inputs stay.
func (s *search) maximize(on solver, start setting, e effort) (optimum, error) {
	start, err := s.screen(on, start, e)
	if err != nil {
		return optimum{}, err
	}
	o := &objective{search: s, on: on, layout: layout{start: start}}
	return o.run(e, func(steps *ascent.Settings) { steps.Memory = 3 }, nil)
}

// better searches from start, and returns the better of the result and best.
func (s *search) better(on solver, best optimum, start setting, e effort) (optimum, error) {
	other, err := s.maximize(on, start, e)
	if err == nil && other.beats(best, 0) {
		return other, nil
	}
	if errors.Is(err, errStart) {
		err = nil
	}
	return best, err
}

// run searches with the given steps. Unless it is nil, accepted is called after each.
func (o *objective) run(e effort, steps func(*ascent.Settings), accepted func(hyper.Mode)) (optimum, error) {
	parameters := o.layout.parameters(float64(o.rows()))
	mode, err := hyper.Search(o.ctx, o, parameters, hyper.Settings{
		Optimize: o.Optimize, Tolerance: e.tolerance, MaxIterations: e.iterations, Ascent: steps,
		Accepted: func(iteration int, at hyper.Mode) bool {
			o.Notify(hyper.Progress{Stage: e.stage, Iteration: iteration, Bound: o.kept.bound})
			if accepted != nil {
				accepted(at)
			}
			return e.iterations > 0
		},
	})
	if errors.Is(err, hyper.ErrStart) {
		err = errStart
	}
	best := o.kept
	best.mode, best.parameters, best.converged = mode, parameters, mode.Converged
	return best, cmp.Or(o.ctx.Err(), err)
}
