package vgauss

import (
	"context"
	"math"
	"strings"

	"github.com/vgauss/vgauss/internal/formula"
	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/internal/spec"
	"github.com/vgauss/vgauss/site"
)

// examineWeighted is examine, after which the weights and the likelihood, which may be nil, suit each other.
func examineWeighted(ctx context.Context, data data, request formula.Request, likelihood site.Site, strict bool) (*formula.Draft, site.Site, error) {
	request.Parametric = likelihood != nil && !likelihood.Traits().Hazard
	if request.Weighting() == rows.Precisions {
		if likelihood == nil {
			likelihood, _ = site.Parse("gaussian")
		}
		if !likelihood.Traits().Quadratic {
			return nil, nil, spec.Errorf("--se and --weight-kind precision need the gaussian likelihood, not %s", likelihood.Name())
		}
		if strings.Contains(request.Formula, ";") && (!request.Kernel || !formula.ConstantScale(request.Formula)) || strings.Contains(request.Formula, "Surv(") {
			return nil, nil, spec.Errorf("--se and --weight-kind precision take no censored target and no further predictor")
		}
		if request.SE != "" && likelihood.NumFree() == 0 {
			return nil, nil, spec.Errorf("--se gives the noise, so the likelihood takes no scale")
		}
	}
	draft, err := examine(ctx, data, request, strict)
	if err != nil {
		return nil, nil, err
	}
	if likelihood != nil && likelihood.Traits().Target == site.Binary && draft.HasShares() {
		request.Weights, request.WeightKind, request.Trials, request.Shares = "", "", request.Weights, true
		draft, err = examine(ctx, data, request, strict)
		return draft, likelihood, err
	}
	if noise := draft.KnownNoise(); noise > 0 {
		likelihood = site.Gaussian(noise)
	}
	return draft, likelihood, draft.SettleWeights(data.Header())
}

// precisionEvidence is what the evidence lacks when precisions are fitted as powers of the likelihood: each row has one
// normalising constant, at its own noise.
func (m *Model) precisionEvidence() float64 {
	r := &m.record
	if m.recipe.Weighting() != rows.Precisions {
		return 0
	}
	noise, _ := m.posterior.Mode.Site().Parameter("scale")
	return r.LogWeight/2 + (r.Weight-float64(r.Rows))*math.Log(noise.Value*m.recipe.TargetScale*math.Sqrt(2*math.Pi))
}

// counted returns how much each row counts in a score: precisions make no row matter more. Nil means ones.
func counted(e *formula.Encoded) []float64 {
	if e.Weighting == rows.Precisions {
		return nil
	}
	return e.Weight
}
