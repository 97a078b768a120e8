package assess

import (
	"cmp"
	"context"
	"iter"
	"math"
	"slices"

	"github.com/vgauss/vgauss/internal/model"
	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/table"
)

// effectInputs returns the inputs that some term reads, with the sparse features that occur in t.
func (m *Model) effectInputs(t *table.Table) []*input {
	inputs := slices.DeleteFunc(m.columnInputs(), func(in *input) bool { return !in.isEffect })
	if t.Sparse != nil {
		for _, j := range slices.Compact(slices.Sorted(slices.Values(t.Sparse.Index))) {
			inputs = append(inputs, m.featureInput(int(j)))
		}
	}
	return inputs
}

// byRelevance orders inputs by how far predictions move when each is drawn anew: its total effect (Sobol), which counts
// its interactions. Of very many it keeps those that the fit makes most of.
func (m *Model) byRelevance(ctx context.Context, inputs []*input, t *table.Table, weight []float64) ([]*input, error) {
	const mostMeasured = 8 * mostEffects
	merit, reported := map[string]float64{}, m.Posterior.Mode.Report().Inputs
	order := func(a, b *input) int { return cmp.Compare(merit[b.name], merit[a.name]) }
	for _, in := range reported {
		merit[in.Name] = in.Relevance
	}
	if !slices.ContainsFunc(inputs, func(in *input) bool { _, known := merit[in.name]; return !known }) {
		return slices.SortedStableFunc(slices.Values(inputs), order), nil
	}
	for c, column := range m.coefficientColumns() {
		merit[column.Input] = max(merit[column.Input], math.Abs(c.Mean/c.SD))
	}
	inputs = slices.SortedStableFunc(slices.Values(inputs), order)[:min(len(inputs), mostMeasured)]
	sample := t.Select(resample(weight, 2*rows.BlockRows))
	fitted, err := m.predict(ctx, sample, true)
	if err != nil {
		return nil, err
	}
	for _, in := range inputs {
		values := in.values(sample)
		moved, err := m.predict(ctx, in.with(sample, slices.Concat(values[rows.BlockRows:], values[:rows.BlockRows])), true)
		if err != nil {
			return nil, err
		}
		merit[in.name] = 0
		for i, v := range moved {
			if isFinite(v) {
				merit[in.name] += (v - fitted[i]) * (v - fitted[i])
			}
		}
	}
	slices.SortStableFunc(inputs, order)
	return inputs, nil
}

// coefficientColumns yields the coefficients of a linear model that multiply inputs, each with its column.
func (m *Model) coefficientColumns() iter.Seq2[model.Coefficient, rows.Column] {
	return func(yield func(model.Coefficient, rows.Column) bool) {
		if m.Coefficients() == nil {
			return
		}
		layout, list, outputs := m.Recipe.Layout(), m.Coefficients().Coefficients(0.5), m.Posterior.Mode.Outputs()
		list = list[:len(list)-layout.FurtherFixed()]
		columns := slices.Clone(layout.Fixed)
		for j := range layout.Features {
			columns = append(columns, rows.Column{Input: m.Recipe.FeatureName(j), Scale: 1})
		}
		// Each class of a softmax lists every column, and cut points take the place of an intercept.
		for k, c := range list {
			j := k % max(len(columns), 1)
			if outputs == 1 {
				j = k + len(columns) - len(list)
			}
			if (j > 0 || j == 0 && !layout.HasIntercept()) && !yield(c, columns[j]) {
				return
			}
		}
	}
}
