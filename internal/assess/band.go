package assess

import (
	"context"
	"math"
	"slices"

	"github.com/vgauss/vgauss/internal/posterior"
	"github.com/vgauss/vgauss/site"
	"github.com/vgauss/vgauss/table"
)

const bandDraws = 500

// band is a request for the credible bands of some curves, which are given along x.
type band struct {
	*input
	x      []float64
	curves []Curve
}

// addBands draws the averages at some of each curve's points, and interpolates their spread on the scale of the link.
func (tr *tracer) addBands(ctx context.Context, bands []band) error {
	var tables []*table.Table
	points := make([][]float64, len(bands))
	for j, b := range bands {
		n := len(b.x)
		if n > mostLevels {
			n = min(n, tr.bandPoints)
		}
		for i := range n {
			x := b.x[i*(len(b.x)-1)/(n-1)]
			points[j], tables = append(points[j], x), append(tables, b.at(tr.background, x))
		}
	}
	s := scenarios{count: len(tables), weight: slices.Repeat([]float64{1}, tr.background.Len()), table: func(j int, _ []int) *table.Table { return tables[j] }}
	averages, err := tr.drawAverages(ctx, s, math.MaxInt, posterior.Sampling{Draws: bandDraws})
	if err != nil {
		return err
	}
	k, first := tr.responses(), 0
	for j, b := range bands {
		x := points[j]
		for class := range b.curves {
			below, above := make([]float64, len(x)), make([]float64, len(x))
			for i := range x {
				lower, median, upper := interval(averages.of(func(a []float64) float64 { return tr.link(a[(first+i)*k+class]) }), tr.level)
				below[i], above[i] = lower-median, upper-median
			}
			curve := &b.curves[class]
			for i, centre := range curve.Centre {
				curve.Lower = append(curve.Lower, tr.unlink(tr.link(centre)+interpolate(x, below, b.x[i])))
				curve.Upper = append(curve.Upper, tr.unlink(tr.link(centre)+interpolate(x, above, b.x[i])))
			}
		}
		first += len(x)
	}
	return nil
}

// link maps a response to the whole line, and unlink is its inverse.
func (m *Model) link(response float64) float64 {
	switch {
	case m.traits.Classes > 0:
		p := min(max(response, 1e-15), 1-1e-15)
		return math.Log(p / (1 - p))
	case m.traits.Link == site.LogLink:
		return math.Log(max(response, 1e-300))
	}
	return response
}

func (m *Model) unlink(linked float64) float64 {
	switch {
	case m.traits.Classes > 0:
		return 1 / (1 + math.Exp(-linked))
	case m.traits.Link == site.LogLink:
		return math.Exp(linked)
	}
	return linked
}
