package vgauss

import (
	"cmp"
	"context"
	"slices"

	"github.com/vgauss/vgauss/internal/assess"
	"github.com/vgauss/vgauss/internal/formula"
	"github.com/vgauss/vgauss/internal/spec"
	"github.com/vgauss/vgauss/table"
)

// EffectOptions say which effect to average. Each is the flag of the same name of "vgauss effects". Only Of is needed.
type EffectOptions struct {
	Of string   `json:"of"` // an input of the model
	By []string `json:"by"` // columns whose values cut the rows into subgroups

	// At fixes inputs, in every row, at each combination of these values. For Of itself it gives the places of the
	// slopes, or the values to compare.
	At map[string][]string `json:"at"`

	// Compare is "difference": each level against the baseline, or the slope of a number (the step, if it has two
	// values); "ratio": the same as a ratio of means, for a number per unit; or "none": the adjusted means.
	Compare string `json:"compare"`

	// Weights names a column. By default the model's own weights and trials count, if the table has them.
	Weights string `json:"weights"`

	Level float64 `json:"level"` // of the intervals; 0.95 by default
	Seed  uint64  `json:"seed"`
}

// Reading tells a reader the columns that the effects use beside the model's inputs.
func (o EffectOptions) Reading(m *Model) []string {
	return append(slices.Concat(o.By, m.recipe.CountColumns()), o.Weights)
}

// Effects holds average effects or contrasts. As JSON it is what the command line prints.
type Effects struct {
	Effects  []AverageEffect `json:"effects"`
	Level    float64         `json:"level"`
	Findings Findings        `json:"-"` // why rows were left out
}

// AverageEffect is the posterior of one effect or contrast.
type AverageEffect struct {
	// Name is as in "age" for a slope, "arm: b - a", "arm: b / a" or "arm = b". Of more than two classes, the
	// class and a colon come first.
	Name string            `json:"name"`
	By   map[string]string `json:"by"` // the subgroup's values, and those that were fixed

	Mean  float64 `json:"mean"`
	SD    float64 `json:"sd"`
	Lower float64 `json:"lower"`
	Upper float64 `json:"upper"`
	// ProbabilityPositive is that of a value above 0 or, for a ratio, above 1.
	ProbabilityPositive float64 `json:"probability_positive"`
}

// Effects returns the effect of an input on the target's own scale, averaged over the rows of t, which need no target.
// For classes that scale is a probability. With weighted rows this is post-stratification.
func (m *Model) Effects(ctx context.Context, t *table.Table, o EffectOptions) (*Effects, error) {
	o.Compare, o.Level = cmp.Or(o.Compare, "difference"), cmp.Or(o.Level, 0.95)
	if err := CheckLevel(o.Level); err != nil {
		return nil, err
	}
	effects, findings, err := m.subject().Effects(ctx, t, assess.Question(o))
	if err != nil {
		return nil, err
	}
	if effects == nil {
		return nil, noRows(findings, "rows to average over")
	}
	return &Effects{convert(effects, func(e assess.AverageEffect) AverageEffect { return AverageEffect(e) }), o.Level, findings}, nil
}

// Contrasts returns the posterior of linear combinations of coefficients and group effects, which are named as in the
// summary: "a - b", or "(a + b)/2 - 1". Intervals hold the probability level.
func (m *Model) Contrasts(ctx context.Context, level float64, contrasts ...string) (*Effects, error) {
	if err := CheckLevel(level); err != nil {
		return nil, err
	}
	all := &Effects{Level: level}
	for _, text := range contrasts {
		e, err := m.subject().Contrast(ctx, text, level)
		if err != nil {
			return nil, err
		}
		all.Effects = append(all.Effects, AverageEffect(e))
	}
	return all, nil
}

// ExponentiateContrasts turns the model's contrasts into odds ratios or rate ratios, as [Summary.Exponentiate] does
// its coefficients.
func (m *Model) ExponentiateContrasts(contrasts *Effects) error {
	s := Summary{Model: m.record.Model, Likelihood: Likelihood{Link: m.traits.Link}}
	s.Coefficients = convert(contrasts.Effects, func(e AverageEffect) Coefficient { return Coefficient{e.Name, e.Mean, e.SD, e.Lower, e.Upper} })
	if err := s.Exponentiate(); err != nil {
		return err
	}
	for i, c := range s.Coefficients {
		e := &contrasts.Effects[i]
		e.Name, e.Mean, e.SD, e.Lower, e.Upper = "exp("+e.Name+")", c.Mean, c.SD, c.Lower, c.Upper
	}
	return nil
}

// Groups says whose group effects a prediction includes.
type Groups string

// The last two need no column that only names groups.
const (
	KnownGroups Groups = "known" // the row's own
	NewGroups   Groups = "new"   // those of a group that the model has not seen, which widens the intervals
	NoGroups    Groups = "none"  // none: the prediction for a typical group
)

func (m *Model) queries(ctx context.Context, t *table.Table, groups Groups) (*formula.Encoded, error) {
	switch groups {
	case "", KnownGroups:
		return m.recipe.Queries(ctx, t)
	case NewGroups, NoGroups:
		return m.recipe.PopulationQueries(ctx, t, groups == NewGroups)
	}
	return nil, spec.Unknown("choice of groups", string(groups), []string{string(KnownGroups), string(NewGroups), string(NoGroups)})
}
