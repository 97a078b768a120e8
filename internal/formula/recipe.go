package formula

import (
	"cmp"
	"encoding/json"
	"slices"

	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/table"
)

// Recipe turns any table into rows as the training table was. It does not change, is safe for
// concurrent use, and is stored as JSON.
type Recipe struct {
	stored
	notes []string
}

type stored struct {
	Design       *design `json:"design"`
	Target       Target  `json:"target"`
	Coding       Coding  `json:"coding"`
	TargetCentre float64 `json:"target_centre"`
	TargetScale  float64 `json:"target_scale"`

	// LinkCentre is part of every offset. Under a log link it centres the intercept's prior on
	// the mean, whatever the units of the target and the exposure.
	LinkCentre float64 `json:"link_centre,omitempty"`

	// BodyMoments says that no far tail rules a predicted mean. Files of format 1 predict as they did.
	BodyMoments bool `json:"body_moments,omitempty"`

	Transform Transform `json:"transform,omitzero"`
}

// Recipe returns the recipe of a complete draft.
func (d *Draft) Recipe(coding Coding) (*Recipe, error) {
	design := *d.design
	design.Inputs, design.Variables = slices.Clone(d.Inputs), slices.Clone(d.Variables)
	r := &Recipe{stored{Design: &design, Target: d.Summary(), Coding: coding, TargetScale: 1, BodyMoments: true}, slices.Clone(d.notes)}
	if err := cmp.Or(d.codeTarget(r), d.codeEvents(r)); err != nil {
		return nil, err
	}
	design.index()
	return r, nil
}

// UnmarshalJSON implements json.Unmarshaler. It accepts only a recipe that is safe to use.
func (r *Recipe) UnmarshalJSON(data []byte) error {
	*r = Recipe{}
	if err := json.Unmarshal(data, &r.stored); err != nil {
		return err
	}
	return r.validate()
}

// Notes returns what the user should know of the training table: rows and columns left out, and
// constant columns. They are not stored.
func (r *Recipe) Notes() []string { return r.notes }

// Classes returns the labels of the classes in the order of their numbers, or nil if the target has none.
func (r *Recipe) Classes() []string {
	if !r.Design.Target.isFactor() {
		return nil
	}
	return r.Design.labels(&r.Design.Target)
}

// Input is a column that a recipe reads.
type Input struct {
	Name   string
	Kind   table.Kind
	Levels []string // of text; the empty label stands for a missing value
}

// Inputs returns the columns that prediction needs, followed, if observed is set, by those that
// only the target, weights and trials need.
func (r *Recipe) Inputs(observed bool) []Input {
	inputs := make([]Input, len(r.Design.Inputs))
	for i, in := range r.Design.Inputs {
		inputs[i] = Input{in.Name, in.Kind, in.Labels}
	}
	if observed {
		return inputs
	}
	return inputs[:r.Design.Predictors]
}

// Features returns the number of sparse features, and the number by which the user knows the first.
func (r *Recipe) Features() (count, base int) {
	if f := r.Design.Features; f != nil {
		return f.Count, f.Base
	}
	return 0, 0
}

// MissingPolicy returns [Drop] or [Impute] if the fit was asked for it, and otherwise "".
func (r *Recipe) MissingPolicy() string { return r.Design.MissingPolicy }

// Columns returns the number of columns of the rows.
func (r *Recipe) Columns() int { return r.Design.shape().columns }

// Units describes the scaling of the target and of the fixed terms; for a GP, of the sparse features too.
func (r *Recipe) Units() rows.Units { return r.Transform.Units(r.plainUnits()) }

func (r *Recipe) plainUnits() rows.Units {
	d := r.Design
	units := rows.Units{TargetCentre: r.TargetCentre, TargetScale: r.TargetScale, Standardized: d.Standardized}
	units.Columns = d.describe(d.Terms)
	if count, base := r.Features(); d.Kernel {
		for j := range count {
			name := featureName(base + j)
			units.Columns = append(units.Columns, rows.Column{Name: name, Input: name, Scale: 1})
		}
	}
	return units
}

func (d *design) describe(terms []term) []rows.Column {
	var columns []rows.Column
	for i := range terms {
		t := &terms[i]
		indicator := len(t.Parts) > 0 && !slices.ContainsFunc(t.Parts, func(p part) bool { return !d.Variables[p.Variable].isFactor() })
		input, date := d.name(t, nil), d.isDate(t)
		for j := range t.Scale {
			columns = append(columns, rows.Column{
				Name: d.name(t, d.choices(t, j)), Input: input, Indicator: indicator, Date: date, Centre: t.Centre[j], Scale: t.Scale[j],
			})
		}
	}
	return columns
}

// isDate reports whether a term is a column of dates as it stands.
func (d *design) isDate(t *term) bool {
	if len(t.Parts) != 1 {
		return false
	}
	v := &d.Variables[t.Parts[0].Variable]
	return v.Kind == number && v.isColumn() && d.Inputs[v.Steps[0].Input].Kind == table.Time
}
