package formula

import (
	"cmp"
	"slices"

	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/internal/simd"
	"github.com/vgauss/vgauss/internal/term/smooth"
)

// smoothTerm is a call such as s(x) that brings its own columns and prior. They lie after the sparse features, in one
// copy for each level of a factor By.
type smoothTerm struct {
	Name   string       `json:"name"`
	Term   *smooth.Term `json:"term"`
	Inputs []int        `json:"inputs"` // variables

	Predictor string `json:"predictor,omitempty"` // a further one

	By      *int    `json:"by,omitempty"`       // a variable
	ByScale float64 `json:"by_scale,omitempty"` // divides a number

	// Grouping has no effects. It numbers the levels of the series or regions, new ones among them.
	Grouping *int `json:"grouping,omitempty"`

	Box   [][2]float64 `json:"box"`             // the range of each input in the training rows
	Means []float64    `json:"means,omitempty"` // of a centred term's columns there
}

func (s *smoothTerm) basis() smooth.Penalized { return s.Term.Basis.(smooth.Penalized) }

// variablesOf lists those that a term gives an effect. The name of a series, like that of a group, has none.
func (d *design) variablesOf(s *smoothTerm) []int {
	all := slices.Clone(s.Inputs)
	if s.By != nil {
		all = append(all, *s.By)
	}
	if s.uses(smooth.Regions) {
		all = append(all, d.Groupings[*s.Grouping].By...)
	}
	return all
}

// copiedBy returns the factor that a term has a copy for each level of, or nil.
func (d *design) copiedBy(s *smoothTerm) *variable {
	if s.By != nil && d.Variables[*s.By].isFactor() {
		return &d.Variables[*s.By]
	}
	return nil
}

func (d *design) copies(s *smoothTerm) int {
	if by := d.copiedBy(s); by != nil {
		return d.size(by)
	}
	return 1
}

// addSmooths counts the terms that have been learned.
func (d *design) addSmooths(to *shape) {
	for i := range d.Smooths {
		if s := &d.Smooths[i]; s.Term.Learned {
			columns, entries := s.Term.Size()
			to.smooth += min(columns*d.copies(s), MaxCoefficients+1)
			to.entries, to.places = to.entries+entries, to.places+d.coordinates(s)
		}
	}
	to.columns, to.effects = to.columns+to.smooth, to.effects+to.places
}

// points returns the frame's rows as a basis sees them. The levels of new series follow those known.
func (f *frame) points(inputs []int, grouping *int) smooth.Points {
	f.inputs = f.inputs[:0]
	for _, v := range inputs {
		f.inputs = append(f.inputs, f.evaluate(&f.Variables[v].expression))
	}
	at := smooth.Points{Len: f.n, X: f.inputs}
	if grouping == nil {
		return at
	}
	v := &f.Variables[f.Groupings[*grouping].By[0]]
	at.Level = f.factor(v)
	for i, level := range at.Level {
		if level == unseen || f.strangers && !f.isRegion(v) {
			at.Level[i] = int32(f.size(v))
		}
		if level == unseen && f.fresh != nil && !f.strangers {
			at.Level[i] += f.fresh[*grouping][f.row(i)]
		}
	}
	return at
}

// entriesOf returns those of a basis at some points, so many for each.
func entriesOf(t *smooth.Term, at smooth.Points, scratch *rows.Scratch) (index []int32, values []float64, entries int) {
	_, entries = t.Size()
	index, values = scratch.Index(at.Len*entries), scratch.Floats(at.Len*entries)
	t.Fill(index, values, at, scratch)
	return index, values, entries
}

// expand returns the columns of a variable with a basis, one after another.
func (f *frame) expand(variable int) []float64 {
	v := &f.Variables[variable]
	index, values, entries := entriesOf(v.Basis, f.points([]int{variable}, nil), f.scratch)
	all := f.scratch.Floats(v.Degree * f.n)
	clear(all)
	for e, j := range index {
		all[int(j)*f.n+e/entries] = values[e]
	}
	return all
}

