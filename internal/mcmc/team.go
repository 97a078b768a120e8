package mcmc

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/simd"
)

// TeamSize is the number of chains that step together.
const TeamSize = 4

// Target is the posterior for the chains of a team, each at a θ of its own. Its matrices have a row for each chain.
type Target interface {
	// Move sets a chain's θ, unless the density is zero there. MoveBack undoes a move that was made.
	Move(ctx context.Context, chain int, theta []float64) (moved bool)
	MoveBack(chain int)
	// Evaluate fills w, log p(z, θ) up to a constant unless that is nil, and the gradient in z unless that is empty.
	Evaluate(ctx context.Context, logDensity []float64, z, w, gradient dense.Matrix)
	// Accept says that a chain is now where it was last evaluated.
	Accept(chain int)
	// Control sets dst = R·gradient. It is called once for each draw after warm-up.
	Control(ctx context.Context, dst, gradient dense.Matrix)
}

// state is a point of each chain, with what is known of it.
type state struct {
	z, w, gradient dense.Matrix
	logDensity     [TeamSize]float64
}

func newState(d int) *state {
	return &state{z: dense.New(TeamSize, d), w: dense.New(TeamSize, d), gradient: dense.New(TeamSize, d)}
}

func (s *state) evaluate(ctx context.Context, t Target) {
	t.Evaluate(ctx, s.logDensity[:], s.z, s.w, s.gradient)
}

func isFinite(x float64) bool { return math.Abs(x) <= math.MaxFloat64 }

func (s *state) take(c int, from *state) {
	copy(s.z.Row(c), from.z.Row(c))
	copy(s.w.Row(c), from.w.Row(c))
	copy(s.gradient.Row(c), from.gradient.Row(c))
	s.logDensity[c] = from.logDensity[c]
}

type team struct {
	problem *Problem
	tuning
	tally           tally
	bits            *rand.PCG
	random          *rand.Rand // from those bits
	lengths         *rand.Rand // of trajectories: the same in every team, so that none waits for another
	target          Target
	at, trial       *state
	theta, proposed dense.Matrix

	// averaged holds w and then θ, averaged over the two ends of the last reflection.
	averaged, velocity, work dense.Matrix
	plan                     []leap
	gradients, moves         int
}

func newTeam(p *Problem, target Target, first tuning, stream uint64) *team {
	d, q, bits := p.Dim, len(p.Theta), rand.NewPCG(p.Seed, stream)
	return &team{
		problem: p, tuning: first, tally: newTally(d), bits: bits, random: rand.New(bits), lengths: rand.New(rand.NewPCG(p.Seed, 0)),
		target: target, at: newState(d), trial: newState(d),
		theta: dense.ByRow(TeamSize, q, slices.Repeat(p.Theta, TeamSize)), proposed: dense.New(TeamSize, q),
		averaged: dense.New(TeamSize, d+q), velocity: dense.New(TeamSize, d), work: dense.New(TeamSize, d),
	}
}

// thetaRate is the rate of acceptance that warm-up aims for in θ.
const thetaRate = 0.35

// trajectoryRate is that for trajectories. A rejection also wastes the work between them, which counts where they have few steps.
func trajectoryRate(step float64) float64 { return 0.8 + 0.1*min(step/0.3, 1) }

// The limits of the logarithms of the steps.
const shortestStep, longestStep, shortestStride = -5, 0.7, -5

// start finds points of finite density, as far out as the Gaussian's own draws if it can.
func (t *team) start(ctx context.Context) bool {
	for c := range TeamSize {
		if t.theta.Cols > 0 && !t.target.Move(ctx, c, t.theta.Row(c)) {
			return false
		}
	}
	t.fillNormal(t.at.z.Data)
	for _, shrink := range []float64{0.3, 0, 0} {
		t.refresh(ctx)
		allFinite := true
		for c := range TeamSize {
			if !isFinite(t.at.logDensity[c] + simd.Sum(t.at.gradient.Row(c))) {
				simd.Scale(t.at.z.Row(c), shrink, t.at.z.Row(c))
				allFinite = false
			}
		}
		if allFinite {
			return true
		}
	}
	return false
}

