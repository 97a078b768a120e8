package formula

import (
	"context"
	"encoding/json"
	"fmt"
	"math"
	"slices"

	"github.com/vgauss/vgauss/table"
)

// MaxCorrelated is the most effects of one grouping that may be correlated.
const MaxCorrelated = 32

// effectsOf returns the design whose fixed terms are those of one level of g. It shares them with d.
func (d *design) effectsOf(g *grouping) *design {
	own := *d
	own.Terms, own.Features, own.Smooths, own.Groupings = g.Terms, nil, nil, nil
	return &own
}

// centres reports whether the numbers among g's effects are measured from their means. That is only a change of basis
// if the effects are correlated and span a constant, and the prior then does not depend on where zero lies.
func (d *design) centres(g *grouping) bool {
	return (g.Correlated || g.isWhole()) && d.effectsOf(g).constantColumns() != nil
}

// groupingOf returns the grouping that t belongs to.
func (d *design) groupingOf(t *term) *grouping {
	for k := range d.Groupings {
		for i := range d.Groupings[k].Terms {
			if t == &d.Groupings[k].Terms[i] {
				return &d.Groupings[k]
			}
		}
	}
	return nil
}

func (d *design) checkCorrelated() error {
	for k := range d.Groupings {
		if g := &d.Groupings[k]; g.Correlated && sumOver(g.Terms, d.width) > MaxCorrelated {
			return &table.Error{Column: d.groupingName(g),
				Cause: fmt.Sprintf("has more than the limit of %d correlated effects; write || in place of | for independent ones", MaxCorrelated)}
		}
	}
	return nil
}

// noteFarOrigin tells of a slope that is independent of its group's intercept at a zero far from the data. That claims
// that the groups are most alike there.
func (d *Draft) noteFarOrigin(g *grouping, t *term, measured []moments) {
	const far = 3 // deviations
	hasIntercept := slices.ContainsFunc(d.Groupings, func(other grouping) bool {
		return slices.Equal(other.By, g.By) && len(other.Terms) > 0 && len(other.Terms[0].Parts) == 0
	})
	if hasIntercept && !d.centres(g) && len(t.Parts) == 1 && len(measured) == 1 && !measured[0].isConstant() &&
		math.Abs(measured[0].Mean) > far*measured[0].deviation() {
		d.notef("the slopes on %.60q are independent of the intercepts of %.60q at a value of zero, which is far from the data, "+
			"so intervals may mislead; write (1 + %[1]s | %[2]s), or centre it", d.name(t, nil), d.groupingName(g))
	}
}

// WithGroups returns the recipe that also knows the groups and places in the usable rows of t. The levels known before keep
// their order.
func (r *Recipe) WithGroups(ctx context.Context, t *table.Table) (*Recipe, error) {
	s, err := r.Design.screen(ctx, t, observing)
	if err != nil {
		return nil, err
	}
	wider := new(Recipe)
	text, err := json.Marshal(r)
	if err == nil {
		err = json.Unmarshal(text, wider)
	}
	if err != nil {
		return nil, err
	}
	d := wider.Design
	s.visit(s.usable, func(_ int, f *frame) { d.addLevels(f) })
	d.index()
	b, err := d.bind(t, len(d.Inputs), new(Findings))
	if err != nil {
		return nil, err
	}
	if err := b.extendSmooths(s.usable); err != nil {
		return nil, err
	}
	for k := range d.Groupings {
		g := &d.Groupings[k]
		if len(g.By) <= 1 {
			continue
		}
		for i, key := range g.Keys {
			g.Keys[i] = d.rekey(g, key, r.Design)
		}
		b.visit(s.usable, func(_ int, f *frame) {
			for _, key := range f.keys(g) {
				g.Keys = append(g.Keys, int64(key))
			}
		})
		slices.Sort(g.Keys)
		g.Keys = slices.Compact(g.Keys)
	}
	return wider, d.checkSize()
}

// addLevels appends to each variable that names groups the levels in f, a frame of an earlier design, that it lacks.
func (d *design) addLevels(f *frame) {
	for _, g := range d.Groupings {
		for _, by := range g.By {
			v, levels := &d.Variables[by], f.factor(&f.Variables[by])
			if v.Kind != text {
				for _, value := range f.evaluate(&v.expression) {
					if v.levelOf.find(value) == unseen {
						v.levelOf.add(value, int32(len(v.Values)))
						v.Values = append(v.Values, value)
					}
				}
				continue
			}
			in, column := &d.Inputs[v.column()], &f.bound[v.column()]
			for i, level := range levels {
				if code := column.Codes[f.row(i)]; level == unseen && column.recode[code+1] == unseen {
					column.recode[code+1], in.Labels = int32(len(in.Labels)), append(in.Labels, column.Levels[code])
				}
			}
		}
	}
}

// rekey writes a combination of levels of an earlier design in the radix of d.
func (d *design) rekey(g *grouping, key int64, earlier *design) (rekeyed int64) {
	unit := int64(1)
	for _, by := range slices.Backward(g.By) {
		size := int64(earlier.size(&earlier.Variables[by]))
		rekeyed, key, unit = rekeyed+unit*(key%size), key/size, unit*int64(d.size(&d.Variables[by]))
	}
	return rekeyed
}

func (d *design) isPolynomial(t *term) bool {
	return slices.ContainsFunc(t.Parts, func(p part) bool { return d.Variables[p.Variable].Degree > 1 })
}

// cellsOf returns [Grouping.Cells] and [Grouping.Treatment]. A lone indicator beside the intercept is centred instead.
func (d *design) cellsOf(g *grouping) (cells []int, treatment bool) {
	if cells = d.effectsOf(g).constantColumns(); len(cells) != 1 {
		return cells, false
	}
	first := 0
	for i := range g.Terms {
		t := &g.Terms[i]
		if len(t.Parts) == 1 && t.Parts[0].Contrast && d.width(t) > 1 {
			for j := range d.width(t) {
				cells = append(cells, first+j)
			}
			return cells, true
		}
		first += d.width(t)
	}
	return nil, false
}
