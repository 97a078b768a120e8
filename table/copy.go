package table

import "slices"

// Select returns a copy of the given rows, in that order.
func (t *Table) Select(rows []int) *Table {
	out := t.empty()
	out.appendRows(t, rows)
	return out
}

// Concat returns a copy of the rows of tables that have the same columns, of the same kinds.
func Concat(tables ...*Table) *Table {
	out := tables[0].empty()
	for _, t := range tables {
		all := make([]int, t.Len())
		for i := range all {
			all[i] = i
		}
		out.appendRows(t, all)
	}
	return out
}

func (t *Table) empty() *Table {
	headers := func(columns []Column) (out []Column) {
		for _, c := range columns {
			header := Column{Name: c.Name, Kind: c.Kind, Ordered: c.Ordered}
			if c.Ordered {
				header.Levels = slices.Clone(c.Levels)
			}
			out = append(out, header)
		}
		return out
	}
	out := &Table{Columns: headers(t.Columns), Kept: headers(t.Kept), Conventions: t.Conventions}
	if t.Sparse != nil {
		out.Sparse = &Sparse{Starts: []int{0}, Base: t.Sparse.Base}
	}
	return out
}

func (t *Table) appendRows(src *Table, rows []int) {
	for j := range t.Columns {
		t.Columns[j].appendRows(&src.Columns[j], rows)
	}
	for j := range t.Kept {
		t.Kept[j].appendRows(&src.Kept[j], rows)
	}
	if to, from := t.Sparse, src.Sparse; to != nil {
		to.Cols = max(to.Cols, from.Cols)
		for _, i := range rows {
			to.Index = append(to.Index, from.Index[from.Starts[i]:from.Starts[i+1]]...)
			to.Values = append(to.Values, from.Values[from.Starts[i]:from.Starts[i+1]]...)
			to.Starts = append(to.Starts, len(to.Index))
		}
	}
}

func (c *Column) appendRows(src *Column, rows []int) {
	if c.Kind != Text {
		c.Numbers = slices.Grow(c.Numbers, len(rows))
		for _, i := range rows {
			c.Numbers = append(c.Numbers, src.At(i))
		}
		return
	}
	known := make(map[string]int32, len(c.Levels))
	for code, level := range c.Levels {
		known[level] = int32(code)
	}
	for _, i := range rows {
		code := int32(Missing)
		if !src.IsMissing(i) {
			level := src.Levels[src.Codes[i]]
			var seen bool
			if code, seen = known[level]; !seen {
				code = int32(len(c.Levels))
				known[level], c.Levels = code, append(c.Levels, level)
			}
		}
		c.Codes = append(c.Codes, code)
	}
}
