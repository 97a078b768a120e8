package model

import (
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/vgauss/vgauss/internal/cost"
	"github.com/vgauss/vgauss/internal/covar"
	"github.com/vgauss/vgauss/internal/posterior"
	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/internal/solve"
	"github.com/vgauss/vgauss/site"
)

// Correct says when the Gaussian is corrected by sampling.
type Correct string

// The zero value is [Never].
const (
	Auto   Correct = "auto"
	Never  Correct = "never"
	Always Correct = "always"
)

// The seconds, on two cores, that a correction may take.
const autoSeconds, alwaysSeconds = 30, 3600

// needsCorrection judges a fit by its gap for each coefficient: the nats by which the posterior differs from a Gaussian.
// In simulations against long chains, at the usual tolerance the limits of an interval are off by about 0.2 standard
// deviations. A scale that d coefficients share is off by about five times the gap, however large d is, while its own
// deviation falls as 1/√d. So the tolerance falls too, which holds that error to 0.3 deviations, or else to 2.5%.
func (p *Conditional) needsCorrection(gap float64) bool {
	const usual, shared, least = 0.015, 0.12, 0.005
	d, tolerance := float64(len(p.q.Mean)+p.cutSpread.Rows), usual
	if p.q.Site.Traits().Target == site.Categorical {
		d -= float64(p.Columns) // only differences between classes meet the rows
	}
	if len(p.Groupings) > 0 {
		tolerance = min(max(shared/math.Sqrt(d), least), usual)
	}
	return (gap+p.cutsGap())/d > tolerance
}

// cutsGap is what the cut points add to the gap. The distance between two is about gamma distributed, with a skewness γ of
// twice its relative deviation. A Gaussian at its mode is further from that than one at its mean, by γ²/8.
func (p *Conditional) cutsGap() (gap float64) {
	cuts, d := cutsOf(p.q.Site), len(p.q.Mean)
	for k := 1; k < len(cuts); k++ {
		for i := range p.cutSpread.Rows {
			relative := (p.cutSpread.At(i, d+k) - p.cutSpread.At(i, d+k-1)) / (cuts[k] - cuts[k-1])
			gap += 4 * relative * relative * (1.0/12 + 1.0/8)
		}
	}
	return gap
}

// correct corrects the mixture, whose mode is p, if the policy calls for it. If that cannot be done it adds a note.
func (p *Conditional) correct(ctx context.Context, policy Correct, problem solve.Problem, options solve.Options, mixture *solve.Mixture) (*posterior.Correction, error) {
	seconds := alwaysSeconds
	if policy != Always {
		if seconds = autoSeconds; policy != Auto || !p.report.Converged || !p.needsCorrection(mixture.Gap) {
			return nil, nil
		}
	}
	correction, err := solve.Correct(ctx, problem, options, mixture, float64(seconds)*cost.Budget)
	if !errors.Is(err, posterior.ErrTooLong) && !errors.Is(err, posterior.ErrNotMixed) && !errors.Is(err, posterior.ErrRemote) {
		p.policy = policy
		return correction, err
	}
	if policy == Always {
		p.report.Notef("the posterior is not corrected, and may be unreliable: %v", err)
		return nil, nil
	}
	p.report.Notef("the posterior is far from Gaussian, so these intervals are unreliable: they may be shifted or too narrow. It is not corrected, since %v%s",
		err, map[bool]string{false: "; --correct always allows longer"}[errors.Is(err, posterior.ErrRemote)])
	return nil, nil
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
	Correct   Correct `json:"correct"`
	Optimized bool    `json:"optimized,omitempty"`
	Prior     string  `json:"prior,omitempty"`
}
