package vgauss

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/vgauss/vgauss/internal/design"
	"github.com/vgauss/vgauss/internal/formula"
	"github.com/vgauss/vgauss/internal/spec"
	"github.com/vgauss/vgauss/table"
)

// Optimizer seeks the best point of a space in few evaluations: ask it for points, measure them, and tell it their
// values. After an initial design of ten points, it fits a Gaussian process for each request. It is safe for concurrent
// use, and the same calls give the same points.
type Optimizer struct {
	mutex  sync.Mutex
	trials design.Trials
}

// NewOptimizer returns one that is to [Minimize] or to [Maximize] over a space such as
//
//	a=real(-1, 1); rate=log(1e-5, 1); k=int(1, 8); size=logint(1, 1000); c=choice(x, y)
//
// Its points are rows that hold a float64, an int or a string for each dimension.
func NewOptimizer(space string, goal Goal, seed uint64) (*Optimizer, error) {
	if signs[goal] == 0 {
		return nil, spec.Errorf("the --goal of a search among trials is minimize or maximize, not %q", goal)
	}
	parsed, err := design.ParseSpace(space)
	if err != nil {
		return nil, err
	}
	return &Optimizer{trials: design.Trials{Space: parsed, Sign: signs[goal], Seed: seed}}, nil
}

// Inputs returns the dimensions of the space.
func (o *Optimizer) Inputs() []Input {
	return convert(o.trials.Space, func(d design.Dimension) Input {
		if d.Choices != nil {
			return Input{Name: d.Name, Kind: table.Text, Levels: d.Choices}
		}
		return Input{Name: d.Name}
	})
}

// Ask returns n points to measure. They are pending until they are told, and later ones keep away from them. No point
// comes twice while others can be found.
func (o *Optimizer) Ask(ctx context.Context, n int) ([]Row, error) {
	points, _, err := o.propose(ctx, n)
	return convert(points, o.row), err
}

// AskTable is [Optimizer.Ask] with each point's expected improvement, which is NaN in the initial design.
func (o *Optimizer) AskTable(ctx context.Context, n int) (*Suggestions, error) {
	points, gains, err := o.propose(ctx, n)
	if err != nil {
		return nil, err
	}
	return &Suggestions{Gains: gains, Table: o.trials.Table(points)}, nil
}

func (o *Optimizer) propose(ctx context.Context, n int) (points [][]float64, gains []float64, err error) {
	if n < 1 {
		return nil, nil, errNoCount
	}
	o.mutex.Lock()
	defer o.mutex.Unlock()
	points, gains, err = o.trials.Propose(ctx, n)
	o.trials.Pending = append(o.trials.Pending, points...)
	return points, gains, err
}

// Tell records the value of any point, asked for or not. NaN or an infinity marks a trial that failed, and so does a
// value vastly worse than most, such as 1e6 among values near 1. A failure counts as the worst success.
func (o *Optimizer) Tell(point Row, value float64) error {
	return o.with(point, func(t *design.Trials, p []float64) {
		if at := slices.IndexFunc(t.Pending, func(other []float64) bool { return t.Same(other, p) }); at >= 0 {
			t.Pending = slices.Delete(t.Pending, at, at+1)
		}
		t.Points, t.Values = append(t.Points, p), append(t.Values, value)
	})
}

// Expect makes a point pending that this optimizer did not give, such as one that another process is measuring.
func (o *Optimizer) Expect(point Row) error {
	return o.with(point, func(t *design.Trials, p []float64) { t.Pending = append(t.Pending, p) })
}

// TellTable tells each row of t, whose values are in the target column.
func (o *Optimizer) TellTable(t *table.Table, target string) error {
	var columns []*table.Column
	for _, in := range append(o.Inputs(), Input{Name: target}) {
		c, err := formula.FindColumn(t, in.Name)
		if err != nil {
			return err
		}
		columns = append(columns, c)
	}
	values := columns[len(columns)-1]
	if values.Kind != table.Number {
		return &DataError{Column: target, Cause: "the values of trials must be numbers"}
	}
	for i := range t.Len() {
		point := Row{}
		for j, d := range o.trials.Space {
			if c := columns[j]; c.Kind != table.Text {
				point[d.Name] = c.At(i)
			} else if !c.IsMissing(i) {
				point[d.Name] = c.Levels[c.Codes[i]]
			}
		}
		if fault, ok := errors.AsType[*DataError](o.Tell(point, values.At(i))); ok {
			fault.Row = t.First + i + 1
			return fault
		}
	}
	return nil
}

// Best returns the point with the best value told so far, or nil if none has succeeded.
func (o *Optimizer) Best() (point Row, value float64) {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	value = math.NaN()
	for i, v := range o.trials.Values {
		if isFinite(v) && (point == nil || o.trials.Sign*(v-value) > 0) {
			point, value = o.row(o.trials.Points[i]), v
		}
	}
	return point, value
}

// with reads a point, and then records it.
func (o *Optimizer) with(row Row, record func(t *design.Trials, point []float64)) (err error) {
	point := make([]float64, len(o.trials.Space))
	for j, d := range o.trials.Space {
		value, found := row.lookup(d.Name)
		if !found {
			return &DataError{Column: d.Name, Cause: "the point lacks it"}
		}
		if point[j], err = d.Parse(fmt.Sprint(value)); err != nil {
			return &DataError{Column: d.Name, Cause: err.Error()}
		}
	}
	o.mutex.Lock()
	defer o.mutex.Unlock()
	record(&o.trials, point)
	return nil
}

func (o *Optimizer) row(point []float64) Row {
	row := Row{}
	for j, d := range o.trials.Space {
		switch {
		case d.Choices != nil:
			row[d.Name] = d.Choices[int(point[j])]
		case d.Whole:
			row[d.Name] = int(point[j])
		default:
			row[d.Name] = point[j]
		}
	}
	return row
}
