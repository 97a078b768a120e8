package formula

import (
	"math"
	"slices"

	"github.com/vgauss/vgauss/internal/formula/internal/syntax"
	"github.com/vgauss/vgauss/internal/spec"
	"github.com/vgauss/vgauss/internal/term/smooth"
	"github.com/vgauss/vgauss/table"
)

func (p *planner) compileVariable(e *syntax.Expr) variable {
	var v variable
	inner := e
	switch _, isBasis := smoothKind(e); {
	case isBasis:
		return p.compileBasis(e)
	case e.Is("relevel"):
		return p.relevel(e)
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
	if v.Degree == 0 && bare.Kind == syntax.Operator && isCondition(bare.Text) {
		v.Kind = logical
	}
	v.expression = p.compile(inner)
	v.Label = e.Label()
	return v
}

// relevel compiles relevel(f, ref), whose ref is a label or, as in R, a position among the levels.
func (p *planner) relevel(e *syntax.Expr) variable {
	if len(e.Args) != 2 || e.Args[1].Kind != syntax.String && e.Args[1].Kind != syntax.Number {
		p.fail(formulaError(`relevel takes a factor and its baseline, as in relevel(f, ref = "b")`))
		return variable{}
	}
	v := p.compileVariable(e.Args[0])
	if v.Kind == number {
		v.Kind = coded
	}
	if !v.isFactor() {
		p.fail(formulaError("%.60q is not a factor", v.Label))
	}
	v.Label, v.baseline = e.Label(), e.Args[1]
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
	case !slices.ContainsFunc(compiled.Steps, step.readsInput):
		p.fail(formulaError("%.60q names no column", compiled.Label))
	}
	return compiled
}

func (p *planner) appendSteps(steps []step, e *syntax.Expr) []step {
	e = e.Bare()
	if p.err != nil {
		return steps
	}
	if compared, ok := p.appendComparison(steps, e); ok {
		return compared
	}
	s := step{Op: e.Text}
	switch {
	case e.Kind == syntax.Name:
		return append(steps, p.numberStep(e.Text))
	case e.Kind == syntax.String:
		p.fail(formulaError("the string %.60v can only be compared with a column; put a column's name in backquotes", e))
	case e.Is("!"):
		return p.appendSteps(append(steps, step{Op: "=="}, step{Op: opConstant}), e.Args[0])
	case e.Is("log") && len(e.Args) == 2:
		x, base := e.Args[0], e.Args[1]
		if x.Keyword == "base" {
			x, base = base, x
		}
		return p.appendSteps(steps, operator("/", call("log", x), call("log", base)))
	case e.Kind == syntax.Number || e.Kind == syntax.Constant:
		return append(steps, step{Op: opConstant, Value: e.Value})
	case e.Is("+") && len(e.Args) == 1:
		return p.appendSteps(steps, e.Args[0])
	case e.Is("-") && len(e.Args) == 1:
		s.Op = opNegate
	case e.Is("frailty") || e.Is("cluster"):
		p.fail(formulaError("there is no %s(): give each group its own effect, as in Surv(t, e) ~ x + (1 | g)", e.Text))
	case e.Is("strata"):
		p.fail(formulaError("strata() is a term of its own, as in Surv(t, e) ~ x + strata(f, g), and interacts only if it has one factor"))
	case e.Kind == syntax.Call && !slices.Contains(functionNames(), e.Text):
		if _, isTerm := smoothKind(e); isTerm {
			p.fail(formulaError("%.60v is a term, and no part of arithmetic", e))
		}
		p.fail(spec.Unknown("function", e.Text, append(functionNames(), smooth.Names()...)))
	case s.operands() != len(e.Args) || e.Kind == syntax.Dot:
		p.fail(formulaError("%.60q is not arithmetic on single columns", e.String()))
	}
	steps = append(steps, s)
	for _, arg := range e.Args {
		steps = p.appendSteps(steps, arg)
	}
	return steps
}

// numberStep reads a column as a number. True and false are 1 and 0.
func (p *planner) numberStep(name string) step {
	i := p.input(name)
	if p.err != nil || p.Inputs[i].Kind != table.Text {
		return step{Input: i}
	}
	c, _ := p.column(name)
	if holdsTruths(c) {
		return step{Op: opLabel, Input: i, Label: canonical("true")}
	}
	if _, err := asNumbers(c, table.Number, p.First); err != nil {
		p.fail(err)
	}
	p.fail(&table.Error{Column: name, Cause: "is text, but a number is needed"})
	return step{Input: i}
}
