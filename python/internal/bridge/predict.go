package bridge

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/vgauss/vgauss"
	"github.com/vgauss/vgauss/internal/formula"
	"github.com/vgauss/vgauss/site"
	"github.com/vgauss/vgauss/table"
)

// columns returns their names, with their numbers one column after another.
func columns(list ...table.Column) result {
	names, body := make([]string, len(list)), make([][]byte, len(list))
	for j, c := range list {
		names[j], body[j] = c.Name, cast[byte](c.Numbers)
	}
	return result{names, body}
}

// unusable returns the first reason why a row was left out, unless the model was asked to leave out rows with gaps.
func (r *request) unusable(findings formula.Findings) error {
	if r.model().Missing() != "" {
		findings = slices.DeleteFunc(slices.Clone(findings), func(f formula.Finding) bool { return f.Cause == formula.Missing })
	}
	return findings.Err()
}

func (r *request) predictions(ctx context.Context, level float64) (*vgauss.Predictions, error) {
	p, err := r.model().PredictGroups(ctx, r.table, level, r.Groups)
	if err != nil {
		return nil, err
	}
	return p, r.unusable(p.Findings)
}

func gather(name string, p *vgauss.Predictions, value func(*vgauss.Prediction) float64) table.Column {
	values := make([]float64, len(p.Rows))
	for i := range values {
		values[i] = value(&p.Rows[i])
	}
	return table.Numbers(name, values)
}

// mean gives a regression's point prediction and, with Spread, its deviation. Under an identity
// link that point is the centre or the quantile, which exists even where a mean does not.
func (r *request) mean(ctx context.Context) (result, error) {
	m := r.model()
	traits := m.Traits()
	isLatent := traits.Link == site.IdentityLink && !m.WarpsTarget()
	if isLatent && !r.Spread && r.ownGroups() {
		means, findings, err := m.PredictLatent(ctx, r.table)
		return columns(table.Numbers("mean", means)), cmp.Or(err, r.unusable(findings))
	}
	p, err := r.predictions(ctx, 0)
	if err != nil {
		return result{}, err
	}
	mean := gather("mean", p, func(p *vgauss.Prediction) float64 {
		if isLatent {
			return p.LatentMean
		}
		return p.Mean
	})
	return columns(mean, gather("sd", p, func(p *vgauss.Prediction) float64 {
		if traits.Quantile {
			return p.LatentSD
		}
		return p.SD
	})), nil
}

func (r *request) latent(ctx context.Context) (result, error) {
	means, findings, err := r.model().PredictLatent(ctx, r.table)
	return columns(table.Numbers("latent_mean", means)), cmp.Or(err, r.unusable(findings))
}

// survival gives three columns for each time.
func (r *request) survival(ctx context.Context) (result, error) {
	if _, err := r.latent(ctx); err != nil {
		return result{}, err
	}
	curves, err := r.model().PredictSurvival(ctx, r.table, r.Times, r.Level, vgauss.KnownGroups)
	return columns(curves...), err
}

// probabilities gives a column for each class.
func (r *request) probabilities(ctx context.Context) (result, error) {
	if !r.ownGroups() {
		return r.populationProbabilities(ctx)
	}
	list, findings, err := r.model().PredictProbabilities(ctx, r.table)
	return columns(list...), cmp.Or(err, r.unusable(findings))
}

// predict gives the columns of numbers that the command line writes.
func (r *request) predict(ctx context.Context) (result, error) {
	if r.Level == 0 { // to the model it means no intervals
		return result{}, errors.New("`level` must be above 0")
	}
	p, err := r.predictions(ctx, r.Level)
	if err != nil {
		return result{}, err
	}
	return columns(slices.DeleteFunc(p.Columns(), func(c table.Column) bool { return c.Kind == table.Text })...), nil
}

func (r *request) project(ctx context.Context) (result, error) {
	coordinates, findings, err := r.model().Project(ctx, r.table)
	return columns(coordinates...), cmp.Or(err, r.unusable(findings))
}

// target gives each row's target as the formula's left side makes it. A class is its number, or -1
// if the model has no such class.
func (r *request) target(ctx context.Context) (result, error) {
	m := r.model()
	s, err := m.Summary(usualLevel)
	if err != nil {
		return result{}, err
	}
	values, findings, err := formula.EvaluateTarget(ctx, s.Target, m.Classes(), r.table)
	return columns(table.Numbers("target", values)), cmp.Or(err, r.unusable(findings))
}

func (r *request) score(ctx context.Context) (result, error) {
	s, err := r.model().Score(ctx, r.table, r.Level)
	if err != nil {
		return result{}, err
	}
	return result{value: s}, r.unusable(s.Findings)
}

func (r *request) suggest(ctx context.Context) (result, error) {
	s, err := r.model().Suggest(ctx, r.table, r.N, r.Goal)
	if err != nil {
		return result{}, err
	}
	return result{value: map[string]any{"rows": s.Rows, "gains": s.Gains}}, r.unusable(s.Findings)
}

// sample draws predictions for the request's table, or else coefficients. A class is its number.
func (r *request) sample(ctx context.Context) (_ result, err error) {
	sampling := vgauss.Sampling{Draws: r.N, Seed: r.Seed, Latent: r.Latent}
	var draws *table.Table
	var findings formula.Findings
	if r.table == nil {
		draws, err = r.model().SampleCoefficients(ctx, sampling)
	} else {
		draws, findings, err = r.model().Sample(ctx, r.table, sampling)
	}
	if err = cmp.Or(err, r.unusable(findings)); err != nil {
		return result{}, err
	}
	for j, c := range draws.Columns {
		values := make([]float64, r.N)
		for i := range values {
			if c.Kind == table.Text {
				values[i] = float64(c.Codes[i])
			} else {
				values[i] = c.At(i)
			}
		}
		draws.Columns[j] = table.Numbers(c.Name, values)
	}
	return columns(draws.Columns...), nil
}
