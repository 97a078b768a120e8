package mcmc

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/simd"
)

// Target is the posterior at one θ, for one goroutine.
type Target interface {
	// Move sets θ. It reports false if the density is zero there.
	Move(ctx context.Context, theta []float64) bool
	// Evaluate returns log p(z, θ) up to a constant, and fills w and the gradient in z.
	Evaluate(ctx context.Context, z, w, gradient []float64) float64
}

// state is a point with what is known of it.
type state struct {
	z, w, gradient []float64
	logDensity     float64
}

func newState(d int) *state {
	return &state{z: make([]float64, d), w: make([]float64, d), gradient: make([]float64, d)}
}

func (s *state) evaluate(ctx context.Context, t Target) (finite bool) {
	s.logDensity = t.Evaluate(ctx, s.z, s.w, s.gradient)
	return math.Abs(s.logDensity+simd.Sum(s.gradient)) <= math.MaxFloat64
}

// tuning is what warm-up learns.
type tuning struct {
	logStep   float64      // of a trajectory, in radians
	logStride float64      // of a step in θ, as a share of an independent proposal
	centre    []float64    // of θ
	root      dense.Matrix // of its covariance
}

type chain struct {
	tuning
	random        *rand.Rand
	target, spare Target
	at, trial     *state
	theta         []float64

	momentum, work   []float64
	gradients, moves int
}

// The acceptance rates that warm-up aims for.
const trajectoryRate, thetaRate = 0.8, 0.35

// start finds a point of finite density, as far out as the Gaussian's own draws if it can.
func (c *chain) start(ctx context.Context) bool {
	if !c.target.Move(ctx, c.theta) {
		return false
	}
	for _, spread := range []float64{1, 0.3, 0} {
		c.fillNormal(c.at.z)
		if simd.Scale(c.at.z, spread, c.at.z); c.at.evaluate(ctx, c.target) {
			return true
		}
	}
	return false
}

func (c *chain) fillNormal(dst []float64) {
	for i := range dst {
		dst[i] = c.random.NormFloat64()
	}
}

// iterate makes one iteration. A positive gain adapts the step sizes.
func (c *chain) iterate(ctx context.Context, gain float64) {
	const shortestStep, longestStep, shortestStride = -5, 0.7, -5
	c.logStep = min(max(c.logStep+gain*(c.trajectory(ctx)-trajectoryRate), shortestStep), longestStep)
	for range thetaMoves(len(c.theta)) {
		c.logStride = min(max(c.logStride+gain*(c.moveTheta(ctx)-thetaRate), shortestStride), 0)
	}
}

// thetaMoves is the number of steps in θ that an iteration makes.
func thetaMoves(parameters int) int { return min(2*parameters, 2+parameters, 16) }

// trajectory turns z and its momentum through about a right angle, and returns the chance of acceptance. The motion
// under a standard normal is a rotation, which is made exactly, so only the rest of the density limits the step
// (Shahbaba, Lan, Johnson and Neal 2014).
func (c *chain) trajectory(ctx context.Context) (chance float64) {
	angle, step := 1.1+1.3*c.random.Float64(), math.Exp(c.logStep)
	if c.random.IntN(16) == 0 { // short steps lead out of a stiff tail
		angle, step = angle/2, step/4
	}
	steps := int(math.Ceil(angle / step))
	step = angle / float64(steps)
	sin, cos := math.Sincos(step)

	p, to := c.momentum, c.trial
	c.fillNormal(p)
	energy := simd.Dot(p, p)/2 - c.at.logDensity
	copy(to.z, c.at.z)
	kick := func(gradient []float64) {
		simd.Axpy(p, step/2, gradient)
		simd.Axpy(p, step/2, to.z)
	}
	for n, gradient := 0, c.at.gradient; n < steps; n, gradient = n+1, to.gradient {
		kick(gradient)
		copy(c.work, to.z)
		simd.Axpby(to.z, sin, p, cos)
		simd.Axpby(p, -sin, c.work, cos)
		if c.gradients++; !to.evaluate(ctx, c.target) {
			return 0
		}
		kick(to.gradient)
	}
	chance = math.Exp(min(0, energy-(simd.Dot(p, p)/2-to.logDensity)))
	if c.random.Float64() < chance {
		c.at, c.trial = to, c.at
	}
	return chance
}

// moveTheta proposes θ at the same z, and returns the chance of acceptance. The proposal is autoregressive, and leaves
// a Student-t around the centre unchanged (Kamatani 2018); at a stride of 1 it is independent of the present θ.
func (c *chain) moveTheta(ctx context.Context) (chance float64) {
	const df = 6
	p, x := len(c.theta), slices.Clone(c.theta)
	simd.Sub(x, x, c.centre)
	dense.Serial.SolveVec(dense.Lower(c.root), x)
	before, noise := df+simd.Dot(x, x), make([]float64, df+p)
	c.fillNormal(noise)
	stride, spread := math.Exp(c.logStride), math.Sqrt(before/simd.Dot(noise, noise))
	c.fillNormal(noise[:p])
	simd.Axpby(x, stride*spread, noise, math.Sqrt(1-stride*stride))
	after := df + simd.Dot(x, x)
	dense.Serial.MulVec(dense.Lower(c.root), x)
	simd.Add(x, x, c.centre)

	copy(c.trial.z, c.at.z)
	if c.moves++; !c.spare.Move(ctx, x) || !c.trial.evaluate(ctx, c.spare) {
		return 0
	}
	chance = math.Exp(min(0, c.trial.logDensity-c.at.logDensity+float64(df+p)/2*math.Log(after/before)))
	if c.random.Float64() < chance {
		c.at, c.trial, c.target, c.spare, c.theta = c.trial, c.at, c.spare, c.target, x
	}
	return chance
}