// eachSmooth calls use with the entries of each term in the frame's rows, so many for each, whose columns count from first.
func (f *frame) eachSmooth(use func(index []int32, values []float64, entries, first int)) {
	first, slot := f.fixed+f.features, f.effects-f.places
	for k := range f.Smooths {
		s := &f.Smooths[k]
		columns, _ := s.Term.Size()
		at := f.points(s.Inputs, s.Grouping)
		index, values, entries := entriesOf(s.Term, at, f.scratch)
		if by := f.copiedBy(s); by != nil {
			for i, level := range f.factor(by) {
				for e := i * entries; e < (i+1)*entries; e++ {
					index[e] += level * int32(columns)
				}
			}
		} else if s.By != nil {
			for i, factor := range f.evaluate(&f.Variables[*s.By].expression) {
				simd.Scale(values[i*entries:][:entries], factor/s.ByScale, values[i*entries:])
			}
		}
		f.writePlaces(s, at, index, values, first, slot)
		use(index, values, entries, first)
		first, slot = first+columns*f.copies(s), slot+f.coordinates(s)
	}
}

// appendSmooths adds their entries to each row i at next[i].
func (f *frame) appendSmooths(dst *rows.Sparse, next []int) {
	f.eachSmooth(func(index []int32, values []float64, entries, first int) {
		toIndex, toValues, shift := dst.Index, dst.Values, int32(first)
		for i, at := range next {
			e, end := i*entries, (i+1)*entries
			for ; e+4 <= end; e, at = e+4, at+4 { // those of a spline come in fours
				from, to := (*[4]int32)(index[e:e+4]), (*[4]int32)(toIndex[at:at+4])
				to[0], to[1], to[2], to[3] = from[0]+shift, from[1]+shift, from[2]+shift, from[3]+shift
				own, row := (*[4]float64)(values[e:e+4]), (*[4]float64)(toValues[at:at+4])
				row[0], row[1], row[2], row[3] = own[0], own[1], own[2], own[3]
			}
			for ; e < end; e, at = e+1, at+1 {
				toIndex[at], toValues[at] = index[e]+shift, values[e]
			}
			next[i] = at
		}
	})
}

// fillSmooths writes their columns of a column-major matrix.
func (f *frame) fillSmooths(dst dense.Matrix) {
	for j := f.fixed + f.features; j < f.columns; j++ {
		clear(dst.Data[j*dst.ColStep:][:f.n])
	}
	f.eachSmooth(func(index []int32, values []float64, entries, first int) {
		for i := range f.n {
			for e := i * entries; e < (i+1)*entries; e++ {
				dst.Data[(first+int(index[e]))*dst.ColStep+i] = values[e]
			}
		}
	})
}

func (d *design) isNumber(v int) bool {
	return within(v, len(d.Variables)) && d.Variables[v].Kind == number
}

func (d *design) validSmooth(s smoothTerm) bool {
	if s.Term == nil || !s.Term.Learned || d.Kernel || len(s.Inputs) != s.Term.Inputs || len(s.Box) != len(s.Inputs) || !all(s.Inputs, d.isNumber) {
		return false
	}
	kind, _ := smooth.Find(s.Term.Kind)
	columns, _ := s.Term.Size()
	return kind.IsPenalized() && d.validFactor(&s, columns) && (len(s.Means) == columns || s.Means == nil && !s.basis().Traits().Centred)
}

func (d *design) validFactor(s *smoothTerm, columns int) bool {
	switch {
	case s.By != nil:
		return s.Grouping == nil && s.uses(smooth.Copies) && within(*s.By, len(d.Variables)) && (d.copiedBy(s) != nil || d.isNumber(*s.By) && s.ByScale > 0)
	case s.Grouping == nil:
		return !s.uses(smooth.Regions)
	case !within(*s.Grouping, len(d.Groupings)) || len(d.Groupings[*s.Grouping].By) != 1:
		return false
	}
	return s.uses(smooth.Series) || s.uses(smooth.Regions) && d.levels(&d.Groupings[*s.Grouping]) == columns
}

func validBasis(v variable) bool {
	if v.Basis == nil || !v.Basis.Learned || v.Basis.Inputs != 1 {
		return false
	}
	columns, _ := v.Basis.Size()
	return columns == v.Degree
}

