package formula

import (
	"maps"
	"slices"

	"github.com/vgauss/vgauss/internal/formula/internal/syntax"
	"github.com/vgauss/vgauss/table"
)

// Reading tells a reader what the formula needs: the only columns in use, or nil if any may be, and
// the kinds of those that only name levels. Groups are text whatever they look like.
func (r Request) Reading() (use []string, kinds map[string]table.Kind) {
	response, terms, err := syntax.Parse(syntax.Parts(r.Formula)[0])
	others, otherErr := r.parseFurther()
	if err != nil || otherErr != nil {
		return nil, nil
	}
	for _, f := range others {
		terms = operator("+", terms, f.terms)
	}
	u := uses{}
	u.addVariable(response, asValue)
	u.addTerms(terms, asValue)
	for _, name := range r.roles() {
		u[name] = asValue
	}
	kinds = map[string]table.Kind{}
	for name, how := range u {
		switch how {
		case asGroup:
			kinds[name] = table.Text
		case asFactor:
			kinds[name] = table.Factor
		}
	}
	hasDot := false
	walkTerms(terms, func(e *syntax.Expr) { hasDot = hasDot || e.Kind == syntax.Dot })
	if hasDot {
		return nil, kinds
	}
	return slices.Sorted(maps.Keys(u)), kinds
}

// usage is how a formula reads a column. Each takes precedence over those before it.
type usage uint8

const (
	asRemoved usage = iota
	asGroup
	asFactor
	asValue
)

type uses map[string]usage

// addTerms records the columns of terms, in which a bare column has the given usage.
func (u uses) addTerms(e *syntax.Expr, how usage) {
	switch {
	case isBar(e):
		u.addTerms(e.Args[0], how)
		u.addTerms(e.Args[1], min(how, asGroup))
	case e.Kind == syntax.Operator || e.Kind == syntax.Bracket:
		for i, arg := range e.Args {
			if e.Is("-") && i == len(e.Args)-1 && how == asValue && arg.Kind == syntax.Name {
				how = asRemoved
			}
			u.addTerms(arg, how)
		}
	default:
		u.addVariable(e, how)
	}
}

func (u uses) addVariable(e *syntax.Expr, how usage) {
	switch kind, isTerm := smoothKind(e); {
	case isTerm:
		u.addSmooth(e, kind)
	case e.Kind == syntax.Name:
		u[e.Text] = max(u[e.Text], how)
	case e.Is("strata"):
		for _, arg := range e.Args {
			u.addVariable(arg, asFactor)
		}
	case isFactorCall(e) || e.Is("relevel"):
		u.addVariable(e.Args[0], asFactor)
	default:
		e.Columns(func(c *syntax.Expr) { u[c.Text] = asValue })
	}
}