func (t *team) fillNormal(dst []float64) {
	for i := range dst {
		dst[i] = t.random.NormFloat64()
	}
}

// drawVelocities fills them with standard normal numbers, two from each 64 random bits.
func (t *team) drawVelocities() {
	x, y := t.velocity.Data[:len(t.velocity.Data)/2], t.velocity.Data[len(t.velocity.Data)/2:]
	for i := range x {
		x[i] = math.Float64frombits(t.bits.Uint64())
	}
	simd.BoxMuller(x, y)
}

// iterate makes one iteration. A positive gain adapts the step sizes.
func (t *team) iterate(ctx context.Context, gain float64) {
	step := t.stepAt(t.theta.Row(0))
	for c := 1; c < TeamSize; c++ {
		step = min(step, t.stepAt(t.theta.Row(c)))
	}
	t.logStep = min(max(t.logStep+gain*(t.trajectory(ctx, step)-trajectoryRate(step)), shortestStep), longestStep)
	if t.theta.Cols == 0 {
		t.averaged = t.at.w
		return
	}
	p := t.problem
	cheap := p.GradientWork / (p.GradientWork + p.MoveWork) / (2 * t.stepAt(t.centre)) // so many cost about a quarter of a trajectory
	for range max(thetaMoves(t.theta.Cols), int(cheap)) - 1 {
		t.logStride = min(max(t.logStride+gain*(t.stepTheta(ctx)-thetaRate), shortestStride), 0)
	}
	t.reflectTheta(ctx)
	t.refresh(ctx)
	t.gradients += TeamSize
}

// refresh evaluates the chains where they are.
func (t *team) refresh(ctx context.Context) {
	t.at.evaluate(ctx, t.target)
	for c := range TeamSize {
		t.target.Accept(c)
	}
}

// stepAt returns that of a trajectory, which may depend on θ since it leaves θ as it is.
func (t *team) stepAt(theta []float64) float64 {
	p := t.problem
	return math.Exp(max(t.logStep+simd.Dot(p.Stiffening, p.Theta)-simd.Dot(p.Stiffening, theta), shortestStep))
}

// thetaMoves is the least number of steps in θ that an iteration makes.
func thetaMoves(parameters int) int { return min(2*parameters, 1+parameters, 12) }

// trajectory turns z and its velocity through about a right angle, and returns the mean chance of acceptance. The motion
// under a normal with the moments of z is a rotation, which is made exactly, so only the rest of the density limits the step
// (Shahbaba, Lan, Johnson and Neal 2014).
func (t *team) trajectory(ctx context.Context, step float64) (meanChance float64) {
	angle := 1.4 + 0.9*t.lengths.Float64()
	if t.theta.Cols == 0 { // far from normal some directions are slower than the rest, though seldom as slow as a θ
		angle *= 1 + 0.45*max(1-step, 0)
	}
	if t.lengths.Float64() < max(step, 0.4)/12 { // short steps lead out of a stiff tail, in which long ones stick
		angle, step = angle/3, step/4
	}
	t.plan = planLeaps(t.plan[:0], angle, int(math.Ceil(angle/step)))

	to := t.trial
	t.drawVelocities()
	var energy [TeamSize]float64
	for c := range energy {
		v := t.velocity.Row(c)
		energy[c] = simd.Dot(v, v)/2 - t.at.logDensity[c]
		simd.Mul(v, v, t.deviation)
	}
	copy(to.z.Data, t.at.z.Data)
	steps, gradient := len(t.plan)-1, t.at.gradient
	for k, l := range t.plan {
		if k == steps {
			to.evaluate(ctx, t.target)
		} else if k > 0 {
			t.target.Evaluate(ctx, nil, to.z, to.w, to.gradient)
		}
		for c := range energy {
			v := t.velocity.Row(c)
			if !isFinite(simd.Leap(to.z.Row(c), v, gradient.Row(c), t.mean, t.variance, l.kick, l.sin, l.cos)) {
				energy[c] = math.Inf(-1) // it is rejected, and only keeps the others company
				to.take(c, t.at)
				clear(v)
			}
		}
		gradient = to.gradient
	}
	t.gradients += steps * TeamSize
	for c, before := range energy {
		v, chance := t.velocity.Row(c), 0.0
		if simd.Div(v, v, t.deviation); isFinite(to.logDensity[c]) {
			chance = math.Exp(min(0, before-(simd.Dot(v, v)/2-to.logDensity[c])))
		}
		if t.random.Float64() < chance {
			t.target.Accept(c)
		} else {
			to.take(c, t.at)
		}
		meanChance += chance / TeamSize
	}
	t.at, t.trial = to, t.at
	return meanChance
}

