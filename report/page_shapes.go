package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/vgauss/vgauss"
	"github.com/vgauss/vgauss/report/internal/chart"
)

func (p *Page) smooths() section {
	const mostFigures = 12
	shapes := p.shapes[:min(len(p.shapes), mostFigures)]
	s := section{ID: "smooths", Title: "Smooth terms", Small: len(shapes) > 4, Text: fmt.Sprintf(
		"What each term adds to %s. Curves have their %s credible bands.", p.latentName(), percent(p.Summary.Level))}
	s.Text += when(len(p.shapes) > mostFigures, fmt.Sprintf(" These are the first %d of %d.", mostFigures, len(p.shapes)))
	for k, shape := range shapes {
		f := []func(vgauss.Shape) figure{mapFigure, p.termCurve, surfaceFigure}[min(len(shape.Axes), 2)](shape)
		f.Title = shape.Name + when(shape.Class != "", ", "+shape.Class)
		if shape.Class == "" {
			f.Caption = fixed(p.Summary.Smooths[k].EDF, 1) + " effective degrees of freedom." + f.Caption
		}
		f.Caption += when(shape.Predictor != "", " It adds to the "+cmp.Or(when(shape.Predictor == "zero", "log odds of a zero"), "log "+shape.Predictor)+".")
		s.Figures = append(s.Figures, f)
	}
	return s
}

func inputAxis(a vgauss.ShapeAxis) chart.Axis {
	if a.Time {
		return chart.Dates(a.Input, chart.Extent(a.Values))
	}
	return chart.Linear(a.Input, chart.Extent(a.Values))
}

func (p *Page) termCurve(s vgauss.Shape) figure {
	z, x := distuv.UnitNormal.Quantile((1+p.Summary.Level)/2), s.Axes[0].Values
	lower, upper := slices.Clone(s.Mean), slices.Clone(s.Mean)
	for i, sd := range s.SD {
		lower[i], upper[i] = lower[i]-z*sd, upper[i]+z*sd
	}
	f := figure{Chart: &chart.Chart{X: inputAxis(s.Axes[0]), Y: chart.Linear("", chart.Extent(lower, upper, []float64{0}))}}
	f.Across("guide", 0)
	for from, k := 0, 0; from < len(x); k++ {
		to, colour := from+1, fmt.Sprint("c", k%colours)
		for to < len(x) && (s.Levels == nil || s.Levels[to] == s.Levels[from]) {
			to++
		}
		f.Band("band "+colour, x[from:to], lower[from:to], upper[from:to])
		f.Line("line "+colour, x[from:to], s.Mean[from:to])
		if s.Levels != nil {
			f.Key = append(f.Key, keyEntry{colour, s.Levels[from]})
		}
		from = to
	}
	f.Wide = len(x) > 200 && turns(s.Mean) > 60
	return f
}

// shade divides the points into five classes of their values, evenly about zero, and draws each.
func (f *figure) shade(x, y, values []float64, draw func(class string, x, y []float64)) {
	const classes = 5
	top := max(slices.Max(values), -slices.Min(values), 1e-300)
	width := 2 * top / classes
	for class := range classes {
		var ownX, ownY []float64
		for i, v := range values {
			if min(int((v+top)/width), classes-1) == class {
				ownX, ownY = append(ownX, x[i]), append(ownY, y[i])
			}
		}
		if name, from := fmt.Sprint("q", class), float64(class)*width-top; ownX != nil {
			draw(name, ownX, ownY)
			f.Key = append(f.Key, keyEntry{name, figures(rounded(from, 10*width)) + " to " + figures(rounded(from+width, 10*width))})
		}
	}
}

func spreadText(s vgauss.Shape) string {
	return fmt.Sprintf(" Its standard deviation runs from %s to %s.", significant(slices.Min(s.SD), 2), significant(slices.Max(s.SD), 2))
}

func surfaceFigure(s vgauss.Shape) figure {
	x, y, along := s.Axes[0].Values, s.Axes[1].Values, int(math.Sqrt(float64(len(s.Mean))))
	f := figure{Chart: &chart.Chart{X: inputAxis(s.Axes[0]), Y: inputAxis(s.Axes[1])}}
	// Far from the rows a surface runs wild, and would take all the colours.
	vague, width, height := 2.5*slices.Sorted(slices.Values(s.SD))[len(s.SD)/4], x[along]-x[0], y[1]-y[0]
	known := func(values []float64) (kept []float64) {
		for i, v := range values {
			if s.SD[i] <= vague {
				kept = append(kept, v)
			}
		}
		return kept
	}
	f.shade(known(x), known(y), known(s.Mean), func(class string, x, y []float64) { f.Cells("bar "+class, x, y, width, height) })
	f.Caption = spreadText(s) + when(slices.Max(s.SD) > vague, " It is left blank where that is above "+significant(vague, 2)+".") +
		when(len(s.Axes) > 2, " The other inputs are at the middle of their range.")
	return f
}

func mapFigure(s vgauss.Shape) figure {
	const mostLinks, mostRegions = 2000, 4000 // that can be told apart
	x, y := chart.Arrange(len(s.Mean), s.Neighbours)
	f := figure{Chart: &chart.Chart{X: chart.Linear("", chart.Extent(x)), Y: chart.Linear("", chart.Extent(y))}}
	f.X.Ticks, f.Y.Ticks = nil, nil
	if len(s.Neighbours) <= mostLinks {
		end := func(side int, values []float64) []float64 {
			return each(s.Neighbours, func(pair [2]int) float64 { return values[pair[side]] })
		}
		f.Segments("whisker quiet", end(0, x), end(0, y), end(1, x), end(1, y))
	}
	f.shade(x, y, s.Mean, func(class string, ownX, ownY []float64) {
		f.Dots("point "+class, ownX, ownY, 1+len(ownX)*mostRegions/len(x))
	})
	for _, extreme := range []float64{slices.Max(s.Mean), slices.Min(s.Mean)} {
		i := slices.Index(s.Mean, extreme)
		f.Label(x[i], y[i], shortened(s.Levels[i]))
	}
	f.Caption = spreadText(s) + " Regions are placed by who neighbours whom, not by geography. The highest and the lowest are named."
	return f
}
