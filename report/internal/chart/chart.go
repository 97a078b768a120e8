package chart

import (
	"math"
	"slices"
	"strconv"
)

// Chart is two axes and what is drawn between them. What lies beyond an axis is drawn at its edge.
type Chart struct {
	X, Y   Axis
	Layers []Layer
	Labels []Label
}

// Layer is one SVG path. Its class names its style.
type Layer struct{ Class, Path string }

// Label is text beside a point, in percent from the left and from the bottom.
type Label struct {
	X, Y float64
	Text string
}

// path builds the data of an SVG path.
type path struct {
	chart *Chart
	data  []byte
}

func (p *path) to(command byte, x, y float64) {
	if x, y = p.chart.X.place(x), 1-p.chart.Y.place(y); math.IsNaN(x + y) {
		return
	}
	if len(p.data) == 0 {
		command = 'M'
	}
	p.data = strconv.AppendInt(append(p.data, command), units(x), 10)
	p.data = strconv.AppendInt(append(p.data, ' '), units(y), 10)
}

// Size is the width and height of a chart's own coordinates, fine enough for a curve of thousands of points.
const Size = 4000

func units(place float64) int64 { return int64(math.Round(Size * min(max(place, 0), 1))) }

func (c *Chart) draw(class string, build func(p *path)) {
	p := path{chart: c}
	if build(&p); len(p.data) > 0 {
		c.Layers = append(c.Layers, Layer{class, string(p.data)})
	}
}

// Line joins the points.
func (c *Chart) Line(class string, x, y []float64) {
	c.draw(class, func(p *path) {
		for i := range x {
			p.to('L', x[i], y[i])
		}
	})
}

// Band fills the area between two lines.
func (c *Chart) Band(class string, x, lower, upper []float64) {
	c.draw(class, func(p *path) {
		for i := range x {
			p.to('L', x[i], lower[i])
		}
		for i := range slices.Backward(x) {
			p.to('L', x[i], upper[i])
		}
	})
}

// Segments joins each point (x0, y0) to its (x1, y1).
func (c *Chart) Segments(class string, x0, y0, x1, y1 []float64) {
	c.draw(class, func(p *path) {
		for i := range x0 {
			if !math.IsNaN(x0[i] + y0[i]) {
				p.to('M', x0[i], y0[i])
				p.to('L', x1[i], y1[i])
			}
		}
	})
}

// Box fills a rectangle.
func (c *Chart) Box(class string, x, y Range) {
	c.Band(class, []float64{x.Min, x.Max}, []float64{y.Min, y.Min}, []float64{y.Max, y.Max})
}

// Across draws a line over the whole width.
func (c *Chart) Across(class string, y float64) {
	at := strconv.FormatInt(units(1-c.Y.place(y)), 10)
	c.Layers = append(c.Layers, Layer{class, "M0 " + at + "H" + strconv.Itoa(Size)})
}

// Down draws a line over the whole height.
func (c *Chart) Down(class string, x float64) {
	at := strconv.FormatInt(units(c.X.place(x)), 10)
	c.Layers = append(c.Layers, Layer{class, "M" + at + " 0V" + strconv.Itoa(Size)})
}

// Dots marks at most limit of the points, taken evenly. A path does not darken where it overlaps
// itself, so a crowd of dots is dealt out to several.
func (c *Chart) Dots(class string, x, y []float64, limit int) {
	n := min(len(x), limit)
	layers := min(1+n/50, 6)
	if n > 600 {
		class += " crowd"
	}
	for layer := range layers {
		c.draw(class, func(p *path) {
			for k := layer; k < n; k += layers {
				i, before := k*len(x)/n, len(p.data)
				if p.to('M', x[i], y[i]); len(p.data) > before {
					p.data = append(p.data, "h0"...)
				}
			}
		})
	}
}

// Label writes beside a point, unless an earlier label is in the way.
func (c *Chart) Label(x, y float64, text string) {
	added := Label{percent(min(max(c.X.place(x), 0), 1)), percent(min(max(c.Y.place(y), 0), 1)), text}
	near := func(l Label) bool { return math.Abs(l.X-added.X) < 18 && math.Abs(l.Y-added.Y) < 6 }
	if !math.IsNaN(added.X+added.Y) && !slices.ContainsFunc(c.Labels, near) {
		c.Labels = append(c.Labels, added)
	}
}
