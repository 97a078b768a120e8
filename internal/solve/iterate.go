package solve

import (
	"cmp"
	"context"
	"math"

	"github.com/vgauss/vgauss/internal/hyper"
	"github.com/vgauss/vgauss/internal/posterior"
	"github.com/vgauss/vgauss/site"
)

// stepper carries out the damped iteration on one representation of q. It holds an accepted state
// and the state last tried, and reads the model's sites anew at each trial.
type stepper interface {
	// try evaluates the state that lies a step ρ from the accepted one, and returns the objective:
	// the bound, or for Laplace's method the log density at the mean. That is −∞ or NaN if the
	// precision is not positive definite. A step of 0 comes first, and after each change of
	// hyperparameters.
	try(ctx context.Context, step float64) (objective float64, err error)
	// accept takes the state last tried, and returns its predicted gain: about what a full step would gain
	// if the sites were Gaussian. That is +∞ if unknown.
	accept(ctx context.Context) (predictedGain float64, err error)
	// point returns a copy of the accepted state, in a form that can be combined linearly. It is
	// empty if the stepper cannot go back to it.
	point() point
	// tryFrom is try from a combination of points, whose position and residual it may overwrite but not keep.
	tryFrom(ctx context.Context, from point, step float64) (objective float64, err error)
	// gradient returns that of the bound in the model's hyperparameters, at the accepted state.
	gradient() []float64
}

// system is a stepper on coefficients.
type system interface {
	stepper
	// start sets the accepted state, without evaluating it: from an earlier posterior or, if that
	// is nil, from the data, which then also start the terms' learned parameters.
	start(ctx context.Context, from *Posterior) error
	// posterior returns the accepted state: Mean, Covariance, Exact and Report.LogEvidence. With
	// settled set, a full step is known to be safe and too small to be worth evaluating.
	posterior(ctx context.Context, settled bool) (*Posterior, error)
	// current views the accepted state.
	current() marginals
}

// marginals are those of the coefficients, with the terms of their priors' sites.
type marginals struct {
	mean, variance []float64
	couplings      []float64 // the covariance of each pair that a Gaussian prior couples; nil for zeros
	covariance     interface{ Mul(dst, v []float64) }
	prior          site.Terms
}

const (
	defaultTolerance   = 1e-4
	defaultIterations  = 2000 // of one solve
	unguidedIterations = 300
	negligible         = 1e-8 // nats
	patience           = 5    // iterations
	shortestStep       = 1e-10
	slowShare          = 0.3 // of the predicted gain: a step that leaves more starts the history
)

// iteration drives a system to its fixed point.
type iteration struct {
	system   stepper
	unguided bool // the method has no objective that must rise: EP
	exact    bool // one full step reaches the optimum
	lenient  bool // the form may predict the gain of a jump to other directions that no step can make
	control  hyper.Control

	evaluations, iterations int
	objective, highest      float64
	predictedGain           float64
	remaining               float64 // an estimate of all that is left to gain
	step                    float64 // the last one accepted
	converged               bool

	history *history // nil until the iteration proves slow
}

func newIteration(s stepper, method Method, exact bool, control hyper.Control) *iteration {
	return &iteration{system: s, unguided: method.Method == site.EP, exact: exact, control: control, highest: math.Inf(-1), step: 1}
}

// exhausted reports whether the caller's limit on iterations has been reached.
func (it *iteration) exhausted() bool {
	return it.control.MaxIterations > 0 && it.iterations >= it.control.MaxIterations
}

// restart evaluates the accepted state under the present hyperparameters. It reports false if the
// objective is not finite there.
func (it *iteration) restart(ctx context.Context) (bool, error) {
	objective, err := it.try(ctx, 0)
	if err != nil {
		return false, err
	}
	return it.begin(ctx, objective)
}

// restartAt is restart from an earlier state.
func (it *iteration) restartAt(ctx context.Context, from point) (bool, error) {
	objective, err := it.tryFrom(ctx, from, 0)
	if err != nil {
		return false, err
	}
	return it.begin(ctx, objective)
}

// mustBeFinite makes an error of a restart that failed.
func mustBeFinite(finite bool, err error) error {
	if err == nil && !finite {
		return ErrNotFinite
	}
	return err
}

func (it *iteration) begin(ctx context.Context, objective float64) (finite bool, err error) {
	if notFinite(objective) {
		return false, nil
	}
	it.objective, it.step = objective, 1
	it.predictedGain, err = it.system.accept(ctx)
	it.remaining = 10 * it.predictedGain
	if err == nil && it.history != nil {
		it.history.forgetLast()
		it.remember()
	}
	return true, err
}

func (it *iteration) try(ctx context.Context, step float64) (float64, error) {
	it.evaluations++
	objective, err := it.system.try(ctx, step)
	return objective, cmp.Or(ctx.Err(), err)
}

