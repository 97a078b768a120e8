package vgauss

import (
	"context"

	"github.com/vgauss/vgauss/internal/model"
	"github.com/vgauss/vgauss/internal/term/smooth"
)

// Shape is what one term such as s(x), te(x, z), ar1(t) or mrf(region) adds to the linear predictor, at points that
// picture it. A centred term is measured from its mean over the training rows.
type Shape struct {
	Name      string
	Predictor string // a further one, such as "scale", whose link it is on
	Class     string // of a softmax, measured from the mean over the classes

	// Axes has the term's inputs. One gives a curve, and more a grid over the first two, with the second changing
	// faster and any others at the middle of their range. A map has none.
	Axes []ShapeAxis
	// Levels names each point's region, or its series if there are several, of which the first six are given.
	Levels []string
	// Neighbours lists the pairs of a map's points that are.
	Neighbours [][2]int

	Mean, SD []float64
}

// ShapeAxis is one input at each point of a [Shape].
type ShapeAxis struct {
	Input  string
	Time   bool // the values are dates, as a table holds them
	Values []float64
}

// Shapes returns one for each of the summary's Smooths, and under a softmax for each class in turn.
func (m *Model) Shapes(ctx context.Context) ([]Shape, error) {
	var shapes []Shape
	for _, s := range model.Shapes(ctx, m.posterior) {
		shape := Shape{Name: s.Name, Predictor: s.Predictor}
		for k, input := range s.Inputs {
			shape.Axes = append(shape.Axes, ShapeAxis{input.Name, input.Date, s.At.X[k]})
		}
		for i := 0; i < s.At.Len && s.Levels != nil; i++ {
			shape.Levels = append(shape.Levels, s.Levels[min(max(int(s.At.Level[i]), 0), len(s.Levels)-1)])
		}
		if mapped, ok := s.Penalized.(smooth.Mapped); ok {
			for _, pair := range mapped.Links() {
				shape.Neighbours = append(shape.Neighbours, [2]int{int(pair[0]), int(pair[1])})
			}
		}
		for output := range s.Mean {
			if shape.Mean, shape.SD = s.Mean[output], s.SD[output]; len(s.Mean) > 1 {
				shape.Class = m.Classes()[output]
			}
			shapes = append(shapes, shape)
		}
	}
	return shapes, ctx.Err()
}
