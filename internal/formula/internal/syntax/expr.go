package syntax

import (
	"strconv"
	"strings"
)

// Kind tells the nodes of an expression apart.
type Kind uint8

// The kinds of node.
const (
	Name     Kind = iota // a column; Text is its name
	Dot                  // every other column
	Number               // Value
	Constant             // Value, known by the name Text
	String               // Text
	Call                 // Text(Args…)
	Operator             // Text between two Args, or before one
	Bracket              // (Args[0])
)

// Expr is a node of a parsed formula.
type Expr struct {
	Kind    Kind
	Text    string
	Value   float64
	Args    []*Expr
	Keyword string // the name of this argument of a call
}

// Column returns the expression for a bare column.
func Column(name string) *Expr { return &Expr{Kind: Name, Text: name} }

// Is reports whether e is the given operator or a call of the given function.
func (e *Expr) Is(text string) bool {
	return (e.Kind == Operator || e.Kind == Call) && e.Text == text
}

// Bare returns e without enclosing brackets and calls of I.
func (e *Expr) Bare() *Expr {
	for (e.Kind == Bracket || e.Is("I")) && len(e.Args) == 1 {
		e = e.Args[0]
	}
	return e
}

// Columns calls visit for each column name in e, from left to right.
func (e *Expr) Columns(visit func(*Expr)) {
	if e.Kind == Name {
		visit(e)
	}
	for _, arg := range e.Args {
		arg.Columns(visit)
	}
}

// Label names e as R does, except that a bare column is never backquoted.
func (e *Expr) Label() string {
	if e.Kind == Name {
		return e.Text
	}
	return e.String()
}

// String writes e as R's deparse does.
func (e *Expr) String() string { return string(e.appendTo(nil)) }

func (e *Expr) appendTo(text []byte) []byte {
	switch e.Kind {
	case Name:
		if e.Text == "." || nameLength(e.Text) != len(e.Text) {
			return append(text, "`"+strings.NewReplacer(`\`, `\\`, "`", "\\`").Replace(e.Text)+"`"...)
		}
		return append(text, e.Text...)
	case Number:
		return strconv.AppendFloat(text, e.Value, 'g', -1, 64)
	case String:
		return append(text, `"`+strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(e.Text)+`"`...)
	case Bracket, Call:
		text = append(append(text, e.Text...), '(')
		for i, arg := range e.Args {
			if i > 0 {
				text = append(text, ", "...)
			}
			if arg.Keyword != "" {
				text = append(text, arg.Keyword+" = "...)
			}
			text = arg.appendTo(text)
		}
		return append(text, ')')
	case Operator:
		mark := e.Text
		if len(e.Args) == 2 {
			if text = e.Args[0].appendTo(text); mark != "^" && mark != "/" && mark != ":" {
				mark = " " + mark + " "
			}
		}
		return e.Args[len(e.Args)-1].appendTo(append(text, mark...))
	default:
		return append(text, e.Text...)
	}
}
