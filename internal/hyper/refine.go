package hyper

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/simd"
)

// A Gaussian copula misses curved ridges, and the funnel of a parameter that the rows may not need. With many
// parameters, most of its points then lie where the posterior has little mass. So each equally weighted node starts a
// short chain of Hamiltonian Monte Carlo, whitened by the normal approximation, and ends as that chain's last state.

const leapfrogSteps = 4

// chain is a state of one, as a displacement of the active parameters from the mode.
type chain struct {
	shift      []float64
	logDensity float64
	gradient   []float64
}

// refiner moves nodes towards the posterior.
type refiner struct {
	*explorer
	root    dense.Matrix // of the covariance
	random  *rand.Rand
	step    float64     // of the leapfrog, adapted from one trajectory to the next
	visited [][]float64 // the states after each trajectory
	current bool        // the objective was last solved at the chain's state
}

// refine moves the nodes, within the plan's solves for that, and shows each to the plan's Visit.
func (e *explorer) refine(ctx context.Context, d *Distribution, nodes []Node, plan Plan) error {
	r := &refiner{explorer: e, root: e.covarianceRoot(d), random: rand.New(rand.NewPCG(1, 3)), step: 0.4}
	trajectories := 0
	if nodes != nil && !slices.ContainsFunc(nodes, func(n Node) bool { return n.Weight != nodes[0].Weight }) {
		trajectories = plan.MostMoves / (leapfrogSteps * len(nodes))
	}
	for c, node := range nodes {
		at, err := r.approach(ctx, node.Theta, d.Nodes[c])
		for k := 0; k < trajectories && err == nil; k++ {
			at, err = r.trajectory(ctx, at)
			r.visited = append(r.visited, at.shift)
		}
		if err == nil && !r.current {
			_, err = r.state(ctx, at.shift)
		}
		if err != nil {
			return err
		}
		for j, i := range e.active {
			node.Theta[i] = e.mode.Theta[i] + at.shift[j]
		}
		if err := plan.Visit(node); err != nil {
			return err
		}
	}
	if trajectories > 0 {
		r.recentre(d)
		for c, node := range nodes {
			d.Nodes[c] = d.scores(node.Theta, e.active)[:len(d.Nodes[c])]
		}
	}
	return nil
}

// covarianceRoot returns R with R·Rᵀ the covariance, whose columns are the axes of d. Their order does not depend on
// that of the parameters, and so neither do the chains.
func (e *explorer) covarianceRoot(d *Distribution) dense.Matrix {
	root := dense.New(len(e.active), len(e.active))
	for _, axis := range d.Axes {
		j := axis.Coordinate
		simd.Scale(root.Row(j)[:len(axis.Loadings)], math.Sqrt(e.covariance.At(j, j)), axis.Loadings)
	}
	return root
}

func (r *refiner) state(ctx context.Context, shift []float64) (at chain, err error) {
	at.shift, r.current = slices.Clone(shift), true
	at.logDensity, at.gradient, err = r.evaluate(ctx, at.shift)
	return at, err
}

// approach returns the state at theta, which has the standard normal scores x. There a normal posterior would have
// fallen by ‖x‖²/2. Where the true one has fallen much further, the state is drawn towards the mode until it has not.
func (r *refiner) approach(ctx context.Context, theta, x []float64) (chain, error) {
	const mostTries = 4
	allowed, shift := 2+simd.Dot(x, x), make([]float64, len(r.active))
	for j, i := range r.active {
		shift[j] = theta[i] - r.mode.Theta[i]
	}
	for range mostTries {
		at, err := r.state(ctx, shift)
		if err != nil || -at.logDensity <= allowed {
			return at, err
		}
		simd.Scale(shift, max(0.3, 0.8*math.Sqrt(allowed/-at.logDensity)), shift)
	}
	return r.state(ctx, make([]float64, len(shift)))
}

// trajectory makes one transition. A step beyond a limit rejects it.
func (r *refiner) trajectory(ctx context.Context, from chain) (chain, error) {
	momentum, work := make([]float64, len(from.shift)), make([]float64, len(from.shift))
	for j := range momentum {
		momentum[j] = r.random.NormFloat64()
	}
	step, threshold := r.step*(0.6+0.8*r.random.Float64()), math.Log(r.random.Float64())
	energy := simd.Dot(momentum, momentum)/2 - from.logDensity
	kick := func(gradient []float64) { dense.Serial.Gemv(step/2, r.root.T(), gradient, 1, momentum) }
	at, inside := from, true
	for n := 0; n < leapfrogSteps && inside; n++ {
		kick(at.gradient)
		copy(work, at.shift)
		dense.Serial.Gemv(step, r.root, momentum, 1, work)
		for j, i := range r.active {
			x := r.mode.Theta[i] + work[j]
			inside = inside && x == r.parameters[i].clamp(x)
		}
		if !inside {
			break
		}
		var err error
		if at, err = r.state(ctx, work); err != nil {
			return from, err
		}
		inside = !math.IsInf(at.logDensity, -1)
		kick(at.gradient)
	}
	// The step settles where three trajectories in four are accepted.
	if inside && threshold < energy-(simd.Dot(momentum, momentum)/2-at.logDensity) {
		r.step = min(r.step*1.05, 0.6)
		return at, nil
	}
	r.step, r.current = max(r.step/1.16, 0.1), false
	return from, nil
}

// recentre moves each marginal's normal scores towards the mean of those that the chains visited, so far as that
// stands out of its Monte Carlo error.
func (r *refiner) recentre(d *Distribution) {
	const statesForEachDraw = 2
	scores := make([]float64, len(r.visited))
	for _, axis := range d.Axes {
		for k, shift := range r.visited {
			scores[k] = axis.Quantiles.score(r.mode.Theta[r.active[axis.Coordinate]] + shift[axis.Coordinate])
		}
		mean := stat.Mean(scores, nil)
		mean *= mean * mean / (mean*mean + statesForEachDraw/float64(len(scores)))
		before := slices.Clone(axis.Quantiles)
		for k := range before {
			axis.Quantiles[k] = before.at(float64(k)*scoreStep - farthestScore + mean)
		}
	}
}

// score is the inverse of at.
func (m marginal) score(x float64) float64 {
	k, _ := slices.BinarySearch(m, x)
	if k == 0 || k == len(m) {
		return math.Copysign(farthestScore, float64(k)-0.5)
	}
	return (float64(k)-(m[k]-x)/(m[k]-m[k-1]))*scoreStep - farthestScore
}

// scores returns the x at which the distribution gives theta, whose active places are listed.
func (d *Distribution) scores(theta []float64, active []int) []float64 {
	x := make([]float64, len(d.Axes))
	for a, axis := range d.Axes {
		x[a] = (axis.Quantiles.score(theta[active[axis.Coordinate]]) - simd.Dot(axis.Loadings[:a], x)) / axis.Loadings[a]
	}
	return x
}
