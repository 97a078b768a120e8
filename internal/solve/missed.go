package solve

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/vgauss/vgauss/internal/cost"
	"github.com/vgauss/vgauss/internal/covar"
	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/hyper"
	"github.com/vgauss/vgauss/internal/simd"
)

// missed estimates the variance that a constrained form leaves out of each coefficient.
type missed struct {
	*solver
	free   perturbed
	budget float64 // the work that is left

	variances dense.Matrix // two rows: each coefficient's own, and the same as its reported value needs it
	draws     int
	random    *rand.Rand
}

func (e *missed) own() []float64      { return e.variances.Row(0) }
func (e *missed) reported() []float64 { return e.variances.Row(1) }

// correctVariances estimates what the form misses, and moves the hyperparameters towards where their gradient vanishes with
// that added. It spends at most about twice what the fit has, or a second.
func (s *solver) correctVariances(ctx context.Context, free perturbed, mode hyper.Mode, tolerance float64) (_ *missed, _ hyper.Mode, err error) {
	const share = 2
	e := &missed{solver: s, free: free, budget: max(cost.Budget, share*float64(s.evaluations)*s.model.cost.Work)}
	// Sites that are not Gaussian rest on the rows' variances, which stay wrong. Only a first step can then be trusted.
	rounds := 1
	if s.model.quadratic() {
		rounds = 6
	}
	e.restart(ctx)
	for moved := len(s.theta) > 0; moved && rounds > 0 && e.budget > 0; rounds-- {
		if mode, moved, err = e.step(ctx, mode, tolerance); err != nil {
			return nil, mode, err
		}
	}
	for e.budget > 0 && e.draws < e.wanted() && ctx.Err() == nil {
		e.add(ctx)
	}
	return e, mode, ctx.Err()
}

// restart makes a first estimate at the accepted state, always from the same noise.
func (e *missed) restart(ctx context.Context) {
	e.variances, e.draws, e.random = dense.New(2, e.model.d), 0, rand.New(rand.NewPCG(e.options.Seed, 5))
	e.add(ctx)
}

// add makes more draws.
func (e *missed) add(ctx context.Context) {
	p, work := e.free.perturb(dense.On(ctx), nil, e.random)
	e.budget, e.draws = e.budget-work, e.draws+covar.Probes
	batch := dense.New(2, e.model.d)
	dense.RowDots(batch.Row(0), p.Means, p.Means)
	e.centreClasses(p.Means)
	dense.RowDots(batch.Row(1), p.Means, p.Means)
	simd.Axpby(e.variances.Data, 1/float64(e.draws), batch.Data, 1-covar.Probes/float64(e.draws))
}

// centreClasses takes out of draws what the classes of a softmax share, which is not reported. It then scales them up, since a
// report takes the classes' mean from independent noise again.
func (e *missed) centreClasses(draws dense.Matrix) {
	k := e.model.outputs()
	if k == 1 {
		return
	}
	classes := dense.ByRow(k, draws.Rows*draws.Cols/k, draws.Data)
	centreDraws(classes, slices.Repeat([]float64{1 / float64(k)}, k))
	classes.Scale(math.Sqrt(float64(k) / float64(k-1)))
}

// shareInRows returns how much of the missed variance a new row's predictor has, from draws without some of the rows. On text it
// is most of it. Under nested indicators it cancels, since a row has a column of each.
func (e *missed) shareInRows(ctx context.Context) (share float64) {
	const oneIn, rounds = 16, 6
	ops, h := dense.On(ctx), e.free.observations()
	n, columns := h.Dims()
	kept := slices.Repeat([]float64{1}, n)
	for range n/oneIn + 1 {
		kept[e.random.IntN(n)] = 0
	}
	p, _ := e.free.perturb(ops, kept, e.random)
	e.centreClasses(p.Draws)
	e.centreClasses(p.Means)
	// These are each row's variances, summed over the classes: in the draws, under the form, and in what that misses.
	drawn, form, missed, line := make([]float64, n), make([]float64, n), make([]float64, n), make([]float64, max(n, columns))
	for first := 0; first < e.model.d; first += columns {
		latent, means := dense.New(n, covar.Probes), p.Means.View(first, 0, columns, covar.Probes)
		h.AddProduct(ops, latent, p.Draws.View(first, 0, columns, covar.Probes))
		dense.RowDots(line[:n], latent, latent)
		simd.Axpy(drawn, 1.0/covar.Probes, line)
		h.AddSquares(ops, form, p.Conditional[first:][:columns])
		dense.RowDots(line[:columns], means, means)
		simd.Scale(line, 1.0/covar.Probes, line)
		h.AddSquares(ops, missed, line[:columns])
	}
	for range rounds { // of Fisher's scoring, for the likelihood of the draws
		var sum, total float64
		for i, m := range missed {
			if variance := form[i] + share*m; kept[i] == 0 && variance > 0 {
				sum, total = sum+m*(drawn[i]-form[i])/(variance*variance), total+m*m/(variance*variance)
			}
		}
		if !(sum > 0) {
			return 0
		}
		share = min(sum/total, 1)
	}
	return share
}

// wanted returns the draws that put any standard deviation within a tenth, 99 times in 100. The missed share of a variance has the
// relative error √(2/draws).
func (e *missed) wanted() int {
	const allWrong = 2 * 2.58 * 2.58 / (0.2 * 0.2)
	shares := slices.Clone(e.free.current().variance)
	simd.Add(shares, shares, e.reported())
	simd.Div(shares, e.reported(), shares)
	largest := slices.Max(shares)
	return int(allWrong * largest * largest)
}

// gradient returns what the missed variance adds to the gradient in the hyperparameters.
func (e *missed) gradient() []float64 {
	at, correction := e.free.current(), make([]float64, len(e.theta))
	plain := e.model.priors.gradient(at)
	at.variance = slices.Clone(at.variance)
	simd.Add(at.variance, at.variance, e.own())
	simd.Sub(correction[len(correction)-len(plain):], e.model.priors.gradient(at), plain)
	if e.model.learnsNoise() { // tr(S·A) = d, so what the priors' share gains the rows' loses
		correction[0] = -simd.Dot(at.prior.Curvature, e.own())
	}
	return correction
}

// step takes Newton's step in the hyperparameters, unless that is negligible. It then tilts the objective so that its mode
// is there, for the integration that follows.
func (e *missed) step(ctx context.Context, mode hyper.Mode, tolerance float64) (_ hyper.Mode, moved bool, err error) {
	const least, longest = 0.01, 1
	slope, theta := e.gradient(), slices.Clone(e.theta)
	simd.Add(slope, slope, e.charges)
	for i, p := range e.parameters {
		information := p.Information
		if mode.Information.Rows > 0 {
			information = mode.Information.At(i, i)
		}
		if p.Role == hyper.Integrated {
			theta[i] = min(max(theta[i]+min(max(slope[i]/information, -longest), longest), p.Lower), p.Upper)
		}
		moved = moved || math.Abs(theta[i]-e.theta[i]) > least
	}
	if !moved {
		return mode, false, nil
	}
	evaluations := e.evaluations
	if _, err := e.Solve(ctx, theta, slope, tolerance); err != nil {
		return mode, false, err
	}
	e.Keep(ctx)
	mode.Theta = theta
	for i, p := range e.parameters {
		if p.Role == hyper.Integrated {
			e.charges[i] += slope[i]
		}
	}
	e.budget -= float64(e.evaluations-evaluations) * e.model.cost.Work
	e.restart(ctx)
	return mode, true, nil
}
