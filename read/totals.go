package read

import (
	"math"
	"slices"
	"strings"
)

// A total is the running sum of a column's numbers.
type total struct {
	sum     float64
	addends int // that are not zero
}

func (c *column) numberAt(i int) float64 {
	code, ok := wordOf(c.values[i])
	switch {
	case !ok && !c.timed():
		return c.values[i]
	case ok && c.readings != nil && c.readings[code].isNumeric():
		return c.readings[code].value
	}
	return math.NaN()
}

// addUp adds the first rows of the batch to the column's total.
func (c *column) addUp(rows int) {
	for i := range rows {
		if v := c.numberAt(i); math.Abs(v) > 0 {
			c.total.sum += v
			c.total.addends++
		}
	}
}

// dropTotalRow leaves out the file's last row if it holds the sums of the rows above.
func (r *reader) dropTotalRow(b *batch, columns []column) {
	if !b.last {
		for k := range columns {
			columns[k].addUp(b.rows)
		}
		return
	}
	last := b.filledRows(b.rows) - 1
	if last < 0 || !isTotalRow(columns, last) {
		return
	}
	r.note("skipped the last row, which holds the totals of the rows above")
	b.rows = b.filledRows(last)
	for k := range b.slots {
		b.slots[k].values = b.slots[k].values[:b.rows]
	}
}

// filledRows returns how many of the first rows are left without the empty ones at their end.
func (b *batch) filledRows(rows int) int {
	for rows > 0 && !slices.ContainsFunc(b.slots, func(c cells) bool {
		_, isWord := wordOf(c.values[rows-1])
		return isWord || isPlain(c.values[rows-1])
	}) {
		rows--
	}
	return rows
}

// isTotalRow asks for a word such as Total and one sum, perhaps rounded, or else for nothing but exact sums.
func isTotalRow(columns []column, row int) bool {
	labelled := slices.ContainsFunc(columns, func(c column) bool {
		code, ok := wordOf(c.values[row])
		return ok && namesTotal(c.words[code])
	})
	sums := 0
	for k := range columns {
		c := &columns[k]
		v := c.numberAt(row)
		if math.IsNaN(v) {
			continue
		}
		c.addUp(row)
		switch gap := math.Abs(v - c.total.sum); {
		case labelled && c.total.addends >= 2 && gap <= 1e-2*math.Abs(v):
			return true
		case !labelled && gap > 1e-9*math.Abs(v):
			return false
		case !labelled && c.total.addends >= 5 && v != 0:
			sums++
		}
	}
	return sums >= 2
}

func namesTotal(word string) bool {
	word = strings.TrimRight(strings.ToLower(tidy(word)), ": ")
	return strings.Contains(word, "total") ||
		slices.Contains([]string{"sum", "all", "summe", "gesamt", "totaal", "somme", "suma", "итого", "合計", "合计"}, word)
}
