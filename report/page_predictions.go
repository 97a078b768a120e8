package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/floats"

	"github.com/vgauss/vgauss"
	"github.com/vgauss/vgauss/report/internal/chart"
	"github.com/vgauss/vgauss/site"
)

type checkedRow = vgauss.CheckedRow

func predicted(c checkedRow) float64 { return c.Predicted }
func observed(c checkedRow) float64  { return c.Observed }

func (p *Page) predictions() section {
	s := section{ID: "predictions", Title: "Predictions against the data"}
	switch {
	case len(p.Assessment.Sample) == 0:
	case p.traits.Censored: // what is recorded of a censored row is no target to plot
		s.Figures = []figure{p.pitHistogram(), p.residuals()}
		if p.Assessment.Survival != nil {
			s.Figures = slices.Insert(s.Figures, 0, p.survival())
		}
	case !p.classifies():
		s.Figures = []figure{p.againstObserved()}
		if !math.IsNaN(p.Assessment.Sample[0].PIT) {
			s.Figures = append(s.Figures, p.pitHistogram(), p.residuals())
		}
	case p.manyClasses():
		s.Figures, s.Tables = []figure{p.reliability(), p.classResiduals()}, []listing{p.confusion()}
		s.Text = p.omittedClasses("The table shows", confusedClasses)
	default:
		s.Figures = []figure{p.separation(), p.reliability(), p.classResiduals()}
	}
	if p.traits.Quantile {
		s.Text = "This model claims only a quantile. The calibration, the outliers and the chances below rest on its working " +
			"likelihood, which need not describe the noise."
	}
	if len(s.Figures) == 3 {
		s.Figures[2].Wide = true
	}
	return s
}

// outlierTail is the tail probability that half a row would pass by chance (Chauvenet's rule).
func (p *Page) outlierTail() float64 { return min(0.5/float64(p.Assessment.Rows), 0.01) }

// outliers returns the rows known to lie beyond that, the most surprising first.
func (p *Page) outliers() []checkedRow {
	return slices.DeleteFunc(p.knownRows(), func(c checkedRow) bool { return !(c.Tail < p.outlierTail()) })
}

// knownRows returns the surprising rows, and then the rest of the sample.
func (p *Page) knownRows() []checkedRow {
	a := p.Assessment
	others := slices.DeleteFunc(slices.Clone(a.Sample), func(c checkedRow) bool {
		return slices.ContainsFunc(a.Surprising, func(s checkedRow) bool { return s.Row == c.Row })
	})
	return slices.Concat(a.Surprising, others)
}

// scatter draws the sample with its outliers marked, between axes made for the values.
func (p *Page) scatter(x, y func(checkedRow) float64, axes func(x, y []float64) *chart.Chart) *chart.Chart {
	outliers := p.outliers()
	all := slices.Concat(p.Assessment.Sample, outliers)
	c := axes(each(all, x), each(all, y))
	c.Dots("dot", each(p.Assessment.Sample, x), each(p.Assessment.Sample, y), 3000)
	c.Dots("outlier", each(outliers, x), each(outliers, y), 300)
	for _, row := range outliers[:min(len(outliers), 5)] {
		c.Label(x(row), y(row), "row "+strconv.Itoa(row.Row))
	}
	return c
}

// targetAxis returns an axis for targets or their predictions.
func (p *Page) targetAxis(title string, r chart.Range) chart.Axis {
	switch p.traits.Target {
	case site.Count:
		return chart.Log(title, r, 1)
	case site.Positive:
		return chart.Log(title, r, 0)
	}
	return chart.Linear(title, r)
}

func (p *Page) againstObserved() figure {
	c := p.scatter(predicted, observed, func(x, y []float64) *chart.Chart {
		r := chart.Extent(x, y)
		c := &chart.Chart{X: p.targetAxis("predicted", r), Y: p.targetAxis("observed "+when(p.classes != nil, "share of ")+p.Summary.Target, r)}
		c.Line("guide", []float64{r.Min, r.Max}, []float64{r.Min, r.Max})
		return c
	})
	return figure{Chart: c, Title: "Predicted against observed", Caption: "Perfect predictions would lie on the line."}
}

func (p *Page) residuals() figure {
	c := p.scatter(predicted, checkedRow.NormalScore, func(x, y []float64) *chart.Chart {
		reach := chart.Extent(y, []float64{-3, 3})
		c := &chart.Chart{X: p.targetAxis("predicted", chart.Extent(x)), Y: chart.Linear("residual, as a normal score", reach)}
		c.Across("guide", 0)
		return c
	})
	return figure{Chart: c, Title: "Residuals", Caption: "If the model is right they form a level band, with 95% between −2 and 2. " +
		"A curve means a missing term, and a funnel means noise that changes. Outliers are red."}
}

func (p *Page) classResiduals() figure {
	const least = 1e-12
	row := func(c checkedRow) float64 { return float64(c.Row) }
	c := p.scatter(row, func(c checkedRow) float64 { return max(c.Tail, least) }, func(x, y []float64) *chart.Chart {
		reach := chart.Extent(y, []float64{0.02, 1})
		return &chart.Chart{X: chart.Linear("row", chart.Extent(x)), Y: chart.Log("probability given to the true class", reach, 0)}
	})
	return figure{Chart: c, Title: "Residuals", Caption: "The lower a row, the more its class surprised the model. Outliers are red."}
}

