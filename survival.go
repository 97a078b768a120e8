package vgauss

import (
	"context"
	"encoding/gob"
	"math"
	"slices"
	"strconv"

	"github.com/vgauss/vgauss/internal/diagnose"
	"github.com/vgauss/vgauss/internal/formula"
	"github.com/vgauss/vgauss/internal/posterior"
	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/internal/spec"
	"github.com/vgauss/vgauss/table"
)

// SurvivalCurve is the Kaplan-Meier estimate for some rows at rising times, beside the mean of their predicted curves.
type SurvivalCurve struct {
	Times, KaplanMeier, Predicted []float64
}

// PredictSurvival gives, for each row of t and each time, the probability that the target is above that time, and its
// credible interval of the probability level. The columns are survival_30, survival_30_lower, survival_30_upper, and so on.
// The target must be a Surv().
func (m *Model) PredictSurvival(ctx context.Context, t *table.Table, times []float64, level float64, groups Groups) ([]table.Column, error) {
	switch {
	case !m.traits.Censored:
		return nil, spec.Errorf("--times needs a model whose target is a Surv()")
	case slices.ContainsFunc(times, func(time float64) bool { return !isFinite(time) }):
		return nil, spec.Errorf("--times must be finite numbers")
	}
	if err := CheckLevel(level); err != nil {
		return nil, err
	}
	queries, err := m.queries(ctx, t, groups)
	if err != nil {
		return nil, err
	}
	var out []table.Column
	for _, time := range times {
		for _, end := range []string{"", "_lower", "_upper"} {
			out = append(out, table.Numbers("survival_"+strconv.FormatFloat(time, 'f', -1, 64)+end, slices.Repeat([]float64{math.NaN()}, t.Len())))
		}
	}
	return out, m.posterior.Each(ctx, queries.Source, func(f *posterior.Predictor, first int, b *rows.Block, scratch *rows.Scratch) {
		f.Load(b, scratch)
		for i := range b.Len() {
			dist, row := f.Predictive(i, 1), queries.TableRow(first+i)
			for k, time := range times {
				scaled := (time - m.recipe.TargetCentre) / m.recipe.TargetScale
				out[3*k].Numbers[row], out[3*k+1].Numbers[row], out[3*k+2].Numbers[row] = dist.Survival(scaled, level)
			}
		}
	})
}

// addLifetime keeps observed row i for the concordance, unless it is censored from the left or within an interval.
func (s *Scorer) addLifetime(observed *formula.Encoded, i int, latent float64) {
	if s.model.traits.Hazard {
		latent = -latent
	}
	if y, limit := observed.Y[i], observed.Limit[i]; limit == y || math.IsInf(limit, 1) {
		s.lifetimes = append(s.lifetimes, diagnose.Lifetime{
			Entry: valueOr(observed.Entry, i, math.Inf(-1)), Time: y, Score: latent, Weight: valueOr(observed.Weight, i, 1), Failed: limit == y,
			Stratum: valueOr(observed.Stratum, i, 0),
		})
	}
}

// logUnit is what the log density of scaled row i of b loses in the user's units: nothing if it is a probability.
func (m *Model) logUnit(b *rows.Block, i int) float64 {
	if !b.Seen(i) {
		return 0
	}
	return math.Log(m.recipe.UserSlope(b.Y[i]))
}

// censoredWeight is that of the rows whose target was not seen.
func (m *Model) censoredWeight(ctx context.Context, source rows.Source) (float64, error) {
	if !m.traits.Censored {
		return 0, nil
	}
	sum, err := source.Sum(ctx, &censoredPass{})
	if err != nil {
		return 0, err
	}
	return sum[0], nil
}

func init() { gob.Register(&censoredPass{}) }

// censoredPass adds up that weight.
type censoredPass struct{}

func (*censoredPass) Size() int { return 1 }

func (*censoredPass) Add(reply []float64, b *rows.Block, _ *rows.Scratch) {
	for i := range b.Limit {
		if !b.Seen(i) {
			reply[0] += valueOr(b.Weight, i, 1)
		}
	}
}
