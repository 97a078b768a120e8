package formula

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/vgauss/vgauss/table"
)

func showLabel(label string) string { return cmp.Or(label, "(missing)") }

func showNumber(value float64) string {
	if value == math.Trunc(value) && math.Abs(value) < 1e18 {
		return strconv.FormatInt(int64(value), 10)
	}
	return strconv.FormatFloat(value, 'g', -1, 64)
}

// showValue spells a value of a column that is not text.
func showValue(kind table.Kind, value float64) string {
	if kind == table.Time {
		return table.FormatTime(value)
	}
	return showNumber(value)
}

func parseNumber(label string) (float64, bool) {
	value, err := strconv.ParseFloat(strings.TrimSpace(label), 64)
	return value, err == nil && !math.IsNaN(value)
}

// parseValue reads a label as a value of a column of the kind: a date in ISO form, or else a number or truth value.
func parseValue(kind table.Kind, label string) (float64, bool) {
	if kind == table.Time {
		for _, layout := range []string{time.DateOnly, time.DateTime, "2006-01-02 15:04"} {
			if moment, err := time.Parse(layout, canonical(label)); err == nil {
				return table.Days(moment), true
			}
		}
		return 0, false
	}
	if value, ok := table.ParseTruth(label); ok {
		return value, true
	}
	return parseNumber(label)
}

// canonical returns one spelling for all those that programs give a truth value, a whole number, an
// ISO date or a missing value. A number keeps every digit, and its leading zeros.
func canonical(label string) string {
	label = strings.TrimSpace(label)
	if truth, ok := table.ParseTruth(label); ok {
		return showNumber(truth)
	}
	if table.IsMissing(label) || label == "." {
		return ""
	}
	whole, fraction, _ := strings.Cut(label, ".")
	if strings.Trim(whole, "-0123456789") == "" && strings.Trim(fraction, "0") == "" {
		return cmp.Or(whole, label)
	}
	if value, ok := parseNumber(label); ok && strings.Contains(label, "e+") { // as R writes 100000
		return showNumber(value)
	}
	if len(label) > len(time.DateOnly) && label[4] == '-' {
		stamp := strings.Replace(label, " ", "T", 1)
		for _, layout := range []string{"2006-01-02T15:04:05", time.RFC3339, "2006-01-02T15:04:05Z0700"} {
			if moment, err := time.Parse(layout, stamp); err == nil {
				return table.FormatTime(table.Days(moment))
			}
		}
	}
	return label
}

// indexLabels builds the maps that find the levels of a text input.
func (in *input) indexLabels() {
	in.labels = indexNames(in.Labels)
	if len(in.labels.folded) < len(in.Labels) {
		in.labels.folded = nil // letter case tells these labels apart
	}
	in.respelt = nil
	for level, label := range in.Labels {
		if key := canonical(label); key != label {
			if in.respelt == nil {
				in.respelt = map[string]int{}
			}
			addName(in.respelt, key, level)
		}
	}
}

// level finds a label as it is spelt, or else in another spelling of the same value.
func (in *input) level(label string) int32 {
	level := in.labels.find(label)
	if level != absent {
		return int32(max(level, unseen))
	}
	key := canonical(label)
	level, found := in.labels.exact[key]
	if !found {
		level, found = in.respelt[key]
	}
	if !found {
		return unseen
	}
	return int32(max(level, unseen))
}

// AsText returns a column of numbers or dates as labels.
func AsText(c *table.Column) (table.Column, error) { return new(input).asText(c, 0) }

// asText writes numbers or dates as the input's labels spell them.
func (in *input) asText(c *table.Column, first int) (table.Column, error) {
	spelling := map[float64]string{}
	for _, label := range slices.Backward(in.Labels) {
		if value, ok := parseNumber(label); ok && c.Kind != table.Time {
			spelling[value] = label
		}
	}
	labels := make([]string, c.Len())
	for i := range labels {
		value := c.At(i)
		if isRounded(value) {
			return table.Column{}, roundedLabel(first+i+1, c.Name, value)
		}
		if labels[i] = spelling[value]; labels[i] == "" && !math.IsNaN(value) {
			labels[i] = showValue(c.Kind, value)
			spelling[value] = labels[i]
		}
	}
	return table.Strings(c.Name, labels), nil
}

// isRounded reports whether other whole numbers have the same float, which then cannot be a label.
func isRounded(value float64) bool { return math.Abs(value) >= table.ExactLimit && isFinite(value) }

func roundedLabel(row int, column string, value float64) error {
	return &table.Error{Row: row, Column: column, Cause: showNumber(value) +
		" has more digits than a floating-point number holds, so labels would merge: keep the column as text or integers, or name it in --text"}
}
