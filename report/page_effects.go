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

func (p *Page) effects() section {
	effects := p.Assessment.Effects
	s := section{ID: "effects", Title: "Effects", Small: len(effects) > 2 && len(effects) != 4}
	data := "Dots are averages of neighbouring rows"
	if p.traits.Link == site.IdentityLink {
		data = "Dots are rows"
	}
	s.Text = fmt.Sprintf("The prediction with its %s credible band. %s.", percent(p.Summary.Level), data)
	if len(effects) > 1 {
		s.Text = fmt.Sprintf("The prediction along each input, strongest first, with its %s credible band and the other inputs "+
			"held at typical values. %s, adjusted to those values.", percent(p.Summary.Level), data)
	}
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
		if f.Title, f.Wide = e.Input, len(effects) == 1; e.Misfit {
			f.Caption = "The rows stray from the fit along this input."
		}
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
		values = slices.Concat(values, curve.Lower, curve.Upper, data[wild:len(data)-wild])
	}
	if p.traits.Link == site.LogLink {
		return chart.Log(p.Summary.Target, chart.Extent(slices.DeleteFunc(values, func(v float64) bool { return v == 0 })), 0)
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
