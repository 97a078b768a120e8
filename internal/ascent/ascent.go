// Package ascent maximises a smooth function by limited-memory BFGS. Unlike gonum's optimisers it
// takes the value and gradient from one call, lets that call reject a step, keeps to a box, and
// starts from known curvature: each saves evaluations, which are all that a fit costs.
package ascent

import (
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/vgauss/vgauss/internal/dense"
)

// Objective returns the value at x and fills its gradient. A value that is not finite rejects
// the step, which is then shortened; an error ends the search.
type Objective func(x, gradient []float64) (float64, error)

// Settings control a search. The zero value is usable.
type Settings struct {
	Lower, Upper []float64 // the box; nil for none

	// Precondition replaces v by an estimate of −(Hessian)⁻¹v.
	Precondition func(v []float64)

	// Curvature, used instead for few coordinates, returns a new matrix whose lower triangle
	// estimates −Hessian at the current point, or an empty one if there is no estimate.
	Curvature func() dense.Matrix
	// Accurate, unless nil, reports whether that estimate needs no correction, so that its prediction alone can end the search.
	Accurate func() bool

	// Tolerance is the gain below which the search has converged, both over the last
	// Window iterations and as predicted for the next. The defaults are 1e-4 and 2.
	Tolerance float64
	Window    int

	MaxIterations int     // default 1000
	MaxStep       float64 // the most that a coordinate moves in one step; default 2
	Memory        int     // pairs of differences kept; default 30

	// Accepted is called when the point last evaluated becomes the current one, the start
	// included. Returning false stops the search.
	Accepted func(iteration int, value float64) bool
}

// Result is the best point found, which need not be the one evaluated last.
type Result struct {
	X                       []float64
	Value                   float64
	Iterations, Evaluations int
	Converged               bool
}

// ErrStart says that the objective rejected the starting point.
var ErrStart = errors.New("the objective is not finite at the starting point")

type point struct {
	x, gradient []float64
	value       float64
}

type search struct {
	Settings
	objective   Objective
	history     []pair
	evaluations int
	reach       float64 // how far Curvature is trusted, in any one coordinate
}

// Maximize climbs from start.
func Maximize(objective Objective, start []float64, settings Settings) (Result, error) {
	s := &search{Settings: settings.withDefaults(), objective: objective}
	s.reach = s.MaxStep / 2
	here, err := s.evaluate(slices.Clone(start))
	if err == nil && math.IsInf(here.value, -1) {
		err = ErrStart
	}
	var values []float64
	converged := false
	for err == nil {
		iteration := len(values)
		values = append(values, here.value)
		if s.Accepted != nil && !s.Accepted(iteration, here.value) {
			break
		}
		accurate := s.Curvature != nil && s.Accurate != nil && s.Accurate()
		if accurate {
			s.history = nil
		}
		direction := s.direction(here)
		predicted := floats.Dot(direction, here.gradient) / 2
		settled := iteration >= s.Window && here.value-values[iteration-s.Window] < s.Tolerance
		converged = predicted < s.Tolerance && (settled || accurate || predicted < 1e-6*s.Tolerance)
		if converged || iteration == s.MaxIterations {
			break
		}
		var next point
		if next, err = s.climb(here, direction); next.x == nil {
			converged = err == nil // not even the gradient leads uphill, within rounding
			break
		}
		s.remember(here, next)
		here = next
	}
	return Result{X: here.x, Value: here.value, Iterations: max(len(values)-1, 0), Evaluations: s.evaluations, Converged: converged}, err
}

func (s Settings) withDefaults() Settings {
	s.Tolerance = positiveOr(s.Tolerance, 1e-4)
	s.Window = positiveOr(s.Window, 2)
	s.MaxIterations = positiveOr(s.MaxIterations, 1000)
	s.MaxStep = positiveOr(s.MaxStep, 2)
	s.Memory = positiveOr(s.Memory, 30)
	return s
}

func positiveOr[T int | float64](value, fallback T) T {
	if value > 0 {
		return value
	}
	return fallback
}

// evaluate moves x into the box and evaluates it there. A rejected point has the value −∞.
func (s *search) evaluate(x []float64) (point, error) {
	for i := range x {
		x[i] = s.clamp(i, x[i])
	}
	p := point{x: x, gradient: make([]float64, len(x))}
	var err error
	p.value, err = s.objective(x, p.gradient)
	s.evaluations++
	if sum := p.value + floats.Sum(p.gradient); math.IsNaN(sum) || math.IsInf(sum, 0) {
		p.value = math.Inf(-1)
	}
	return p, err
}

// climb searches along direction and, failing that, along the gradient with the history forgotten.
// The point is empty if neither gains.
func (s *search) climb(from point, direction []float64) (point, error) {
	next, err := s.backtrack(from, direction)
	if next.x != nil || err != nil || len(s.history) == 0 {
		return next, err
	}
	s.history = nil
	return s.backtrack(from, s.direction(from))
}

// backtrack shortens a step until it meets Armijo's condition.
func (s *search) backtrack(from point, direction []float64) (point, error) {
	slope := floats.Dot(direction, from.gradient)
	step := min(1, s.MaxStep/floats.Norm(direction, math.Inf(1)))
	for tries := 0; tries < 20 && step*slope > 1e-6*s.Tolerance; tries++ {
		trial, err := s.evaluate(floats.AddScaledTo(make([]float64, len(direction)), from.x, step, direction))
		if err != nil {
			return point{}, err
		}
		gain := trial.value - from.value
		if gain > 1e-4*step*slope {
			if tries == 0 {
				s.reach = min(2*s.reach, s.MaxStep)
			} else {
				s.reach = max(step*floats.Norm(direction, math.Inf(1)), s.reach/4)
			}
			return trial, nil
		}
		// The top of the parabola through both values with the first slope.
		step *= min(max(step*slope/(2*(step*slope-gain)), 0.1), 0.5)
	}
	return point{}, nil
}
