package formula

import (
	"math"
	"slices"

	"github.com/vgauss/vgauss/internal/formula/internal/syntax"
)

// A product such as year:dose is nearly collinear with dose, and a prior on the two columns would
// then overrule the data. So a number is measured from its mean before it is multiplied or raised
// to a power, wherever the formula has the lower terms that make this only a change of basis.

const maxShiftedDegree = 6

// entry is a multiple of one of the user's columns.
type entry struct {
	column int
	factor float64
}

// choice is one level or column of a variable.
type choice struct{ variable, index int }

// basis writes products of variables in terms of the user's columns, which are neither shifted nor scaled.
type basis struct {
	*design
	termOf   map[string]int // by the set of variables
	starts   []int          // each term's first column
	powerOf  map[power]int  // the variable that is a power of another
	constant []int
}

type power struct{ base, exponent int }

func newBasis(d *design) *basis {
	b := &basis{design: d, termOf: map[string]int{}, starts: []int{0}, powerOf: map[power]int{}, constant: d.constantColumns()}
	for i := range d.Terms {
		var variables []choice
		for _, p := range d.Terms[i].Parts {
			variables = append(variables, choice{variable: p.Variable})
		}
		b.termOf[setKey(variables)] = i
		b.starts = append(b.starts, b.starts[i]+d.width(&d.Terms[i]))
	}
	plain := map[int]int{} // by input
	for i, v := range slices.Backward(d.Variables) {
		if v.Kind == number && v.isColumn() {
			plain[v.column()] = i
		}
	}
	for i, v := range d.Variables {
		if v.Kind != number || len(v.Steps) != 3 || v.Steps[0].Op != "^" || v.Steps[1].Op != opColumn || v.Steps[2].Op != opConstant {
			continue
		}
		base, found := plain[v.column()]
		if exponent := v.Steps[2].Value; found && exponent >= 2 && exponent <= maxShiftedDegree && exponent == math.Trunc(exponent) {
			b.powerOf[power{base, int(exponent)}] = i
		}
	}
	return b
}

func setKey(choices []choice) string {
	variables := make(syntax.Term, len(choices))
	for k, c := range choices {
		variables[k] = c.variable
	}
	slices.Sort(variables)
	return variables.Key()
}

// constantColumns returns columns that add up to 1: the intercept, or all the cells of some factors.
func (d *design) constantColumns() (columns []int) {
	start := 0
	for i := range d.Terms {
		t := &d.Terms[i]
		if !slices.ContainsFunc(t.Parts, func(p part) bool { return p.Contrast || !d.Variables[p.Variable].isFactor() }) {
			for j := range d.width(t) {
				columns = append(columns, start+j)
			}
			return columns
		}
		start += d.width(t)
	}
	return nil
}

// shiftProducts shifts as many numbers of each fixed term of a design as leave the span of its columns the same.
func (d *Draft) shiftProducts(of *design) {
	b := newBasis(of)
	powers := map[int]power{}
	for p, variable := range b.powerOf {
		powers[variable] = p
	}
	for i := range of.Terms {
		t, degree := &of.Terms[i], 0
		for k, p := range t.Parts {
			raised, isPower := powers[p.Variable]
			if !isPower {
				raised = power{p.Variable, 1}
			}
			if d.Variables[p.Variable].Kind != number || d.width(t) == 0 || len(t.Parts) == 1 && !isPower ||
				degree+raised.exponent > maxShiftedDegree {
				continue
			}
			t.Parts[k] = part{Variable: p.Variable, Power: raised.exponent, Base: raised.base, Shift: d.first.Moments[raised.base].Mean}
			// The first column has the baseline levels, which need the most lower terms.
			if _, spanned := b.expand(nil, t.Parts, d.choices(t, 0), nil, 1); spanned {
				degree += raised.exponent
			} else {
				t.Parts[k] = p
			}
		}
	}
}

// expand appends factor × the product of chosen and parts, multiplying out each shifted power.
// It reports false if the user's columns do not span the result.
func (b *basis) expand(sum []entry, parts []part, indices []int, chosen []choice, factor float64) ([]entry, bool) {
	if len(parts) == 0 {
		return b.express(sum, chosen, factor)
	}
	p := parts[0]
	sum, spanned := b.expand(sum, parts[1:], indices[1:], append(slices.Clip(chosen), choice{p.Variable, indices[0]}), factor)
	for exponent := p.Power - 1; exponent >= 0 && spanned; exponent-- {
		factor *= -p.Shift * float64(exponent+1) / float64(p.Power-exponent) // the binomial theorem
		lower := slices.Clip(chosen)
		switch variable, found := b.powerOf[power{p.Base, exponent}]; {
		case found:
			lower = append(lower, choice{variable: variable})
		case exponent == 1:
			lower = append(lower, choice{variable: p.Base})
		case exponent > 1:
			return nil, false
		}
		sum, spanned = b.expand(sum, parts[1:], indices[1:], lower, factor)
	}
	return sum, spanned
}

// express appends factor × the product of the choices.
func (b *basis) express(sum []entry, chosen []choice, factor float64) ([]entry, bool) {
	if len(chosen) == 0 {
		for _, column := range b.constant {
			sum = append(sum, entry{column, factor})
		}
		return sum, b.constant != nil
	}
	i, found := b.termOf[setKey(chosen)]
	if !found {
		return nil, false
	}
	column, stride := b.starts[i], 1
	for _, p := range b.Terms[i].Parts {
		k := slices.IndexFunc(chosen, func(c choice) bool { return c.variable == p.Variable })
		if chosen[k].index < p.first() {
			return b.expressBaseline(sum, chosen, k, factor)
		}
		column += (chosen[k].index - p.first()) * stride
		stride *= b.partWidth(p)
	}
	return append(sum, entry{column, factor}), true
}

// expressBaseline writes the indicator of the first level in chosen[k] as 1 less those of the others.
func (b *basis) expressBaseline(sum []entry, chosen []choice, k int, factor float64) ([]entry, bool) {
	sum, spanned := b.express(sum, slices.Delete(slices.Clone(chosen), k, k+1), factor)
	other := slices.Clone(chosen)
	for other[k].index = 1; other[k].index < b.size(&b.Variables[other[k].variable]) && spanned; other[k].index++ {
		sum, spanned = b.express(sum, other, -factor)
	}
	return sum, spanned
}

// column writes a scaled column of a fixed term in the user's columns.
func (b *basis) column(t *term, column int) ([]entry, bool) {
	sum, spanned := b.expand(nil, t.Parts, b.choices(t, column), nil, 1/t.Scale[column])
	if t.Centre[column] != 0 && spanned {
		return b.express(sum, nil, -t.Centre[column]/t.Scale[column])
	}
	return sum, spanned
}
