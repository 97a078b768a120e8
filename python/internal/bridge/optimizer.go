package bridge

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"math"
	"strconv"

	"github.com/vgauss/vgauss"
	"github.com/vgauss/vgauss/table"
)

// search holds the arguments of the operations in this file.
type search struct {
	Space           string
	Pending, Points []vgauss.Row
	Values          []*float64 // of the Points; nil for a trial that failed
}

// optimizer makes one, and tells it the request's points.
func (r *request) optimizer(context.Context) (result, error) {
	o, err := vgauss.NewOptimizer(r.Space, r.Goal, r.Seed)
	if err != nil {
		return result{}, err
	}
	held.Store(r.Into, o)
	return result{}, r.tellTo(o)
}

func (r *request) tell(context.Context) (result, error) {
	return result{}, r.tellTo(lookup[*vgauss.Optimizer](r.Of))
}

func (r *request) tellTo(o *vgauss.Optimizer) error {
	for _, point := range r.Pending {
		if err := o.Expect(point); err != nil {
			return err
		}
	}
	for i, point := range r.Points {
		if err := o.Tell(point, *cmp.Or(r.Values[i], new(math.NaN()))); err != nil {
			return err
		}
	}
	return nil
}

func (r *request) ask(ctx context.Context) (result, error) {
	points, err := lookup[*vgauss.Optimizer](r.Of).Ask(ctx, r.N)
	return result{value: spelt(points...)}, err
}

func (r *request) best(context.Context) (result, error) {
	point, value := lookup[*vgauss.Optimizer](r.Of).Best()
	if point == nil {
		return result{}, errors.New("no trial has succeeded yet")
	}
	return result{value: []any{spelt(point)[0], value}}, nil
}

// spelt writes the real numbers of points so that Python takes none for an int.
func spelt(points ...vgauss.Row) []vgauss.Row {
	for _, point := range points {
		for name, value := range point {
			if number, isReal := value.(float64); isReal {
				point[name] = json.Number(strconv.FormatFloat(number, 'e', -1, 64))
			}
		}
	}
	return points
}

func (r *request) suggestIn(ctx context.Context) (result, error) {
	s, err := r.model().SuggestIn(ctx, r.Space, r.N, r.Goal)
	if err != nil {
		return result{}, err
	}
	points := map[string][]any{}
	for _, c := range s.Table.Columns {
		for i := range c.Len() {
			if c.Kind == table.Text {
				points[c.Name] = append(points[c.Name], c.Levels[c.Codes[i]])
			} else {
				points[c.Name] = append(points[c.Name], c.At(i))
			}
		}
	}
	return result{value: map[string]any{"points": points, "gains": s.Gains}}, nil
}
