package read

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strings"
	"unicode"

	"github.com/vgauss/vgauss/table"
)

// fewValues is the most distinct numbers that can pass for labels, as the chromosomes 1 to 22 do beside X and Y.
const fewValues = 32

// A tally counts the cells of one sort, and how many differ.
type tally struct{ cells, distinct int }

func (t *tally) add(cells int) { t.cells, t.distinct = t.cells+cells, t.distinct+1 }

// A census counts a column's cells by what they are. Plain values are told apart only up to fewValues.
type census struct {
	numbers, dates, labels tally

	foreign      int    // numbers with the other decimal mark
	otherUnit    int    // labels that are numbers in another unit than the column's
	placeholders int    // labels such as - and #DIV/0!
	fractions    bool   // some number is not whole
	sureDates    bool   // some date could be nothing else
	unit         string // of the numbers
	example      string // of the labels
}

// settleKind returns the column's kind, and holds later batches to it.
func (r *reader) settleKind(c *column) table.Kind {
	if c.wantsText() {
		return table.Text
	}
	if c.hasKind && c.kind == table.Factor {
		c.kind = r.factorKind(c)
		return c.kind
	}
	kind := c.plainKind
	var known bool
	if len(c.words) == 0 || kind == table.Duration {
		known = slices.ContainsFunc(c.values, isPlain)
	} else {
		n := c.census()
		kind, known = r.judge(c, &n), n.numbers.cells+n.dates.cells+n.labels.cells > 0
		switch {
		case n.unit == days && kind == table.Number:
			kind = table.Duration
		case n.unit != "" && kind == table.Number:
			r.noteUnit(c.name, n.unit)
		}
	}
	if !c.hasKind {
		c.kind, c.hasKind = kind, known
		return kind
	}
	return c.kind
}

func isPlain(cell float64) bool { return !math.IsNaN(cell) }

func (r *reader) noteUnit(column, unit string) {
	if unit == "%" {
		r.noteColumn(quote(column), "percentages are read as fractions, so 5%% is 0.05")
		return
	}
	r.noteColumn(quote(column), "read as numbers, without the unit %s", quote(unit))
}

// judge tells a column of labels from one of numbers or dates, whose stray words are then errors.
func (r *reader) judge(c *column, n *census) table.Kind {
	values, kind := n.numbers, table.Number
	if n.dates.cells > n.numbers.cells {
		values, kind = n.dates, table.Time
	}
	switch {
	case c.hasKind:
		return c.kind
	case n.foreign > 0 && r.options.Decimal != "" && n.numbers.distinct <= fewValues && 2*n.foreign > n.numbers.cells:
		r.noteColumn(quote(c.name), "read as text, because the numbers do not have a decimal %s", r.settled.Decimal)
		return table.Text
	case n.labels.cells == 0 && (kind == table.Number || n.sureDates || n.numbers.cells == 0):
		return kind
	case values.cells == 0, kind == table.Time && !n.sureDates:
		return table.Text
	case n.labels.cells > values.cells && n.labels.distinct >= values.distinct:
		return table.Text
	case kind == table.Number && (n.areGrades() || n.areCodes()):
		r.noteColumn(quote(c.name), "read as text, because of labels such as %s among the numbers", quote(n.example))
		return table.Text
	}
	return kind
}

// areGrades recognises a few recurring numbers beside recurring labels, as in 0, 1, 2, 3+.
func (n *census) areGrades() bool {
	recurring := n.numbers.cells >= 4*n.numbers.distinct || n.labels.cells > n.numbers.cells
	return n.numbers.distinct <= fewValues && (!n.fractions || n.numbers.distinct <= 5) && recurring &&
		n.placeholders == 0 && n.labels.cells >= 3 && 100*n.labels.cells >= n.numbers.cells
}

// areCodes recognises identifiers of which only some have letters, as in 113803 and PC 17599.
func (n *census) areCodes() bool {
	return n.labels.distinct > fewValues && 10*n.labels.cells >= n.numbers.cells && 2*n.otherUnit < n.labels.cells
}

