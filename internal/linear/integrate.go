package linear

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/vgauss/vgauss/internal/covar"
	"github.com/vgauss/vgauss/internal/formula"
	"github.com/vgauss/vgauss/internal/posterior"
	"github.com/vgauss/vgauss/internal/solve"
)

// A scale learned from few rows or groups is uncertain, and treating it as known makes intervals
// too short. So the posterior is a mixture of fits on a small grid of such scales. Along each
// scale, with the others held, a walk traces the evidence times a weak prior; the grid is the
// product of the Gauss rules of those densities.

const (
	longestStride = 0.7 // of a walk, in the logarithm of a scale
	longestWalk   = 24  // steps in one direction
	negligibleLog = 6   // the fall in log density at which a walk ends

	mostScales = 3       // integrated over; the better known stay at their best values
	mostMemory = 1 << 25 // bytes of one fit, beyond which a mixture of them is too large
)

// solver fits one problem at several settings of its scales.
type solver struct {
	problem     solve.Problem
	options     solve.Options
	evaluations int
}

// refit fits at the hyperparameters of from, but for the given scales along the axes.
func (s *solver) refit(ctx context.Context, from *solve.Posterior, axes []axis, scales []float64) (*solve.Posterior, error) {
	problem, options := from.Refit(s.problem, false), s.options
	for k, a := range axes {
		a.set(&problem, scales[k])
	}
	options.Start, options.Progress, options.MaxIterations, options.Tolerance = from, nil, 0, 1e-3
	p, err := solve.Fit(ctx, problem, options)
	if err != nil {
		return nil, err
	}
	s.evaluations += p.Report.Evaluations
	return p, nil
}

// integrate returns the mixture over the uncertain scales, or nil if there are none.
func (s *solver) integrate(ctx context.Context, mode *solve.Posterior, l *formula.Layout) ([]posterior.Component, error) {
	n, _ := s.problem.Source.Dims()
	if s.options.Optimize || !mode.Exact || !mode.Report.Converged || covar.Memory(s.options.Form, covar.Size{Rows: n, Coefficients: len(mode.Mean)}) > mostMemory {
		return nil, nil
	}
	axes := uncertainScales(mode, l)
	if len(axes) == 0 {
		return nil, nil
	}
	slices.SortStableFunc(axes, func(a, b axis) int { return cmp.Compare(a.information, b.information) })
	axes = axes[:min(len(axes), mostScales)]
	rules, count := make([]rule, len(axes)), 1
	for k, a := range axes {
		density, err := s.walk(ctx, mode, a)
		if err != nil {
			return nil, err
		}
		rules[k] = a.compress(density, len(axes))
		count *= len(rules[k].points)
	}
	nodes, scales, from := make([]posterior.Component, count), make([]float64, len(axes)), mode
	for i := range nodes {
		weight, rest := 1.0, i
		for k, r := range rules {
			at := rest % len(r.points)
			scales[k], weight, rest = r.points[at], weight*r.weights[at], rest/len(r.points)
		}
		p, err := s.refit(ctx, from, axes, scales)
		if err != nil {
			return nil, err
		}
		nodes[i], from = posterior.Component{Weight: weight, Conditional: newConditional(p, l, nil)}, p
	}
	return nodes, nil
}

// walk returns the posterior of one scale at points evenly spaced in its logarithm.
func (s *solver) walk(ctx context.Context, mode *solve.Posterior, a axis) (rule, error) {
	var density rule
	stride, best, start := min(1.3/math.Sqrt(a.information), longestStride), math.Inf(-1), mode
	for _, direction := range []int{1, -1} {
		from := start
		for step := max(-direction, 0); step < longestWalk; step++ {
			scale := a.start * math.Exp(float64(direction*step)*stride)
			if scale < a.floor {
				break
			}
			p, err := s.refit(ctx, from, []axis{a}, []float64{scale})
			if err != nil {
				return rule{}, err
			}
			if from = p; step == 0 {
				start = p
			}
			logDensity := p.Report.LogEvidence + a.logPrior(scale)
			density.points, density.weights = append(density.points, scale), append(density.weights, logDensity)
			if best = max(best, logDensity); logDensity < best-negligibleLog {
				break
			}
		}
	}
	for i, logDensity := range density.weights {
		density.weights[i] = math.Exp(logDensity - best)
	}
	return density, nil
}
