package assess

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/vgauss/vgauss/internal/formula"
	"github.com/vgauss/vgauss/internal/spec"
	"github.com/vgauss/vgauss/table"
)

// setting holds the values at which the user fixes an input.
type setting struct {
	*input
	values []float64
}

func (m *Model) settings(at map[string][]string) ([]setting, error) {
	var settings []setting
	for _, name := range slices.Sorted(maps.Keys(at)) {
		in, err := m.findInput("--at", name)
		if err != nil {
			return nil, err
		}
		s := setting{in, make([]float64, len(at[name]))}
		if len(s.values) == 0 {
			return nil, spec.Errorf("--at %s has no values", name)
		}
		for k, text := range at[name] {
			if s.values[k], err = in.parse(text); err != nil {
				return nil, err
			}
		}
		settings = append(settings, s)
	}
	return settings, nil
}

// cross returns each cell at every combination of the settings.
func cross(cells []cell, settings []setting) []cell {
	for _, s := range settings {
		var crossed []cell
		for _, c := range cells {
			for _, value := range s.values {
				by := maps.Clone(c.by)
				by[s.name] = s.label(value)
				crossed = append(crossed, cell{by, s.at(c.inputs, value), c.weight})
			}
		}
		cells = crossed
	}
	return cells
}

// cells cuts the usable rows of t into the subgroups that a question asks for, in the order of their values.
func (m *Model) cells(ctx context.Context, t *table.Table, q Question, settings []setting) ([]cell, formula.Findings, error) {
	weight, err := m.weights(t, q.Weights)
	if err != nil {
		return nil, nil, err
	}
	inputs, err := m.Recipe.InputTable(withSettings(t, settings))
	if err != nil {
		return nil, nil, err
	}
	queries, err := m.Recipe.Queries(ctx, inputs)
	if err != nil {
		return nil, nil, err
	}
	var usable []int
	for i := range queries.Len() {
		if row := queries.TableRow(i); weight[row] > 0 {
			usable = append(usable, row)
		}
	}
	by, ranks := make([]*table.Column, len(q.By)), make([][]float64, len(q.By))
	for k, name := range q.By {
		if by[k], err = formula.FindColumn(t, name); err != nil {
			return nil, nil, err
		}
		if slices.ContainsFunc(settings, func(s setting) bool { return table.Fold(s.name) == table.Fold(name) }) {
			return nil, nil, spec.Errorf("%q cannot be in both --by and --at", name)
		}
		ranks[k] = ranksOf(by[k])
	}
	order := func(i, j int) (c int) {
		for k := 0; k < len(ranks) && c == 0; k++ {
			c = cmp.Compare(ranks[k][i], ranks[k][j])
		}
		return c
	}
	slices.SortStableFunc(usable, order)
	var cells []cell
	for len(usable) > 0 {
		const mostCells = 1000
		if len(cells) == mostCells {
			return nil, nil, spec.Errorf("--by makes more than %d subgroups; for a number, use --at", mostCells)
		}
		end := 1
		for end < len(usable) && order(usable[0], usable[end]) == 0 {
			end++
		}
		c := cell{map[string]string{}, inputs, pick(weight, usable[:end])}
		if end < inputs.Len() {
			c.inputs = inputs.Select(usable[:end])
		}
		for _, column := range by {
			c.by[column.Name] = cellLabel(column, usable[0])
		}
		cells, usable = append(cells, c), usable[end:]
	}
	return cells, queries.Findings, nil
}

// withSettings views t with a column for each input that is set, if it lacks one.
func withSettings(t *table.Table, settings []setting) *table.Table {
	filled := *t
	for _, s := range settings {
		if _, err := formula.FindColumn(t, s.name); err != nil && !s.feature {
			added := *s.input
			added.index = len(filled.Columns)
			filled.Columns = append(slices.Clip(filled.Columns), table.Column{})
			filled.Columns = added.with(&filled, slices.Repeat(s.values[:1], t.Len())).Columns
		}
	}
	return &filled
}

// ranksOf returns numbers that order the rows by a column.
func ranksOf(c *table.Column) []float64 {
	ranks, sorted := c.Values(), slices.Sorted(slices.Values(c.Levels))
	for i, code := range c.Codes {
		if code != table.Missing {
			rank, _ := slices.BinarySearch(sorted, c.Levels[code])
			ranks[i] = float64(rank)
		}
	}
	return ranks
}

func cellLabel(c *table.Column, row int) string {
	switch {
	case c.IsMissing(row):
		return formula.ShowLabel("")
	case c.Kind == table.Text:
		return c.Levels[c.Codes[row]]
	}
	return (&input{kind: c.Kind}).label(c.At(row))
}

// weights returns those in the named column or, by default, the product of the model's own weights and trials as far
// as t has them.
func (m *Model) weights(t *table.Table, name string) ([]float64, error) {
	weight, names := slices.Repeat([]float64{1}, t.Len()), m.Recipe.CountColumns()
	if name != "" {
		names = []string{name}
	}
	for _, each := range names {
		c, err := formula.FindColumn(t, each)
		switch {
		case err != nil && name == "":
			continue
		case err != nil:
			return nil, err
		case c.Kind != table.Number:
			return nil, &table.Error{Column: c.Name, Cause: "weights must be numbers"}
		}
		for i := range weight {
			if w := c.At(i); w < 0 || !isFinite(w) {
				return nil, &table.Error{Row: t.First + i + 1, Column: c.Name, Cause: "a weight must be a number of at least 0"}
			}
			weight[i] *= c.At(i)
		}
	}
	return weight, nil
}
