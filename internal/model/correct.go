package model

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/vgauss/vgauss/internal/covar"
	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/hyper"
	"github.com/vgauss/vgauss/internal/posterior"
	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/internal/solve"
	"github.com/vgauss/vgauss/internal/term"
	"github.com/vgauss/vgauss/site"
)

// policy settles the options' choices. [posterior.Auto] aims at the exact posterior, so it is [posterior.Never] where the user has
// named an approximation, and for a quantile, whose likelihood is only a device for an estimate. [posterior.Always] asks for the
// model's own posterior, which the sandwich then widens only on request.
func (m *model) policy(form covar.Form, o Options) (_ posterior.Policy, intervals string) {
	switch isNamed := form != (covar.Auto{}) || o.Method != (solve.Method{}) || o.Optimize; {
	case o.Correct == posterior.Always && o.Intervals != RobustIntervals:
		return posterior.Always, ModelIntervals
	case o.Correct == posterior.Auto && (isNamed || m.Likelihood.Traits().Quantile):
		return posterior.Never, o.Intervals
	}
	return o.Correct, o.Intervals
}

// needsCorrection judges a fit by its gap for each coefficient: the nats by which the posterior differs from a Gaussian.
// In simulations against long chains, at the usual tolerance the limits of an interval are off by about 0.2 standard
// deviations. A scale that d coefficients share is off by about five times the gap, however large d is, while its own
// deviation falls as 1/√d. So the tolerance falls too, which holds that error to 0.3 deviations, or else to 2.5%. A scale
// that is known less well has nodes, which show its error directly. A further predictor has its limits off by 0.2 deviations at
// the usual tolerance of its own gap, or where it misses an eighth of its variance. One long tail is enough too.
func (m *model) needsCorrection(mixture *solve.Mixture, cutSpread dense.Matrix) bool {
	const mostShift, mostMissed = 0.3, 0.12
	q := mixture.Mode
	const usual, shared, least = solve.GapTolerance, 0.12, 0.005
	d, tolerance := float64(len(q.Mean)+cutSpread.Rows), usual
	if q.Site.Traits().Target == site.Categorical {
		d -= float64(m.Columns) // only differences between classes meet the rows
	}
	if len(m.Groupings) > 0 {
		tolerance = min(max(shared/math.Sqrt(d), least), usual)
	}
	return (mixture.Nats()+cutsGap(q, cutSpread))/d > tolerance || mixture.GapSpread() > mostShift ||
		mixture.FurtherGap > usual || mixture.Gap.Missed > mostMissed || mixture.Gap.Tail > solve.TailTolerance
}

// cutsGap is what the cut points add to the gap. The distance between two is about gamma distributed, with a skewness γ of
// twice its relative deviation. A Gaussian at its mode is further from that than one at its mean, by γ²/8.
func cutsGap(q *solve.Posterior, spread dense.Matrix) (gap float64) {
	cuts, d := cutsOf(q.Site), len(q.Mean)
	for k := 1; k < len(cuts); k++ {
		for i := range spread.Rows {
			relative := (spread.At(i, d+k) - spread.At(i, d+k-1)) / (cuts[k] - cuts[k-1])
			gap += 4 * relative * relative * (1.0/12 + 1.0/8)
		}
	}
	return gap
}

// correct corrects the mixture if the policy calls for it. If that cannot be done it returns a note that says why.
func (m *model) correct(
	ctx context.Context, policy posterior.Policy, problem solve.Problem, options solve.Options, mixture *solve.Mixture, cutSpread dense.Matrix,
) (_ *posterior.Correction, failure string, _ error) {
	// The Gaussian only guides a correction, so one that has stalled will do. The user's limit on iterations ends the work.
	isCutShort := options.MaxIterations > 0 && !mixture.Mode.Report.Converged
	if policy != posterior.Always && (policy != posterior.Auto || isCutShort || !m.needsCorrection(mixture, cutSpread)) {
		return nil, "", nil
	}
	request := solve.Request{Budget: policy.Budget(), Grouping: m.longestGrouping(), PreferChains: policy == posterior.Always}
	request.Pull = func(mean []float64) solve.Pull { return m.Pull(mixture.Mode, mean) }
	correction, err := solve.Correct(ctx, problem, options, mixture, request)
	if errors.Is(err, posterior.ErrRemote) || errors.Is(err, posterior.ErrTooLong) || errors.Is(err, posterior.ErrNotMixed) {
		return nil, policy.Failure(err), nil
	}
	return correction, "", err
}

// longestGrouping returns the one with the most levels, if any.
func (m *model) longestGrouping() (longest solve.Span) {
	for _, g := range m.Groupings {
		if !g.Whole && len(g.Levels) > longest.Levels {
			longest = solve.Span{First: g.First, Levels: len(g.Levels), Effects: len(g.Effects)}
		}
	}
	return longest
}

// HeldOut implements [posterior.Integrator].
func (p *Conditional) HeldOut(ctx context.Context, training *rows.Local, mixture *posterior.Posterior) ([]float64, error) {
	g := p.longestGrouping()
	if _, d := training.Dims(); d != p.Columns || g.Levels == 0 || mixture.Hyperparameters == nil {
		return nil, nil
	}
	var nodes []solve.Node
	var scale solve.LogScale
	own := slices.IndexFunc(p.gaussians, func(t term.Gaussian) bool {
		i, _ := t.Entries()
		return len(i) > 0 && int(i[0]) == g.First
	})
	for _, c := range mixture.Components() {
		q := c.Conditional.(*Conditional).q
		nodes, scale.Values = append(nodes, solve.Node{Weight: c.Weight, Posterior: q}), append(scale.Values, q.Theta[own]...)
	}
	d, name := mixture.Hyperparameters, p.gaussians[own].Readouts(0)[0].Name
	if k := slices.IndexFunc(d.Readouts, func(r hyper.Readout) bool { return r.Name == name }); k >= 0 {
		scale.Deviation = d.Deviations()[d.Readouts[k].First]
	}
	return solve.HeldOut(ctx, p.held(rows.NewLocal(training.Whole()), p.q), p.q, nodes, g, scale)
}

// Resample implements [posterior.Resampler].
func (p *Conditional) Resample(ctx context.Context, more posterior.Addition) (*posterior.Posterior, error) {
	if more.Previous == nil {
		return nil, posterior.ErrNeedPrevious
	}
	description := p.Model
	description.Layout, description.Likelihood = more.Recipe.Layout(), p.q.Site
	source := rows.Join(more.Previous, more.Added)
	if err := checkColumns(source, description.Layout); err != nil {
		return nil, fmt.Errorf("--previous: %w", err)
	}
	o := Options{Correct: p.policy, Intervals: p.robust.choice}
	o.Optimize = p.optimized
	return newModel(description, nil).fit(ctx, source, covar.Auto{}, o)
}

// resampling is what a stored model needs to be fitted again.
type resampling struct {
	Correct   posterior.Policy `json:"correct"`
	Optimized bool             `json:"optimized,omitempty"`
	Prior     string           `json:"prior,omitempty"`
}
