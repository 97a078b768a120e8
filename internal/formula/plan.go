package formula

import (
	"math"
	"slices"

	"github.com/vgauss/vgauss/internal/formula/internal/syntax"
	"github.com/vgauss/vgauss/internal/spec"
	"github.com/vgauss/vgauss/table"
)

// planner makes as much of a design as the names and kinds of the columns decide. Its first failure sticks.
type planner struct {
	Request
	header
	design

	model      *syntax.Model
	named      map[string]bool // columns that the request names
	inputOf    map[string]int
	variableOf map[variableKey]int
	err        error
}

type variableKey struct {
	index    int // into model.Variables
	grouping bool
}

// plan returns the planner of a finished plan. A dot leaves out the columns in without.
func plan(r Request, t *table.Table, without []string, imputations map[string]imputation) (*planner, error) {
	response, terms, err := r.parse(t)
	if err != nil {
		return nil, err
	}
	p := &planner{
		Request: r, header: newHeader(t), design: design{Kernel: r.Kernel, NewLevels: r.NewLevels, Standardized: !r.NoStandardize},
		named: map[string]bool{}, inputOf: map[string]int{}, variableOf: map[variableKey]int{},
	}
	dot := p.others(response, terms, without)
	if p.err != nil {
		return nil, p.err
	}
	if p.model, err = syntax.Expand(terms, dot); err != nil {
		return nil, formulaError("%v", err)
	}
	strata := p.takeStrata(response)
	p.addTerms(response)
	if !r.Parametric && survKind(response) == Right {
		p.addStrata(strata)
		strata = nil
	}
	p.addSmooths()
	p.checkKernel(response)
	p.addFurther(response, dot, strata)
	p.checkNeighbours()
	p.addOffsets()
	p.Predictors = len(p.Inputs)
	p.addResponse(response)
	if r.Missing != Refuse {
		p.MissingPolicy = r.Missing
	}
	if r.Missing == Impute && p.err == nil {
		p.addImputation(imputations)
	}
	for _, name := range r.Ignore {
		if j := p.find(name); j >= 0 && slices.ContainsFunc(p.Inputs, func(in input) bool { return in.Name == p.names[j] }) {
			p.fail(spec.Errorf("%.60q is both used and ignored", name))
		}
	}
	if p.err == nil {
		p.markCompared()
	}
	return p, p.err
}

func (p *planner) fail(err error) {
	if p.err == nil {
		p.err = err
	}
}

// resolve returns the table's spelling of a name.
func (p *planner) resolve(name string) string {
	c, err := p.column(name)
	if err != nil {
		p.fail(err)
		return name
	}
	p.named[c.Name] = true
	return c.Name
}

// respell gives the columns in e their names in the table, and R's constants their values.
func (p *planner) respell(e *syntax.Expr) {
	e.Columns(func(c *syntax.Expr) {
		switch {
		case c.Keyword == "raw":
		case c.Text == "pi" && p.find("pi") == absent:
			c.Kind, c.Value = syntax.Constant, math.Pi
		case (c.Text == "TRUE" || c.Text == "FALSE") && p.find(c.Text) == absent:
			c.Kind, c.Value = syntax.Constant, truth(c.Text == "TRUE")
		default:
			c.Text = p.resolve(c.Text)
		}
	})
}

// others checks every name in the request, and returns the columns that a dot stands for.
func (p *planner) others(response, terms *syntax.Expr, without []string) []string {
	taken := map[string]bool{}
	take := func(c *syntax.Expr) { taken[c.Text] = true }
	p.respell(response)
	p.respell(terms)
	response.Columns(take)
	walkTerms(terms, func(e *syntax.Expr) {
		switch {
		case isBar(e):
			e.Args[1].Columns(take)
		case e.Is("strata"):
			e.Columns(take)
		case e.Kind == syntax.Dot && p.Table.Sparse != nil:
			p.Features = &features{Base: p.Table.Sparse.Base}
		}
	})
	ignored := map[string]bool{} // by folded name, so that a repeated one can be ignored
	for _, name := range p.Ignore {
		if p.find(name) == ambiguous {
			ignored[table.Fold(name)] = true
		} else {
			taken[p.resolve(name)] = true
		}
	}
	for _, name := range slices.Concat(p.roles(), without) {
		taken[p.resolve(name)] = true
	}
	return slices.DeleteFunc(slices.Clone(p.names), func(name string) bool { return taken[name] || ignored[table.Fold(name)] })
}

