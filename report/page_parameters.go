package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"

	"github.com/vgauss/vgauss"
	"github.com/vgauss/vgauss/report/internal/chart"
	"github.com/vgauss/vgauss/site"
)

// mostBars is the most lines in one figure.
const mostBars = 30

// lined returns an empty figure with a line for each name.
func lined(x chart.Axis, names []string) figure {
	return figure{Chart: &chart.Chart{X: x, Y: chart.Lines(names)}, Lines: len(names)}
}

// interval draws a point and its interval on a line of a figure.
func (f figure) interval(class string, line, lower, centre, upper float64) {
	y := []float64{line}
	f.Segments("interval "+class, []float64{lower}, y, []float64{upper}, y)
	f.Dots("point "+class, []float64{centre}, y, 1)
}

// intervals draws coefficients, each multiplied by its scale; one of scale 0 gets only its numbers.
func intervals(title string, list []vgauss.Coefficient, scale func(name string) float64) figure {
	ends := []float64{0}
	for _, c := range list {
		ends = append(ends, c.Lower*scale(c.Name), c.Upper*scale(c.Name))
	}
	f := lined(chart.Linear(title, chart.Extent(ends)), each(list, func(c vgauss.Coefficient) string { return c.Name }))
	f.Down("guide", 0)
	for i, c := range list {
		show := func(v float64) string { return figures(rounded(v, 10*c.SD)) }
		f.Values = append(f.Values, value{show(c.Mean), show(c.Lower) + " to " + show(c.Upper)})
		class := "c0"
		if c.Lower < 0 && c.Upper > 0 {
			class = "quiet"
		}
		if s := scale(c.Name); s > 0 {
			f.interval(class, float64(i), s*c.Lower, s*c.Mean, s*c.Upper)
		}
	}
	return f
}

// latentName names the scale on which coefficients act.
func (p *Page) latentName() string {
	if p.traits.Hazard {
		return "log hazard"
	}
	switch p.traits.Link {
	case site.IdentityLink:
		return shortened(p.Summary.Target)
	case site.LogLink:
		return "log " + shortened(p.Summary.Target)
	case site.LogitLink, site.SoftmaxLink:
		return "log odds"
	case site.CloglogLink:
		return "log hazard"
	}
	return string(p.traits.Link)
}

// predictorName is latentName for a further predictor, or for the main one if it has no name.
func (p *Page) predictorName(predictor string) string {
	switch predictor {
	case "":
		return p.latentName()
	case "zero":
		return "log odds of a zero"
	}
	return "log " + predictor
}

func (p *Page) coefficients() section {
	s, spreads := p.Summary, p.Assessment.Spreads
	list := s.Coefficients
	if len(list) == 0 {
		return section{}
	}
	text := fmt.Sprintf("Posterior means with %s intervals; grey ones include zero.", percent(s.Level))
	if len(list) > mostBars {
		list = clearest(s, mostBars)
		text += fmt.Sprintf(" These are the %d of %s that lie most clearly away from it.", mostBars, grouped(len(s.Coefficients)))
	}
	if slices.ContainsFunc(list, func(c vgauss.Coefficient) bool { return spreads[c.Name] != 0 && spreads[c.Name] != 1 }) {
		text += " The numbers are for one unit of each input. So that they compare, the bars are for one standard " +
			"deviation, or for the step between two values."
	}
	all := section{ID: "coefficients", Title: "Coefficients", Text: text}
	for _, predictor := range append([]string{""}, site.PredictorNames()...) {
		own := slices.DeleteFunc(slices.Clone(list), func(c vgauss.Coefficient) bool { return p.Assessment.Predictors[c.Name] != predictor })
		if len(own) > 0 {
			f := intervals("change in "+p.predictorName(predictor), own, func(name string) float64 { return spreads[name] })
			f.Wide = true
			all.Figures = append(all.Figures, f)
		}
	}
	return all
}

func (p *Page) groups() section {
	const mostFigures = 6
	var names []string
	members := map[string][]vgauss.Coefficient{}
	for _, c := range p.Summary.GroupEffects {
		from, to := strings.Index(c.Name, "["), strings.LastIndex(c.Name, "]")
		name := c.Name[:from] + strings.Replace(c.Name[to+1:], ":", ": slope of ", 1)
		if members[name] == nil {
			names = append(names, name)
		}
		c.Name = c.Name[from+1 : to]
		members[name] = append(members[name], c)
	}
	groups := section{ID: "groups", Title: "Group effects", Text: fmt.Sprintf(
		"How far each group lies from the whole, with %s intervals. Groups with few rows are drawn towards zero.", percent(p.Summary.Level))}
	if len(names) > mostFigures {
		groups.Text += " Not shown: " + listSome(each(names[mostFigures:], shortened)) + "."
	}
	for _, name := range names[:min(len(names), mostFigures)] {
		list := members[name]
		slices.SortStableFunc(list, func(a, b vgauss.Coefficient) int { return cmp.Compare(b.Mean, a.Mean) })
		if len(list) > mostBars {
			groups.Figures = append(groups.Figures, p.ranking(name, list))
			list, name = slices.Concat(list[:5], list[len(list)-5:]), name+": the highest and the lowest"
		}
		f := intervals("change in "+p.latentName(), list, func(string) float64 { return 1 })
		f.Title, f.Wide = name, true
		groups.Figures = append(groups.Figures, f)
	}
	return groups
}

