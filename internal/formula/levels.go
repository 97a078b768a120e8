package formula

import (
	"cmp"
	"slices"
	"strings"

	"github.com/vgauss/vgauss/internal/formula/internal/syntax"
	"github.com/vgauss/vgauss/table"
)

// level is one value of a factor, with the rows that have it.
type level struct {
	Key    levelKey
	Rows   int
	Weight float64
	First  int // row, counted from 1
	Rank   int // in the user's order, from 1; 0 if the column has none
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

// areRanked reports whether the user gave the levels an order.
func areRanked(levels []level) bool {
	return all(levels, func(l level) bool { return l.Rank > 0 || isMissingLevel(l) })
}

// sortLevels puts labels in the user's order if there is one, or else orders them as numbers if all
// are, and otherwise whatever their case. Missing comes last.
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
	keys, numeric, ranked := make([]sortable, len(levels)), true, areRanked(levels)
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
		case ranked && a.Rank != b.Rank:
			return a.Rank - b.Rank
		case numeric && a.number != b.number:
			return cmp.Compare(a.number, b.number)
		}
		return cmp.Or(strings.Compare(a.folded, b.folded), strings.Compare(b.Key.Label, a.Key.Label))
	})
	for i := range keys {
		levels[i] = keys[i].level
	}
}

// showLevels spells the levels of a variable before they are set.
func (d *design) showLevels(v *variable, levels []level) []string {
	labels := make([]string, len(levels))
	for i, l := range levels {
		if labels[i] = l.Key.Label; v.Kind != text {
			valued := variable{expression: v.expression, Kind: cmp.Or(v.Kind, coded), Values: []float64{l.Key.Value}}
			labels[i] = d.label(&valued, 0)
		}
	}
	return labels
}

// putBaselineFirst moves the level that relevel names to the front. All the variables of a text
// input share its levels.
func (d *design) putBaselineFirst(v *variable, levels []level) error {
	baseline := v.baseline
	for i := 0; i < len(d.Variables) && baseline == nil && v.Kind == text; i++ {
		if other := &d.Variables[i]; other.Kind == text && other.column() == v.column() {
			baseline = other.baseline
		}
	}
	if baseline == nil {
		return nil
	}
	named := input{Labels: d.showLevels(v, levels)}
	named.indexLabels()
	first := int(baseline.Value) - 1
	if baseline.Kind == syntax.String {
		first = int(named.level(baseline.Text))
	}
	if !within(first, len(levels)) {
		return &table.Error{Column: v.Label, Cause: "ref must be a position from 1, or in quotes one of the levels " + listQuoted(named.Labels)}
	}
	moved := levels[first]
	copy(levels[1:], levels[:first])
	levels[0] = moved
	return nil
}

// checkExact refuses levels of a number column that a float may have merged.
func (d *design) checkExact(v *variable, levels []level) error {
	for _, l := range levels {
		if v.isColumn() && isRounded(l.Key.Value) {
			return roundedLabel(l.First, d.Inputs[v.column()].Name, l.Key.Value)
		}
	}
	return nil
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
		in := &d.Inputs[v.column()]
		if in.Labels = labels; in.Imputed {
			in.Fill = float64(commonest(levels))
		}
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
