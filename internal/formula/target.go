package formula

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/vgauss/vgauss/internal/spec"
	"github.com/vgauss/vgauss/table"
)

// Coding says how the target becomes the Y of a block. The likelihood decides it.
type Coding string

// The codings.
const (
	Measurement Coding = "measurement" // centred and scaled, for an identity link
	Raw         Coding = "raw"         // as it is, for a log link
	Binary      Coding = "binary"      // 1 for the positive class and 0 for the other; with trials, the successes
	Unordered   Coding = "unordered"   // classes numbered from 0
	Ordered     Coding = "ordered"     // the same, in an order that matters
)

// Target describes the target in the training rows.
type Target struct {
	Name   string  `json:"name"`
	Rows   int     `json:"rows"`
	Weight float64 `json:"weight"` // of the rows, times their trials

	// These are zero for text.
	Mean      float64 `json:"mean"`
	Deviation float64 `json:"deviation"`
	Counts    bool    `json:"counts,omitempty"` // all are whole and none is negative

	Distinct int `json:"distinct"` // values, counted to just over MaxClasses
}

// Summary describes the target of a complete draft.
func (d *Draft) Summary() Target {
	s := d.first
	summary := Target{Name: d.Target.Label, Rows: s.Rows, Weight: s.Weight, Distinct: min(len(s.Classes), MaxClasses+1)}
	if d.Target.Kind != text {
		summary.Mean, summary.Deviation, summary.Counts = s.Response.Mean, s.Response.deviation(), !s.NotCounts
	}
	return summary
}

// DefaultCoding returns the coding that the target suggests: Binary, Unordered, Raw (for counts with an
// exposure) or Measurement. Two classes and a few stray values are an error.
func (d *Draft) DefaultCoding() (Coding, error) {
	classes, r := d.first.Classes, d.request
	switch {
	case d.Trials != nil || r.Positive != "" || len(r.Levels) == 2:
		return Binary, nil
	case len(r.Levels) > 0:
		return Unordered, nil
	case r.Exposure != "":
		return Raw, nil
	case len(classes) == 2 && (d.Target.Kind == text || !d.first.Response.isConstant()):
		return Binary, nil
	case hasStrays(classes):
		return "", d.thirdClass(classes, "; correct it, or choose a --likelihood")
	case d.Target.isFactor():
		return Unordered, nil
	}
	return Measurement, nil
}

func commonestFirst(classes []level) []level {
	return slices.SortedStableFunc(slices.Values(classes), func(a, b level) int { return cmp.Compare(b.Rows, a.Rows) })
}

// hasStrays reports whether all but a few values are one of two. A value is a stray if it never
// recurs where those two do, or if all such make up under 1% of the rows.
func hasStrays(classes []level) bool {
	if len(classes) < 3 || len(classes) > 5 {
		return false
	}
	sorted, strays := commonestFirst(classes), 0
	for _, l := range sorted[2:] {
		strays += l.Rows
	}
	if strays == len(sorted[2:]) && strays < sorted[1].Rows {
		return true
	}
	return 100*strays < strays+sorted[0].Rows+sorted[1].Rows && (len(classes) == 3 || strays < sorted[1].Rows)
}

func (d *Draft) show(l level) string { return d.showAll([]level{l})[0] }

func (d *Draft) targetError(row int, format string, args ...any) *table.Error {
	return &table.Error{Row: row, Column: d.Target.Label, Cause: fmt.Sprintf(format, args...)}
}

func (d *Draft) thirdClass(classes []level, advice string) error {
	sorted := commonestFirst(classes)
	third := slices.MinFunc(sorted[2:], func(a, b level) int { return a.First - b.First })
	return d.targetError(third.First, "%.60q is a third value beside %.60q and %.60q%s", d.show(third), d.show(sorted[0]), d.show(sorted[1]), advice)
}

// classes returns the classes in the order of their numbers.
func (d *Draft) classes(coding Coding) ([]level, error) {
	classes := slices.Clone(d.first.Classes)
	if len(classes) > MaxClasses && coding != Binary || len(d.request.Levels) > MaxClasses {
		return nil, d.targetError(0, "has more than the limit of %d classes", MaxClasses)
	}
	err := cmp.Or(d.checkExact(&d.Target, classes), d.putBaselineFirst(&d.Target, classes))
	switch {
	case err != nil:
		return nil, err
	case len(d.request.Levels) > 0:
		if classes, err = d.givenClasses(); err != nil {
			return nil, err
		}
	case coding == Ordered && d.Target.Kind == text && slices.ContainsFunc(classes, isWord) && !areRanked(classes):
		return nil, spec.Errorf("an ordinal target of text needs --levels, from lowest to highest; it has %s", listQuoted(d.showAll(classes)))
	case coding == Binary && len(classes) == 1 && d.Target.Kind != text && classes[0].Key.Value*(1-classes[0].Key.Value) == 0:
		classes = []level{{}, {Key: levelKey{Value: 1}}}
	}
	switch {
	case len(classes) < 2:
		return nil, d.targetError(0, "has only one class, %.60q; name them all with --levels", d.show(classes[0]))
	case coding != Binary:
		return classes, nil
	case len(classes) > 2:
		return nil, d.thirdClass(classes, "")
	}
	return classes, d.putPositiveLast(classes)
}

