package formula

import (
	"slices"
	"strconv"

	"github.com/vgauss/vgauss/internal/rows"
)

// Layout tells a linear model what its coefficients are: those of the fixed terms, those of the
// sparse features, the smooths, and then the group effects.
//
// The rows of a table with groups new to the model have further columns, which no training row
// touches. Column Columns+k has the prior of effect k mod e, where the e effects of all the
// groupings are counted in order. After the effects, each such set of SetColumns has room for the
// place of a row that a smooth does not reach.
type Layout struct {
	Columns, SetColumns int
	Fixed               []rows.Column

	// Constant lists the fixed columns that add up to 1, if any do: the intercept, or else all the
	// levels of a factor. They take up the centre of the target and of the other columns.
	Constant []int

	// TwoValued lists the fixed columns that only mark some rows, and Wild those with values beyond [WildDistance].
	TwoValued, Wild []int
	// Products lists the fixed terms but for the intercept.
	Products []Product

	// ToUser has a row for each fixed column. It takes the coefficients of the scaled columns to
	// that of the user's column, still on the target's scale.
	ToUser *rows.Sparse

	Features, FeatureBase int
	Smooths               []Smooth
	Groupings             []Grouping

	Split *rows.Split // the columns of each predictor; nil if there is only one

	Standardized bool
	Weighting    rows.Weighting
	Target       Target
	Classes      []string

	// The user's linear predictor is Centre + Scale·hᵀw, plus the user's offset.
	Centre, Scale float64
}

// Product is the columns of one term.
type Product struct {
	First, Columns int
	Parts          []Part
	Baseline       string // if it is one factor whose first level has no column, the name that this would have
}

// Part is one variable of a term, with so many levels or columns.
type Part struct {
	Variable, Size int
	IsFactor       bool
	Contrast       bool // its first level has no column
}

// Choices returns, for one of the term's columns, each part's level or column. The first part varies fastest.
func (p Product) Choices(column int) []int {
	choices := make([]int, len(p.Parts))
	for k, part := range p.Parts {
		first := 0
		if part.Contrast {
			first = 1
		}
		choices[k], column = column%(part.Size-first)+first, column/(part.Size-first)
	}
	return choices
}

// columnsOf describes a term, but for its place.
func (d *design) columnsOf(t *term) Product {
	own := Product{Columns: len(t.Scale), Parts: make([]Part, len(t.Parts))}
	for k, p := range t.Parts {
		v := &d.Variables[p.Variable]
		own.Parts[k] = Part{p.Variable, d.size(v), v.isFactor(), p.Contrast}
	}
	return own
}

// Grouping is a set of effects for each level of a factor. Effect k of level l is column
// First + l·len(Effects) + k.
type Grouping struct {
	Name    string
	First   int
	Levels  []string
	Effects []rows.Column

	// Predictor is the further one that it adds to, if any. With Whole it is no grouping, but that predictor's fixed terms
	// as one level of every row; Constant is then as in a [Layout], and Own describes its columns as fixed ones.
	Predictor string
	Whole     bool
	Constant  []int
	Own       *Layout

	Correlated bool
	// Cells lists the effects that together give each level of a factor its own intercept, if any do. With Treatment
	// the first is that of the baseline, and the others are differences from it.
	Cells     []int
	Treatment bool
	// ToUser takes one level's coefficients to the user's effects, as [Layout.ToUser] does.
	ToUser *rows.Sparse
}

// HasIntercept reports whether the first column is the intercept.
func (l *Layout) HasIntercept() bool {
	return len(l.Constant) == 1 && l.Constant[0] == 0 && !l.Fixed[0].Indicator
}

// Name names a column. A group effect is "grouping[level]", followed for a slope by ":" and its name.
func (l *Layout) Name(column int) string {
	if column < len(l.Fixed) {
		return l.Fixed[column].Name
	}
	for _, g := range slices.Backward(l.Groupings) {
		if at := column - g.First; at >= 0 && g.Whole {
			return g.Name + "." + g.Effects[at].Name
		} else if at >= 0 {
			name := g.Name + "[" + g.Levels[at/len(g.Effects)] + "]"
			if effect := g.Effects[at%len(g.Effects)].Name; effect != Intercept {
				name += ":" + effect
			}
			return name
		}
	}
	for _, s := range slices.Backward(l.Smooths) {
		if column >= s.First {
			return s.Name + "[" + strconv.Itoa(column-s.First+1) + "]"
		}
	}
	return featureName(l.FeatureBase + column - len(l.Fixed))
}

