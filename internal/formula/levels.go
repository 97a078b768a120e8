package formula

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/vgauss/vgauss/table"
)

func showLabel(label string) string { return cmp.Or(label, "(missing)") }

func showNumber(value float64) string {
	if value == math.Trunc(value) && math.Abs(value) < 1e18 {
		return strconv.FormatInt(int64(value), 10)
	}
	return strconv.FormatFloat(value, 'g', -1, 64)
}

// level is one value of a factor, with the rows that have it.
type level struct {
	Key    levelKey
	Rows   int
	Weight float64
	First  int // row, counted from 1
}

// levelKey is the label of text or the value of a number.
type levelKey struct {
	Label string
	Value float64
}

func (l *level) absorb(later level) {
	l.Rows += later.Rows
	l.Weight += later.Weight
}

// mergeLevels appends later to levels, adding up those with the same key.
func mergeLevels(levels, later []level, key func(level) levelKey) []level {
	position := make(map[levelKey]int, len(levels)+len(later))
	merged := make([]level, 0, len(levels))
	for _, l := range slices.Concat(levels, later) {
		if i, seen := position[key(l)]; seen {
			merged[i].absorb(l)
		} else {
			position[key(l)] = len(merged)
			merged = append(merged, l)
		}
	}
	return merged
}

// foldCase joins labels that differ only as [table.Fold] allows, under their commonest
// spelling, unless that would leave nothing to tell apart (as with genotypes AA, Aa and aa).
func foldCase(levels []level) []level {
	byWeight := slices.SortedFunc(slices.Values(levels), func(a, b level) int {
		return cmp.Or(cmp.Compare(b.Weight, a.Weight), strings.Compare(a.Key.Label, b.Key.Label))
	})
	folded := mergeLevels(nil, byWeight, func(l level) levelKey { return levelKey{Label: table.Fold(l.Key.Label)} })
	if len(folded) < 2 || len(folded) == 2 && slices.ContainsFunc(folded, isMissingLevel) {
		return levels
	}
	return folded
}

func isMissingLevel(l level) bool { return l.Key.Label == "" }

// sortLevels orders labels as numbers if all are, and otherwise whatever their case. Missing comes last.
func sortLevels(levels []level, isText bool) {
	if !isText {
		slices.SortFunc(levels, func(a, b level) int { return cmp.Compare(a.Key.Value, b.Key.Value) })
		return
	}
	type sortable struct {
		level
		number float64
		folded string
	}
	keys, numeric := make([]sortable, len(levels)), true
	for i, l := range levels {
		keys[i] = sortable{level: l, folded: table.Fold(l.Key.Label)}
		if numeric && !isMissingLevel(l) {
			keys[i].number, numeric = parseNumber(l.Key.Label)
		}
	}
	slices.SortFunc(keys, func(a, b sortable) int {
		switch {
		case isMissingLevel(a.level) || isMissingLevel(b.level):
			return len(b.Key.Label) - len(a.Key.Label)
		case numeric && a.number != b.number:
			return cmp.Compare(a.number, b.number)
		}
		return cmp.Or(strings.Compare(a.folded, b.folded), strings.Compare(b.Key.Label, a.Key.Label))
	})
	for i := range keys {
		levels[i] = keys[i].level
	}
}

// identifies reports whether most rows have a label, and nearly every one of them its own.
func identifies(levels []level, rows int) bool {
	labels, labelled := 0, 0
	for _, l := range levels {
		if !isMissingLevel(l) {
			labels, labelled = labels+1, labelled+l.Rows
		}
	}
	return labels > 2 && 2*labelled >= rows && 10*labels >= 9*labelled
}

// setLevels makes these the levels of a factor.
func (d *design) setLevels(v *variable, levels []level) {
	if v.Kind == text {
		labels := make([]string, len(levels))
		for i, l := range levels {
			labels[i] = l.Key.Label
		}
		d.Inputs[v.column()].Labels = labels
		return
	}
	v.Values = make([]float64, len(levels))
	for i, l := range levels {
		v.Values[i] = l.Key.Value
	}
}

func (d *design) labels(v *variable) []string {
	labels := make([]string, d.size(v))
	for i := range labels {
		labels[i] = d.label(v, i)
	}
	return labels
}
