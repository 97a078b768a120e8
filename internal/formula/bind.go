package formula

import (
	"fmt"
	"math"

	"github.com/vgauss/vgauss/table"
)

const unseen = -1 // the level of a value that the training rows did not have

// binding is a design with the columns of one table.
type binding struct {
	*design
	shape
	n, first int // rows of the table, and of its file before it
	bound    []boundInput
	run      run
	matrix   *table.Sparse // the features

	// fresh numbers each row's group among those new to the model: by grouping, then by row.
	// Where it is nil, every new group has the number 0.
	fresh [][]int32
}

type boundInput struct {
	table.Column
	recode []int32 // the level of each code+1
	inRun  bool

	canonical []string // the spelling of each code, if the input is compared
}

// bind finds the first count inputs in t.
func (d *design) bind(t *table.Table, count int, findings *Findings) (*binding, error) {
	b := &binding{design: d, shape: d.shape(), n: t.Len(), first: t.First, bound: make([]boundInput, count)}
	h := newHeader(t)
	if d.Features == nil && t.Sparse != nil {
		h = newHeader(withDenseFeatures(h, d.Inputs[:count]))
	}
	for i := range b.bound {
		c, err := h.column(d.Inputs[i].Name)
		if err != nil {
			return nil, err
		}
		if c.Len() != b.n {
			return nil, &table.Error{Column: c.Name, Cause: fmt.Sprintf("has %d rows, not %d", c.Len(), b.n)}
		}
		if b.bound[i], err = d.Inputs[i].bind(c, t.First); err != nil {
			return nil, err
		}
	}
	b.findRun()
	if d.Features == nil {
		return b, nil
	}
	var err error
	b.matrix, err = d.Features.bind(h, findings)
	return b, err
}

func (in *input) bind(c *table.Column, first int) (bound boundInput, err error) {
	if in.Kind != table.Text {
		bound.Column, err = asNumbers(c, in.Kind, first)
		if c.Kind != table.Text && c.Kind != table.Duration && (c.Kind == table.Time) != (in.Kind == table.Time) && !allMissing(c) {
			err = &table.Error{Column: c.Name, Cause: "holds dates where the model has numbers, or numbers where it has dates"}
		}
		return bound, err
	}
	if bound.Column = *c; c.Kind != table.Text {
		if bound.Column, err = in.asText(c, first); err != nil {
			return bound, err
		}
	}
	bound.recode = make([]int32, len(bound.Levels)+1)
	bound.recode[0] = in.missingLevel()
	for code, label := range bound.Levels {
		if bound.recode[code+1] = in.level(label); in.compared {
			bound.canonical = append(bound.canonical, canonical(label))
		}
	}
	return bound, nil
}

// missingLevel returns the level that missing text takes.
func (in *input) missingLevel() int32 {
	if in.fillsText() {
		return int32(in.Fill)
	}
	return in.level("")
}

func (in *input) fillsText() bool { return in.Imputed && len(in.Labels) > 0 && in.level("") == unseen }

func allMissing(c *table.Column) bool {
	for i := range c.Len() {
		if !c.IsMissing(i) {
			return false
		}
	}
	return true
}

// asNumbers reads a text column as values of another kind.
func asNumbers(c *table.Column, kind table.Kind, first int) (table.Column, error) {
	if c.Kind != table.Text {
		return *c, nil
	}
	values := make([]float64, c.Len())
	for i, code := range c.Codes {
		values[i] = math.NaN()
		if code == table.Missing {
			continue
		}
		var ok bool
		if values[i], ok = parseValue(kind, c.Levels[code]); !ok {
			wanted := "a number"
			if kind == table.Time {
				wanted = "a date such as 2021-03-04"
			}
			return table.Column{}, &table.Error{Row: first + i + 1, Column: c.Name, Cause: fmt.Sprintf("%.60q is not %s", c.Levels[code], wanted)}
		}
	}
	return table.Numbers(c.Name, values), nil
}
