package formula

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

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

func (in *input) bind(c *table.Column, first int) (boundInput, error) {
	if in.Kind != table.Text {
		converted, err := asNumbers(c, first)
		if err == nil && c.Kind != table.Text && c.Kind != in.Kind && !allMissing(c) {
			err = &table.Error{Column: c.Name, Cause: "holds dates where the model has numbers, or numbers where it has dates"}
		}
		return boundInput{Column: converted}, err
	}
	bound := boundInput{Column: *c}
	if c.Kind != table.Text {
		bound.Column = in.asText(c)
	}
	bound.recode = make([]int32, len(bound.Levels)+1)
	bound.recode[0] = in.level("")
	for code, label := range bound.Levels {
		bound.recode[code+1] = in.level(label)
	}
	return bound, nil
}

func (in *input) level(label string) int32 {
	level := in.labels.find(label)
	if level == absent { // whole numbers are often saved as 7.0
		level = in.labels.find(strings.TrimSuffix(label, ".0"))
	}
	return int32(max(level, unseen))
}

func allMissing(c *table.Column) bool {
	for i := range c.Len() {
		if !c.IsMissing(i) {
			return false
		}
	}
	return true
}

func parseNumber(label string) (float64, bool) {
	value, err := strconv.ParseFloat(strings.TrimSpace(label), 64)
	return value, err == nil && !math.IsNaN(value)
}

func asNumbers(c *table.Column, first int) (table.Column, error) {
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
		if values[i], ok = parseNumber(c.Levels[code]); !ok {
			return table.Column{}, &table.Error{Row: first + i + 1, Column: c.Name, Cause: fmt.Sprintf("%.60q is not a number", c.Levels[code])}
		}
	}
	return table.Numbers(c.Name, values), nil
}

// asText writes numbers as the input's labels spell them.
func (in *input) asText(c *table.Column) table.Column {
	spelling := map[float64]string{}
	for _, label := range slices.Backward(in.Labels) {
		if value, ok := parseNumber(label); ok {
			spelling[value] = label
		}
	}
	labels := make([]string, c.Len())
	for i := range labels {
		if labels[i] = spelling[c.At(i)]; labels[i] == "" && !c.IsMissing(i) {
			labels[i] = showNumber(c.At(i))
		}
	}
	return table.Strings(c.Name, labels)
}
