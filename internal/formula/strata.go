package formula

import (
	"slices"

	"github.com/vgauss/vgauss/internal/formula/internal/syntax"
)

// takeStrata removes the terms strata(…) from the main predictor, and returns their factors. Within an interaction, as in
// x:strata(g), it is a factor like any other, and names strata too.
func (p *planner) takeStrata(response *syntax.Expr) (factors []*syntax.Expr) {
	isStrata := func(v int) bool { return p.model.Variables[v].Is("strata") }
	for v, e := range p.model.Variables {
		if !isStrata(v) || !slices.ContainsFunc(p.model.Terms, func(t syntax.Term) bool { return slices.Contains(t, v) }) {
			continue
		}
		if !response.Is("Surv") || len(e.Args) == 0 {
			p.fail(formulaError("strata() takes the factors whose levels have their own baselines, and needs a Surv() target"))
		}
		for _, arg := range e.Args {
			factors = append(factors, call("strata", arg))
		}
	}
	p.model.Terms = slices.DeleteFunc(p.model.Terms, func(t syntax.Term) bool { return all(t, isStrata) })
	return factors
}

// addStrata gives each combination of the factors' levels its own baseline hazard.
func (p *planner) addStrata(factors []*syntax.Expr) {
	for _, e := range factors {
		if p.Strata == nil {
			p.Strata = new(grouping)
		}
		v := slices.IndexFunc(p.model.Variables, func(known *syntax.Expr) bool { return known.String() == e.String() })
		if v < 0 {
			v, p.model.Variables = len(p.model.Variables), append(p.model.Variables, e)
		}
		if by := p.variable(variableKey{index: v}); !slices.Contains(p.Strata.By, by) {
			p.Strata.By = append(p.Strata.By, by)
		}
	}
}

// withScales returns the further predictors with a scale for each combination of the factors' levels, which is what strata
// are to a parametric likelihood.
func withScales(all []further, factors []*syntax.Expr) []further {
	if factors == nil {
		return all
	}
	cells := factors[0]
	for _, e := range factors[1:] {
		cells = operator("*", cells, e)
	}
	k := slices.IndexFunc(all, func(f further) bool { return f.name == "scale" })
	if k < 0 {
		return append(all, further{"scale", cells})
	}
	all[k].terms = operator("+", all[k].terms, cells)
	return all
}

// keyed returns the groupings and then the strata, if there are any: all whose combinations of levels are surveyed.
func (d *design) keyed() (list []*grouping) {
	for k := range d.Groupings {
		list = append(list, &d.Groupings[k])
	}
	if d.Strata != nil {
		list = append(list, d.Strata)
	}
	return list
}

// stratify fills the frame's part of the rows' strata, and drops the rows of one that the training rows did not have.
func (s *screener) stratify(dst []float64) {
	for i, stratum := range s.groups(s.Strata) {
		if dst[s.start+i] = float64(stratum); stratum == unseen && !s.dropped[i] {
			s.drop(i, UnseenLevel, s.Inputs[s.Variables[s.Strata.By[0]].column()].Name, s.groupCell(s.Strata, i))
		}
	}
}

// IsStratified reports whether the rows have strata.
func (r *Recipe) IsStratified() bool { return r.Design.Strata != nil }

// Stratum returns that of the row last encoded, as a block holds it.
func (r *Row) Stratum() []float64 { return r.stratum }