func (it *iteration) tryFrom(ctx context.Context, from point, step float64) (float64, error) {
	it.evaluations++
	objective, err := it.system.tryFrom(ctx, from, step)
	return objective, cmp.Or(ctx.Err(), err)
}

// solve iterates until less remains to gain than tolerance allows.
func (it *iteration) solve(ctx context.Context, tolerance float64) error {
	if r, ok := it.system.(recycler); ok {
		r.setRunning(true)
		defer r.setRunning(false)
	}
	limit := it.iterations + cmp.Or(it.control.MaxIterations, defaultIterations)
	if it.unguided && it.control.MaxIterations == 0 {
		limit = it.iterations + unguidedIterations
	}
	for least, idle := math.Inf(1), 0; ; idle++ {
		if it.predictedGain < least {
			least, idle = it.predictedGain, 0
		}
		// A tolerance may lie below the noise of quadrature, at which the predicted gain stops falling.
		it.converged = it.remaining < tolerance || idle > patience && it.predictedGain < negligible
		if it.converged || it.exhausted() || it.iterations == limit {
			it.converged = it.converged || it.remaining < negligible
			return nil
		}
		moved, err := it.advance(ctx)
		if err != nil {
			return err
		}
		if !moved {
			// No step gains more than rounding hides.
			it.converged = it.lenient && it.predictedGain < 1 || it.predictedGain < 1e-3+1e-8*math.Abs(it.objective)
			return nil
		}
		it.iterations++
		it.notify()
	}
}

func (it *iteration) notify() {
	if it.highest = max(it.highest, it.objective); it.unguided {
		it.highest = it.objective
	}
	it.control.Notify(hyper.Progress{Iteration: it.iterations, Bound: it.highest})
}

// advance takes the step that the history suggests, or else the longest plain one that does not
// lower the objective.
func (it *iteration) advance(ctx context.Context) (moved bool, err error) {
	rounding := 1e-13 * (1 + math.Abs(it.objective))
	if h := it.history; h != nil && h.gain > 0 {
		mixed := h.mix()
		objective, err := it.tryFrom(ctx, mixed, it.step)
		mixed.release()
		if err != nil {
			return false, err
		}
		if !notFinite(objective) && objective >= it.objective-rounding {
			h.succeed()
			return true, it.take(ctx, it.step, objective)
		}
		h.fail(it.step)
	}
	for step := it.firstStep(); step > shortestStep; step /= 2 {
		objective, err := it.try(ctx, step)
		if err != nil {
			return false, err
		}
		if !notFinite(objective) && (objective >= it.objective-rounding || it.exact || it.unguided) {
			return true, it.take(ctx, step, objective)
		}
		if step*it.predictedGain < 100*rounding || it.lenient && step*it.predictedGain < 1e-5 {
			break
		}
	}
	return false, nil
}

func (it *iteration) firstStep() float64 {
	if !it.unguided {
		return min(1, 2*it.step)
	}
	// With no objective to go by, steps shorten when the fixed point recedes.
	if math.IsInf(it.remaining, 1) {
		return max(it.step/2, 0.05)
	}
	return min(1, 1.2*it.step)
}

// take accepts the state last tried. The error that the iteration shrinks most slowly, by a share
// ε of each step, holds 1/ε times its predicted gain; the fall of the predicted gain tells ε.
func (it *iteration) take(ctx context.Context, step, objective float64) error {
	predictedGain, err := it.system.accept(ctx)
	if it.exact && step == 1 {
		predictedGain = 0
	}
	it.remaining = math.Inf(1)
	if predictedGain <= 1e-14*(1+math.Abs(objective)) {
		it.remaining = 0
	} else if predictedGain < it.predictedGain {
		it.remaining = predictedGain * max(1, step/(1-math.Sqrt(predictedGain/it.predictedGain)))
	}
	if it.history == nil && !it.unguided && (step < 1 || predictedGain > slowShare*it.predictedGain) {
		it.history = new(history)
	}
	it.objective, it.predictedGain, it.step = objective, predictedGain, step
	if err == nil && it.history != nil && it.remaining > 0 {
		it.remember()
	}
	return err
}

// remember adds the accepted state to the history, whose model then tells what remains.
func (it *iteration) remember() {
	const margin = 3
	if it.history.add(it.system.point(), it.predictedGain); it.history.gain > 0 {
		it.remaining = margin * (it.history.gain + it.predictedGain) / it.step
	}
}

// forget drops the history.
func (it *iteration) forget() {
	if h := it.history; h != nil {
		h.keepSteps(0)
		h.forgetLast()
	}
	it.history = nil
}

// report fills in what the iteration knows.
func (it *iteration) report(r *posterior.Report, method Method) {
	r.Method, r.IsLowerBound, r.Converged, r.Evaluations = method.String(), method.IsBound(), it.converged, it.evaluations
	if method.Method == site.EP && !it.converged {
		r.Notef("expectation propagation did not converge: try a lower power, as in ep(power=0.5), or gkl")
	}
}
