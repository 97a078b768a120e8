package vgauss

import (
	"context"

	"github.com/vgauss/vgauss/diagnose"
	"github.com/vgauss/vgauss/linear"
	"github.com/vgauss/vgauss/rows"
	"github.com/vgauss/vgauss/table"
)

// Importance is a check of the Gaussian approximation: draws from it are weighed against the true
// posterior.
type Importance struct {
	// KHat is the Pareto shape of the largest weights. Above 0.7 their mean is unreliable.
	KHat float64 `json:"k_hat"`
	// LogEvidence is the evidence as the weights correct it. It is an estimate, not a bound.
	LogEvidence    float64 `json:"log_evidence"`
	Draws          int     `json:"draws"`
	EffectiveDraws float64 `json:"effective_draws"`
	// Poor says that the approximation should not be trusted for intervals.
	Poor bool `json:"poor"`
}

// CheckApproximation runs the importance-sampling check, given the training rows. The result is nil
// for a model that it says nothing of: a GP, or a linear model of more than 500 coefficients.
func (m *Model) CheckApproximation(ctx context.Context, training *table.Table, draws int, seed uint64) (*Importance, error) {
	held, err := m.recognize(ctx, training)
	if err != nil {
		return nil, err
	}
	return m.importance(ctx, held.source, draws, seed)
}

func (m *Model) importance(ctx context.Context, training rows.Source, draws int, seed uint64) (*Importance, error) {
	p, ok := m.posterior.(*linear.Posterior)
	if !ok || p.Dimension() > linear.MaxRatioDimension {
		return nil, nil
	}
	ratios, err := p.LogRatios(ctx, training, draws, seed)
	if err != nil {
		return nil, err
	}
	smoothed, err := diagnose.SmoothImportance(ratios)
	if err != nil || !isFinite(smoothed.K+smoothed.LogEvidence.Value) {
		return nil, err
	}
	return &Importance{
		KHat: smoothed.K, Draws: draws, EffectiveDraws: smoothed.EffectiveDraws,
		LogEvidence: userDensity(smoothed.LogEvidence.Value, m.record.Weight, m.recipe),
		// A shape has no scale, so weights that hardly vary can still show a large one.
		Poor: smoothed.Poor() && smoothed.EffectiveDraws < 0.9*float64(draws),
	}, nil
}
