package assess

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/vgauss/vgauss/internal/formula"
	"github.com/vgauss/vgauss/internal/posterior"
	"github.com/vgauss/vgauss/internal/simd"
	"github.com/vgauss/vgauss/internal/spec"
	"github.com/vgauss/vgauss/site"
	"github.com/vgauss/vgauss/table"
)

// Question asks for the average effect of an input. The root package's EffectOptions describes the fields.
type Question struct {
	Of      string
	By      []string
	At      map[string][]string
	Compare string
	Weights string
	Level   float64
	Seed    uint64
}

// AverageEffect is the posterior of one effect. The root package's type of the same name describes the fields.
type AverageEffect struct {
	Name                                        string
	By                                          map[string]string
	Mean, SD, Lower, Upper, ProbabilityPositive float64
}

// The ways to compare.
const (
	difference = "difference"
	ratio      = "ratio"
	none       = "none"
)

// effectDraws gives standard deviations to 1%, and the limits of a 95% interval to 0.04 of one.
const effectDraws = 4000

// cell is a set of rows over which an effect is averaged.
type cell struct {
	by     map[string]string
	inputs *table.Table
	weight []float64
}

// Effects answers a question over the usable rows of t. There are no effects if there are no such rows.
func (m *Model) Effects(ctx context.Context, t *table.Table, q Question) ([]AverageEffect, formula.Findings, error) {
	if ways := []string{difference, ratio, none}; !slices.Contains(ways, q.Compare) {
		return nil, nil, spec.Unknown("comparison", q.Compare, ways)
	}
	of, err := m.findInput("--of", q.Of)
	if err != nil {
		return nil, nil, err
	}
	settings, err := m.settings(q.At)
	if err != nil {
		return nil, nil, err
	}
	cells, findings, err := m.cells(ctx, t, q, settings)
	if err != nil || cells == nil {
		return nil, findings, err
	}
	var seen []float64
	for _, c := range cells {
		seen = append(seen, of.values(c.inputs)...)
	}
	var given []float64
	if k := slices.IndexFunc(settings, func(s setting) bool { return s.name == of.name }); k >= 0 {
		given = settings[k].values
	}
	plan, err := newComparison(of, seen, given, q.Compare)
	if err != nil {
		return nil, nil, err
	}
	if plan.values != nil { // its values are compared within a cell, and do not make cells
		settings = slices.DeleteFunc(settings, func(s setting) bool { return s.name == of.name })
	}
	var effects []AverageEffect
	for _, c := range cross(cells, settings) {
		found, err := m.effectsIn(ctx, c, plan, q)
		if err != nil {
			return nil, nil, err
		}
		effects = append(effects, found...)
	}
	return effects, findings, nil
}

// comparison says which scenarios an effect sets side by side.
type comparison struct {
	*input
	how    string
	values []float64 // the baseline first; nil if each row moves from its own value
	spread float64   // of the rows' values
}

// newComparison takes the values that the rows have, and any that the user gave.
func newComparison(of *input, seen, given []float64, how string) (comparison, error) {
	seen = slices.DeleteFunc(seen, math.IsNaN)
	c, kinds := comparison{input: of, how: how, values: of.levels}, distinct(seen)
	switch {
	case given != nil && (of.levels != nil || how == none):
		c.values = given
	case of.levels != nil || given != nil && len(kinds) != 2:
	case len(kinds) == 2:
		if c.values = kinds; len(given) > 1 {
			c.values = given
		}
	case len(kinds) == 1 && (kinds[0] == 0 || kinds[0] == 1): // such as the treated rows alone
		c.values = []float64{0, 1}
	case len(kinds) == 0:
		return c, &table.Error{Column: of.name, Cause: "every value is missing"}
	case how == none:
		slices.Sort(seen)
		for _, share := range []float64{0.25, 0.5, 0.75} {
			c.values = append(c.values, stat.Quantile(share, stat.Empirical, seen, nil))
		}
		c.values = slices.Compact(c.values)
	}
	if len(c.values) == 1 && how != none {
		return c, spec.Errorf("--compare %s needs two values of %q, the baseline first", how, of.name)
	}
	if c.spread = stat.PopStdDev(seen, nil); len(kinds) == 1 {
		c.spread = cmp.Or(math.Abs(kinds[0]), 1)
	}
	if of.kind == table.Time {
		c.spread = min(c.spread, 10) // days, so that a step stays well within a week
	}
	return c, nil
}

