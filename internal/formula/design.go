package formula

import (
	"iter"
	"slices"
	"strconv"
	"strings"

	"github.com/vgauss/vgauss/internal/formula/internal/syntax"
	"github.com/vgauss/vgauss/internal/term/smooth"
	"github.com/vgauss/vgauss/table"
)

// design says how the columns of a table become rows. Their columns are the fixed terms, the
// sparse features, the smooths, and then each grouping's terms for one level after another.
type design struct {
	Inputs     []input    `json:"inputs"`
	Predictors int        `json:"predictors"` // the inputs that prediction needs come first
	Variables  []variable `json:"variables"`

	Terms     []term       `json:"terms"`
	Features  *features    `json:"features,omitempty"`
	Smooths   []smoothTerm `json:"smooths,omitempty"`
	Groupings []grouping   `json:"groupings,omitempty"`

	Target  variable     `json:"target"`
	Offsets []expression `json:"offsets,omitempty"`
	Weight  *expression  `json:"weight,omitempty"`
	Trials  *expression  `json:"trials,omitempty"`
	Surv    *surv        `json:"surv,omitempty"`
	Strata  *grouping    `json:"strata,omitempty"` // of Cox's model; it has no terms

	Weighting weighting `json:"weighting,omitzero"`

	Kernel       bool `json:"kernel,omitempty"`
	NewLevels    bool `json:"new_levels,omitempty"` // see [Request]
	Standardized bool `json:"standardized"`
	Sparse       bool `json:"sparse,omitempty"` // the rows are compressed

	MissingPolicy string `json:"missing,omitempty"` // Drop or Impute, if it was asked for

	effectFactors []int // the variables that are factors in a term
	strangers     bool  // every row is taken to be in a new series
}

// input is a column that the design reads.
type input struct {
	Name   string     `json:"name"`
	Kind   table.Kind `json:"kind"`
	Labels []string   `json:"levels,omitempty"` // of text; the empty label is a missing value

	// If Imputed is set, Fill takes the place of a missing value. For text it is a level, and is used
	// only if the training rows had no missing value to make a level of.
	Imputed bool    `json:"imputed,omitempty"`
	Fill    float64 `json:"fill,omitempty"`

	labels   nameIndex
	respelt  map[string]int // levels by their canonical spelling, where that is not their own
	compared bool           // some expression asks whether it has a certain label
}

type features struct {
	Count int `json:"count"`
	Base  int `json:"base"`
}

type variableKind string

const (
	number     variableKind = ""
	text       variableKind = "text"       // a factor: the levels of a text input
	coded      variableKind = "factor"     // a factor: the values of a number
	logical    variableKind = "logical"    // a factor: a condition
	powers     variableKind = "powers"     // x, x², …
	orthogonal variableKind = "orthogonal" // polynomials by a three-term recurrence
	expanded   variableKind = "basis"      // the columns of a basis, such as ns(x, 4)
)

// variable is one operand of the formula's terms.
type variable struct {
	expression
	Kind   variableKind `json:"kind,omitempty"`
	Values []float64    `json:"values,omitempty"` // the levels of a coded or logical factor
	Degree int          `json:"degree,omitempty"`

	// Column j of an orthogonal variable is Unit·qⱼ₊₁, where q₀ = 1 and
	// Beta[j]·qⱼ₊₁ = (x − Alpha[j])·qⱼ − Beta[j−1]·qⱼ₋₁.
	Alpha []float64 `json:"alpha,omitempty"`
	Beta  []float64 `json:"beta,omitempty"`
	Unit  float64   `json:"unit,omitempty"`

	Basis *smooth.Term `json:"basis,omitempty"` // of an expanded variable

	levelOf  valueIndex
	baseline *syntax.Expr // as relevel names it; only a draft has it
}

func (v *variable) isFactor() bool { return v.Kind == text || v.Kind == coded || v.Kind == logical }

