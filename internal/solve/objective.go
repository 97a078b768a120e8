package solve

import (
	"context"
	"math"
	"slices"

	"github.com/vgauss/vgauss/internal/hyper"
	"github.com/vgauss/vgauss/internal/simd"
)

// solver is a problem as a [hyper.Objective]. At the best q the gradient in θ is the partial derivative, so each trial
// is one warm-started run of the iteration.
type solver struct {
	*iteration
	system  system
	model   *model
	options Options

	parameters []hyper.Parameter
	charges    []float64 // see Prior.Charge
	theta      []float64 // of the iteration's state

	approached bool // a search on an expansion that the rows confirm has found theta

	restore func(context.Context) (finite bool, err error) // goes back to the kept state; nil if it cannot
	strayed bool                                           // the iteration has left that state
}

// evaluationsEach is the number in an ordinary, warm-started solve.
const evaluationsEach = 4

// Solve implements [hyper.Objective]. The bound has the charges taken from it.
func (s *solver) Solve(ctx context.Context, theta, gradient []float64, tolerance float64) (hyper.Solution, error) {
	before := s.evaluations
	if !slices.Equal(theta, s.theta) {
		finite, err := s.moveTo(ctx, theta)
		if !finite {
			return hyper.Solution{Bound: math.Inf(-1)}, err
		}
	}
	if s.exact {
		tolerance = min(tolerance, defaultTolerance) // one step leaves nothing
	}
	shift := s.shift()
	err := s.solve(ctx, tolerance)
	simd.Sub(gradient, s.system.gradient(), s.charges)
	return hyper.Solution{
		Bound: s.objective - simd.Dot(theta, s.charges), Remaining: s.remaining, Effort: (s.evaluations - before) / evaluationsEach, Shift: shift,
	}, err
}

// shift returns the length √(δᵀAδ) of the mean's next step δ. Group effects are left out: each of many moves by next to nothing.
func (s *solver) shift() float64 {
	p, isPrimal := s.system.(*primal)
	if !isPrimal || p.ahead == nil {
		return 0
	}
	squared := 0.0
	for _, j := range s.model.monitored(s.options) {
		squared += (p.ahead.mean[j] - p.accepted.mean[j]) * p.accepted.slope[j]
	}
	return math.Sqrt(max(squared, 0))
}

// moveTo sets the hyperparameters, and restarts the iteration from the kept state.
func (s *solver) moveTo(ctx context.Context, theta []float64) (finite bool, err error) {
	s.model.setHyperparameters(theta)
	s.theta = slices.Clone(theta)
	if s.strayed && s.restore != nil {
		return s.restore(ctx)
	}
	s.strayed = true
	return s.restart(ctx)
}

// Keep implements [hyper.Objective].
func (s *solver) Keep(context.Context) {
	s.strayed, s.restore = false, nil
	if p, ok := s.system.(*primal); ok { // its states never change, and so need no copy
		kept := p.accepted
		s.restore = func(ctx context.Context) (bool, error) {
			p.accepted = kept
			return s.restart(ctx)
		}
	} else if kept := s.system.point(); kept.position != nil {
		s.restore = func(ctx context.Context) (bool, error) {
			return s.restartAt(ctx, point{position: slices.Clone(kept.position), residual: slices.Clone(kept.residual)})
		}
	}
}

// learn leaves the iteration at the mode of the hyperparameters.
func (s *solver) learn(ctx context.Context, tolerance float64) (hyper.Mode, error) {
	if full := s.charges; slices.Max(full) > 0 {
		// A lighter charge first lets the large effects come out, against which smaller ones then show.
		s.charges = make([]float64, len(full))
		simd.Scale(s.charges, 0.4, full)
		if _, err := s.search(ctx, tolerance); err != nil {
			return hyper.Mode{}, err
		}
		s.charges = full
	}
	return s.search(ctx, tolerance)
}

func (s *solver) search(ctx context.Context, tolerance float64) (hyper.Mode, error) {
	for i, value := range s.theta {
		s.parameters[i].Value = value
	}
	mode, err := hyper.Search(ctx, s, s.parameters, hyper.Settings{
		Optimize: s.options.Optimize, Tolerance: 10 * tolerance, Resumed: s.approached,
		Accepted: func(int, hyper.Mode) bool {
			s.watchRounding()
			return !s.exhausted() && (s.converged || !s.unguided)
		},
	})
	if err != nil || !s.strayed {
		return mode, err
	}
	return mode, mustBeFinite(s.moveTo(ctx, mode.Theta))
}

// watchRounding keeps the likelihood's scale from falling further once rounding shows in the bound.
func (s *solver) watchRounding() {
	const visible = 3e-3 // nats; one more step could make it 50 times that
	if p, ok := s.system.(*primal); ok && s.model.learnsNoise() && p.rounding() > visible {
		s.parameters[0].Lower = s.theta[0]
	}
}
