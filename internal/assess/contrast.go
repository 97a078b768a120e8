package assess

import (
	"context"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/vgauss/vgauss/internal/spec"
)

// Contrast returns the posterior of a linear combination of coefficients, such as "a - b" or "(a + b)/2 - 1".
func (m *Model) Contrast(ctx context.Context, text string, level float64) (AverageEffect, error) {
	coefficients := m.Coefficients()
	if coefficients == nil {
		return AverageEffect{}, spec.Errorf("--contrast needs a model with coefficients; ask for its effects instead")
	}
	p := &contrastParser{rest: text, names: coefficients.Names()}
	sum := p.sum(0)
	switch {
	case strings.TrimSpace(p.rest) != "":
		p.fail("expected +, -, * or / before %.40q", p.rest)
	case !isFinite(floats.Sum(sum)):
		p.fail("it is not finite")
	case sum.isConstant():
		p.fail("it depends on no coefficient")
	}
	if p.err != nil {
		return AverageEffect{}, spec.Errorf("cannot read the contrast %.200q: %v", text, p.err)
	}
	mixture := coefficients.Combination(ctx, sum[1:])
	e := AverageEffect{Name: strings.TrimSpace(text), By: map[string]string{}}
	for k := range mixture.Components {
		c := &mixture.Components[k]
		c.Mean += sum[0]
		e.ProbabilityPositive += c.Weight * distuv.UnitNormal.CDF(c.Mean/max(math.Sqrt(c.Variance), 1e-300))
	}
	e.Mean, e.SD = mixture.LatentMoments()
	e.Lower, e.Upper = mixture.LatentInterval(level)
	return e, ctx.Err()
}

// combination holds a constant, and then a weight for each coefficient.
type combination []float64

func (c combination) isConstant() bool { return floats.Norm(c[1:], math.Inf(1)) == 0 }

// contrastParser descends recursively. Names such as "a:b" and "g[x-1]" hold operators, so at each place it takes
// the longest name that the model has.
type contrastParser struct {
	rest  string
	names []string
	err   error
}

func (p *contrastParser) fail(format string, args ...any) {
	if p.err == nil {
		p.err = fmt.Errorf(format, args...)
	}
	p.rest = ""
}

func (p *contrastParser) accept(token string) (found bool) {
	p.rest, found = strings.CutPrefix(strings.TrimSpace(p.rest), token)
	return found
}

func (p *contrastParser) sum(depth int) combination {
	total := p.product(depth)
	for {
		switch {
		case p.accept("+"):
			floats.Add(total, p.product(depth))
		case p.accept("-"):
			floats.Sub(total, p.product(depth))
		default:
			return total
		}
	}
}

func (p *contrastParser) product(depth int) combination {
	left := p.operand(depth)
	for {
		divides := p.accept("/")
		if !divides && !p.accept("*") {
			return left
		}
		right := p.operand(depth)
		if divides {
			right[0] = 1 / right[0]
		} else if left.isConstant() {
			left, right = right, left
		}
		if !right.isConstant() {
			p.fail("a coefficient may be multiplied or divided only by a number")
		}
		floats.Scale(right[0], left)
	}
}

var (
	leadingNumber = regexp.MustCompile(`^(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?`)
	leadingWord   = regexp.MustCompile("^(`[^`]*`|[^-+*/ )]*)")
)

func (p *contrastParser) operand(depth int) combination {
	const mostDepth = 32
	value := make(combination, 1+len(p.names))
	p.rest = strings.TrimSpace(p.rest)
	name, number := p.name(), leadingNumber.FindString(p.rest)
	switch {
	case name >= 0:
		value[1+name] = 1
	case depth > mostDepth:
		p.fail("it is nested too deeply")
	case p.accept("-"):
		floats.Sub(value, p.operand(depth+1))
	case p.accept("("):
		value = p.sum(depth + 1)
		if !p.accept(")") {
			p.fail("a bracket is not closed")
		}
	case number != "":
		value[0], _ = strconv.ParseFloat(number, 64)
		p.accept(number)
	default:
		word := leadingWord.FindString(p.rest)
		p.fail("the model has no coefficient %.60q%s", word, spec.DidYouMean(word, p.names))
	}
	return value
}

// name takes the longest coefficient's name, bare or in backquotes, with which the rest starts. It returns −1 for none.
func (p *contrastParser) name() int {
	best, length := -1, 0
	for i, name := range p.names {
		for _, spelt := range []string{name, "`" + name + "`"} {
			after, found := strings.CutPrefix(p.rest, spelt)
			if found && len(spelt) > length && (after == "" || strings.ContainsAny(after[:1], "+-*/) ")) {
				best, length = i, len(spelt)
			}
		}
	}
	p.rest = p.rest[length:]
	return best
}
