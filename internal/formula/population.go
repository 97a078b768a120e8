package formula

import (
	"context"
	"slices"

	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/table"
)

// PopulationQueries is [Recipe.Queries] for rows that belong to no known group, and need no column that only names
// one. With newGroups each row has the effects of a new group; otherwise it has none.
func (r *Recipe) PopulationQueries(ctx context.Context, t *table.Table, newGroups bool) (*Encoded, error) {
	apart, design := *r, *r.Design
	apart.Design, design.strangers = &design, true
	e, err := apart.Queries(ctx, r.withAnyGroup(t))
	l := r.Layout()
	if err != nil || len(design.Groupings) == 0 {
		return e, err
	}
	e.Findings = slices.DeleteFunc(e.Findings, func(f Finding) bool { return f.Cause == NewGroup })
	known := e.Source.Whole()
	x, effects := known.X.(*rows.Sparse), r.Design.shape().effects
	moved := &rows.Sparse{Cols: l.Columns, Starts: []int{0}}
	if e.NewGroups = 0; newGroups {
		moved.Cols, e.NewGroups = l.Columns+effects, 1
	}
	if e.Beyond {
		moved.Cols = x.Cols
	}
	for i := range e.Len() {
		index, values := x.Row(i)
		for k, j := range index {
			effect := l.effectOf(int(j), effects)
			if isPlace, ofSeries := l.placeOf(effect); effect < 0 || isPlace && (newGroups || !ofSeries) {
				moved.Index, moved.Values = append(moved.Index, j), append(moved.Values, values[k])
			} else if newGroups {
				moved.Index, moved.Values = append(moved.Index, int32(l.Columns+effect)), append(moved.Values, values[k])
			}
		}
		moved.Starts = append(moved.Starts, len(moved.Index))
		sortEntries(moved.Row(i))
	}
	e.Source = rows.NewLocal(&rows.Block{X: moved, Offset: known.Offset, Stratum: known.Stratum})
	return e, nil
}

// placeOf reports whether a slot of a set of further columns holds a place, and if so whether in one of several series.
func (l *Layout) placeOf(slot int) (isPlace, ofSeries bool) {
	for _, s := range l.Smooths {
		if slot >= s.Slot && slot < s.Slot+s.Coordinates {
			return true, s.Levels != nil && s.Inputs != nil
		}
	}
	return false, false
}

// effectOf returns the place of a column among the effects of all the groupings, or −1 if it is no group's.
func (l *Layout) effectOf(column, effects int) int {
	if column >= l.Columns {
		return (column - l.Columns) % effects
	}
	before := 0
	for _, g := range l.Groupings {
		if at := column - g.First; at >= 0 && at < len(g.Levels)*len(g.Effects) && !g.Whole {
			return before + at%len(g.Effects)
		}
		before += len(g.Effects)
	}
	return -1
}

// withAnyGroup views t with a known level in place of each column that only names groups.
func (r *Recipe) withAnyGroup(t *table.Table) *table.Table {
	filled, h := *t, newHeader(t)
	filled.Columns = slices.Clone(t.Columns)
	for i, role := range r.Roles() {
		if role.Effect || !role.Category {
			continue
		}
		in := &r.Design.Inputs[i]
		c := table.Column{Name: in.Name, Kind: in.Kind}
		if in.Kind == table.Text {
			c.Codes, c.Levels = make([]int32, t.Len()), in.Labels[:1]
		} else {
			c.Numbers = slices.Repeat([]float64{1}, t.Len())
		}
		if j := h.find(in.Name); j >= 0 {
			filled.Columns[j] = c
		} else {
			filled.Columns = append(filled.Columns, c)
		}
	}
	return &filled
}