func (p *Page) pitHistogram() figure {
	heights, noise := p.pitBins()
	c := &chart.Chart{
		X: chart.Share("where the target fell in its predicted distribution"),
		Y: chart.Linear("rows, against the number expected", chart.Extent(heights, []float64{0, 1.5, 1 + 2*noise})),
	}
	c.Box("zone", chart.Range{Max: 1}, chart.Range{Min: max(1-2*noise, 0), Max: 1 + 2*noise})
	width := 1 / float64(len(heights))
	for k, height := range heights {
		c.Box("column c0", chart.Range{Min: (float64(k) + 0.06) * width, Max: (float64(k) + 0.94) * width}, chart.Range{Max: height})
	}
	c.Across("guide", 1)
	return figure{Chart: c, Title: "Calibration", Caption: "Honest predictions give level bars, mostly ending in the grey zone. " +
		"High ends mean that intervals are too narrow, and a hump that they are too wide."}
}

func (p *Page) reliability() figure {
	c := &chart.Chart{X: chart.Share("predicted probability"), Y: chart.Share("how often it happened")}
	if p.manyClasses() {
		c.X.Title = "probability of the likeliest class"
	}
	c.Line("guide", []float64{0, 1}, []float64{0, 1})
	for _, b := range p.reliabilityBins() {
		x := []float64{b.predicted}
		lower, upper := b.interval()
		c.Segments("interval c0", x, []float64{lower}, x, []float64{upper})
		c.Dots("point c0", x, []float64{b.observed}, 1)
	}
	return figure{Chart: c, Title: "Calibration", Caption: "Rows in groups of like probability, with 95% intervals. Honest probabilities lie on the line."}
}

// separation draws the predicted probabilities of the rows of each of two classes.
func (p *Page) separation() figure {
	const bins = 20
	counts := [2][]float64{make([]float64, bins), make([]float64, bins)}
	for _, c := range p.Assessment.Sample {
		counts[int(c.Observed)][min(int(c.Predicted*bins), bins-1)] += c.Weight
	}
	c := &chart.Chart{X: chart.Share("predicted probability of " + p.classes[1]), Y: chart.Linear("rows", chart.Extent(counts[0], counts[1], []float64{0}))}
	key := []keyEntry{{"c1", p.classes[0]}, {"c0", p.classes[1]}}
	for class, entry := range key {
		var x, y []float64
		for k, count := range counts[class] {
			x, y = append(x, float64(k)/bins, float64(k+1)/bins), append(y, count, count)
		}
		c.Band("band "+entry.Class, x, make([]float64, len(x)), y)
		c.Line("line "+entry.Class, x, y)
	}
	return figure{Chart: c, Title: "Predicted against observed", Key: key, Caption: "The less the two overlap, the better the model tells the classes apart."}
}

const confusedClasses = 10

// confusion counts the rows of the commonest classes by their predicted class.
func (p *Page) confusion() listing {
	shown, totals := p.commonClasses(confusedClasses), p.classWeights()
	l := listing{Heading: []string{"observed ↓  predicted →"}}
	for _, class := range shown {
		l.Heading = append(l.Heading, p.classes[class])
		counts := make([]float64, len(p.classes))
		for _, c := range p.Assessment.Sample {
			if int(c.Observed) == class {
				counts[int(c.Predicted)] += c.Weight
			}
		}
		row := []entry{{Text: p.classes[class]}}
		for _, k := range shown {
			row = append(row, entry{Text: grouped(int(math.Round(counts[k])))})
			if counts[k] > 0 {
				row[len(row)-1].Shade = int(math.Ceil(40 * counts[k] / totals[class]))
			}
		}
		l.Rows = append(l.Rows, row)
	}
	return l
}

func (p *Page) surprises() section {
	a := p.Assessment
	l := listing{Heading: []string{"row", "observed", "predicted", "chance"}}
	s := section{ID: "surprises", Title: "Most surprising rows", Text: "Rows count from 1, without the header. " +
		"The chance is that of a target at least this far out. Check these rows for mistakes."}
	if p.classifies() {
		s.Text = "Rows count from 1, without the header. The chance is the probability that the model gave to the observed class."
	}
	// A low density may only mean a wide prediction, so the rows are ranked by the chance that is shown.
	ranked := p.knownRows()
	if len(a.Surprising) > 0 && !math.IsNaN(a.Surprising[0].Tail) {
		slices.SortStableFunc(ranked, func(a, b checkedRow) int { return cmp.Compare(a.Tail, b.Tail) })
	}
	for _, c := range ranked[:min(len(a.Surprising), 3+a.Rows/10)] {
		seen, expected := recorded(c), figures(rounded(c.Predicted, math.Abs(c.Observed-c.Predicted)))
		if p.classifies() {
			seen, expected = p.classes[int(c.Observed)], p.classes[floats.MaxIdx(probabilities(c))]
		}
		l.add(strconv.Itoa(c.Row), seen, expected, chance(c.Tail))
	}
	if l.Rows != nil {
		s.Tables = []listing{l}
	}
	return s
}

// probabilities returns those of every class of a row.
func probabilities(c checkedRow) []float64 {
	if c.Probabilities == nil {
		return []float64{1 - c.Predicted, c.Predicted}
	}
	return c.Probabilities
}

func chance(probability float64) string {
	switch {
	case math.IsNaN(probability):
		return "unknown"
	case probability < 1e-9:
		return "under 1 in a billion"
	case probability > 0.2:
		return share(probability)
	}
	odds, _ := strconv.ParseFloat(fmt.Sprintf("%.2g", 1/probability), 64)
	return "1 in " + grouped(int(math.Round(odds)))
}