func (p *planner) addTerms(response *syntax.Expr) {
	label := response.String()
	for _, t := range p.model.Terms {
		if slices.ContainsFunc(t, func(v int) bool { return p.model.Variables[v].String() == label }) {
			p.fail(formulaError("the target %.60q is also an input", response.Label()))
		}
	}
	p.Terms = p.terms(p.model.Intercept && !p.NoIntercept && !p.Request.Kernel, p.unpenalized())
	if len(p.model.Groups) > 0 && p.Request.Kernel {
		p.fail(formulaError("group effects need --model linear"))
	}
	for _, g := range p.model.Groups {
		added := grouping{Terms: p.terms(g.Intercept, g.Terms)}
		for _, v := range g.By {
			added.By = append(added.By, p.variable(variableKey{v, true}))
		}
		added.Correlated = g.Correlated && (len(added.Terms) > 1 || p.hasFactor(&added.Terms[0]) || p.isPolynomial(&added.Terms[0]))
		p.Groupings = append(p.Groupings, added)
	}
}

// terms chooses the coding of every factor as R does.
func (p *planner) terms(intercept bool, products []syntax.Term) []term {
	var terms []term
	if intercept {
		terms = append(terms, term{})
	}
	var margins syntax.Margins
	spanned := intercept // without an intercept, the first factor keeps all its levels
	for _, product := range products {
		var t term
		for _, v := range product {
			added := part{Variable: p.variable(variableKey{index: v})}
			if p.Variables[added.Variable].isFactor() && !p.Request.Kernel {
				added.Contrast, spanned = spanned && margins.Contrast(product, v), true
			}
			t.Parts = append(t.Parts, added)
		}
		margins.Add(product)
		terms = append(terms, t)
	}
	return terms
}

func (p *planner) variable(key variableKey) int {
	i, seen := p.variableOf[key]
	if !seen {
		v := p.compileVariable(p.model.Variables[key.index])
		switch {
		case key.grouping && v.Kind == number:
			v.Kind = coded
		case key.grouping && !v.isFactor():
			p.fail(formulaError("%.60q cannot name groups", v.Label))
		}
		i = len(p.Variables)
		p.variableOf[key] = i
		p.Variables = append(p.Variables, v)
	}
	return i
}

func call(function string, args ...*syntax.Expr) *syntax.Expr {
	return &syntax.Expr{Kind: syntax.Call, Text: function, Args: args}
}

func (p *planner) addOffsets() {
	offsets := p.model.Offsets
	add := func(e *syntax.Expr) { // unless the formula says the same
		if !slices.ContainsFunc(offsets, func(given *syntax.Expr) bool { return given.Bare().String() == e.String() }) {
			offsets = append(offsets, e)
		}
	}
	if p.Offset != "" {
		add(syntax.Column(p.resolve(p.Offset)))
	}
	if p.Exposure != "" {
		add(call("log", syntax.Column(p.resolve(p.Exposure))))
	}
	for _, e := range offsets {
		p.Offsets = append(p.Offsets, p.compile(e))
	}
}

func (p *planner) addResponse(response *syntax.Expr) {
	role := func(name string) *expression {
		if name == "" {
			return nil
		}
		return new(p.compile(syntax.Column(p.resolve(name))))
	}
	p.Weight, p.design.Trials = role(p.Weights), role(p.Request.Trials)
	p.addWeighting()
	if response.Is("Surv") {
		p.design.Target = variable{expression: p.compile(p.addSurv(response))}
		return
	}
	if response.Is("cbind") {
		if len(response.Args) != 2 || p.design.Trials != nil {
			p.fail(formulaError("cbind takes the successes and the failures, in place of --trials"))
			return
		}
		p.design.Trials = new(p.compile(operator("+", response.Args...)))
		response = response.Args[0]
	}
	if p.design.Trials != nil {
		p.design.Target = variable{expression: p.compile(response)}
		return
	}
	if p.design.Target = p.compileVariable(response); p.design.Target.Degree > 0 {
		p.fail(spec.Errorf("the target cannot be %.60q; it is scaled inside", response.Label()))
	}
}