// scenarios returns those of a cell, with the name of each one's effect.
func (m *Model) scenarios(ctx context.Context, c cell, plan comparison) (s scenarios, names []string, err error) {
	s = scenarios{count: len(plan.values), weight: c.weight}
	if plan.values == nil { // a row whose value is imputed has none to move from
		s.weight = slices.Clone(c.weight)
		for i, value := range plan.input.values(c.inputs) {
			if math.IsNaN(value) {
				s.weight[i] = 0
			}
		}
	}
	if floats.Sum(s.weight) == 0 {
		return s, nil, &table.Error{Column: plan.name, Cause: "every value is missing in a subgroup"}
	}
	var tables []*table.Table
	s.table = func(j int, chosen []int) *table.Table {
		if chosen == nil {
			return tables[j]
		}
		return tables[j].Select(chosen)
	}
	moved := func(by []float64, times float64) *table.Table {
		return plan.with(c.inputs, floats.AddScaledTo(make([]float64, len(by)), plan.input.values(c.inputs), times, by))
	}
	switch {
	case plan.values != nil:
		for _, value := range plan.values {
			name := plan.name + " = " + plan.label(value)
			if sign, compares := map[string]string{difference: " - ", ratio: " / "}[plan.how]; compares {
				name = plan.name + ": " + plan.label(value) + sign + plan.label(plan.values[0])
			}
			tables, names = append(tables, plan.at(c.inputs, value)), append(names, name)
		}
	case plan.how == ratio:
		ones := slices.Repeat([]float64{1}, len(c.weight))
		s.count, tables, names = 2, []*table.Table{c.inputs, moved(ones, 1)}, []string{"", plan.name + ": ratio for +1"}
	default:
		steps, err := m.steps(ctx, plan.spread, len(c.weight), moved)
		if err != nil {
			return s, nil, err
		}
		s.count, tables, names = 2, []*table.Table{moved(steps, -0.5), moved(steps, 0.5)}, []string{"", plan.name}
		s.factor = make([]float64, len(steps))
		simd.Reciprocal(s.factor, steps)
	}
	for _, t := range tables {
		queries, err := m.Recipe.Queries(ctx, t)
		if err != nil {
			return s, nil, err
		}
		if fault, ok := errors.AsType[*table.Error](queries.Findings.Err()); ok {
			return s, nil, &table.Error{Column: fault.Column, Cause: "the effect is undefined, since " + fault.Cause}
		}
	}
	return s, names, nil
}

// steps returns each row's step for a central difference. It shrinks where the formula ends nearby, as log(x) does at 0.
func (m *Model) steps(ctx context.Context, spread float64, n int, moved func(by []float64, times float64) *table.Table) ([]float64, error) {
	const margin = 16 // steps on either side
	steps := slices.Repeat([]float64{spread / 100}, n)
	for range 6 {
		sides := make([]int, n) // on which the formula is defined
		for _, times := range []float64{-margin, margin} {
			queries, err := m.Recipe.Queries(ctx, moved(steps, times))
			if err != nil {
				return nil, err
			}
			for i := range queries.Len() {
				sides[queries.TableRow(i)]++
			}
		}
		if slices.Min(sides) == 2 {
			break
		}
		for i := range steps {
			if sides[i] < 2 {
				steps[i] /= margin
			}
		}
	}
	return steps, nil
}

func (m *Model) effectsIn(ctx context.Context, c cell, plan comparison, q Question) ([]AverageEffect, error) {
	s, names, err := m.scenarios(ctx, c, plan)
	if err != nil {
		return nil, err
	}
	exact, err := m.exactAverages(ctx, s)
	if err != nil {
		return nil, err
	}
	if plan.how == ratio && !(floats.Min(exact) > 0) {
		return nil, spec.Errorf("--compare ratio needs positive means, and one is %.4g", floats.Min(exact))
	}
	averages, err := m.drawAverages(ctx, s, m.jointRows(), posterior.Sampling{Draws: effectDraws, Seed: q.Seed})
	if err != nil {
		return nil, err
	}
	drawn := make([]float64, len(exact))
	for j := range drawn {
		drawn[j] = stat.Mean(averages.of(func(a []float64) float64 { return a[j] }), nil)
	}
	var effects []AverageEffect
	k, classes := m.responses(), m.Recipe.Classes()
	for class := range k {
		for j, name := range names {
			measure := plan.measure(j*k+class, class)
			if j == 0 && plan.how != none {
				continue
			}
			if k > 1 {
				name = classes[class] + ":" + name
			}
			// The draws give the shape. They are moved to the exact means, by a factor if they must stay positive.
			draws := averages.of(measure)
			if plan.how == ratio || plan.how == none && m.traits.Link != site.IdentityLink {
				floats.Scale(measure(exact)/measure(drawn), draws)
			} else {
				floats.AddConst(measure(exact)-measure(drawn), draws)
			}
			if plan.how == none && m.traits.Classes > 0 {
				simd.Clamp(draws, draws, 0, 1)
			}
			e := AverageEffect{Name: name, By: c.by}
			e.Mean, e.SD = stat.MeanStdDev(draws, nil)
			e.Lower, _, e.Upper = interval(draws, q.Level)
			e.ProbabilityPositive = 1 - stat.CDF(0, stat.Empirical, draws, nil)
			if plan.how == ratio {
				e.ProbabilityPositive = 1 - stat.CDF(1, stat.Empirical, draws, nil)
			}
			if !isFinite(e.Mean + e.SD) {
				return nil, &table.Error{Column: plan.name, Cause: "the effect is too large for a number"}
			}
			effects = append(effects, e)
		}
	}
	return effects, nil
}

// measure returns the function that compares one average with its baseline.
func (c comparison) measure(at, baseline int) func(averages []float64) float64 {
	switch c.how {
	case difference:
		return func(a []float64) float64 { return a[at] - a[baseline] }
	case ratio:
		return func(a []float64) float64 { return a[at] / a[baseline] }
	}
	return func(a []float64) float64 { return a[at] }
}
