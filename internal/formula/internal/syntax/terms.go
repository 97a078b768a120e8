package syntax

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"math"
	"slices"
)

// MaxTerms limits the terms of a formula, at every stage of its expansion.
const MaxTerms = 1 << 20

// A Term is a product of variables: ascending indices into Model.Variables.
type Term []int

// Key is equal for equal terms only.
func (t Term) Key() string {
	var key []byte
	for _, v := range t {
		key = binary.AppendUvarint(key, uint64(v))
	}
	return string(key)
}

func (t Term) times(u Term) Term {
	product := slices.Concat(t, u)
	slices.Sort(product)
	return slices.Compact(product)
}

// Model is the right side of a formula with all its operators applied.
type Model struct {
	Variables []*Expr // in order of first appearance
	Intercept bool
	Terms     []Term // by degree, then in order of appearance
	Offsets   []*Expr
	Groups    []Group
}

// Group is one grouping of (terms | groupings).
type Group struct {
	By         Term
	Intercept  bool
	Terms      []Term
	Correlated bool // written with | and not ||
}

// Expand applies the operators of a formula's right side. A dot stands for the columns named by dot.
func Expand(terms *Expr, dot []string) (*Model, error) {
	x := expander{model: &Model{}, dot: dot, index: map[string]int{}, offsets: map[string]bool{}, budget: 4 * MaxTerms}
	x.model.Intercept, x.model.Terms = x.side(terms)
	return x.model, x.err
}

type expander struct {
	model     *Model
	dot       []string
	index     map[string]int
	offsets   map[string]bool
	intercept bool
	removing  bool // within the right operand of an odd number of minus signs
	inGroup   bool
	budget    int // terms and their variables that may still be formed; bounds time and memory
	err       error
}

func (x *expander) fail(format string, args ...any) []Term {
	if x.err == nil {
		x.err = fmt.Errorf(format, args...)
	}
	return nil
}

// afford accounts for forming n more terms.
func (x *expander) afford(n int) bool {
	if x.budget -= n; n > MaxTerms || x.budget < 0 {
		x.fail("it expands beyond the limit of %d terms", MaxTerms)
	}
	return x.err == nil
}

func (x *expander) side(e *Expr) (intercept bool, terms []Term) {
	outer := x.intercept
	x.intercept = true
	terms = distinct(x.expand(e))
	slices.SortStableFunc(terms, func(a, b Term) int { return cmp.Compare(len(a), len(b)) })
	intercept, x.intercept = x.intercept, outer
	return intercept, terms
}

// expand returns the terms of e in order, possibly with repeats.
func (x *expander) expand(e *Expr) []Term {
	switch {
	case x.err != nil:
		return nil
	case e.Kind == Bracket:
		return x.expand(e.Args[0])
	case e.Kind == Operator:
		return x.apply(e)
	case e.Kind == Dot:
		return x.everyColumn()
	case e.Kind == Number && (e.Value == 0 || e.Value == 1):
		x.intercept = (e.Value == 1) != x.removing
		return nil
	case e.Kind == Number || e.Kind == Constant:
		return x.fail("the number %v is no term; put arithmetic inside I()", e)
	case e.Kind == String:
		return x.fail("the string %.60v is no term; put a column's name in backquotes", e)
	case e.Is("offset"):
		if len(e.Args) != 1 || x.inGroup || x.removing {
			return x.fail("offset() takes one value and is added to the fixed terms")
		}
		if key := e.String(); !x.offsets[key] {
			x.offsets[key], x.model.Offsets = true, append(x.model.Offsets, e.Args[0])
		}
		return nil
	}
	return []Term{x.variable(e)}
}

func (x *expander) everyColumn() []Term {
	if !x.afford(len(x.dot)) {
		return nil
	}
	terms := make([]Term, len(x.dot))
	for i, name := range x.dot {
		terms[i] = x.variable(Column(name))
	}
	return terms
}

func (x *expander) variable(e *Expr) Term {
	key := e.String()
	i, seen := x.index[key]
	if !seen {
		i = len(x.model.Variables)
		x.index[key] = i
		x.model.Variables = append(x.model.Variables, e)
	}
	return Term{i}
}

