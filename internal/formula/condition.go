package formula

import (
	"math"
	"slices"

	"github.com/vgauss/vgauss/internal/formula/internal/syntax"
	"github.com/vgauss/vgauss/table"
)

// isCondition reports whether an operator's value is true or false.
func isCondition(op string) bool {
	return slices.Contains([]string{"<", "<=", ">", ">=", "==", "!=", "&", "|", "!", "%in%"}, op)
}

func operator(text string, args ...*syntax.Expr) *syntax.Expr {
	return &syntax.Expr{Kind: syntax.Operator, Text: text, Args: args}
}

// appendComparison compiles a comparison of a column with a string, or of text with any constant.
// It reports false for any other expression.
func (p *planner) appendComparison(steps []step, e *syntax.Expr) ([]step, bool) {
	if e.Kind != syntax.Operator || len(e.Args) != 2 || !isCondition(e.Text) || e.Is("&") || e.Is("|") {
		return steps, false
	}
	column, constant := e.Args[0].Bare(), e.Args[1].Bare()
	if e.Is("%in%") {
		return p.appendMembership(steps, column, constant), true
	}
	reversed := column.Kind != syntax.Name
	if reversed {
		column, constant = constant, column
	}
	if column.Kind != syntax.Name || !slices.Contains([]syntax.Kind{syntax.String, syntax.Number, syntax.Constant}, constant.Kind) {
		return steps, false
	}
	in := p.input(column.Text)
	var operands []step
	switch {
	case p.err != nil:
		return steps, true
	case p.Inputs[in].Kind == table.Text && (e.Is("==") || e.Is("!=")):
		operands = []step{{Op: opLabel, Input: in, Label: canonical(constant.Text)}, {Op: opConstant, Value: 1}}
	case constant.Kind != syntax.String:
		return steps, false
	case p.Inputs[in].Kind == table.Text:
		p.fail(formulaError("text has no order: compare it with == or != in %.60v", e))
	default:
		operands = []step{{Input: in}, {Op: opConstant, Value: p.valueOf(constant.Text, &p.Inputs[in])}}
	}
	if reversed {
		slices.Reverse(operands)
	}
	return append(append(steps, step{Op: e.Text}), operands...), true
}

// appendMembership compiles x %in% c(a, b) as x == a | x == b.
func (p *planner) appendMembership(steps []step, column, set *syntax.Expr) []step {
	members := []*syntax.Expr{set}
	if set.Is("c") {
		members = set.Args
	}
	for i, member := range members {
		if i < len(members)-1 {
			steps = append(steps, step{Op: "|"})
		}
		if steps = p.appendSteps(steps, operator("==", column, member)); len(steps) > maxSteps {
			break
		}
	}
	return steps
}

// valueOf reads a string as a value of an input that is not text.
func (p *planner) valueOf(text string, in *input) float64 {
	value, ok := parseValue(in.Kind, text)
	switch {
	case !ok && in.Kind == table.Time:
		p.fail(formulaError(`%.60q holds dates: compare it with one such as "2021-03-04", not %.60q`, in.Name, text))
	case !ok || !isFinite(value):
		p.fail(formulaError("%.60q holds numbers, so it cannot be compared with %.60q", in.Name, text))
	}
	return value
}

// holdsTruths reports whether a text column has labels, and all are true or false.
func holdsTruths(c *table.Column) bool {
	return len(c.Levels) > 0 && all(c.Levels, func(label string) bool {
		_, ok := table.ParseTruth(label)
		return ok
	})
}

// hasLabel fills dst with 1 where a text input has the label, and 0 elsewhere. A missing value gives
// NaN, unless the input is imputed.
func (f *frame) hasLabel(dst []float64, s step) {
	c := &f.bound[s.Input]
	for i := range dst {
		switch code := c.Codes[f.row(i)]; {
		case code == table.Missing && !f.Inputs[s.Input].Imputed:
			dst[i] = math.NaN()
		default:
			dst[i] = truth(code != table.Missing && c.canonical[code] == s.Label)
		}
	}
}

// markCompared marks the text inputs that some step asks for a label.
func (d *design) markCompared() {
	for e := range d.expressions() {
		for _, s := range e.Steps {
			if s.Op == opLabel {
				d.Inputs[s.Input].compared = true
			}
		}
	}
}