func (c *column) census() census {
	var n census
	plain := c.countCells(&n)
	if c.timed() {
		n.dates, n.sureDates = plain, plain.cells > 0
	} else {
		n.numbers = plain
	}
	if plain.cells == 0 && (!c.hasKind || c.kind == table.Factor) {
		c.bandsToLabels()
	}
	n.unit = c.commonUnit(n.numbers.cells)
	for k := range c.readings {
		if w := &c.readings[k]; w.count > 0 {
			n.add(w)
		}
	}
	return n
}

// countCells counts each word's cells, and returns the tally of the plain values.
func (c *column) countCells(n *census) (plain tally) {
	seen := map[float64]bool{}
	for _, v := range c.values {
		if code, ok := wordOf(v); ok {
			c.readings[code].count++
		} else if !math.IsNaN(v) {
			plain.cells++
			if len(seen) <= fewValues {
				seen[v], n.fractions = true, n.fractions || isFraction(v)
			}
		}
	}
	plain.distinct = len(seen)
	return plain
}

func (w *reading) isNumeric() bool { return w.class >= numberClass && w.class <= foreignClass }

// bandsToLabels makes labels of the column's numbers if all end in a minus, as the age bands 50- and 55- do.
func (c *column) bandsToLabels() {
	if slices.ContainsFunc(c.readings, func(w reading) bool {
		return w.isNumeric() && w.count > 0 && !strings.HasSuffix(strings.Map(narrow, w.text), "-")
	}) {
		return
	}
	for k := range c.readings {
		if w := &c.readings[k]; w.isNumeric() {
			w.class = labelClass
		}
	}
}

// commonUnit returns the unit that most numbers have. Among bare numbers, any currency counts as that.
func (c *column) commonUnit(plain int) string {
	counts := map[string]int{"": plain}
	for k := range c.readings {
		if w := &c.readings[k]; w.isNumeric() {
			counts[w.unit] += w.count
		}
	}
	best := ""
	for _, unit := range slices.Sorted(maps.Keys(counts)) {
		if counts[unit] > counts[best] || best == "" && isCurrency(unit) {
			best = unit
		}
	}
	if best != "" && !isCurrency(best) && !c.timed() {
		c.barePlainValuesToWords()
	}
	return best
}

// barePlainValuesToWords makes words of the plain values, so that one without the column's unit is seen.
func (c *column) barePlainValuesToWords() {
	for i, v := range c.values {
		if math.IsNaN(v) || v == 0 {
			continue
		}
		code := c.code(c.spell(v))
		if int(code) == len(c.readings) {
			c.readings = append(c.readings, reading{text: c.words[code], class: numberClass, value: v})
		}
		c.readings[code].count++
		c.values[i] = wordCell(code)
	}
}

// add counts a word. A number in another unit than the column's becomes a label.
func (n *census) add(w *reading) {
	if w.isNumeric() && w.unit != n.unit && (w.unit != "" || w.value != 0 && !isCurrency(n.unit)) {
		w.class = labelClass
		n.otherUnit += w.count
	}
	switch {
	case w.isNumeric():
		n.numbers.add(w.count)
		n.fractions = n.fractions || isFraction(w.value)
		if w.class == foreignClass {
			n.foreign += w.count
		}
	case w.class == dateClass:
		n.dates.add(w.count)
		n.sureDates = n.sureDates || !w.date.doubtful
	case w.class == labelClass:
		n.labels.add(w.count)
		n.example = cmp.Or(n.example, w.text)
		if isPlaceholder(w.text) {
			n.placeholders += w.count
		}
	}
}

// isPlaceholder reports whether a label stands where a number failed.
func isPlaceholder(label string) bool {
	return label[0] == '#' || strings.EqualFold(strings.TrimLeft(label, "+-"), "inf") ||
		!strings.ContainsFunc(label, func(c rune) bool { return unicode.IsLetter(c) || unicode.IsDigit(c) })
}
