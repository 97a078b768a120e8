package read

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/vgauss/vgauss/table"
)

// A class is what a word turns out to be.
type class uint8

const (
	missingClass   class = iota
	absentClass          // missing, unless the column is text
	numberClass          // a number under the file's decimal mark
	ambiguousClass       // one number or another, and the mark is not settled
	foreignClass         // a number only under the other mark
	dateClass
	labelClass
)

// A reading is what one distinct word of a column means.
type reading struct {
	text  string
	class class
	count int
	value float64
	unit  string
	date  *date
}

// A column is a field's cells in one batch, on their way to a table column.
type column struct {
	*field
	*cells
	readings []reading
	first    int // rows before the batch
}

// resolve reads the words of a batch and settles the kind of each column.
func (r *reader) resolve(ctx context.Context, b *batch) (*table.Table, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	columns := r.readColumns(ctx, b)
	if r.mayHaveTotal {
		r.dropTotalRow(b, columns)
	}
	kinds := make([]table.Kind, len(columns))
	for k := range columns {
		kinds[k] = r.settleKind(&columns[k])
		if kinds[k] == table.Time {
			r.learnDateOrder(&columns[k])
		}
	}

	t := &table.Table{Columns: make([]table.Column, 0, len(r.fields)), Sparse: b.sparse}
	var unread []int32
	for j := range r.fields {
		switch f := &r.fields[j]; {
		case f.slot != noSlot:
			c, err := r.convert(&columns[f.slot], kinds[f.slot])
			if err = cmp.Or(ctx.Err(), err); err != nil {
				return nil, err
			}
			t.Columns = append(t.Columns, c)
		case !f.unnamed:
			if unread == nil {
				unread = slices.Repeat([]int32{table.Missing}, b.rows)
			}
			t.Columns = append(t.Columns, table.Column{Name: f.name, Kind: table.Text, Codes: unread})
		}
	}
	for _, j := range r.kept {
		c := column{field: &r.fields[j], cells: &b.slots[r.fields[j].keptSlot], first: r.rows}
		kept, err := r.textColumn(&c, false, func(word string) string { return word })
		if err != nil {
			return nil, err
		}
		t.Kept = append(t.Kept, kept)
	}
	return t, nil
}

// readColumns reads each distinct word of the fields that are read, in the order of their slots.
func (r *reader) readColumns(ctx context.Context, b *batch) []column {
	columns := make([]column, 0, r.slots)
	var found evidence
	for j := range r.fields {
		if f := &r.fields[j]; f.slot != noSlot {
			columns = append(columns, column{field: f, cells: &b.slots[f.slot], first: r.rows})
			if r.settled.Decimal == "" && !f.wantsText() {
				found.addColumn(b.slots[f.slot].words)
			}
		}
	}
	r.settleDecimal(found)
	for k := range columns {
		if c := &columns[k]; !c.wantsText() && len(c.words) > 0 {
			c.readings = make([]reading, len(c.words))
			for code, word := range c.words {
				if code%4096 == 0 && ctx.Err() != nil {
					break
				}
				c.readings[code] = readWord(tidy(word), r.settled.Decimal)
			}
		}
	}
	return columns
}

func readWord(text, decimal string) reading {
	w := reading{text: text, class: labelClass, value: math.NaN()}
	switch {
	case table.IsMissing(text):
		w.class = missingClass
		return w
	case isAbsent(text):
		w.class = absentClass
		return w
	}
	if d, ok := readDate(text); ok {
		w.class, w.date = dateClass, new(d)
		return w
	}
	mark := markOf(decimal)
	var ok bool
	if w.value, w.unit, ok = readNumber(text, mark); ok {
		if w.class = numberClass; decimal == "" && marksOf(text)&differing != 0 {
			w.class = ambiguousClass
		}
	} else if w.value, w.unit, ok = readNumber(text, otherMark(mark)); ok {
		w.class = foreignClass
	}
	return w
}
