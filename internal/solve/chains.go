package solve

import (
	"cmp"
	"context"
	"slices"

	"github.com/vgauss/vgauss/internal/cost"
	"github.com/vgauss/vgauss/internal/covar"
	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/hyper"
	"github.com/vgauss/vgauss/internal/mcmc"
	"github.com/vgauss/vgauss/internal/memory"
	"github.com/vgauss/vgauss/internal/posterior"
	"github.com/vgauss/vgauss/internal/simd"
	"github.com/vgauss/vgauss/site"
)

// attempt is one way to run the chains.
type attempt struct {
	mcmc.Problem
	sharesRoot bool
	leader     int // see [whitening]
}

// byChains corrects the mixture by Hamiltonian Monte Carlo.
func (c *corrector) byChains(ctx context.Context) (*posterior.Correction, error) {
	if !c.chainsFitMemory() {
		return nil, posterior.ErrTooLong
	}
	if err := c.foldRows(ctx); err != nil {
		return nil, err
	}
	attempts := c.attempts()
	if attempts == nil {
		return nil, posterior.ErrTooLong
	}
	w, err := c.newWhitening(ctx)
	if err != nil {
		return nil, err
	}
	gradients, left := 0, c.Budget
	for _, a := range attempts {
		if a.Budget = min(a.Budget, left); a.LeastWork() > a.Budget {
			continue
		}
		var targets [mcmc.Teams]*target
		if w.shared, w.leader = nil, a.leader; a.sharesRoot {
			w.shared = share(w.atMode.root)
		}
		a.NewTarget = func(ctx context.Context, team int) mcmc.Target {
			targets[team] = w.newTarget(ctx)
			return targets[team]
		}
		r, err := mcmc.Sample(ctx, &a.Problem)
		if err != nil {
			return nil, err
		}
		if gradients, left = gradients+r.Gradients, left-r.Work; r.Converged {
			correction := &posterior.Correction{Method: "hmc", Draws: r.Draws.Rows, EffectiveDraws: r.EffectiveDraws, RHat: r.RHat, Gradients: gradients}
			return correction, w.matchChains(ctx, r, w.controlMoments(dense.On(ctx), targets[:]))
		}
	}
	return nil, posterior.ErrNotMixed
}

// chainsFitMemory reports whether there is room for the draws, the rows and the factors.
func (c *corrector) chainsFitMemory() bool {
	const (
		factorsHeld  = 40 // by the chains and the mixture
		copiesOfRows = 6
	)
	d, entries := c.model.d, cmp.Or(float64(c.size.NonZeros), float64(c.size.Rows)*float64(c.size.Coefficients))
	return 8*(4*float64(mcmc.MostDraws(d))*float64(d)+copiesOfRows*entries)+factorsHeld*c.factor.Bytes <= memory.Limit()/2
}

