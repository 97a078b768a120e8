package vgauss

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/vgauss/vgauss/internal/posterior"
	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/internal/spec"
	"github.com/vgauss/vgauss/site"
	"github.com/vgauss/vgauss/table"
)

// Prediction is what a model says of one row. What is undefined, or does not apply, is NaN.
type Prediction struct {
	// Mean, SD, Lower and Upper describe a new observation. For two classes, Mean is the
	// probability of the positive one and the limits are that probability's. Under the quantile
	// likelihood, Mean is the quantile and the limits are the quantile's.
	Mean, SD, Lower, Upper float64

	// Median is that of a new observation, if the target is a Surv().
	Median float64

	// LatentMean and LatentSD describe the function before the link and the noise.
	LatentMean, LatentSD float64

	// Class is the most probable class. Probabilities has an entry for each of [Model.Classes]
	// under the softmax and ordinal likelihoods.
	Class         string
	Probabilities []float64
}

// Predictions holds a prediction for each row of a table.
type Predictions struct {
	// Rows is in the table's order. A row that could not be used is all NaN, and Findings says why.
	Rows     []Prediction
	Findings Findings

	model *Model
}

func undefined() Prediction {
	nan := math.NaN()
	return Prediction{Mean: nan, Median: nan, SD: nan, Lower: nan, Upper: nan, LatentMean: nan, LatentSD: nan}
}

// CheckLevel returns a [*UsageError] unless level can be the probability of an interval.
func CheckLevel(level float64) error {
	if level > 0 && level < 1 {
		return nil
	}
	return spec.Errorf("--level must be between 0 and 1, as in 0.95, not %v", level)
}

// Predict predicts every row of t, whose columns are matched by name. Intervals hold the
// probability level, such as 0.95; a level of 0 leaves them out, and saves their cost.
func (m *Model) Predict(ctx context.Context, t *table.Table, level float64) (*Predictions, error) {
	return m.PredictGroups(ctx, t, level, KnownGroups)
}

// PredictGroups is [Model.Predict] with a choice of group effects.
func (m *Model) PredictGroups(ctx context.Context, t *table.Table, level float64, groups Groups) (*Predictions, error) {
	if level != 0 {
		if err := CheckLevel(level); err != nil {
			return nil, err
		}
	}
	queries, err := m.queries(ctx, t, groups)
	if err != nil {
		return nil, err
	}
	out := &Predictions{Rows: slices.Repeat([]Prediction{undefined()}, t.Len()), Findings: queries.Findings, model: m}
	return out, m.posterior.Each(ctx, queries.Source, func(f *posterior.Predictor, first int, b *rows.Block, scratch *rows.Scratch) {
		f.Load(b, scratch)
		for i := range b.Len() {
			out.Rows[queries.TableRow(first+i)] = m.predict(f, i, level)
		}
	})
}

// PredictLatent returns only the LatentMean of each row of t, which costs far less than a
// variance does. Under an identity link it is the prediction itself, or its median if [Model.WarpsTarget].
// For a softmax there is one
// for each class, row after row.
func (m *Model) PredictLatent(ctx context.Context, t *table.Table) ([]float64, Findings, error) {
	if means := m.recipe.PlainPredictor(ctx, t, m.posterior.LatentMeans); means != nil {
		return means, nil, nil
	}
	queries, err := m.recipe.Queries(ctx, t)
	if err != nil {
		return nil, nil, err
	}
	k := m.posterior.Mode.Outputs()
	out := slices.Repeat([]float64{math.NaN()}, t.Len()*k)
	return out, queries.Findings, queries.Source.Each(ctx, func(first int, b *rows.Block, scratch *rows.Scratch) {
		means := m.posterior.LatentMeans(b, scratch)
		for i := range b.Len() {
			line := out[queries.TableRow(first+i)*k:][:k]
			for j := range line {
				line[j] = m.userValue(means[i*k+j])
			}
		}
	})
}

