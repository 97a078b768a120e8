package formula

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/vgauss/vgauss/internal/formula/internal/syntax"
	"github.com/vgauss/vgauss/internal/spec"
	"github.com/vgauss/vgauss/internal/term/smooth"
)

// smoothKind returns the kind of term that e calls, if any.
func smoothKind(e *syntax.Expr) (smooth.Kind, bool) {
	kind, known := smooth.Find(e.Text)
	return kind, known && e.Kind == syntax.Call
}

func isPenalized(e *syntax.Expr) bool {
	kind, known := smoothKind(e)
	return known && kind.IsPenalized()
}

// smoothCall is a call with its arguments sorted out.
type smoothCall struct {
	smooth.Call
	inputs []*syntax.Expr
	factor *syntax.Expr // by, or the regions
}

func readsColumn(e *syntax.Expr) (reads bool) {
	e.Columns(func(*syntax.Expr) { reads = true })
	return reads
}

func parseCall(e *syntax.Expr, kind smooth.Kind) (c smoothCall, err error) {
	c.Call = smooth.Call{Kind: e.Text, Arguments: map[string]smooth.Argument{}}
	names, unnamed := kind.Arguments, kind.Arguments
	if kind.Factor == smooth.Copies || kind.Factor == smooth.Series {
		names = append(slices.Clip(names), "by")
	}
	for _, arg := range e.Args {
		name := arg.Keyword
		switch {
		case name == "" && readsColumn(arg) && kind.Factor == smooth.Regions && c.factor == nil:
			c.factor = arg
			continue
		case name == "" && readsColumn(arg):
			c.inputs, c.Inputs = append(c.inputs, arg), append(c.Inputs, arg.Label())
			continue
		case name == "" && len(unnamed) == 0:
			return c, fmt.Errorf("it has no use for %.40v", arg)
		case name == "":
			name, unnamed = unnamed[0], unnamed[1:]
		case len(names) == 0:
			return c, fmt.Errorf("it has no argument %.40q", name)
		case !slices.Contains(names, name):
			return c, spec.Unknown("argument", name, names)
		}
		if _, given := c.Arguments[name]; given || name == "by" && c.factor != nil {
			return c, fmt.Errorf("%s is given twice", name)
		}
		if name == "by" {
			c.factor = arg
		} else if c.Arguments[name], err = constants(name, arg); err != nil {
			return c, err
		}
	}
	return c, checkInputs(c, kind)
}

func checkInputs(c smoothCall, kind smooth.Kind) error {
	switch n := len(c.inputs); {
	case kind.Factor == smooth.Regions && (c.factor == nil || n > kind.Most):
		return fmt.Errorf("%s takes one column, of regions", c.Kind)
	case n >= kind.Least && n <= kind.Most:
		return nil
	case kind.Most > 1:
		return fmt.Errorf("%s takes from %d to %d inputs", c.Kind, kind.Least, kind.Most)
	case n > 1 && kind.Factor == smooth.Copies:
		return fmt.Errorf("%s takes one input; a surface is te(%.60s)", c.Kind, strings.Join(c.Inputs, ", "))
	}
	return fmt.Errorf("%s takes one input", c.Kind)
}

// constants reads a number, a string, or c(…) of either.
func constants(name string, e *syntax.Expr) (a smooth.Argument, err error) {
	list := []*syntax.Expr{e}
	if e.Is("c") {
		list = e.Args
	}
	for _, item := range list {
		if value := constant(item); item.Kind == syntax.String {
			a.Strings = append(a.Strings, item.Text)
		} else if isFinite(value) {
			a.Numbers = append(a.Numbers, value)
		}
	}
	if len(a.Strings) < len(list) && len(a.Numbers) < len(list) {
		return a, fmt.Errorf("%s must be a number or a string in quotes, not %.40v", name, e)
	}
	return a, nil
}

// constant evaluates arithmetic on numbers. Anything else is NaN.
func constant(e *syntax.Expr) float64 {
	value := []float64{0}
	switch e = e.Bare(); {
	case e.Kind == syntax.Number || e.Kind == syntax.Constant:
		return e.Value
	case e.Kind == syntax.Call && len(e.Args) == 1 && functions[e.Text] != nil:
		functions[e.Text](value, []float64{constant(e.Args[0])})
	case e.Kind == syntax.Operator && operators[e.Text] != nil:
		if len(e.Args) == 2 {
			value[0] = constant(e.Args[0])
		}
		operators[e.Text](value, value, []float64{constant(e.Args[len(e.Args)-1])})
	default:
		return math.NaN()
	}
	return value[0]
}

