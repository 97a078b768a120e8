package report

import (
	"cmp"
	"fmt"
	"math"

	"github.com/vgauss/vgauss/report/internal/chart"
)

// survival sets each third of the rows' predicted curve against its Kaplan-Meier estimate.
func (p *Page) survival() figure {
	var times [][]float64
	for _, curve := range p.Assessment.Survival {
		times = append(times, curve.Times)
	}
	c := &chart.Chart{X: chart.Linear(p.Summary.Target, chart.Extent(times...)), Y: chart.Linear("share surviving", chart.Range{Min: 0, Max: 1})}
	for k, curve := range p.Assessment.Survival {
		c.Dots(fmt.Sprint("tint c", k), curve.Times, curve.KaplanMeier, len(curve.Times))
		c.Line(fmt.Sprint("line c", k), curve.Times, curve.Predicted)
	}
	key := []keyEntry{{"c0", "highest risk"}, {"c1", "middle"}, {"c2", "lowest risk"}}
	return figure{Chart: c, Key: key, Title: "Survival against Kaplan-Meier", Caption: "The rows are in thirds by predicted risk. " +
		"Each line is the model's mean curve for one third, and its dots are the Kaplan-Meier estimate, which should follow it."}
}

// orderSkill judges a censored target by the pairs of rows whose order is known, among at most a few thousand.
func (p *Page) orderSkill() finding {
	const mostRows = 3000
	rows, agreed, pairs := p.Assessment.Sample, 0.0, 0.0
	stride := 1 + len(rows)/mostRows
	for i := 0; i < len(rows); i += stride {
		for j, end := 0, max(rows[i].Observed, rows[i].Limit); j < len(rows); j += stride {
			if first, later := &rows[i], &rows[j]; end < min(later.Observed, later.Limit) && later.Entry < end {
				weight := first.Weight * later.Weight
				agreed, pairs = agreed+weight*float64(1+cmp.Compare(later.Predicted, first.Predicted))/2, pairs+weight
			}
		}
	}
	if pairs == 0 {
		return found(unknown, "These rows cannot show whether it ranks them well.", "Censoring hides the order of every pair.")
	}
	lead, text := fmt.Sprintf("It puts %s of pairs of rows in the right order.", share(agreed/pairs)), "Chance would get 50%, of those whose order is known."
	if agreed/pairs < 0.55 {
		return finding{Grade: caution, Lead: "It hardly tells the rows apart.", Text: lead + " " + text}
	}
	return finding{Grade: good, Lead: lead, Text: text}
}

// recorded words what is known of a row's target.
func recorded(c checkedRow) string {
	show := func(v float64) string { return figures(significant(v, 6)) }
	switch {
	case c.Limit == c.Observed:
		return show(c.Observed)
	case math.IsInf(c.Limit, 1):
		return "above " + show(c.Observed)
	case math.IsInf(c.Limit, -1):
		return "below " + show(c.Observed)
	}
	return show(c.Observed) + " to " + show(c.Limit)
}
