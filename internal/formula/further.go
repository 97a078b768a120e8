package formula

import (
	"slices"

	"github.com/vgauss/vgauss/internal/formula/internal/syntax"
	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/internal/spec"
	"github.com/vgauss/vgauss/site"
)

// A further predictor, as in "y ~ x; scale ~ z", owns some smooths and groupings. Its fixed terms are a grouping by no
// factor, whose one level holds every row.

func (g *grouping) isWhole() bool { return len(g.By) == 0 }

// Parts splits a formula at its semicolons.
func Parts(formula string) []string { return syntax.Parts(formula) }

// further is a parsed part after a semicolon.
type further struct {
	name  string
	terms *syntax.Expr
}

func (r Request) parseFurther() (all []further, err error) {
	for _, text := range syntax.Parts(r.Formula)[1:] {
		left, terms, err := syntax.Parse(text)
		switch {
		case err != nil:
			return nil, formulaError("after the semicolon, %v", err)
		case !slices.Contains(site.PredictorNames(), left.Label()):
			return nil, spec.Unknown("predictor", left.Label(), site.PredictorNames())
		case slices.ContainsFunc(all, func(f further) bool { return f.name == left.Text }):
			return nil, formulaError("%s has two formulas", left.Text)
		}
		all = append(all, further{left.Text, terms})
	}
	return all, nil
}

// addFurther plans the further predictors. Their variables join the main one's.
func (p *planner) addFurther(response *syntax.Expr, dot []string, strata []*syntax.Expr) {
	all, err := p.parseFurther()
	if err != nil {
		p.fail(err)
	}
	if p.Request.Kernel { // which has at most a constant scale
		return
	}
	for _, f := range withScales(all, strata) {
		p.respell(f.terms)
		own, err := syntax.Expand(f.terms, dot)
		switch {
		case err != nil:
			p.fail(formulaError("%v", err))
			return
		case len(own.Offsets) > 0:
			p.fail(formulaError("offset() belongs to the first predictor, not to %s", f.name))
		case !own.Intercept && len(own.Terms) == 0:
			p.fail(formulaError("the predictor of %s has no intercept and no fixed term", f.name))
		}
		main, terms, smooths, groupings := *p.model, p.Terms, len(p.Smooths), len(p.Groupings)
		p.model.Adopt(own)
		noIntercept := p.NoIntercept
		p.NoIntercept = false
		p.addTerms(response)
		p.addSmooths()
		p.Groupings = append(p.Groupings, grouping{Terms: p.Terms})
		for k := groupings; k < len(p.Groupings); k++ {
			p.Groupings[k].Predictor = f.name
		}
		for k := smooths; k < len(p.Smooths); k++ {
			p.Smooths[k].Predictor, p.Smooths[k].Name = f.name, f.name+"."+p.Smooths[k].Name
		}
		main.Variables = p.model.Variables
		*p.model, p.Terms, p.NoIntercept = main, terms, noIntercept
	}
}

// fixedOf returns the design whose fixed terms are those of a predictor.
func (d *design) fixedOf(predictor string) *design {
	for k := range d.Groupings {
		if g := &d.Groupings[k]; g.isWhole() && g.Predictor == predictor {
			return d.effectsOf(g)
		}
	}
	return d
}

// Further names the further predictors, in the order of their latent values.
func (r *Recipe) Further() []string {
	return slices.DeleteFunc(site.PredictorNames(), func(name string) bool { return r.Design.fixedOf(name) == r.Design })
}

func (d *design) validPredictor(name string) bool {
	return name == "" || slices.Contains(site.PredictorNames(), name) && d.fixedOf(name) != d
}

// place gives a described grouping its predictor.
func (d *design) place(added *Grouping, g *grouping, smooths []Smooth) {
	if added.Predictor, added.Whole = g.Predictor, g.isWhole(); g.Predictor == "" {
		return
	}
	if !added.Whole {
		added.Name = g.Predictor + "." + added.Name
		return
	}
	added.Name, added.Constant = g.Predictor, d.effectsOf(g).constantColumns()
	added.Own = &Layout{Columns: len(added.Effects), Fixed: added.Effects, Constant: added.Constant, Standardized: d.Standardized, Scale: 1}
	d.effectsOf(g).classifyColumns(added.Own)
	added.ToUser = withLevels(added.ToUser, smoothsOf(smooths, g.Predictor, added.First))
	for i := range added.Effects {
		if added.ToUser != nil {
			sortEntries(added.ToUser.Row(i))
		}
	}
}

// smoothsOf returns those of a predictor, with their columns counted from origin.
func smoothsOf(all []Smooth, predictor string, origin int) (own []Smooth) {
	for _, s := range all {
		if s.First -= origin; s.Predictor == predictor {
			own = append(own, s)
		}
	}
	return own
}

// split returns who owns each column, or nil if there are no further predictors.
func (l *Layout) split(further []string) *rows.Split {
	if len(further) == 0 {
		return nil
	}
	s := &rows.Split{Predictors: 1 + len(further), Owner: make([]uint8, l.Columns)}
	owners := func(predictor string, count int) []uint8 {
		return slices.Repeat([]uint8{uint8(1 + slices.Index(further, predictor))}, count)
	}
	for _, smooth := range l.Smooths {
		copy(s.Owner[smooth.First:], owners(smooth.Predictor, smooth.Columns))
	}
	for _, g := range l.Groupings {
		copy(s.Owner[g.First:], owners(g.Predictor, len(g.Levels)*len(g.Effects)))
		s.Later = append(s.Later, owners(g.Predictor, len(g.Effects))...)
	}
	for _, smooth := range l.Smooths {
		if smooth.Copy == 0 {
			s.Later = append(s.Later, owners(smooth.Predictor, smooth.Coordinates)...)
		}
	}
	return s
}

// FurtherFixed counts the fixed columns of the further predictors.
func (l *Layout) FurtherFixed() (count int) {
	for _, g := range l.Groupings {
		if g.Whole {
			count += len(g.Effects)
		}
	}
	return count
}