// term is a product of variables; the intercept has none. Each combination of its parts' columns,
// the first part varying fastest, gives one column (product − Centre)/Scale.
type term struct {
	Parts  []part    `json:"parts,omitempty"`
	Centre []float64 `json:"centre"`
	Scale  []float64 `json:"scale"`

	// These describe its one number.
	Wild      bool `json:"wild,omitempty"` // it is scaled by its bulk
	TwoValued bool `json:"two_valued,omitempty"`
}

type part struct {
	Variable int  `json:"variable"`
	Contrast bool `json:"contrast,omitempty"` // a factor's first level has no column

	// With Power above 0 the variable is a power of variable Base, and (Base − Shift)^Power takes its place.
	Power int     `json:"power,omitempty"`
	Base  int     `json:"base,omitempty"`
	Shift float64 `json:"shift,omitempty"`
}

// grouping holds the effects that vary by the levels of one factor, or of several combined.
type grouping struct {
	By    []int   `json:"by"`
	Keys  []int64 `json:"keys,omitempty"` // for several: the combinations seen, in mixed radix, rising
	Terms []term  `json:"terms"`

	Correlated bool   `json:"correlated,omitempty"`
	Predictor  string `json:"predictor,omitempty"` // a further one
}

// index builds the maps that find levels.
func (d *design) index() {
	for i := range d.Inputs {
		if in := &d.Inputs[i]; in.Kind == table.Text {
			in.indexLabels()
		}
	}
	d.markCompared()
	index := func(v *variable) {
		if v.isFactor() {
			v.levelOf = valueIndex{}
			for level, value := range v.Values {
				v.levelOf.add(value, int32(level))
			}
		}
	}
	for i := range d.Variables {
		index(&d.Variables[i])
	}
	index(&d.Target)
	d.effectFactors = d.termFactors()
	for i := range d.Smooths {
		if s := &d.Smooths[i]; d.copiedBy(s) != nil && !slices.Contains(d.effectFactors, *s.By) {
			d.effectFactors = append(d.effectFactors, *s.By)
		}
	}
}

// termFactors returns the variables that are factors in a fixed term or a group effect.
func (d *design) termFactors() (factors []int) {
	for t := range d.allTerms() {
		for _, p := range t.Parts {
			if d.Variables[p.Variable].isFactor() {
				factors = append(factors, p.Variable)
			}
		}
	}
	slices.Sort(factors)
	return slices.Compact(factors)
}

// expressions yields those of the variables, and then those with a role: offsets, target, weight and trials.
func (d *design) expressions() iter.Seq2[*expression, bool] {
	return func(yield func(e *expression, hasRole bool) bool) {
		var all []*expression
		for i := range d.Variables {
			all = append(all, &d.Variables[i].expression)
		}
		for i := range d.Offsets {
			all = append(all, &d.Offsets[i])
		}
		for i, e := range append(append(all, &d.Target.expression, d.Weight, d.Trials), d.Surv.expressions()...) {
			if e != nil && !yield(e, i >= len(d.Variables)) {
				return
			}
		}
	}
}

// allTerms yields the fixed terms and then those of the groupings, and whether each is fixed.
func (d *design) allTerms() iter.Seq2[*term, bool] {
	return func(yield func(*term, bool) bool) {
		for k := -1; k < len(d.Groupings); k++ {
			terms := d.Terms
			if k >= 0 {
				terms = d.Groupings[k].Terms
			}
			for i := range terms {
				if !yield(&terms[i], k < 0) {
					return
				}
			}
		}
	}
}

// size returns the levels of a factor, and the columns of any other variable.
func (d *design) size(v *variable) int {
	switch {
	case v.Kind == text:
		return len(d.Inputs[v.column()].Labels)
	case v.isFactor():
		return len(v.Values)
	}
	return max(v.Degree, 1)
}