// PredictProbabilities returns only the probabilities that [Model.Predict] would, at a fraction of
// its cost: a column for each of [Model.Classes]. It is an error if the model has none.
func (m *Model) PredictProbabilities(ctx context.Context, t *table.Table) ([]table.Column, Findings, error) {
	if m.classes == nil {
		return nil, nil, spec.Errorf("a model with the %s likelihood has no classes", m.posterior.Mode.Site().Name())
	}
	queries, err := m.recipe.Queries(ctx, t)
	if err != nil {
		return nil, nil, err
	}
	out := make([]table.Column, len(m.classes))
	for k, class := range m.classes {
		out[k] = table.Numbers(class, slices.Repeat([]float64{math.NaN()}, t.Len()))
	}
	return out, queries.Findings, m.posterior.Each(ctx, queries.Source, func(f *posterior.Predictor, first int, b *rows.Block, scratch *rows.Scratch) {
		f.Load(b, scratch)
		if !m.manyClasses() {
			for i, chance := range f.Chances(scratch) {
				row := queries.TableRow(first + i)
				out[0].Numbers[row], out[1].Numbers[row] = 1-chance, chance
			}
			return
		}
		for i := range b.Len() {
			for k, p := range f.ClassProbabilities(i) {
				out[k].Numbers[queries.TableRow(first+i)] = p
			}
		}
	})
}

// predict describes loaded row i.
func (m *Model) predict(f *posterior.Predictor, i int, level float64) Prediction {
	p := undefined()
	if m.manyClasses() {
		p.Probabilities = slices.Clone(f.ClassProbabilities(i))
		p.Class = m.classes[floats.MaxIdx(p.Probabilities)]
		if m.traits.Target == site.Categorical {
			return p
		}
	}
	dist := f.Predictive(i, 1)
	p.LatentMean, p.LatentSD = dist.LatentMoments()
	interval := site.Predictive.Interval
	switch {
	case m.manyClasses():
		return p
	case m.traits.Target == site.Binary:
		p.Mean, p.Class, interval = dist.Probability(), m.classes[0], site.Predictive.ProbabilityInterval
		if p.Mean > 0.5 {
			p.Class = m.classes[1]
		}
	case m.traits.Quantile:
		p.Mean, interval = m.userValue(p.LatentMean), site.Predictive.LatentInterval
	default:
		p.Mean, p.SD = m.recipe.UserMoments(dist)
	}
	if m.traits.Censored {
		p.Median = m.userValue(dist.Quantile(0.5))
	}
	if level > 0 {
		p.Lower, p.Upper = interval(dist, level)
	}
	p.LatentSD *= m.recipe.UserSlope(p.LatentMean)
	p.Lower, p.Upper, p.LatentMean = m.userValue(p.Lower), m.userValue(p.Upper), m.userValue(p.LatentMean)
	return p
}

func (m *Model) manyClasses() bool {
	return m.traits.Target == site.Ordered || m.traits.Target == site.Categorical
}

// Columns returns the predictions as the columns that the command line writes.
func (ps *Predictions) Columns() []table.Column {
	m := ps.model
	var columns []table.Column
	add := func(name string, value func(p *Prediction) float64) {
		values := make([]float64, len(ps.Rows))
		for i := range values {
			values[i] = value(&ps.Rows[i])
		}
		columns = append(columns, table.Numbers(name, values))
	}
	if m.classes != nil {
		labels := make([]string, len(ps.Rows))
		for i := range labels {
			labels[i] = ps.Rows[i].Class
		}
		columns = append(columns, table.Strings("prediction", labels))
	}
	mean := func(p *Prediction) float64 { return p.Mean }
	switch {
	case m.manyClasses():
		for k, class := range m.classes {
			add("probability_"+class, func(p *Prediction) float64 { return valueOr(p.Probabilities, k, math.NaN()) })
		}
	case m.traits.Target == site.Binary:
		add("probability", mean)
	case m.traits.Quantile:
		add("quantile", mean)
	case m.traits.Censored:
		add("median", func(p *Prediction) float64 { return p.Median })
	default:
		add("mean", mean)
		add("sd", func(p *Prediction) float64 { return p.SD })
	}
	if !m.manyClasses() {
		add("lower", func(p *Prediction) float64 { return p.Lower })
		add("upper", func(p *Prediction) float64 { return p.Upper })
	}
	if m.traits.Target != site.Categorical {
		add("latent_mean", func(p *Prediction) float64 { return p.LatentMean })
		add("latent_sd", func(p *Prediction) float64 { return p.LatentSD })
	}
	return columns
}
