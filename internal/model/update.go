package model

import (
	"context"
	"slices"

	"github.com/vgauss/vgauss/internal/covar"
	"github.com/vgauss/vgauss/internal/formula"
	"github.com/vgauss/vgauss/internal/posterior"
	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/internal/solve"
	"github.com/vgauss/vgauss/internal/term"
)

// Update implements [posterior.Conditional]. The earlier rows are not needed if the posterior is exactly Gaussian.
func (p *Conditional) Update(ctx context.Context, more posterior.Addition) (posterior.Conditional, error) {
	description := p.Model
	description.Layout = more.Recipe.Layout()
	m := newModel(description, p.form)
	if err := checkColumns(more.Added, m.Layout); err != nil {
		return nil, err
	}
	var q *solve.Posterior
	err, places := posterior.ErrNeedPrevious, placesIn(m.Layout, p.Layout)
	if more.Previous != nil {
		q, err = m.refit(ctx, p, places, more)
	} else if p.IsExact() {
		q, err = m.condition(ctx, p, places, more.Added)
	}
	if err != nil {
		return nil, err
	}
	q.Priors, q.Theta = p.q.Priors, p.q.Theta // these remember what was once learned
	if !q.Site.Traits().Hazard {              // whose baseline follows the rows
		q.Site = p.q.Site
	}
	if m.robust = p.robust.placed(places, m.Columns); more.Mode != nil {
		m.robust = more.Mode.(*Conditional).robust
	} else if more.Previous != nil {
		if err := m.settleIntervals(ctx, rows.Join(more.Previous, more.Added), q); err != nil {
			return nil, err
		}
	}
	next := m.conditional(q)
	if more.Previous != nil && p.cutSpread.Rows > 0 {
		next.cutSpread, err = measureCuts(ctx, rows.Join(more.Previous, more.Added), q)
	}
	if next.describe(false); more.Previous != nil && err == nil {
		err = m.NoteOutcomes(ctx, &next.report, rows.Join(more.Previous, more.Added), q)
	}
	return next, err
}

// placesIn returns the column of a layout that each column of an earlier one, with the same or fewer groups, has become.
func placesIn(later, earlier *formula.Layout) []int32 {
	places := make([]int32, 0, earlier.Columns)
	for j := range len(earlier.Fixed) + earlier.Features {
		places = append(places, int32(j))
	}
	for k, s := range earlier.Smooths {
		for j := range s.Columns {
			places = append(places, int32(later.Smooths[k].First+j))
		}
	}
	for k, g := range earlier.Groupings {
		wider, level := later.Groupings[k], 0
		for _, name := range g.Levels {
			level += slices.Index(wider.Levels[level:], name)
			for effect := range g.Effects {
				places = append(places, int32(wider.First+level*len(g.Effects)+effect))
			}
			level++
		}
	}
	return places
}

// condition takes the earlier posterior as the prior of the added rows. New groups have their own, and new
// places theirs given the earlier ones.
func (m *model) condition(ctx context.Context, p *Conditional, places []int32, added rows.Source) (*solve.Posterior, error) {
	earlier := p.q
	before, after := p.held(added, earlier).Gaussians, m.held(added, earlier).Gaussians
	prior, ok := earlier.AsPrior(ctx, places, slices.DeleteFunc(slices.Clone(after), func(g solve.Gaussian) bool {
		_, isProcess := g.Structure.(term.Process)
		return isProcess
	}), m.Columns)
	for k, t := range m.gaussians {
		if later, is := t.(term.Process); is && later.Columns().Columns > p.gaussians[k].(term.Process).Columns().Columns {
			ok = ok && prior.Extend(places, before[k], after[k])
		}
	}
	if !ok {
		return nil, posterior.ErrNeedPrevious
	}
	problem := solve.Problem{Source: added, Split: m.Split, Site: earlier.Site.Fixed(), Gaussians: []solve.Gaussian{prior}}
	options := m.options(covar.Full{}, earlier.Method)
	if len(places) == m.Columns {
		options.Start = earlier
	}
	q, err := solve.Fit(ctx, problem, options)
	if err != nil {
		return nil, err
	}
	q.Report.LogEvidence += earlier.Report.LogEvidence
	return q, nil
}

// refit fits all the rows, starting from the earlier posterior.
func (m *model) refit(ctx context.Context, p *Conditional, places []int32, more posterior.Addition) (*solve.Posterior, error) {
	earlier := p.q
	if err := checkColumns(more.Previous, m.Layout); err != nil {
		return nil, err
	}
	options := m.options(m.form, earlier.Method)
	if m.form == nil || len(places) < m.Columns {
		options.Form, options.IndependentClasses = earlier.Form(m.Columns)
	}
	options.Check = earlier.Missed != nil
	options.Start = m.startFrom(ctx, p, places, more)
	return solve.Fit(ctx, m.held(rows.Join(more.Previous, more.Added), earlier), options)
}

// startFrom goes most of the way to the new posterior by reading only the added rows, where that costs less than a
// pass over the earlier ones. With new groups, it keeps only the earlier mean.
func (m *model) startFrom(ctx context.Context, p *Conditional, places []int32, more posterior.Addition) *solve.Posterior {
	const rowsPerPass = 8 // the earlier rows that pay for each added row or coefficient
	earlier := p.q
	before, d := more.Previous.Dims()
	after, _ := more.Added.Dims()
	outputs := len(earlier.Mean) / len(places)
	if earlier.Exact && outputs == 1 && rowsPerPass*(after+d) < before {
		if q, err := m.condition(ctx, p, places, more.Added); err == nil {
			return q
		}
	}
	if len(places) == d {
		return earlier
	}
	start := &solve.Posterior{Mean: make([]float64, outputs*d)}
	for j, mean := range earlier.Mean {
		start.Mean[j/len(places)*d+int(places[j%len(places)])] = mean
	}
	return start
}
