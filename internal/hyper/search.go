package hyper

import (
	"context"
	"math"
	"slices"

	"github.com/vgauss/vgauss/internal/ascent"
	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/simd"
)

// Settings control a search.
type Settings struct {
	Optimize      bool    // leave out the priors
	Tolerance     float64 // the gain, in nats, below which the search has converged
	MaxIterations int     // 0 means 1000
	Resumed       bool    // an earlier search ended at the start, so a small gradient there is no plateau

	// Accepted, unless nil, is called after each [Objective.Keep]. It may narrow the limits of the
	// parameters, and returns false to stop the search.
	Accepted func(iteration int, at Mode) bool

	// Ascent, unless nil, adjusts how steps are taken: an objective with many variational parameters
	// gives its own preconditioner in place of its information.
	Ascent func(*ascent.Settings)
}

// Mode is where a search ended.
type Mode struct {
	Theta     []float64
	Bound     float64   // without the prior
	Score     float64   // what was maximised: the bound plus the log prior
	Gradient  []float64 // of the score
	Converged bool

	// Information is the objective's estimate, with the priors' curvature; it is empty if there is none.
	Information dense.Matrix
	accurate    bool
}

// ErrStart says that the objective rejected the starting values.
var ErrStart = ascent.ErrStart

// A solve need only be close beside what the step that it judges should gain.
const (
	firstShare, laterShare = 0.03, 0.003
	roughestFirst          = 0.01 // nats
)

type search struct {
	posterior
	Settings
	last, kept Mode
}

// Search finds the mode of the hyperparameters' posterior, by damped Newton steps if the objective estimates its
// information and otherwise by L-BFGS. The objective's kept state is then that of the mode.
func Search(ctx context.Context, o Objective, parameters []Parameter, settings Settings) (Mode, error) {
	s := &search{posterior: posterior{o, parameters, settings.Optimize}, Settings: settings}
	start, lower, upper := make([]float64, len(parameters)), make([]float64, len(parameters)), make([]float64, len(parameters))
	readLimits := func() {
		for i, p := range parameters {
			start[i], lower[i], upper[i] = p.clamp(p.Value), p.Lower, p.Upper
		}
	}
	readLimits()
	steps := ascent.Settings{
		Lower: lower, Upper: upper, Tolerance: settings.Tolerance, MaxIterations: settings.MaxIterations, Window: 1,
		Curvature: func() dense.Matrix { return s.kept.Information.Clone() },
		Accurate:  func() bool { return s.kept.accurate || settings.Resumed && slices.Equal(s.kept.Theta, start) },
		Precondition: func(v []float64) {
			for i, p := range parameters {
				v[i] /= p.Information + s.priorCurvature(i, s.kept.Theta[i])
			}
		},
	}
	if settings.Ascent != nil {
		settings.Ascent(&steps)
	}
	steps.Accepted = func(iteration int, _ float64) bool {
		s.kept = s.last
		o.Keep(ctx)
		if steps.Curvature != nil {
			s.kept.Information, s.kept.accurate = s.information(ctx, s.kept.Theta)
		}
		goOn := settings.Accepted == nil || settings.Accepted(iteration, s.kept)
		readLimits()
		return goOn
	}
	result, err := ascent.Maximize(func(theta, gradient []float64) (float64, error) { return s.evaluate(ctx, theta, gradient) }, start, steps)
	s.kept.Converged = result.Converged
	return s.kept, err
}

func (s *search) evaluate(ctx context.Context, theta, gradient []float64) (float64, error) {
	floor, tolerance := s.Tolerance/10, math.Inf(1)
	if s.kept.Theta != nil {
		step := make([]float64, len(theta))
		simd.Sub(step, theta, s.kept.Theta)
		tolerance = max(floor, laterShare*simd.Dot(step, s.kept.Gradient)/2)
	}
	for {
		solution, err := s.Solve(ctx, theta, gradient, tolerance)
		if err != nil || math.IsInf(solution.Bound, -1) {
			return solution.Bound, err
		}
		score := solution.Bound + s.addPrior(theta, gradient)
		s.last = Mode{Theta: slices.Clone(theta), Bound: solution.Bound, Score: score, Gradient: slices.Clone(gradient)}
		if s.kept.Theta != nil {
			return score, nil
		}
		// The first solve learns from the gradient how close it need be.
		wanted := max(floor, roughestFirst, firstShare*s.predictedGain())
		if solution.Remaining <= wanted || tolerance <= wanted {
			return score, nil
		}
		tolerance = wanted
	}
}

// predictedGain is about the least that a step from the point last evaluated would gain.
func (s *search) predictedGain() (gain float64) {
	const longest = 1
	for i, slope := range s.last.Gradient {
		if p, x := s.parameters[i], s.last.Theta[i]; p.Information > 0 {
			step := p.clamp(x+min(max(slope/p.Information, -longest), longest)) - x
			gain += step * (slope - p.Information*step/2)
		}
	}
	return gain
}

// Refresh returns the mode as the objective now has it, and keeps that state. It is for a model that has iterated
// further at the mode since the search.
func Refresh(ctx context.Context, o Objective, parameters []Parameter, mode Mode) (Mode, error) {
	mode.Gradient = make([]float64, len(mode.Theta))
	solution, err := o.Solve(ctx, mode.Theta, mode.Gradient, NodeTolerance)
	mode.Bound, mode.Score = solution.Bound, solution.Bound+posterior{o, parameters, false}.addPrior(mode.Theta, mode.Gradient)
	o.Keep(ctx)
	return mode, err
}
