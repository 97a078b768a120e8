package formula

import (
	"github.com/vgauss/vgauss/internal/formula/internal/syntax"
	"github.com/vgauss/vgauss/table"
)

// FactorValues returns the levels of a numeric input that is a factor, the baseline first, or else nil.
func (r *Recipe) FactorValues(input int) []float64 {
	for i := range r.Design.Variables {
		if v := &r.Design.Variables[i]; v.Kind == coded && v.isColumn() && v.column() == input {
			return v.Values
		}
	}
	return nil
}

// CountColumns names the columns that say how many observations a row stands for: the weights and the trials.
func (r *Recipe) CountColumns() (names []string) {
	for _, e := range []*expression{r.Design.Weight, r.Design.Trials} {
		if e != nil && e.isColumn() {
			names = append(names, r.Design.Inputs[e.column()].Name)
		}
	}
	return names
}

// FindColumn returns the column of t that a name stands for, as a recipe would find it.
func FindColumn(t *table.Table, name string) (*table.Column, error) { return newHeader(t).column(name) }

// InputTable views the columns of t that prediction needs, in the order and under the names of [Recipe.Inputs],
// with any sparse features. Columns of numbers hold numbers, whatever they held in t.
func (r *Recipe) InputTable(t *table.Table) (*table.Table, error) {
	b, err := r.Design.bind(t, r.Design.Predictors, new(Findings))
	if err != nil {
		return nil, err
	}
	inputs := &table.Table{Sparse: b.matrix, First: t.First}
	for i, in := range b.bound {
		in.Name, in.Kind = r.Design.Inputs[i].Name, r.Design.Inputs[i].Kind
		inputs.Columns = append(inputs.Columns, in.Column)
	}
	return inputs, nil
}

// ShowNumber writes a number as the name of a level does.
func ShowNumber(value float64) string { return showNumber(value) }

// ShowLabel writes a label as the name of a level does.
func ShowLabel(label string) string { return showLabel(label) }

// Quote writes a column's name as a formula needs it.
func Quote(name string) string { return syntax.Column(name).String() }
