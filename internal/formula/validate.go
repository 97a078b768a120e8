package formula

import (
	"errors"
	"slices"

	"github.com/vgauss/vgauss/table"
)

var errDamaged = errors.New("the recipe for its columns is damaged")

func within(i, n int) bool { return i >= 0 && i < n }

func all[T any](items []T, valid func(T) bool) bool {
	return !slices.ContainsFunc(items, func(item T) bool { return !valid(item) })
}

// validate checks every index and size of a recipe from a file, and prepares it for use.
func (r *Recipe) validate() error {
	d := r.Design
	if d == nil || !(r.TargetScale > 0) || !slices.Contains([]Coding{Measurement, Raw, Binary, Unordered, Ordered}, r.Coding) ||
		!d.validInputs() || !d.validTerms() || d.checkSize() != nil {
		return errDamaged
	}
	classes := 0
	if d.Target.isFactor() {
		classes = d.size(&d.Target)
	}
	hasClasses := r.Coding != Measurement && r.Coding != Raw && d.Trials == nil
	s := d.shape()
	if hasClasses != (classes >= 2) || r.Coding == Binary && classes > 2 || s.columns == 0 || len(d.Groupings) > 0 && !d.Sparse {
		return errDamaged
	}
	if !r.Transform.Valid(s.columns) || !r.Transform.IsZero() && (!d.Kernel || d.Sparse) {
		return errDamaged
	}
	if !d.Kernel {
		if _, spanned := d.toUser(s.columns); !spanned {
			return errDamaged
		}
	}
	for k := range d.Groupings {
		if _, spanned := d.effectsOf(&d.Groupings[k]).toUser(s.columns); !spanned {
			return errDamaged
		}
	}
	d.index()
	return nil
}

func (d *design) validTerms() bool {
	return all(d.Terms, d.validTerm) && all(d.Groupings, d.validGrouping) && all(d.Smooths, d.validSmooth) &&
		(d.Strata == nil || d.Surv != nil && !d.Strata.isWhole() && d.validGrouping(*d.Strata))
}

func (d *design) validInputs() bool {
	predictor := func(e expression) bool { return d.validExpression(e, d.Predictors, false) }
	role := func(e *expression) bool { return e == nil || d.validExpression(*e, len(d.Inputs), false) }
	return within(d.Predictors, len(d.Inputs)+1) &&
		all(d.Inputs, func(in input) bool {
			return in.Kind < table.Factor && (!in.Imputed || in.Kind != table.Text || within(int(in.Fill), max(len(in.Labels), 1)))
		}) &&
		all(d.Variables, func(v variable) bool { return d.validVariable(v, d.Predictors) }) &&
		d.validVariable(d.Target, len(d.Inputs)) && all(d.Offsets, predictor) && role(d.Weight) && role(d.Trials) && d.Surv.valid(role) &&
		(d.Features == nil || within(d.Features.Count-1, MaxCoefficients))
}

func (d *design) validExpression(e expression, inputs int, isText bool) bool {
	needed, columns := 1, 0
	for _, s := range e.Steps {
		if needed == 0 || s.operands() < 0 {
			return false
		}
		needed += s.operands() - 1
		if s.readsInput() {
			if columns++; !within(s.Input, inputs) || (d.Inputs[s.Input].Kind == table.Text) != (isText || s.Op == opLabel) {
				return false
			}
		}
	}
	return needed == 0 && columns > 0 && len(e.Steps) <= maxSteps
}

func (d *design) validVariable(v variable, inputs int) bool {
	if !d.validExpression(v.expression, inputs, v.Kind == text) {
		return false
	}
	switch v.Kind {
	case number:
		return v.Degree == 0
	case text, coded, logical:
		return v.Degree == 0 && d.size(&v) > 0 && (v.Kind != text || v.isColumn())
	case expanded:
		return validBasis(v)
	case powers:
		return within(v.Degree-1, maxDegree)
	case orthogonal:
		return within(v.Degree-1, maxDegree) && len(v.Alpha) >= v.Degree && len(v.Beta) == v.Degree && !slices.Contains(v.Beta, 0)
	}
	return false
}

func (d *design) validTerm(t term) bool {
	degree := 0
	valid := all(t.Parts, func(p part) bool {
		degree += p.Power
		return within(p.Variable, len(d.Variables)) && within(p.Base, len(d.Variables)) && within(p.Power, maxShiftedDegree+1) &&
			(!p.Contrast || d.Variables[p.Variable].isFactor()) &&
			(p.Power == 0 || d.Variables[p.Variable].Kind == number && d.Variables[p.Base].Kind == number)
	})
	return valid && degree <= maxShiftedDegree && len(t.Centre) == d.width(&t) && len(t.Scale) == d.width(&t) &&
		all(t.Scale, func(scale float64) bool { return scale > 0 })
}

func (d *design) validGrouping(g grouping) bool {
	return d.validPredictor(g.Predictor) && (len(g.By) == 1 || g.isWhole() && g.Predictor != "" && len(g.Terms) > 0 || len(g.By) > 1 && len(g.Keys) > 0) && all(g.Terms, d.validTerm) && slices.IsSorted(g.Keys) &&
		all(g.By, func(v int) bool { return within(v, len(d.Variables)) && d.Variables[v].isFactor() }) &&
		all(g.Keys, func(key int64) bool { return key >= 0 })
}
