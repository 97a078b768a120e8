package formula

import (
	"slices"

	"github.com/vgauss/vgauss/table"
)

// sparseShare is the share of non-zeros below which compressed rows are the faster. The entries of a smooth lie
// together, and so its columns count twice.
const sparseShare = 0.2

// finish scales every term, given the moments of the products in the compound ones.
func (d *Draft) finish(products []moments) error {
	if err := d.checkSize(); err != nil {
		return err
	}
	centred := d.Kernel || d.constantColumns() != nil
	var constant []string
	for t, fixed := range d.allTerms() {
		var measured []moments
		measured, products = d.momentsOf(t, products)
		if slices.ContainsFunc(measured, func(m moments) bool { return !isFinite(m.Squares) || !isFinite(1/m.spread()) }) {
			return &table.Error{Column: d.name(t, nil), Cause: "its values are too large or too small to work with"}
		}
		if d.width(t) == 0 || centred && fixed && len(measured) == 1 && !d.hasFactor(t) && measured[0].isConstant() {
			constant = append(constant, d.name(t, nil))
		}
		if fixed {
			d.scale(t, measured, centred)
			continue
		}
		g := d.groupingOf(t)
		d.scale(t, measured, d.centres(g))
		d.noteFarOrigin(g, t, measured)
	}
	if constant != nil {
		d.notef("constant in the training rows, so the data say nothing of its effect: %s", listQuoted(constant))
	}
	s := d.shape()
	if s.columns == 0 {
		return &table.Error{Cause: "the model has no inputs"}
	}
	entries := float64(s.entries) + float64(d.first.Entries)/float64(d.first.Rows)
	d.Sparse = !d.Kernel && (len(d.Groupings) > 0 || entries <= sparseShare*float64(s.columns+s.smooth))
	d.round = complete
	return nil
}

// momentsOf returns the moments of each product of a term's numbers, and the products left for later terms.
func (d *Draft) momentsOf(t *term, products []moments) (measured, rest []moments) {
	if d.isCompound(t) {
		return products[:d.nonZeros(t)], products[d.nonZeros(t):]
	}
	for _, p := range t.Parts {
		if !d.Variables[p.Variable].isFactor() && d.width(t) > 0 {
			bulk, _ := d.bulkOf(p.Variable)
			return []moments{bulk}, products
		}
	}
	return nil, products
}

// scale sets the centre and scale of a term's columns. Indicators keep their range of 1, and a
// number has the same scale in every level. Of a linear model's columns with a factor, only a lone
// indicator is centred, so that compressed rows hold the very same model as dense ones.
func (d *Draft) scale(t *term, measured []moments, centred bool) {
	width := d.width(t)
	t.Centre, t.Scale = make([]float64, width), slices.Repeat([]float64{1}, width)
	if !d.Standardized || len(t.Parts) == 0 {
		return
	}
	t.Wild, t.TwoValued = d.hasWild(t), len(measured) == 1 && measured[0].Distinct == 2 && !d.isCompound(t)
	for column := range width {
		switch p := t.Parts[0]; {
		case measured != nil:
			m := measured[d.productOf(t, column)]
			if t.Scale[column] = m.magnitude(); centred {
				t.Scale[column] = m.spread()
			}
			if centred && !d.hasFactor(t) {
				t.Centre[column] = m.Mean
			}
		case centred && len(t.Parts) == 1 && (d.Kernel || width == 1 && p.Contrast):
			t.Centre[column] = d.first.Levels[p.Variable][column+p.first()].Weight / d.first.Weight
		}
	}
}

// productOf returns which product of a term's numbers is in one of its columns.
func (d *design) productOf(t *term, column int) int {
	product, choices := 0, d.choices(t, column)
	for k, p := range slices.Backward(t.Parts) {
		if v := &d.Variables[p.Variable]; !v.isFactor() {
			product = product*d.size(v) + choices[k]
		}
	}
	return product
}
