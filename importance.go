package vgauss

import (
	"context"
	"fmt"

	"github.com/vgauss/vgauss/internal/diagnose"
	"github.com/vgauss/vgauss/internal/model"
	"github.com/vgauss/vgauss/internal/rows"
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
	// MeanError and SDError are the least by which the weights show some coefficient's mean or
	// standard deviation to be off, in standard deviations. Zero does not prove that none is.
	MeanError float64 `json:"mean_error"`
	SDError   float64 `json:"sd_error"`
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
	p, ok := m.posterior.Mode.(*model.Conditional)
	if !ok || p.Dimension() > model.MaxRatioDimension || m.traits.Hazard { // a partial likelihood is no product over rows
		return nil, nil
	}
	weighed, err := p.Weigh(ctx, training, draws, seed)
	if err != nil {
		return nil, err
	}
	smoothed, err := diagnose.SmoothImportance(weighed.LogRatios)
	if err != nil || !isFinite(smoothed.K+smoothed.LogEvidence.Value) {
		return nil, err
	}
	c := &Importance{
		KHat: smoothed.K, Draws: draws, EffectiveDraws: smoothed.EffectiveDraws,
		LogEvidence: userDensity(smoothed.LogEvidence.Value, m.record.Weight-m.record.Censored, m.recipe),
	}
	c.MeanError, c.SDError = smoothed.Errors(weighed.Draws)
	c.Poor = c.fault() != ""
	return c, nil
}

// fault says what shows the approximation to be poor, if anything does. The limits come from
// simulations against MCMC, in which poor means off by a tenth of a standard deviation.
func (c *Importance) fault() string {
	switch kept := c.EffectiveDraws / float64(c.Draws); {
	case c.MeanError > 0.1:
		return fmt.Sprintf("a mean is off by at least %.2f standard deviations", c.MeanError)
	case c.SDError > 0.1:
		return fmt.Sprintf("a standard deviation is off by at least %.0f%%", 100*c.SDError)
	// A shape has no scale, so weights that hardly vary can still show a large one.
	case c.KHat > diagnose.PoorK && kept < 0.8 || c.KHat > 0.55 && kept < 0.65 || kept < 0.2:
		return fmt.Sprintf("Pareto k̂ = %.2f, and %d draws count for %.0f", c.KHat, c.Draws, c.EffectiveDraws)
	}
	return ""
}

// Advice says what to make of a poor check.
func (c *Importance) Advice() string {
	return fmt.Sprintf("the Gaussian approximation is poor (%s), so the coefficients' intervals may be shifted or too narrow; "+
		"--correct always would settle it", c.fault())
}
