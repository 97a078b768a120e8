package kernel

import (
	"slices"

	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/internal/spec"
)

// input is what has one length-scale: a column, or all the indicators of a category.
type input struct {
	name, source string
	columns      []int
}

func inputsOf(columns []rows.Column) []input {
	var inputs []input
	for j, c := range columns {
		last := len(inputs) - 1
		switch {
		case !c.Indicator:
			inputs = append(inputs, input{c.Name, c.Input, []int{j}})
		case last >= 0 && columns[j-1].Indicator && inputs[last].source == c.Input:
			inputs[last].columns = append(inputs[last].columns, j)
		default:
			inputs = append(inputs, input{c.Input, c.Input, []int{j}})
		}
	}
	return inputs
}

// selectInputs returns the inputs that call names, in its order, or all if it names none.
func selectInputs(call spec.Call, columns []rows.Column) ([]input, error) {
	all := inputsOf(columns)
	if len(call.Columns) == 0 {
		return all, nil
	}
	var chosen []input
	for i, name := range call.Columns {
		if slices.Contains(call.Columns[:i], name) {
			return nil, spec.Errorf("%s: input %q is named twice", call.Name, name)
		}
		before := len(chosen)
		var known []string
		for _, in := range all {
			if known = append(known, in.source); in.source == name {
				chosen = append(chosen, in)
			}
		}
		if len(chosen) == before {
			return nil, spec.Errorf("%s: the model has no input %q%s", call.Name, name, spec.DidYouMean(name, known))
		}
	}
	return chosen, nil
}