// ranking draws the effects of very many groups, which come highest first.
func (p *Page) ranking(name string, list []vgauss.Coefficient) figure {
	var rank, mean, lower, upper []float64
	n := min(len(list), 200)
	for k := range n {
		i := k * (len(list) - 1) / (n - 1)
		rank, mean = append(rank, float64(i+1)), append(mean, list[i].Mean)
		lower, upper = append(lower, list[i].Lower), append(upper, list[i].Upper)
	}
	c := &chart.Chart{X: chart.Linear("rank", chart.Extent(rank)), Y: chart.Linear("change in "+p.latentName(), chart.Extent(lower, upper))}
	c.Across("guide", 0)
	c.Segments("whisker c0", rank, lower, rank, upper)
	c.Line("line c0", rank, mean)
	return figure{Chart: c, Title: name + ": " + many(len(list), "group"), Wide: true}
}

// bars draws lengths from zero.
func bars(title string, names []string, lengths []float64, class func(i int) string) figure {
	f := lined(chart.Linear(title, chart.Extent(lengths, []float64{0})), names)
	for i, length := range lengths {
		f.Box("bar "+class(i), chart.Range{Max: length}, chart.Range{Min: float64(i) - 0.22, Max: float64(i) + 0.22})
		f.Values = append(f.Values, value{Main: figures(rounded(length, floats.Norm(lengths, math.Inf(1))))})
	}
	return f
}

func (p *Page) relevance() section {
	all := p.Summary.Inputs
	if len(all) < 2 {
		return section{}
	}
	list, text := all[:min(len(all), mostBars/2)], "How far the fitted function moves when the input is drawn anew, interactions included, free of units. Near zero, the model ignores it."
	if len(list) < len(all) {
		text += fmt.Sprintf(" These are the first %d of %s.", len(list), grouped(len(all)))
	}
	f := bars("relevance", each(list, func(r vgauss.Relevance) string { return r.Name }),
		each(list, func(r vgauss.Relevance) float64 { return r.Relevance }), func(int) string { return "c0" })
	f.Wide = true
	return section{ID: "relevance", Title: "Relevance", Text: text, Figures: []figure{f}}
}

func (p *Page) directions() section {
	all := p.Summary.Directions
	if len(all) == 0 {
		return section{}
	}
	var names []string
	var strengths []float64
	for k, d := range all[:min(len(all), mostBars/2)] {
		names, strengths = append(names, fmt.Sprintf("z%d", k+1)), append(strengths, d.Strength)
	}
	strength := bars("how far the fitted function moves along it", names, strengths, func(k int) string {
		return map[bool]string{true: "c0", false: "quiet"}[all[k].Active]
	})
	strength.Title, strength.Caption = "Strength", "A grey direction is too weak to matter."
	s := section{
		ID: "directions", Title: "Directions", Figures: []figure{strength, p.projection()},
		Text: "The model looks at the inputs only along these directions, each a weighted sum of them." +
			when(len(all) > len(names), fmt.Sprintf(" These are the strongest %d of %d.", len(names), len(all))),
	}
	for k, name := range names {
		if all[k].Active || k == 0 {
			s.Figures = append(s.Figures, loadings(name, all[k]))
		}
	}
	return s
}

// loadings draws the inputs that make up a direction.
func loadings(name string, d vgauss.Direction) figure {
	list := largestLoadings(d)
	f := bars("length-scales for one standard deviation of the input", each(list, func(l vgauss.Loading) string { return l.Name }),
		each(list, func(l vgauss.Loading) float64 { return l.Standardized }), func(int) string { return "c0" })
	f.Down("guide", 0)
	f.Title, f.Caption = "The inputs of "+name, when(len(list) < len(d.Loadings), fmt.Sprintf("The largest %d of %s weights.", len(list), grouped(len(d.Loadings))))
	return f
}

// projection draws the rows along the leading two directions, or the target along the only one.
func (p *Page) projection() figure {
	const mostDots = 3000
	x, observed := p.projected[0].Numbers, each(p.Assessment.Sample, func(c vgauss.CheckedRow) float64 { return c.Observed })
	f := figure{Title: "The rows along the leading directions", Chart: &chart.Chart{X: chart.Linear("z1", chart.Extent(x))}}
	if len(p.projected) == 1 {
		f.Y = chart.Linear(p.Summary.Target, chart.Extent(observed))
		f.Dots("dot", x, observed, mostDots)
		return f
	}
	y := p.projected[1].Numbers
	f.Y = chart.Linear("z2", chart.Extent(y))
	key, colour := p.targetColours(observed)
	for k, entry := range key {
		var xs, ys []float64
		for i := range x {
			if colour(observed[i]) == k {
				xs, ys = append(xs, x[i]), append(ys, y[i])
			}
		}
		f.Dots("tint "+entry.Class, xs, ys, int(math.Ceil(float64(mostDots*len(xs))/float64(len(x)))))
	}
	f.Key, f.Caption = key, "Coloured by "+shortened(p.Summary.Target)+". "+p.omittedClasses("It shows", colours)
	return f
}

// targetColours returns a key of classes, or of fifths of the targets, and the entry of a target.
func (p *Page) targetColours(observed []float64) (key []keyEntry, entry func(y float64) int) {
	if p.classifies() {
		shown := p.commonClasses(colours)
		return p.classKey(shown), func(y float64) int { return slices.Index(shown, int(y)) }
	}
	sorted := slices.Sorted(slices.Values(observed))
	var tops []float64
	for k := range 5 {
		tops = append(tops, sorted[(k+1)*(len(sorted)-1)/5])
	}
	tops = slices.Compact(tops)
	for k, top := range tops {
		key = append(key, keyEntry{fmt.Sprint("q", k*4/max(len(tops)-1, 1)), "≤ " + figures(rounded(top, (sorted[len(sorted)-1]-sorted[0])/2))})
	}
	return key, func(y float64) int {
		k, _ := slices.BinarySearch(tops, y)
		return k
	}
}