// stepTheta proposes θ at the same z, and returns the mean chance of acceptance. The proposal is autoregressive, and leaves
// a Student-t around the centre unchanged (Kamatani 2018); at a stride of 1 it is independent of the present θ.
func (t *team) stepTheta(ctx context.Context) (meanChance float64) {
	const df = 6
	q := t.theta.Cols
	var logRatios [TeamSize]float64
	for c := range logRatios {
		x := t.proposed.Row(c)
		simd.Sub(x, t.theta.Row(c), t.centre)
		dense.Serial.SolveVec(dense.Lower(t.root), x)
		before, noise := df+simd.Dot(x, x), make([]float64, df+q)
		t.fillNormal(noise)
		stride, spread := math.Exp(t.logStride), math.Sqrt(before/simd.Dot(noise, noise))
		t.fillNormal(noise[:q])
		simd.Axpby(x, stride*spread, noise, math.Sqrt(1-stride*stride))
		logRatios[c] = float64(df+q) / 2 * math.Log((df+simd.Dot(x, x))/before)
		dense.Serial.MulVec(dense.Lower(t.root), x)
		simd.Add(x, x, t.centre)
	}
	t.metropolis(ctx, logRatios, func(_ int, ratio float64) { meanChance += min(ratio, 1) / TeamSize })
	return meanChance
}

// reflectTheta proposes the mirror image of θ in its centre. The mean of the two, each weighed by its density, is an
// expectation given the pair: it has little of the noise of either.
func (t *team) reflectTheta(ctx context.Context) {
	for c := range TeamSize {
		copy(t.proposed.Row(c), t.centre)
		simd.Axpby(t.proposed.Row(c), -1, t.theta.Row(c), 2)
	}
	t.metropolis(ctx, [TeamSize]float64{}, func(c int, ratio float64) {
		w, theta := t.averaged.Row(c)[:t.at.w.Cols], t.averaged.Row(c)[t.at.w.Cols:]
		copy(w, t.at.w.Row(c))
		copy(theta, t.theta.Row(c))
		if own := 1 / (1 + ratio); ratio > 0 {
			simd.Axpby(w, 1-own, t.trial.w.Row(c), own)
			simd.Axpby(theta, 1-own, t.proposed.Row(c), own)
		}
	})
}

// metropolis accepts or rejects each chain's proposed θ, given the proposals' part of the log ratios. It shows the whole
// ratio to see beforehand, and leaves the gradients out of date.
func (t *team) metropolis(ctx context.Context, logRatios [TeamSize]float64, see func(chain int, ratio float64)) {
	var moved [TeamSize]bool
	for c := range moved {
		moved[c] = t.target.Move(ctx, c, t.proposed.Row(c))
	}
	t.target.Evaluate(ctx, t.trial.logDensity[:], t.at.z, t.trial.w, dense.Matrix{})
	t.moves += TeamSize
	for c, after := range t.trial.logDensity {
		ratio := 0.0
		if moved[c] && isFinite(after) {
			ratio = math.Exp(after - t.at.logDensity[c] + logRatios[c])
		}
		see(c, ratio)
		if t.random.Float64() < ratio {
			copy(t.theta.Row(c), t.proposed.Row(c))
			copy(t.at.w.Row(c), t.trial.w.Row(c))
			t.at.logDensity[c] = after
		} else if moved[c] {
			t.target.MoveBack(c)
		}
	}
}
