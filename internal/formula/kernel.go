package formula

import (
	"slices"
	"strings"

	"github.com/vgauss/vgauss/internal/formula/internal/syntax"
)

// ConstantScale reports whether a formula's only further predictor is "scale ~ 1".
func ConstantScale(formula string) bool {
	all, _ := Request{Formula: formula}.parseFurther()
	return len(all) == 1 && all[0].name == "scale" && all[0].terms.String() == "1"
}

// checkKernel refuses what only a linear model takes, with the formula that has the kernel as a term.
func (p *planner) checkKernel(response *syntax.Expr) {
	const mostInputs = 8 // of gp()
	further := syntax.Parts(p.Formula)[1:]
	what := "Surv()"
	switch {
	case !p.Request.Kernel:
		return
	case response.Is("Surv"):
	case len(further) > 0 && !ConstantScale(p.Formula):
		what = "a further predictor"
	default:
		return
	}
	var numbers, terms []string
	for k, v := range p.model.Variables {
		if i, isUsed := p.variableOf[variableKey{index: k}]; isUsed && p.Variables[i].isFactor() {
			terms = append(terms, v.String())
		} else if isUsed {
			numbers = append(numbers, v.String())
		}
	}
	for inputs := range slices.Chunk(numbers, mostInputs) {
		terms = append(terms, "gp("+strings.Join(inputs, ", ")+")")
	}
	for k := range further {
		further[k] = "; " + strings.TrimSpace(further[k])
	}
	p.fail(formulaError("%s needs --model linear, where a Gaussian process is a term: '%s ~ %s%s'", what, response, strings.Join(terms, " + "), strings.Join(further, "")))
}