// label names a level of a factor, or a column of any other variable.
func (d *design) label(v *variable, i int) string {
	switch {
	case v.Kind == text:
		return showLabel(d.Inputs[v.column()].Labels[i])
	case v.Kind == logical:
		return strings.ToUpper(strconv.FormatBool(v.Values[i] != 0))
	case v.Kind == coded && v.isColumn():
		return showValue(d.Inputs[v.column()].Kind, v.Values[i])
	case v.Kind == coded:
		return showNumber(v.Values[i])
	case v.Degree > 1:
		return strconv.Itoa(i + 1)
	}
	return ""
}

// first returns the first level that has a column.
func (p part) first() int {
	if p.Contrast {
		return 1
	}
	return 0
}

func (d *design) partWidth(p part) int { return d.size(&d.Variables[p.Variable]) - p.first() }

// width returns the number of columns of a term, or just over MaxColumns if there are more.
func (d *design) width(t *term) int {
	width := 1
	for _, p := range t.Parts {
		width = min(width*d.partWidth(p), MaxColumns+1)
	}
	return width
}

// nonZeros returns the number of columns of a term in which one row need not be zero.
func (d *design) nonZeros(t *term) int {
	entries := min(d.width(t), 1)
	for _, p := range t.Parts {
		entries *= max(d.Variables[p.Variable].Degree, 1)
	}
	return entries
}

func sumOver(terms []term, size func(*term) int) int {
	total := 0
	for i := range terms {
		total += size(&terms[i])
	}
	return total
}

func (d *design) hasFactor(t *term) bool {
	return slices.ContainsFunc(t.Parts, func(p part) bool { return d.Variables[p.Variable].isFactor() })
}

// choices returns, for a column of a term, each part's level or column.
func (d *design) choices(t *term, column int) []int { return d.columnsOf(t).Choices(column) }

// Intercept is the name of the constant column.
const Intercept = "(intercept)"

// name joins the labels of a term's variables, each followed by that of its choice, if any are given.
func (d *design) name(t *term, choices []int) string {
	if len(t.Parts) == 0 {
		return Intercept
	}
	names := make([]string, len(t.Parts))
	for k, p := range t.Parts {
		v := &d.Variables[p.Variable]
		if names[k] = v.Label; choices != nil {
			names[k] += d.label(v, choices[k])
		}
	}
	return strings.Join(names, ":")
}

func (d *design) levels(g *grouping) int {
	if g.isWhole() {
		return 1
	}
	if len(g.By) == 1 {
		return d.size(&d.Variables[g.By[0]])
	}
	return len(g.Keys)
}

func (d *design) groupingName(g *grouping) string {
	names := make([]string, len(g.By))
	for k, v := range g.By {
		names[k] = d.Variables[v].Label
	}
	return strings.Join(names, ":")
}

func (d *design) levelName(g *grouping, level int) string {
	key, names := int64(level), make([]string, len(g.By))
	if len(g.By) > 1 {
		key = g.Keys[level]
	}
	for k, by := range slices.Backward(g.By) {
		v := &d.Variables[by]
		size := int64(d.size(v))
		names[k], key = d.label(v, int(key%size)), key/size
	}
	return strings.Join(names, ":")
}

// shape holds the sizes of a finished design.
type shape struct {
	fixed, features, columns int // columns: of the fixed terms, of the features, and in all
	places                   int // columns of the smooths' places, which are counted among the effects
	smooth                   int // columns of the smooths
	effects                  int // columns of one level, added over the groupings
	entries                  int // of one compressed row, without features
}

func (d *design) shape() shape {
	s := shape{fixed: sumOver(d.Terms, d.width), entries: sumOver(d.Terms, d.nonZeros)}
	if d.Features != nil {
		s.features = d.Features.Count
	}
	s.columns = s.fixed + s.features
	d.addSmooths(&s)
	for i := range d.Groupings {
		g := &d.Groupings[i]
		width := sumOver(g.Terms, d.width)
		s.effects += width
		s.columns += min(width*d.levels(g), MaxCoefficients+1)
		s.entries += sumOver(g.Terms, d.nonZeros)
	}
	return s
}
