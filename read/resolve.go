package read

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"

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
		kept, err := r.textColumn(&c, func(word string) string { return word })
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
	w, ok := reading{text: text, class: labelClass, value: math.NaN()}, false
	switch {
	case isMissing(text):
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
	if w.value, w.unit, ok = readNumber(text, mark); ok {
		if w.class = numberClass; decimal == "" && marksOf(text)&differing != 0 {
			w.class = ambiguousClass
		}
	} else if w.value, w.unit, ok = readNumber(text, otherMark(mark)); ok {
		w.class = foreignClass
	}
	return w
}

// convert returns the column as the given kind, or the first cell that cannot be.
func (r *reader) convert(c *column, kind table.Kind) (table.Column, error) {
	if kind == table.Text {
		return r.textColumn(c, func(word string) string {
			if word = tidy(word); isMissing(word) {
				return ""
			}
			return word
		})
	}
	if c.timed != (kind == table.Time) {
		if i := slices.IndexFunc(c.values, func(v float64) bool { return !math.IsNaN(v) }); i >= 0 {
			return table.Column{}, c.faultAt(i, r.notA(kind, c.spell(c.values[i])))
		}
	}
	settle := r.settleNumber
	if kind == table.Time {
		settle = r.dateSettler(c)
	}
	if err := c.replaceWords(settle); err != nil {
		return table.Column{}, err
	}
	return table.Column{Name: c.name, Kind: kind, Numbers: c.values}, nil
}

// replaceWords puts each word's value in its place. settle gives a word its value, or says why it has none.
func (c *column) replaceWords(settle func(*reading) (cause string)) error {
	if len(c.words) == 0 {
		return nil
	}
	settled := make([]bool, len(c.words))
	for i, v := range c.values {
		code, ok := wordOf(v)
		if !ok {
			continue
		}
		w := &c.readings[code]
		if !settled[code] && w.class > absentClass {
			if cause := settle(w); cause != "" {
				return c.faultAt(i, cause)
			}
			settled[code] = true
		}
		c.values[i] = w.value
	}
	return nil
}

func (c *column) faultAt(i int, cause string) error { return faultAt(c.first+i, c.name, "%s", cause) }

func (r *reader) settleNumber(w *reading) (cause string) {
	if w.class == ambiguousClass {
		if r.settled.Decimal == "" {
			if r.options.Defaults.Decimal == "" {
				return quote(w.text) + " could have a decimal mark or a thousands mark: give --decimal point or --decimal comma"
			}
			r.settled.Decimal = r.options.Defaults.Decimal
			r.note("%s is read with a decimal %s, as the model's data was", quote(w.text), r.settled.Decimal)
		}
		*w = readWord(w.text, r.settled.Decimal)
	}
	switch w.class {
	case numberClass:
		return ""
	case foreignClass:
		return quote(w.text) + " is not a number where the decimal mark is a " + cmp.Or(r.settled.Decimal, point) +
			": write all numbers one way, or give --decimal"
	}
	return r.notA(table.Number, w.text)
}

// notA says why text cannot be in a column of numbers or dates.
func (r *reader) notA(kind table.Kind, text string) (cause string) {
	if cause := r.garbled(text); cause != "" {
		return cause
	}
	const remedy = ": correct it, or write NA if it is missing"
	if kind == table.Time {
		return quote(text) + " is not a date, in a column of dates" + remedy
	}
	if v, err := strconv.ParseFloat(text, 64); math.IsInf(v, 0) || errors.Is(err, strconv.ErrRange) {
		return quote(text) + " is not a finite number" + remedy
	}
	return quote(text) + " is not a number, in a column of numbers" + remedy
}

// textColumn codes the cells by their labels, in the order in which they come. The label "" is missing.
func (r *reader) textColumn(c *column, label func(word string) string) (table.Column, error) {
	const unseen = table.Missing - 1
	var levels dictionary
	codes, ofWord := make([]int32, len(c.values)), slices.Repeat([]int32{unseen}, len(c.words))
	for i, v := range c.values {
		word, ok := wordOf(v)
		switch {
		case !ok && math.IsNaN(v):
			codes[i] = table.Missing
			continue
		case !ok:
			codes[i] = int32(levels.code(c.spell(v)))
			continue
		case ofWord[word] == unseen:
			if cause := r.garbled(c.words[word]); cause != "" {
				return table.Column{}, c.faultAt(i, cause)
			}
			if ofWord[word] = table.Missing; label(c.words[word]) != "" {
				ofWord[word] = int32(levels.code(label(c.words[word])))
			}
		}
		codes[i] = ofWord[word]
	}
	if len(levels.words) > maxLevels {
		return table.Column{}, tooManyLevels(c.name)
	}
	return table.Column{Name: c.name, Kind: table.Text, Codes: codes, Levels: levels.words}, nil
}

func tooManyLevels(column string) *table.Error {
	return &table.Error{Column: column, Cause: fmt.Sprintf("has more than the limit of %d different texts: leave it out with --ignore", maxLevels)}
}