func (x *expander) apply(e *Expr) []Term {
	last := e.Args[len(e.Args)-1]
	if e.Is("|") || e.Is("||") {
		return x.group(e)
	}
	var left []Term
	if len(e.Args) == 2 {
		left = x.expand(e.Args[0])
	}
	switch e.Text {
	case "+":
		return append(left, x.expand(last)...)
	case "-":
		return x.remove(left, last)
	case "^":
		return x.power(left, last)
	case ":", "*", "/", "%in%":
		return x.interact(e, left, x.expand(last))
	}
	return x.fail("put the condition %.60v inside I()", e)
}

func (x *expander) interact(e *Expr, left, right []Term) []Term {
	if len(left) == 0 || len(right) == 0 {
		return x.fail("both sides of %s must be columns in %.60v; put arithmetic inside I()", e.Text, e)
	}
	switch e.Text {
	case ":":
		return x.cross(left, right)
	case "*":
		return slices.Concat(left, right, x.cross(left, right))
	case "/":
		return append(left, x.cross(everyVariable(left), right)...)
	}
	return x.cross(left, everyVariable(right))
}

func everyVariable(terms []Term) []Term { return []Term{Term{}.times(slices.Concat(terms...))} }

func (x *expander) cross(left, right []Term) []Term {
	if !x.afford(len(left) * len(right)) {
		return nil
	}
	products := make([]Term, 0, len(left)*len(right))
	for _, a := range left {
		for _, b := range right {
			if !x.afford(len(a) + len(b)) {
				return nil
			}
			products = append(products, a.times(b))
		}
	}
	return distinct(products)
}

func (x *expander) power(base []Term, exponent *Expr) []Term {
	if exponent.Kind != Number || exponent.Value < 1 || exponent.Value != math.Trunc(exponent.Value) {
		return x.fail("^ needs a positive whole number, not %.60v; put arithmetic inside I()", exponent)
	}
	terms := base
	for range int(min(exponent.Value, float64(len(base)))) - 1 {
		terms = x.cross(base, terms)
	}
	return terms
}

func (x *expander) remove(terms []Term, e *Expr) []Term {
	x.removing = !x.removing
	unwanted := map[string]bool{}
	for _, t := range x.expand(e) {
		unwanted[t.Key()] = true
	}
	x.removing = !x.removing
	if !x.afford(len(terms) / 8) {
		return nil
	}
	return slices.DeleteFunc(terms, func(t Term) bool { return unwanted[t.Key()] })
}

func (x *expander) group(e *Expr) []Term {
	if x.inGroup || x.removing {
		return x.fail("a group effect is added in brackets of its own, as in x + (1 | g)")
	}
	x.inGroup = true
	intercept, terms := x.side(e.Args[0])
	_, groupings := x.side(e.Args[1])
	x.inGroup = false
	if len(groupings) == 0 || !intercept && len(terms) == 0 {
		return x.fail("the group effect (%.60v) is empty", e)
	}
	for _, by := range groupings {
		x.model.Groups = append(x.model.Groups, Group{By: by, Intercept: intercept, Terms: terms, Correlated: e.Is("|")})
	}
	return nil
}

func distinct(terms []Term) []Term {
	seen := make(map[string]bool, len(terms))
	return slices.DeleteFunc(terms, func(t Term) bool {
		key := t.Key()
		repeat := seen[key]
		seen[key] = true
		return repeat
	})
}

// Margins says which margins of a term the terms before it already span.
type Margins struct{ holding map[int][]Term }

// Add records a term.
func (m *Margins) Add(t Term) {
	if m.holding == nil {
		m.holding = map[int][]Term{}
	}
	for _, v := range t {
		m.holding[v] = append(m.holding[v], t)
	}
}

// Contrast reports whether a factor of t drops its first level. By R's rule it does when the rest
// of t is empty or lies within an earlier term.
func (m *Margins) Contrast(t Term, factor int) bool {
	rest := slices.DeleteFunc(slices.Clone(t), func(v int) bool { return v == factor })
	return len(rest) == 0 || slices.ContainsFunc(m.holding[rest[0]], func(earlier Term) bool {
		return len(earlier.times(rest)) == len(earlier)
	})
}