// attempts lists those that the budget allows. A root that follows θ never mixes worse than a shared one. So
// where it costs much more, or θ is well known, the shared one is tried first.
func (c *corrector) attempts() (attempts []attempt) {
	const (
		overhead   = 40 * cost.Density // of any pass
		packed     = 2                 // the work of a number in a product that the chains share
		narrow     = 0.2               // a deviation of θ over which the root hardly changes
		stiffening = 0.8               // a row is τ times as steep in z at a scale τ, but fewer rows are then near their edge
	)
	m := c.model
	n, d, outputs := float64(c.size.Rows), float64(m.d), float64(m.outputs())
	rowsWork := 2 * packed * n * float64(c.size.Coefficients)
	if c.size.NonZeros > 0 {
		rowsWork = 2 * float64(c.size.NonZeros) * cost.Entry
	}
	density := cost.Density / 2.0
	if likelihood := m.terms[0].Site; likelihood.NumFree() > 0 && likelihood.Traits().Target != site.Ordered {
		density *= 4 // a shape brings gamma functions or powers into every row
	}
	visit := outputs * (n*density + rowsWork)
	if c.folded != nil {
		visit = visit*float64(c.folded.kept.Len())/n + c.foldedWork()
	}
	pass := overhead + visit + cost.Lookup*d + 2*packed*float64(len(m.priors.left))
	own := attempt{leader: -1, Problem: mcmc.Problem{
		Dim: m.d, Gap: c.mixture.Nats(), Theta: c.first, Deviations: c.deviations, Monitored: m.monitored(c.options), Seed: c.options.Seed, Budget: c.Budget,
		GradientWork: pass + cost.Fetch*c.factor.Bytes/8, MoveWork: c.factor.Work + overhead + cost.Lookup*d,
		Progress: func(iterations int) { c.options.Notify(hyper.Progress{Stage: "sampling", Iteration: iterations}) },
	}}
	shared := own
	shared.sharesRoot, shared.GradientWork, shared.MoveWork = true, pass+packed*c.factor.Bytes/8, overhead+cost.Lookup*d
	switch least := own.LeastWork(); {
	case c.sampled == nil:
		attempts = []attempt{shared}
	case slices.Max(c.deviations) < narrow || least > max(2*cost.Budget, 3*shared.LeastWork()):
		if patience := max(least, 8*shared.LeastWork()); patience+least < own.Budget {
			shared.Budget = patience
		}
		attempts = []attempt{shared, own}
	default:
		attempts = []attempt{own}
	}
	if scaled := shared; c.separable() {
		scaled.Budget, scaled.leader, scaled.Stiffening = c.Budget, slices.Index(c.sampled, m.terms[0].Site.NumFree()), make([]float64, len(c.sampled))
		scaled.Stiffening[scaled.leader] = stiffening
		if 2*m.priors.sets[0].size >= m.outputs()*c.size.Rows { // so many columns separate even random classes (Cover 1965)
			attempts = slices.Insert(attempts, 0, scaled)
		} else {
			attempts = append(attempts, scaled)
		}
	}
	if attempts = slices.DeleteFunc(attempts, func(a attempt) bool { return a.LeastWork() > a.Budget }); len(attempts) == 0 {
		return nil
	}
	return attempts
}

// separable reports whether the target is a class, and the first of the priors has a scale that is sampled.
func (c *corrector) separable() bool {
	likelihood, sets := c.model.terms[0].Site, c.model.priors.sets
	return likelihood.Traits().Classes > 0 && len(sets) > 0 && sets[0].learned && slices.Contains(c.sampled, likelihood.NumFree())
}

// matchChains matches the mixture to the draws, with the less noisy moments that their controls give.
func (w *whitening) matchChains(ctx context.Context, r mcmc.Result, control moments) error {
	ops, d, n := dense.On(ctx), len(w.mean), r.Draws.Rows
	s := &sample{draws: r.Draws, weights: slices.Repeat([]float64{1 / float64(n)}, n), candidates: w.model.monitored(w.options)}
	for k, i := range w.sampled {
		theta := r.Draws.View(0, d+k, n, 1)
		shift := r.Mean[d+k] - simd.Sum(theta.Clone().Data)/float64(n)
		for draw := range n {
			theta.Set(draw, 0, w.clamp(i, theta.At(draw, 0)+shift))
		}
	}
	s.better = func(draws dense.Matrix, origin []float64, listed []int) moments {
		controlled := r.Controlled.View(0, 0, n, draws.Cols)
		controlled.View(0, d, n, draws.Cols-d).CopyFrom(draws.View(0, d, n, draws.Cols-d))
		better := crossMoments(ops, draws, controlled, listed)
		simd.Sub(better.mean[:d], r.Mean, origin)
		simd.Axpy(better.variance[:d], r.Alpha, control.variance)
		for a := range w.whole {
			simd.Axpy(better.cross.Row(a)[:d], r.Alpha, control.cross.Row(a))
		}
		return better
	}
	w.shared, w.leader = nil, -1
	f := w.newFrame()
	s.base = func(theta []float64) (covar.Covariance, bool) {
		if !f.move(ops, theta) {
			return nil, false
		}
		return w.layout.invert(ops, slices.Clone(f.precision), make([]float64, d), nil)
	}
	return cmp.Or(w.match(ctx, s), ctx.Err())
}
