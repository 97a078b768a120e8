package syntax

import (
	"errors"
	"fmt"
)

// Limits on a formula's text.
const (
	MaxLength = 1 << 17 // bytes
	MaxDepth  = 64      // brackets, calls and signs within one another
)

// Parse reads "response ~ terms".
func Parse(text string) (response, terms *Expr, err error) {
	if len(text) > MaxLength {
		return nil, nil, fmt.Errorf("it is longer than the limit of %d bytes", MaxLength)
	}
	tokens, err := lex(text)
	if err != nil {
		return nil, nil, err
	}
	p := parser{tokens: tokens}
	if p.at("~") {
		return nil, nil, errors.New("the target is missing before ~")
	}
	if response, err = p.expression(0); err != nil {
		return nil, nil, err
	}
	if !p.take("~") {
		return nil, nil, p.expected("~, as in y ~ x")
	}
	if terms, err = p.expression(0); err != nil {
		return nil, nil, err
	}
	if !p.at("") {
		return nil, nil, p.expected("an operator such as +")
	}
	return response, terms, nil
}

type parser struct {
	tokens []token
	depth  int
}

const notPrecedence, signPrecedence = 3, 9

// precedence is R's; it is 0 for all but binary operators.
func precedence(t token) int {
	if t.kind != Operator {
		return 0
	}
	switch t.text {
	case "|", "||":
		return 1
	case "&":
		return 2
	case "<", "<=", ">", ">=", "==", "!=":
		return notPrecedence + 1
	case "+", "-":
		return 5
	case "*", "/":
		return 6
	case "%in%":
		return 7
	case ":":
		return 8
	case "^":
		return signPrecedence + 1
	}
	return 0
}

func (p *parser) at(mark string) bool {
	return p.tokens[0].kind == Operator && p.tokens[0].text == mark
}

func (p *parser) next() token {
	t := p.tokens[0]
	p.tokens = p.tokens[1:]
	return t
}

func (p *parser) take(mark string) bool {
	found := p.at(mark)
	if found {
		p.next()
	}
	return found
}

func (p *parser) expected(what string) error {
	if p.at("") {
		return fmt.Errorf("it ends where it needs %s", what)
	}
	return fmt.Errorf("found %.40q where it needs %s", p.tokens[0].text, what)
}

// expression reads operands joined by operators that bind more tightly than above.
func (p *parser) expression(above int) (*Expr, error) {
	if p.depth++; p.depth > MaxDepth {
		return nil, fmt.Errorf("it is nested beyond the limit of %d levels", MaxDepth)
	}
	defer func() { p.depth-- }()
	left, err := p.operand()
	for err == nil && precedence(p.tokens[0]) > above {
		operator := p.next()
		var right *Expr
		right, err = p.expression(min(precedence(operator), signPrecedence)) // ^ binds to the right
		left = &Expr{Kind: Operator, Text: operator.text, Args: []*Expr{left, right}}
	}
	return left, err
}

func (p *parser) operand() (*Expr, error) {
	switch {
	case p.at("+") || p.at("-"):
		sign := p.next()
		arg, err := p.expression(signPrecedence)
		return &Expr{Kind: Operator, Text: sign.text, Args: []*Expr{arg}}, err
	case p.take("!"):
		arg, err := p.expression(notPrecedence)
		return &Expr{Kind: Operator, Text: "!", Args: []*Expr{arg}}, err
	case p.take("("):
		inner, err := p.expression(0)
		if err == nil && !p.take(")") {
			err = p.expected(")")
		}
		return &Expr{Kind: Bracket, Args: []*Expr{inner}}, err
	case p.tokens[0].kind == Operator:
		return nil, p.expected("a column")
	}
	t := p.next()
	if t.kind == Name && nameLength(t.text) == len(t.text) && t.text != "." && p.take("(") {
		return p.call(t.text)
	}
	return &Expr{Kind: t.kind, Text: t.text, Value: t.value}, nil
}

func (p *parser) call(function string) (*Expr, error) {
	call := &Expr{Kind: Call, Text: function}
	for {
		keyword := ""
		if t := p.tokens[0]; t.kind == Name && nameLength(t.text) == len(t.text) && t.text != "." &&
			p.tokens[1] == (token{kind: Operator, text: "="}) {
			keyword = p.next().text
			p.next()
		}
		arg, err := p.expression(0)
		if err != nil {
			return nil, err
		}
		arg.Keyword = keyword
		call.Args = append(call.Args, arg)
		if p.take(")") {
			return call, nil
		}
		if !p.take(",") {
			return nil, p.expected(")")
		}
	}
}
