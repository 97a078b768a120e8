package read

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/vgauss/vgauss/table"
)

// convert returns the column as the given kind, or the first cell that cannot be.
func (r *reader) convert(c *column, kind table.Kind) (table.Column, error) {
	if kind == table.Text {
		return r.labelColumn(c)
	}
	if i := slices.IndexFunc(c.values, isPlain); i >= 0 && c.plainKind != table.Duration {
		if c.timed() != (kind == table.Time) {
			return table.Column{}, c.faultAt(i, r.notA(kind, c.spell(c.values[i])))
		}
		if kind == table.Duration {
			r.noteColumn(quote(c.name), "plain numbers are read as days, since the column holds durations")
		}
	}
	settle := r.settleNumber
	switch {
	case kind == table.Time:
		settle = r.dateSettler(c)
	case kind == table.Duration:
		settle = r.settleDuration
	case c.holdsTruths():
		settle = func(w *reading) string {
			w.value, _ = table.ParseTruth(w.text)
			return ""
		}
	}
	if err := c.replaceWords(settle); err != nil {
		return table.Column{}, err
	}
	return table.Column{Name: c.name, Kind: kind, Numbers: c.values}, nil
}

// holdsTruths reports whether every value is true or false. Where numbers are wanted, these are 1 and 0.
func (c *column) holdsTruths() bool {
	return !slices.ContainsFunc(c.values, isPlain) && !slices.ContainsFunc(c.readings, func(w reading) bool {
		_, ok := table.ParseTruth(w.text)
		return !ok && w.class > absentClass
	})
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
	remedy := ": correct it, or write NA if it is missing"
	if r.options.Use == nil {
		remedy = ": correct it, write NA if it is missing, or name the column in --text or --ignore"
	} else if len(r.options.Use) > 0 { // a formula names it; a model's new data has only Kinds
		remedy = ": correct it, write NA if it is missing, or name the column in --text"
	}
	if kind == table.Time {
		return quote(text) + " is not a date, in a column of dates" + remedy
	}
	if v, err := strconv.ParseFloat(text, 64); math.IsInf(v, 0) || errors.Is(err, strconv.ErrRange) {
		return quote(text) + " is not a finite number" + remedy
	}
	return quote(text) + " is not a number, in a column of numbers" + remedy
}

// textColumn codes the cells by their labels, in the column's order or else as they come. The label "" is missing.
// With exact set, a float that may stand for several whole numbers is an error.
func (r *reader) textColumn(c *column, exact bool, label func(word string) string) (table.Column, error) {
	const unseen = table.Missing - 1
	levels := dictionary{loose: c.loose}
	for _, word := range c.order {
		if level := label(word); level != "" {
			levels.code(level)
		}
	}
	codes, ofWord := make([]int32, len(c.values)), slices.Repeat([]int32{unseen}, len(c.words))
	for i, v := range c.values {
		word, ok := wordOf(v)
		switch {
		case !ok && math.IsNaN(v):
			codes[i] = table.Missing
			continue
		case !ok && exact && isRounded(v):
			return table.Column{}, c.faultAt(i, c.spell(v)+
				" was saved as a floating-point number, which has too few digits to tell such labels apart: save the column as text")
		case !ok:
			codes[i] = int32(levels.code(c.spell(v)))
			continue
		case ofWord[word] == unseen:
			if cause := r.garbled(c.words[word]); cause != "" {
				return table.Column{}, c.faultAt(i, cause)
			}
			ofWord[word] = table.Missing
			if level := label(c.words[word]); level != "" {
				ofWord[word] = int32(levels.code(level))
			}
		}
		codes[i] = ofWord[word]
	}
	if len(levels.codes) > maxLevels {
		return table.Column{}, tooManyLevels(c.name)
	}
	return table.Column{Name: c.name, Kind: table.Text, Codes: codes, Levels: levels.words, Ordered: c.order != nil}, nil
}

func tooManyLevels(column string) *table.Error {
	return &table.Error{Column: column, Cause: fmt.Sprintf("has more than the limit of %d different texts: leave it out with --ignore", maxLevels)}
}