// OutputName names a column's coefficient for one of so many outputs.
func (l *Layout) OutputName(column, output, outputs int) string {
	if outputs > 1 {
		return l.Classes[output] + ":" + l.Name(column)
	}
	return l.Name(column)
}

// Layout describes the columns of a linear model.
func (r *Recipe) Layout() *Layout {
	d := r.Design
	s := d.shape()
	l := &Layout{
		Columns: s.columns, SetColumns: s.effects, Fixed: d.describe(d.Terms), Constant: d.constantColumns(),
		Standardized: d.Standardized, Target: r.Target, Classes: r.Classes(), Centre: r.TargetCentre + r.LinkCentre, Scale: r.TargetScale,
	}
	l.Features, l.FeatureBase = r.Features()
	l.ToUser, _ = d.toUser(s.columns)
	l.Smooths = d.smooths(s.fixed + s.features)
	l.ToUser = withLevels(l.ToUser, smoothsOf(l.Smooths, "", 0))
	l.Weighting = r.Weighting()
	d.classifyColumns(l)
	first := s.fixed + s.features + s.smooth
	for i := range d.Groupings {
		g := &d.Groupings[i]
		if sumOver(g.Terms, d.width) == 0 {
			continue
		}
		added := Grouping{Name: d.groupingName(g), First: first, Levels: make([]string, d.levels(g)), Effects: d.describe(g.Terms)}
		added.Correlated = g.Correlated && len(added.Effects) > 1
		added.Cells, added.Treatment = d.cellsOf(g)
		added.ToUser, _ = d.effectsOf(g).toUser(len(added.Effects))
		for level := range added.Levels {
			added.Levels[level] = d.levelName(g, level)
		}
		d.place(&added, g, l.Smooths)
		l.Groupings = append(l.Groupings, added)
		first += len(added.Levels) * len(added.Effects)
	}
	l.Split = l.split(r.Further())
	return l
}

func (d *design) classifyColumns(l *Layout) {
	first := 0
	for _, t := range d.Terms {
		if len(t.Parts) > 0 {
			own := d.columnsOf(&t)
			own.First = first
			if len(t.Parts) == 1 && t.Parts[0].Contrast {
				own.Baseline = d.name(&t, []int{0})
			}
			l.Products = append(l.Products, own)
		}
		for j := first; j < first+len(t.Scale); j++ {
			if t.Wild {
				l.Wild = append(l.Wild, j)
			}
			if t.TwoValued || l.Fixed[j].Indicator {
				l.TwoValued = append(l.TwoValued, j)
			}
		}
		first += len(t.Scale)
	}
}

// toUser reports false if the user's columns do not span the scaled ones.
func (d *design) toUser(columns int) (*rows.Sparse, bool) {
	b := newBasis(d)
	byUser := make([][]entry, b.starts[len(d.Terms)]) // here an entry's column is a scaled one
	for i := range d.Terms {
		for j := range d.Terms[i].Scale {
			sum, spanned := b.column(&d.Terms[i], j)
			if !spanned {
				return nil, false
			}
			for _, e := range sum {
				row := byUser[e.column]
				if last := len(row) - 1; last >= 0 && row[last].column == b.starts[i]+j {
					row[last].factor += e.factor
				} else {
					byUser[e.column] = append(row, entry{b.starts[i] + j, e.factor})
				}
			}
		}
	}
	m := &rows.Sparse{Cols: columns, Starts: []int{0}}
	for _, row := range byUser {
		for _, e := range row {
			m.Index, m.Values = append(m.Index, int32(e.column)), append(m.Values, e.factor)
		}
		m.Starts = append(m.Starts, len(m.Index))
	}
	return m, true
}