func isWord(l level) bool {
	_, isNumber := parseNumber(l.Key.Label)
	return !isNumber
}

func (d *Draft) showAll(classes []level) []string { return d.showLevels(&d.Target, classes) }

// findClass returns the position of the class that the user spells so, or a negative number.
func (d *Draft) findClass(classes []level, label string) int {
	if value, ok := parseNumber(label); ok && d.Target.Kind != text {
		return slices.IndexFunc(classes, func(l level) bool { return l.Key.Value == value })
	}
	return indexNames(d.showAll(classes)).find(label)
}

// givenClasses returns the classes named by the request, which must include all that occur.
func (d *Draft) givenClasses() ([]level, error) {
	var classes []level
	others := slices.Clone(d.first.Classes)
	for _, label := range d.request.Levels {
		value, isNumber := parseNumber(label)
		switch i := d.findClass(others, label); {
		case i >= 0:
			classes = append(classes, others[i])
			others = slices.Delete(others, i, i+1)
		case d.findClass(classes, label) >= 0 || label == "":
			return nil, spec.Errorf("--levels repeats %.60q or has an empty level", label)
		case d.Target.Kind == text:
			classes = append(classes, level{Key: levelKey{Label: label}})
		case !isNumber || !isFinite(value):
			return nil, spec.Errorf("--levels has %.60q, but the target holds numbers", label)
		default:
			classes = append(classes, level{Key: levelKey{Value: value}})
		}
	}
	if len(others) > 0 {
		return nil, d.targetError(others[0].First, "%.60q is not among --levels", d.show(others[0]))
	}
	return classes, nil
}

func (d *Draft) putPositiveLast(classes []level) error {
	affirms := func(l level) bool {
		return slices.Contains([]string{"yes", "true", "case", "positive"}, table.Fold(l.Key.Label))
	}
	positive := 1
	switch label := d.request.Positive; {
	case label != "":
		if positive = d.findClass(classes, label); positive < 0 {
			return d.targetError(0, "has no class %.60q, only %s", label, listQuoted(d.showAll(classes)))
		}
	case len(d.request.Levels) == 0 && affirms(classes[0]) && !affirms(classes[1]):
		positive = 0
	}
	classes[1], classes[positive] = classes[positive], classes[1]
	return nil
}

// codeTarget sets the classes, or the centre and scale, of the recipe's target.
func (d *Draft) codeTarget(r *Recipe) error {
	hasClasses := r.Coding != Measurement && r.Coding != Raw && d.Trials == nil
	switch {
	case d.Trials != nil && r.Coding != Binary:
		return spec.Errorf("trials need the logistic or the probit likelihood")
	case d.request.Positive != "" && (r.Coding != Binary || !hasClasses):
		return spec.Errorf("--positive needs a target of two classes")
	case len(d.request.Levels) > 0 && !hasClasses:
		return spec.Errorf("--levels needs a likelihood for classes")
	case hasClasses:
		classes, err := d.classes(r.Coding)
		if r.Design.Target.Kind == number {
			r.Design.Target.Kind = coded
		}
		r.Design.setLevels(&r.Design.Target, classes)
		return err
	case d.Target.Kind == text:
		first := d.first.Classes[max(slices.IndexFunc(d.first.Classes, isWord), 0)]
		return d.targetError(first.First, "%.60q is text, but this likelihood needs a number", first.Key.Label)
	}
	r.Design.Target.Kind = number
	m := d.first.Residual
	if !isFinite(m.Squares) {
		return d.targetError(0, "its values are too large to work with")
	}
	if d.first.Response.isConstant() {
		r.notes = append(r.notes, fmt.Sprintf("the target %.60q is constant", d.Target.Label))
	}
	if mean := d.first.Response.Mean; r.Coding == Raw && d.Standardized && !d.Kernel && d.constantColumns() != nil && mean > 0 {
		r.LinkCentre = math.Log(mean) - d.first.Offset.Mean
	}
	if r.Coding == Measurement && d.Standardized {
		if r.TargetScale = m.magnitude(); d.Kernel || d.constantColumns() != nil {
			r.TargetCentre = m.Mean
			if !m.isConstant() {
				r.TargetScale = m.deviation()
			}
		}
		r.TargetScale = math.Max(r.TargetScale, 1e-300)
	}
	return nil
}
