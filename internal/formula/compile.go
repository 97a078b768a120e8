package formula

import (
	"math"
	"slices"

	"github.com/vgauss/vgauss/internal/formula/internal/syntax"
	"github.com/vgauss/vgauss/internal/spec"
	"github.com/vgauss/vgauss/table"
)

func (p *planner) compileVariable(e *syntax.Expr) variable {
	var v variable
	inner := e
	switch {
	case isFactorCall(e):
		v.Kind, inner = coded, e.Args[0]
	case e.Is("scale") && len(e.Args) == 1:
		v.Kind, v.Degree, inner = orthogonal, 1, e.Args[0]
	case e.Is("poly"):
		v.Kind, v.Degree = p.polynomial(e)
		inner = e.Args[0]
	}
	bare := inner.Bare()
	if v.Degree == 0 && bare.Kind == syntax.Name {
		if in := p.input(bare.Text); p.err == nil && p.Inputs[in].Kind == table.Text {
			return variable{Kind: text, expression: expression{Label: e.Label(), Steps: []step{{Input: in}}}}
		}
	}
	if v.Degree == 0 && bare.Kind == syntax.Operator && isComparison(bare.Text) {
		v.Kind = logical
	}
	v.expression = p.compile(inner)
	v.Label = e.Label()
	return v
}

func (p *planner) polynomial(e *syntax.Expr) (kind variableKind, degree int) {
	kind, degree = orthogonal, 1
	for i, arg := range e.Args[1:] {
		switch {
		case arg.Keyword == "raw" && slices.Contains([]string{"TRUE", "T"}, arg.String()):
			kind = powers
		case arg.Keyword == "raw" && slices.Contains([]string{"FALSE", "F"}, arg.String()):
		case (arg.Keyword == "degree" || arg.Keyword == "" && i == 0) && arg.Kind == syntax.Number &&
			arg.Value >= 1 && arg.Value <= maxDegree && arg.Value == math.Trunc(arg.Value):
			degree = int(arg.Value)
		default:
			p.fail(formulaError("poly takes a column, a degree from 1 to %d, and perhaps raw = TRUE", maxDegree))
		}
	}
	return kind, degree
}

func (p *planner) input(name string) int {
	i, seen := p.inputOf[name]
	if !seen {
		c, err := p.column(name)
		if err != nil {
			p.fail(err)
			return 0
		}
		i = len(p.Inputs)
		p.inputOf[name] = i
		p.Inputs = append(p.Inputs, input{Name: name, Kind: c.Kind})
	}
	return i
}

// compile turns arithmetic on number columns into steps.
func (p *planner) compile(e *syntax.Expr) expression {
	compiled := expression{Label: e.Label(), Steps: p.appendSteps(nil, e)}
	switch {
	case len(compiled.Steps) > maxSteps:
		p.fail(formulaError("%.60q has more than the limit of %d steps", compiled.Label, maxSteps))
	case !slices.ContainsFunc(compiled.Steps, func(s step) bool { return s.Op == opColumn }):
		p.fail(formulaError("%.60q names no column", compiled.Label))
	}
	return compiled
}

func (p *planner) appendSteps(steps []step, e *syntax.Expr) []step {
	e = e.Bare()
	s := step{Op: e.Text}
	switch {
	case p.err != nil:
		return steps
	case e.Kind == syntax.Name:
		return append(steps, step{Input: p.numberInput(e.Text)})
	case e.Kind == syntax.Number || e.Kind == syntax.Constant:
		return append(steps, step{Op: opConstant, Value: e.Value})
	case e.Is("+") && len(e.Args) == 1:
		return p.appendSteps(steps, e.Args[0])
	case e.Is("-") && len(e.Args) == 1:
		s.Op = opNegate
	case e.Kind == syntax.Call && !slices.Contains(functionNames(), e.Text):
		p.fail(spec.Unknown("function", e.Text, functionNames()))
	case s.operands() != len(e.Args) || e.Kind == syntax.Dot:
		p.fail(formulaError("%.60q is not arithmetic on single columns", e.String()))
	}
	steps = append(steps, s)
	for _, arg := range e.Args {
		steps = p.appendSteps(steps, arg)
	}
	return steps
}

func (p *planner) numberInput(name string) int {
	i := p.input(name)
	if p.err == nil && p.Inputs[i].Kind == table.Text {
		c, _ := p.column(name)
		if _, err := asNumbers(c, p.First); err != nil {
			p.fail(err)
		}
		p.fail(&table.Error{Column: name, Cause: "is text, but a number is needed"})
	}
	return i
}
