package hyper

import (
	"context"

	"github.com/vgauss/vgauss/internal/dense"
)

// Parameter is one learned hyperparameter, on an unconstrained scale such as its logarithm.
type Parameter struct {
	Value        float64 // where the search starts
	Lower, Upper float64
	Prior        Prior // nil is flat between the limits
	Role         Role

	// Information guesses −∂²B/∂θ². It is used if the objective has no better estimate.
	Information float64
	// Influence is about the share by which a unit step changes the fit's marginals; zero means 1.
	// With the posterior's width it decides how many nodes the parameter gets.
	Influence float64
	// Shifts says that the fit's means may follow it, as a Weibull intercept follows the shape. Its uncertainty is then a
	// share of theirs that no number of rows makes small. [Solution.Shift] measures that.
	Shifts bool
}

// Role says how a parameter's uncertainty is treated.
type Role uint8

const (
	// Integrated parameters get nodes of their own where they are uncertain.
	Integrated Role = iota
	// Profiled parameters follow the others at their conditional mode. The model allows for their uncertainty itself.
	Profiled
	// Variational parameters, such as inducing inputs, only tighten the bound. They stay at their best values.
	Variational
)

// Objective is the bound B on the log evidence as a function of θ, at the best Gaussian q.
type Objective interface {
	// Solve finds q at theta, starting from the state last kept, until at most tolerance nats are left to
	// gain. It fills ∂B/∂θ. A second call with the same theta carries on from where the first stopped.
	Solve(ctx context.Context, theta, gradient []float64, tolerance float64) (Solution, error)
	// Keep makes the state last solved for the start of later solves.
	Keep(ctx context.Context)
	// Information estimates −∂²B/∂θ∂θᵀ at the state last solved for, as a new lower triangle, or returns an
	// empty matrix. Unless it is accurate, [Integrate] takes differences of the gradient instead.
	Information(ctx context.Context) (information dense.Matrix, accurate bool)
}

// Solution is the result of a solve.
type Solution struct {
	Bound     float64 // −∞ if θ is numerically out of reach
	Remaining float64 // an estimate of what further iterations would gain; 0 if the solve is exact
	Effort    int     // the number of ordinary solves that it took as long as; 0 means 1
	Shift     float64 // of the means from the state last kept, in their deviations; 0 if it is not measured
}

// posterior is an objective times the priors of its parameters.
type posterior struct {
	Objective
	parameters []Parameter
	flat       bool // the priors are left out
}

// addPrior returns the log prior density, and adds its gradient.
func (p posterior) addPrior(theta, gradient []float64) (logDensity float64) {
	for i, parameter := range p.parameters {
		if parameter.Prior != nil && !p.flat {
			value, slope := parameter.Prior(theta[i])
			logDensity += value
			gradient[i] += slope
		}
	}
	return logDensity
}

// priorCurvature returns −∂²/∂θᵢ² of the log prior, or 0 where that is negative.
func (p posterior) priorCurvature(i int, x float64) float64 {
	const step = 1e-3
	prior := p.parameters[i].Prior
	if prior == nil || p.flat {
		return 0
	}
	_, below := prior(x - step)
	_, above := prior(x + step)
	return max(0, (below-above)/(2*step))
}

// information is that of the objective with the priors' added.
func (p posterior) information(ctx context.Context, theta []float64) (dense.Matrix, bool) {
	c, accurate := p.Information(ctx)
	for i := range c.Rows {
		c.Set(i, i, c.At(i, i)+p.priorCurvature(i, theta[i]))
	}
	return c, accurate
}

func (p Parameter) clamp(x float64) float64 { return min(max(x, p.Lower), p.Upper) }
