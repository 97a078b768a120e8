package model

import (
	"cmp"
	"context"
	"slices"

	"github.com/vgauss/vgauss/internal/cost"
	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/formula"
	"github.com/vgauss/vgauss/internal/modelfile"
	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/internal/solve"
	"github.com/vgauss/vgauss/internal/spec"
	"github.com/vgauss/vgauss/site"
)

// The values of [Options.Intervals]. The empty one is the first.
const (
	AutoIntervals   = "auto"
	ModelIntervals  = "model"
	RobustIntervals = "robust"
)

// IntervalNames lists them.
func IntervalNames() []string { return []string{AutoIntervals, ModelIntervals, RobustIntervals} }

// robustness says whether a model's intervals use the sandwich.
type robustness struct {
	choice   string
	sandwich solve.Stretch // empty if they do not
	note     string
}

// IsRobust reports whether the intervals come from the data's own spread.
func (p *Conditional) IsRobust() bool { return p.robust.sandwich.Factors != nil }

// settleIntervals measures the sandwich at a fit, and keeps it if it is called for. If the posterior is a corrected
// mixture, only what exceeds that counts.
func (m *model) settleIntervals(ctx context.Context, source rows.Source, q *solve.Posterior, corrected ...solve.Node) error {
	choice, traits := cmp.Or(m.robust.choice, AutoIntervals), q.Site.Traits()
	m.robust = robustness{choice: choice}
	always := choice == RobustIntervals || traits.Quantile || m.Weighting == rows.Sampled
	noiseIsGiven := traits.Scaled && q.Site.NumFree() == 0
	if choice == ModelIntervals || !always && (noiseIsGiven || m.IsWide() || m.Features > 0 || traits.Hazard) {
		return nil
	}
	var groupings []solve.Span
	outermost := slices.SortedStableFunc(slices.Values(m.Groupings), func(a, b formula.Grouping) int { return len(a.Levels) - len(b.Levels) })
	outermost = slices.DeleteFunc(outermost, func(g formula.Grouping) bool { return g.Whole })
	for _, g := range outermost {
		groupings = append(groupings, solve.Span{First: g.First, Levels: len(g.Levels), Effects: len(g.Effects)})
	}
	var sandwich *solve.Sandwich
	if columns := m.sandwichColumns(source, always); columns != nil && q.Exact && !m.IsWide() && q.Stretch.Factors == nil {
		var err error
		problem := m.held(source, q)
		problem.Weight = m.Target.Weight
		if sandwich, err = solve.NewSandwich(ctx, problem, q, columns, groupings, always); err != nil {
			return err
		}
	}
	if sandwich != nil && corrected != nil {
		m.robust.sandwich = sandwich.Excess(ctx, corrected, always)
	} else if sandwich != nil && (always || sandwich.IsClearlyWider()) {
		m.robust.sandwich = sandwich.Stretch(ctx)
	}
	return cmp.Or(ctx.Err(), m.explainIntervals(q.Site, always, outermost))
}

// explainIntervals notes a sandwich that was not asked for, or one that is needed and missing.
func (m *model) explainIntervals(likelihood site.Site, always bool, outermost []formula.Grouping) error {
	const needs = "the full covariance, and two rows for each of at most a few thousand coefficients"
	switch has := m.robust.sandwich.Factors != nil; {
	case !has && m.robust.choice == RobustIntervals:
		return spec.Errorf("--intervals robust needs %s", needs)
	case !has && always:
		m.robust.note = "these intervals are likely too narrow, but the sandwich that would mend them needs " + needs
	case has && !always && len(outermost) > 0:
		m.robust.note = "the groups of " + formula.Quote(outermost[0].Name) + " differ more than the model allows, so the intervals use " +
			"their own spread (a clustered sandwich); a slope for each group, as in (1 + x | g), may fit"
	case has && !always:
		m.robust.note = "the rows vary more than the likelihood allows, so the intervals use their own spread (the sandwich); " + m.remedy(likelihood)
	}
	return nil
}

// sandwichColumns returns those that the sandwich can afford to cover: all but the groups', or else only the numbers.
// A check that was not asked for may cost a small share of the budget, or about what a few dense evaluations do.
func (m *model) sandwichColumns(source rows.Source, needed bool) []int {
	var all, numbers []int
	for j := range m.FirstGroup() {
		if all = append(all, j); j < len(m.Fixed) && !m.Fixed[j].Indicator && m.Fixed[j].Name != formula.Intercept {
			numbers = append(numbers, j)
		}
	}
	all, numbers = append(all, m.furtherColumns()...), append(numbers, m.furtherColumns()...)
	n, d := source.Dims()
	outputs, allowance := float64(site.Predictors(m.Likelihood)), cost.Budget/10
	if needed {
		allowance = 60 * cost.Budget
	}
	for _, columns := range [][]int{all, numbers} {
		const eigen = 100 // times r³
		r, isDense := outputs*float64(len(columns)), len(numbers) >= len(columns)/2
		rowWork, rest := 2*float64(n)*r*r, eigen*r*r*r+cost.Lookup*r*outputs*float64(d)
		if (rowWork < allowance || isDense) && rest < max(allowance, 2*rowWork) && 64*r*outputs*float64(d) < cost.Machine().Memory {
			return columns
		}
	}
	return nil
}

// remedy names what may fit where a likelihood does not.
func (m *model) remedy(s site.Site) string {
	switch traits := s.Traits(); {
	case s.Name() == "poisson":
		return "--likelihood negative_binomial may fit"
	case traits.Target == site.Binary && m.Classes == nil:
		return "the trials of a row are not independent, which --likelihood beta_binomial may fit"
	case traits.Scaled && !traits.Quadratic:
		return "the noise is unequal, or has other tails than this likelihood: student_t or gaussian may fit"
	case traits.Scaled:
		return "the noise is unequal or a term is missing: a formula for it, as in '; scale ~ x', or --likelihood gamma may fit"
	}
	return "an interaction or a curved term may be missing"
}

// placed returns the same for a layout of so many columns, in which the present ones have the given places.
func (r robustness) placed(places []int32, columns int) robustness {
	before := r.sandwich.Directions
	r.sandwich.Directions = dense.New(before.Rows, before.Cols/len(places)*columns)
	for k := range before.Rows {
		for j, value := range before.Row(k) {
			r.sandwich.Directions.Set(k, j/len(places)*columns+int(places[j%len(places)]), value)
		}
	}
	return r
}

func (r robustness) store(b *modelfile.Bundle) {
	b.PutValue("words", [2]string{r.choice, r.note})
	if r.sandwich.Factors != nil {
		b.PutFloats("factors", r.sandwich.Factors)
		b.PutMatrix("directions", r.sandwich.Directions)
	}
}

// restoreRobustness reads that of so many coefficients. A file that has none is from before there was a choice.
func restoreRobustness(b *modelfile.Bundle, coefficients int) robustness {
	words := [2]string{ModelIntervals}
	if b.Has("words") {
		b.Value("words", &words)
	}
	r := robustness{choice: words[0], note: words[1]}
	if b.Has("factors") {
		factors := b.Floats("factors", modelfile.Any)
		directions := b.Matrix("directions", len(factors), coefficients)
		if b.Require(b.Err() == nil && !slices.ContainsFunc(factors, func(v float64) bool { return !(v > 0) }), "its sandwich is damaged") {
			r.sandwich = solve.Stretch{Directions: directions, Factors: factors}
		}
	}
	return r
}