// Smooth is one copy of a term with a prior of its own.
type Smooth struct {
	Name string // such as "s(x)", or "s(x):fb" for level b of a factor f
	smooth.Penalized
	First, Columns int
	Predictor      string // a further one, or ""

	Inputs []rows.Column
	Box    [][2]float64 // the range of each in the training rows
	Levels []string     // of its series or regions
	Series bool         // its kind takes those

	// A place beyond its reach has so many Coordinates, from this Slot of a set of further columns. The set is that of
	// the row's series, or else the term's Copy.
	Slot, Coordinates, Copy int

	// Unit takes its value to that of the predictor, for each unit of any number that multiplies it.
	Unit float64

	// Means are those of a centred term's columns in the training rows. It is Pinned if its level is not its own: other
	// terms stand for it, and [Layout.ToUser] gives it to them.
	Means  []float64
	Pinned bool

	carriers []entry // the user's fixed columns that take up its level
}

// smooths describes the copies of every term.
func (d *design) smooths(first int) (all []Smooth) {
	if len(d.Smooths) == 0 {
		return nil
	}
	sizes := d.shape()
	slot := sizes.effects - sizes.places
	for k := range d.Smooths {
		s := &d.Smooths[k]
		b := newBasis(d.fixedOf(s.Predictor))
		kind, _ := smooth.Find(s.Term.Kind)
		own := Smooth{Name: s.Name, Predictor: s.Predictor, Penalized: s.basis(), Box: s.Box, Series: kind.Factor > smooth.Copies, Unit: 1 / cmp.Or(s.ByScale, 1), Means: s.Means}
		own.Columns, _ = s.Term.Size()
		own.Slot, own.Coordinates = slot, d.coordinates(s)
		slot += own.Coordinates
		for _, v := range s.Inputs {
			t := &term{Parts: []part{{Variable: v}}}
			own.Inputs = append(own.Inputs, rows.Column{Name: d.Variables[v].Label, Input: d.Variables[v].Label, Date: d.isDate(t), Scale: 1})
		}
		if s.Grouping != nil {
			own.Levels = d.labels(&d.Variables[d.Groupings[*s.Grouping].By[0]])
		}
		for level := range d.copies(s) {
			var multiplier []choice
			if s.By != nil {
				by := &d.Variables[*s.By]
				own.Name, multiplier = s.Name+":"+by.Label+d.label(by, level), []choice{{*s.By, level}}
			}
			if own.carriers, own.Pinned = b.express(nil, multiplier, own.Unit); !own.Pinned {
				// A factor's curves are centred even if it has no term of its own, as in mgcv: it may name groups.
				own.carriers, own.Pinned = nil, d.copiedBy(s) != nil && b.constant != nil
			}
			own.First, own.Copy, first = first, level, first+own.Columns
			all = append(all, own)
		}
	}
	return all
}

// withLevels returns toUser, in which the mean of each centred smooth is added to the columns that stand for its level.
func withLevels(toUser *rows.Sparse, smooths []Smooth) *rows.Sparse {
	if toUser == nil || smooths == nil {
		return toUser
	}
	fixed, _ := toUser.Dims()
	m := &rows.Sparse{Cols: toUser.Cols, Starts: []int{0}}
	for i := range fixed {
		index, values := toUser.Row(i)
		m.Index, m.Values = append(m.Index, index...), append(m.Values, values...)
		for _, s := range smooths {
			factor := 0.0
			for _, e := range s.carriers {
				factor += truth(e.column == i) * e.factor
			}
			for j := 0; j < len(s.Means) && factor != 0; j++ {
				m.Index, m.Values = append(m.Index, int32(s.First+j)), append(m.Values, factor*s.Means[j])
			}
		}
		m.Starts = append(m.Starts, len(m.Index))
	}
	return m
}

// FirstGroup returns the first column after the smooths.
func (l *Layout) FirstGroup() int {
	if len(l.Groupings) > 0 {
		return l.Groupings[0].First
	}
	return l.Columns
}
