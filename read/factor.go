package read

import (
	"cmp"
	"math"
	"slices"

	"github.com/vgauss/vgauss/table"
)

func isRounded(v float64) bool { return math.Abs(v) >= table.ExactLimit }

// factorKind settles a column whose values only name levels. Numbers stay numbers, so that 1 and
// 1.0 are one level, unless a float would round them. Dates and words keep their spelling.
func (r *reader) factorKind(c *column) table.Kind {
	if len(c.words) == 0 {
		return c.plainKind
	}
	n := c.census()
	switch {
	case n.labels.cells > 0:
		return table.Text
	case n.dates.cells > 0:
		c.order = r.inOrderOfDate(c)
		return table.Text
	case slices.ContainsFunc(c.readings, func(w reading) bool { return isRounded(w.value) }):
		return table.Text
	}
	return c.plainKind
}

// inOrderOfDate returns the column's words from the earliest, or nil if some date is in doubt.
func (r *reader) inOrderOfDate(c *column) (words []string) {
	settle := r.dateSettler(c)
	dates := slices.DeleteFunc(slices.Clone(c.readings), func(w reading) bool { return w.class <= absentClass })
	for k := range dates {
		if settle(&dates[k]) != "" {
			return nil
		}
	}
	slices.SortStableFunc(dates, func(a, b reading) int { return cmp.Compare(a.value, b.value) })
	for _, w := range dates {
		words = append(words, w.text)
	}
	return words
}

// labelColumn returns the column as text that names levels.
func (r *reader) labelColumn(c *column) (table.Column, error) {
	// Stata and SAS write a full stop for a missing number, even where the numbers are codes.
	stopIsMissing := slices.Contains(c.words, ".") &&
		!slices.ContainsFunc(c.words, func(word string) bool { return shapeOf(tidy(word)) == wordShape })
	return r.textColumn(c, true, func(word string) string {
		if word = tidy(word); table.IsMissing(word) || stopIsMissing && word == "." {
			return ""
		}
		return word
	})
}
