package solve

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/vgauss/vgauss/internal/cost"
	"github.com/vgauss/vgauss/internal/covar"
	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/hyper"
	"github.com/vgauss/vgauss/internal/mcmc"
	"github.com/vgauss/vgauss/internal/memory"
	"github.com/vgauss/vgauss/internal/posterior"
	"github.com/vgauss/vgauss/internal/sparse"
	"github.com/vgauss/vgauss/site"
)

// Correct samples the posterior of a problem that [Integrate] has fitted with these options, and replaces the mixture's
// nodes and hyperparameters with ones that match the draws. If that fails, or would take more work than the budget, it
// changes nothing and the error is one of package posterior's reasons.
func Correct(ctx context.Context, problem Problem, options Options, mixture *Mixture, budget float64) (*posterior.Correction, error) {
	problem = mixture.Mode.Refit(problem, !options.Optimize)
	atMode := func() (*model, error) {
		m, err := newModel(dense.On(ctx), problem, Method{})
		if err == nil && !options.Optimize {
			m.setHyperparameters(mixture.theta)
		}
		return m, err
	}
	m, err := atMode()
	if err != nil {
		return nil, err
	}
	chains := &mcmc.Problem{Dim: m.d, Gap: mixture.Gap, Budget: budget, Seed: options.Seed, Monitored: m.monitored(options.Leading)}
	parameters, sampled := m.sampled(mixture.Hyperparameters, chains)
	l, err := m.exactLayout(ctx, options, mixture.Mode, chains)
	if err != nil {
		return nil, err
	}
	s, err := startSolver(ctx, m, newPrimal(dense.On(ctx), m, l), Options{Form: covar.Full{}, Start: mixture.Mode})
	if err != nil {
		return nil, err
	}
	if s.parameters = parameters; s.solve(ctx, hyper.NodeTolerance) != nil {
		return nil, cmp.Or(ctx.Err(), posterior.ErrNotMixed)
	}
	w, err := newWhitening(ctx, s, sampled, chains.Deviations)
	if err != nil {
		return nil, err
	}
	chains.NewTarget = func() mcmc.Target {
		own, _ := atMode() // which has succeeded once
		return w.newFrame(own)
	}
	chains.Progress = func(iterations int) { options.Notify(hyper.Progress{Stage: "sampling", Iteration: iterations}) }
	result, err := mcmc.Sample(ctx, chains)
	if err != nil || !result.Converged {
		return nil, cmp.Or(ctx.Err(), posterior.ErrNotMixed)
	}
	centre, err := w.centre(ctx, s, result.Draws)
	if err != nil || !w.newFrame(m).match(ctx, mixture, result.Draws, chains.Monitored) {
		return nil, cmp.Or(ctx.Err(), posterior.ErrNotMixed)
	}
	mixture.Centre = centre
	return &posterior.Correction{
		Method: "hmc", Draws: result.Draws.Rows, EffectiveDraws: result.EffectiveDraws, RHat: result.RHat, Gradients: result.Gradients,
	}, nil
}

// centre returns the fit at the mean of the draws' hyperparameters, or nil if that is the mode and is exact.
func (w *whitening) centre(ctx context.Context, s *solver, draws dense.Matrix) (*Posterior, error) {
	if w.sampled == nil && s.options.Start.Exact {
		return nil, nil
	}
	theta := slices.Clone(w.theta)
	for k, i := range w.sampled {
		theta[i] = stat.Mean(draws.View(0, s.model.d+k, draws.Rows, 1).Clone().Data, nil)
	}
	if err := mustBeFinite(s.moveTo(ctx, theta)); err != nil {
		return nil, err
	}
	return s.posterior(ctx, hyper.NodeTolerance)
}

// monitored lists the leading columns' coefficients, or all of them.
func (m *model) monitored(leading int) (coefficients []int) {
	columns := m.d / m.outputs()
	for j := range m.d {
		if leading == 0 || j%columns < leading {
			coefficients = append(coefficients, j)
		}
	}
	return coefficients
}

// sampled returns the hyperparameters, and the places of those that are sampled: the integrated ones and any cut points.
// It gives the chains their first guess.
func (m *model) sampled(fitted *hyper.Distribution, chains *mcmc.Problem) (parameters []hyper.Parameter, places []int) {
	const wideGap = 4 // under a scale of so many units, the prior of the gaps between cut points is nearly flat
	parameters = m.hyperparameters()
	var deviations []float64
	if fitted != nil {
		deviations = fitted.Deviations()
	}
	likelihood := m.terms[0].Site
	for i, p := range parameters {
		if p.Role == hyper.Variational {
			continue
		}
		deviation := 1 / math.Sqrt(p.Information)
		if deviations != nil {
			deviation, deviations = deviations[0], deviations[1:]
		}
		isCut := i < likelihood.NumFree() && likelihood.Traits().Target == site.Ordered
		if isCut && (i > 0 || !likelihood.Parameters()[0].Learned) {
			parameters[i].Prior = hyper.WeakScale(wideGap)
		}
		if isCut || p.Role == hyper.Integrated {
			places = append(places, i)
			chains.Theta, chains.Deviations = append(chains.Theta, min(max(p.Value, p.Lower), p.Upper)), append(chains.Deviations, deviation)
		}
	}
	return parameters, places
}

// exactLayout returns a layout of the whole precision, and tells the chains what their steps will cost.
func (m *model) exactLayout(ctx context.Context, options Options, mode *Posterior, chains *mcmc.Problem) (layout, error) {
	n, local := m.size()
	if !local {
		return nil, posterior.ErrRemote
	}
	size, err := m.measure(ctx)
	if err != nil {
		return nil, err
	}
	const overhead = 100 * cost.Density // of any pass
	d, outputs, entries := float64(m.d), float64(m.outputs()), float64(size.NonZeros)*cost.Entry
	if entries == 0 {
		entries = float64(n*size.Coefficients) * cost.Fetch / 2
	}
	passWork := overhead + outputs*(float64(n)*cost.Density/2+2*entries) + cost.Lookup*d + cost.Fetch*float64(len(m.priors.left))
	chains.GradientWork = passWork
	if chains.LeastWork() > chains.Budget || 2*8*float64(mcmc.MostDraws(m.d))*d > memory.Limit()/2 {
		return nil, posterior.ErrTooLong
	}

	var l layout = &denseLayout{Columns: size.Coefficients, Outputs: m.outputs(), form: covar.Full{}}
	factor := cost.Estimate{Work: d * d * (d/2 + cost.Entry), Bytes: 8 * d * d}
	if inverse, isSparse := mode.Covariance.(*sparse.Inverse); isSparse {
		l, factor = &sparseLayout{inverse.Pattern, inverse.Analysis()}, inverse.Analysis().Cost
	} else if !mode.Exact {
		options.Form, options.IndependentClasses = covar.Full{}, false
		if system, err := m.trySparse(ctx, &options, factor, factor); err != nil {
			return nil, err
		} else if system != nil {
			l = system.(*primal).layout
			factor = l.(*sparseLayout).analysis.Cost
		}
	}
	const held = 40 // of factors, by the chains and the mixture
	chains.GradientWork, chains.MoveWork = passWork+cost.Fetch*factor.Bytes/8, factor.Work
	if chains.LeastWork() > chains.Budget || held*factor.Bytes > memory.Limit()/2 {
		return nil, posterior.ErrTooLong
	}
	// Chains that need so many gradients are stuck, and a small problem should not take the whole budget to find that out.
	const gradientsPerSecond = 10_000
	chains.Budget *= min(1, gradientsPerSecond*chains.GradientWork/cost.Budget)
	return l, nil
}
