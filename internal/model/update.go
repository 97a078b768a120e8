package model

import (
	"context"
	"slices"

	"github.com/vgauss/vgauss/internal/covar"
	"github.com/vgauss/vgauss/internal/formula"
	"github.com/vgauss/vgauss/internal/posterior"
	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/internal/solve"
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
		q, err = m.refit(ctx, p.q, places, more)
	} else if p.IsExact() {
		q, err = m.condition(ctx, p.q, places, more.Added)
	}
	if err != nil {
		return nil, err
	}
	q.Site, q.Priors, q.Theta = p.q.Site, p.q.Priors, p.q.Theta // these remember what was once learned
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
	for len(places) < earlier.Columns && (len(earlier.Groupings) == 0 || len(places) < earlier.Groupings[0].First) {
		places = append(places, int32(len(places)))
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

// condition takes the earlier posterior as the prior of the added rows. New groups have their own.
func (m *model) condition(ctx context.Context, earlier *solve.Posterior, places []int32, added rows.Source) (*solve.Posterior, error) {
	prior, ok := earlier.AsPrior(ctx, places, m.held(added, earlier).Gaussians, m.Columns)
	if !ok {
		return nil, posterior.ErrNeedPrevious
	}
	problem := solve.Problem{Source: added, Site: earlier.Site.Fixed(), Gaussians: []solve.Gaussian{prior}}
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
func (m *model) refit(ctx context.Context, earlier *solve.Posterior, places []int32, more posterior.Addition) (*solve.Posterior, error) {
	if err := checkColumns(more.Previous, m.Layout); err != nil {
		return nil, err
	}
	options := m.options(m.form, earlier.Method)
	if m.form == nil || len(places) < m.Columns {
		options.Form, options.IndependentClasses = earlier.Form(m.Columns)
	}
	options.Start = m.startFrom(ctx, earlier, places, more)
	return solve.Fit(ctx, m.held(rows.Join(more.Previous, more.Added), earlier), options)
}

// startFrom goes most of the way to the new posterior by reading only the added rows, where that costs less than a
// pass over the earlier ones. With new groups, it keeps only the earlier mean.
func (m *model) startFrom(ctx context.Context, earlier *solve.Posterior, places []int32, more posterior.Addition) *solve.Posterior {
	const rowsPerPass = 8 // the earlier rows that pay for each added row or coefficient
	before, d := more.Previous.Dims()
	after, _ := more.Added.Dims()
	outputs := len(earlier.Mean) / len(places)
	if earlier.Exact && outputs == 1 && rowsPerPass*(after+d) < before {
		if q, err := m.condition(ctx, earlier, places, more.Added); err == nil {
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
