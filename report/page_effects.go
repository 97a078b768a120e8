package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/vgauss/vgauss"
	"github.com/vgauss/vgauss/report/internal/chart"
	"github.com/vgauss/vgauss/site"
)

// colours is the number of classes that the style sheet can tell apart.
const colours = 6

// classifies reports whether each target is one class, not a number or a share of trials.
func (p *Page) classifies() bool {
	return p.classes != nil && !slices.ContainsFunc(p.Assessment.Sample, func(c vgauss.CheckedRow) bool { return c.Trials != 1 })
}

func (p *Page) manyClasses() bool { return p.classes != nil && p.traits.Target != site.Binary }

// classWeights returns the weight of the sample's rows in each class.
func (p *Page) classWeights() []float64 {
	weights := make([]float64, len(p.classes))
	for _, c := range p.Assessment.Sample {
		weights[int(c.Observed)] += c.Weight
	}
	return weights
}

// commonClasses returns the n commonest classes, in their own order.
func (p *Page) commonClasses(n int) []int {
	weights, classes := p.classWeights(), make([]int, len(p.classes))
	for k := range classes {
		classes[k] = k
	}
	slices.SortStableFunc(classes, func(a, b int) int { return cmp.Compare(weights[b], weights[a]) })
	return slices.Sorted(slices.Values(classes[:min(n, len(classes))]))
}

func (p *Page) classKey(classes []int) (key []keyEntry) {
	for k, class := range classes {
		key = append(key, keyEntry{fmt.Sprint("c", k), p.classes[class]})
	}
	return key
}

// omittedClasses says so if there are more classes than are shown.
func (p *Page) omittedClasses(lead string, shown int) string {
	return when(len(p.classes) > shown, fmt.Sprintf("%s the commonest %d of %s classes.", lead, shown, grouped(len(p.classes))))
}

func (p *Page) effectsText() string {
	a := p.Assessment
	text := fmt.Sprintf("The prediction when the input is set to each value, averaged over a sample of the rows, with its %s credible band. ", percent(p.Summary.Level))
	if len(p.Summary.GroupEffects) > 0 {
		text += "Each row keeps its own group. "
	}
	switch {
	case p.traits.Censored:
	case p.traits.Link == site.IdentityLink:
		text += "Each dot is one row: the curve plus its residual"
	case p.classes != nil:
		text += "Each dot is a run of neighbouring rows: the curve plus their average residual"
	default:
		text += "Each dot is a run of neighbouring rows: the curve times their ratio of observed to predicted"
	}
	if !p.traits.Censored {
		text += ", so dots follow the curve if the model is right. "
	}
	if a.Inputs > len(a.Effects) {
		text += fmt.Sprintf("These are the most relevant %d of %s inputs, in order. ", len(a.Effects), grouped(a.Inputs))
	} else if len(a.Effects) > 1 {
		text += "The most relevant input comes first. "
	}
	return text + p.omittedClasses("Curves are for", colours)
}

// turns counts the peaks and troughs of a curve.
func turns(y []float64) (count int) {
	for i := 2; i < len(y); i++ {
		if (y[i]-y[i-1])*(y[i-1]-y[i-2]) < 0 {
			count++
		}
	}
	return count
}

func (p *Page) effects() section {
	effects := p.Assessment.Effects
	s := section{ID: "effects", Title: "Effects", Small: len(effects) > 2 && len(effects) != 4}
	s.Text = p.effectsText()
	curves := []int{0}
	if p.manyClasses() {
		curves = p.commonClasses(colours)
		s.Key = p.classKey(curves)
	}
	axis := p.effectAxis()
	for _, e := range effects {
		draw := p.curveFigure
		if e.Levels != nil {
			draw = p.levelFigure
		}
		f := draw(e, curves, axis, max(2000/len(effects), 400))
		f.Title, f.Wide = e.Input, len(effects) == 1 || len(e.X) > 200 && turns(e.Curves[0].Centre) > 20
		f.Warning = when(e.Misfit, "The rows stray from the fit along this input.")
		f.Caption = when(e.Interacts, "Its effect depends on the other inputs, so the average hides much of it."+when(e.Levels == nil && e.Curves[0].Rows != nil, " Thin lines are single rows.")) +
			when(e.OmittedLevels > 0, fmt.Sprintf(" These are the commonest %d of %s levels.", len(e.Levels), grouped(len(e.Levels)+e.OmittedLevels)))
		s.Figures = append(s.Figures, f)
	}
	return s
}

// effectAxis returns the axis of the target, which all effects share so that they compare.
func (p *Page) effectAxis() chart.Axis {
	switch {
	case p.manyClasses() || p.classes != nil && p.Summary.Positive == "":
		return chart.Share("probability")
	case p.classes != nil:
		return chart.Share("probability of " + p.Summary.Positive)
	}
	var values []float64
	for _, e := range p.Assessment.Effects {
		curve := e.Curves[0]
		data := slices.Sorted(slices.Values(curve.DataY))
		wild := len(data) / 500
		values = slices.Concat(values, curve.Lower, curve.Upper, slices.Concat(curve.Rows...), data[wild:len(data)-wild])
	}
	if p.traits.Link == site.LogLink {
		return chart.Log(when(p.traits.Censored && p.traits.Indirect, "median ")+p.Summary.Target, chart.Extent(slices.DeleteFunc(values, func(v float64) bool { return v == 0 })), 0)
	}
	return chart.Linear(p.Summary.Target, chart.Extent(values))
}

// dataClass returns the style of the data of the kth curve.
func (p *Page) dataClass(k int) string {
	switch {
	case p.manyClasses():
		return fmt.Sprint("tint c", k)
	case p.traits.Link == site.IdentityLink:
		return "dot"
	}
	return "average"
}

func (p *Page) curveFigure(e vgauss.Effect, curves []int, y chart.Axis, mostDots int) figure {
	c := &chart.Chart{X: chart.Linear("", chart.Extent(e.X)), Y: y}
	if e.Time {
		c.X = chart.Dates("", chart.Extent(e.X))
	}
	for k, class := range curves {
		curve := e.Curves[class]
		c.Dots(p.dataClass(k), curve.DataX, curve.DataY, mostDots)
		for _, row := range curve.Rows {
			c.Line(fmt.Sprint("single c", k), e.X, row)
		}
		c.Band(fmt.Sprint("band c", k), e.X, curve.Lower, curve.Upper)
		c.Line(fmt.Sprint("line c", k), e.X, curve.Centre)
	}
	return figure{Chart: c}
}

func (p *Page) levelFigure(e vgauss.Effect, curves []int, x chart.Axis, mostDots int) figure {
	f := lined(x, e.Levels)
	for k, class := range curves {
		curve, shift := e.Curves[class], 0.7*((float64(k)+0.5)/float64(len(curves))-0.5)
		lines := slices.Clone(curve.DataX)
		for i := range lines {
			if lines[i] += shift; p.traits.Link == site.IdentityLink {
				lines[i] += 0.6 * (math.Mod(float64(i)*math.Phi, 1) - 0.5)
			}
		}
		f.Dots(p.dataClass(k), curve.DataY, lines, mostDots)
		for i, line := range e.X {
			f.interval(fmt.Sprint("c", k), line+shift, curve.Lower[i], curve.Centre[i], curve.Upper[i])
		}
	}
	return f
}
