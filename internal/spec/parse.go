package spec

import (
	"strconv"
	"strings"
	"text/scanner"
	"unicode"
)

// Limits on a specification, far above real use.
const (
	maxLength = 1 << 16
	maxDepth  = 32
)

// Parse reads a single call, such as "student_t(df=4)".
func Parse(text string) (Call, error) {
	call, err := ParseExpression(text)
	if err == nil && call.Operands != nil {
		return Call{}, Errorf("cannot read %q: only kernels can be added or multiplied", text)
	}
	return call, err
}

// ParseExpression reads sums and products of calls, with brackets.
func ParseExpression(text string) (Call, error) {
	if len(text) > maxLength {
		return Call{}, Errorf("a specification may have at most %d characters", maxLength)
	}
	p := &parser{text: text}
	p.Init(strings.NewReader(text))
	p.Mode = scanner.ScanIdents | scanner.ScanFloats | scanner.ScanRawStrings
	p.IsIdentRune = func(r rune, i int) bool {
		return unicode.IsLetter(r) || r == '_' || i > 0 && (r == '.' || unicode.IsDigit(r))
	}
	p.Error = func(*scanner.Scanner, string) { p.fail("a name or a number") }
	p.advance()
	call := p.sum(0)
	p.expect(scanner.EOF, "the end")
	return call, p.err
}

// parser descends recursively. After the first error it sees only the end of the text.
type parser struct {
	scanner.Scanner
	text  string
	token rune
	err   error
}

func (p *parser) advance() {
	if p.token = p.Scan(); p.err != nil {
		p.token = scanner.EOF
	}
}

func (p *parser) fail(want string) {
	if p.err == nil {
		p.err = Errorf("cannot read %q: expected %s at character %d", p.text, want, max(p.Column, 1))
	}
	p.token = scanner.EOF
}

func (p *parser) accept(token rune) bool {
	if p.token != token {
		return false
	}
	p.advance()
	return true
}

func (p *parser) expect(token rune, want string) {
	if !p.accept(token) {
		p.fail(want)
	}
}

func (p *parser) sum(depth int) Call {
	return p.chain(Sum, func() Call { return p.chain(Product, func() Call { return p.call(depth) }) })
}

func (p *parser) chain(operator string, operand func() Call) Call {
	operands := []Call{operand()}
	for p.accept(rune(operator[0])) {
		operands = append(operands, operand())
	}
	if len(operands) == 1 {
		return operands[0]
	}
	return Call{Name: operator, Operands: operands}
}

func (p *parser) call(depth int) Call {
	if depth > maxDepth {
		p.fail("fewer nested brackets")
	}
	if p.accept('(') {
		inner := p.sum(depth + 1)
		p.expect(')', `")"`)
		return inner
	}
	c := Call{Name: strings.ToLower(p.name("a name"))}
	if p.accept('(') && !p.accept(')') {
		for more := true; more; more = p.accept(',') {
			p.argument(&c)
		}
		p.expect(')', `"," or ")"`)
	}
	return c
}

func (p *parser) name(want string) string {
	name := strings.Trim(p.TokenText(), "`")
	if !p.accept(scanner.Ident) && !p.accept(scanner.RawString) {
		p.fail(want)
	}
	return name
}

func (p *parser) argument(c *Call) {
	name := p.name("name=value")
	if !p.accept('=') {
		c.Columns = append(c.Columns, name)
		return
	}
	arg := Arg{Name: strings.ToLower(name)}
	if c.List(arg.Name) != nil {
		p.fail("only one " + strconv.Quote(arg.Name))
	}
	list := p.accept('[')
	for more := true; more; more = list && p.accept(',') {
		arg.Values = append(arg.Values, p.value())
	}
	if list {
		p.expect(']', `"," or "]"`)
	}
	c.Args = append(c.Args, arg)
}

func (p *parser) value() float64 {
	sign := 1.0
	if p.accept('-') {
		sign = -1
	}
	text := strings.ToLower(p.TokenText())
	value, err := strconv.ParseFloat(text, 64)
	switch {
	case text == "true":
		value = 1
	case text == "false":
		value = 0
	case err != nil || p.token == scanner.Ident:
		p.fail("a number")
	}
	p.advance()
	return sign * value
}