// newTerm parses a call. It returns nil if that fails.
func (p *planner) newTerm(e *syntax.Expr) (*smooth.Term, smoothCall) {
	kind, _ := smoothKind(e)
	var t *smooth.Term
	c, err := parseCall(e, kind)
	if err == nil {
		t, err = smooth.New(c.Call)
	}
	if err != nil {
		p.fail(formulaError("%.80v: %v", e, err))
		return nil, c
	}
	return t, c
}

// compileBasis compiles a call such as ns(x, 4), whose columns are ordinary ones.
func (p *planner) compileBasis(e *syntax.Expr) (v variable) {
	if isPenalized(e) {
		p.fail(formulaError("%.80v is added on its own, and is no part of a product or a group effect; it may take by = a column", e))
	} else if t, c := p.newTerm(e); t != nil {
		v = variable{expression: p.compile(c.inputs[0]), Kind: expanded, Basis: t}
		v.Label = e.Label()
		v.Degree, _ = t.Size()
	}
	return v
}

func (p *planner) isSmooth(product syntax.Term) bool {
	return len(product) == 1 && isPenalized(p.model.Variables[product[0]])
}

// unpenalized returns the products that are fixed terms.
func (p *planner) unpenalized() []syntax.Term {
	return slices.DeleteFunc(slices.Clone(p.model.Terms), p.isSmooth)
}

func (p *planner) addSmooths() {
	first := len(p.Smooths) // of this predictor
	for _, product := range p.model.Terms {
		switch e := p.model.Variables[product[0]]; {
		case !p.isSmooth(product):
		case p.Request.Kernel:
			p.fail(formulaError("%.80v needs --model linear, where gp(…) is a term too", e))
		default:
			if t, c := p.newTerm(e); t != nil {
				p.addSmooth(e, t, c, first)
			}
		}
	}
}

func (p *planner) checkNeighbours() {
	if len(p.Neighbours) > 0 && !slices.ContainsFunc(p.Smooths, func(s smoothTerm) bool { return s.uses(smooth.Regions) }) {
		p.fail(spec.Errorf("--neighbours needs a term mrf(region) in the formula"))
	}
}

// groupingBy returns a grouping by one variable, which it adds with no effects if there is none.
func (p *planner) groupingBy(v int) *int {
	k := slices.IndexFunc(p.Groupings, func(g grouping) bool { return slices.Equal(g.By, []int{v}) })
	if k < 0 {
		k, p.Groupings = len(p.Groupings), append(p.Groupings, grouping{By: []int{v}})
	}
	return &k
}

func (p *planner) addSmooth(e *syntax.Expr, t *smooth.Term, c smoothCall, first int) {
	kind, _ := smoothKind(e)
	s, shown := smoothTerm{Term: t}, c.Inputs
	for _, input := range c.inputs {
		s.Inputs = append(s.Inputs, len(p.Variables))
		p.Variables = append(p.Variables, variable{expression: p.compile(input)})
	}
	if c.factor != nil {
		// The same variable as in the formula's other terms, which may then take up the curves' levels.
		index := slices.IndexFunc(p.model.Variables, func(v *syntax.Expr) bool { return v.String() == c.factor.String() })
		if index < 0 {
			index, p.model.Variables = len(p.model.Variables), append(p.model.Variables, c.factor)
		}
		v := p.variable(variableKey{index, kind.Factor > smooth.Copies})
		switch {
		case kind.Factor > smooth.Copies:
			s.Grouping = p.groupingBy(v)
		case p.Variables[v].Degree > 0:
			p.fail(formulaError("%.80v: by takes a factor or one number", e))
		default:
			s.By = &v
		}
	}
	if kind.Factor == smooth.Regions {
		shown = []string{c.factor.Label()}
	}
	s.Name = e.Text + "(" + strings.Join(shown, ", ") + ")"
	if slices.ContainsFunc(p.Smooths[first:], func(other smoothTerm) bool {
		return other.Name == s.Name && (other.By == nil) == (s.By == nil) && (s.By == nil || *s.By == *other.By)
	}) {
		s.Name = e.Label()
	}
	p.Smooths = append(p.Smooths, s)
}

// addSmooth records the columns of a call of a term.
func (u uses) addSmooth(e *syntax.Expr, kind smooth.Kind) {
	for i, arg := range e.Args {
		if arg.Keyword == "by" && kind.Factor == smooth.Series || i == 0 && kind.Factor == smooth.Regions {
			u.addVariable(arg, asGroup)
		} else {
			u.addVariable(arg, asValue)
		}
	}
}
