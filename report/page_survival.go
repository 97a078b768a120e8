package report

import (
	"fmt"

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
	return figure{Chart: c, Title: "Survival against Kaplan-Meier", Caption: "The rows are in thirds by predicted risk. " +
		"Each line is the model's mean curve for one third, and its dots are the Kaplan-Meier estimate, which should follow it."}
}
