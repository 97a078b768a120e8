package formula

import (
	"math"
	"slices"

	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/internal/simd"
)

// upcoming returns the table's own numbers for a term, if there is one and it is a plain column, or else the given ones.
// The processor is slow to fetch so short a run unless it is told beforehand.
func (f *frame) upcoming(term int, otherwise []float64) []float64 {
	if term < len(f.Terms) && f.kept == nil {
		if input, isPlain := f.plainInput(&f.Terms[term]); isPlain && f.bound[input].Stride <= 1 {
			return f.input(input)
		}
	}
	return otherwise
}

// fillDense writes the frame's rows to a column-major matrix.
func (f *frame) fillDense(dst dense.Matrix) {
	column := func(j int) []float64 { return dst.Data[j*dst.ColStep:][:f.n] }
	start := 0
	for i := range f.Terms {
		t := &f.Terms[i]
		if len(t.Scale) == 0 {
			continue
		}
		cells := f.cells(t)
		if cells != nil {
			for j, centre := range t.Centre {
				simd.Fill(column(start+j), (0-centre)/t.Scale[j])
			}
		}
		f.product(t, func(j int, product []float64) {
			if cells == nil {
				simd.CentreAndScale(column(start+j), f.orOnes(product), f.upcoming(i+2, column(start+j)), t.Centre[j], 1/t.Scale[j])
				return
			}
			for i, value := range f.orOnes(product) {
				if k := j + int(cells[i]); cells[i] >= 0 {
					dst.Data[(start+k)*dst.ColStep+i] = (value - t.Centre[k]) * (1 / t.Scale[k])
				} else if f.Kernel {
					t.placeNewLevel(dst.View(i, start, 1, len(t.Scale)))
				}
			}
		})
		start += len(t.Scale)
	}
	for j := range f.features {
		clear(column(start + j))
	}
	f.fillSmooths(dst)
	for i := 0; i < f.n && f.matrix != nil; i++ {
		index, values := f.featureRow(i)
		for k, j := range index {
			dst.Data[(start+int(j))*dst.ColStep+i] = values[k]
		}
	}
}

// takesNewLevels reports whether the design does, and has the factor only in terms of indicators.
func (d *design) takesNewLevels(variable int) bool {
	return d.Kernel && d.NewLevels && !slices.ContainsFunc(d.Terms, func(t term) bool {
		return slices.ContainsFunc(t.Parts, func(p part) bool { return p.Variable == variable }) &&
			slices.ContainsFunc(t.Parts, func(p part) bool { return !d.Variables[p.Variable].isFactor() })
	})
}

// placeNewLevel sets one row's indicators to the point that is √2 from each of the L known levels,
// as they are from one another: (1 − v)² + (L − 1)v² = 2. A kernel then sees one more level. Zeros
// would lie among the known levels, and give too little variance.
func (t *term) placeNewLevel(row dense.Matrix) {
	levels := float64(len(t.Scale))
	v := (1 - math.Sqrt(1+levels)) / levels
	for j := range t.Scale {
		row.Data[j*row.ColStep] = (v - t.Centre[j]) / t.Scale[j]
	}
}

func (f *frame) orOnes(product []float64) []float64 {
	if product == nil {
		product = f.scratch.Floats(f.n)
		simd.Fill(product, 1)
	}
	return product
}

// fillStarts sets where each selected row starts. Every row has the same number of entries but for
// its features: a baseline level holds a zero, so that rows can be filled in any order.
func (b *binding) fillStarts(starts []int, s selection) (entries int) {
	starts[0] = 0
	for i := range s.n {
		starts[i+1] = starts[i] + b.entries
		if b.matrix != nil {
			starts[i+1] += b.matrix.Starts[s.row(i)+1] - b.matrix.Starts[s.row(i)]
		}
	}
	return starts[s.n]
}

// fillSparse writes the frame's rows to dst, from row at, whose starts are set.
func (f *frame) fillSparse(dst *rows.Sparse, at int) {
	next, first := f.scratch.Ints(f.n), f.scratch.Ints(f.n)
	copy(next, dst.Starts[at:])
	clear(first)
	f.appendTerms(dst, f.Terms, next, first)
	for i := 0; i < f.n && f.matrix != nil; i++ {
		index, values := f.featureRow(i)
		to := dst.Index[next[i]:][:len(index)]
		for k, j := range index {
			to[k] = j + int32(f.fixed)
		}
		next[i] += copy(dst.Values[next[i]:], values)
	}
	f.appendSmooths(dst, next)
	start, effect, anyNew := f.fixed+f.features+f.smooth, 0, false
	for k := range f.Groupings {
		g := &f.Groupings[k]
		width := sumOver(g.Terms, f.width)
		for i, level := range f.groups(g) {
			if first[i] = start + level*width; level == unseen {
				first[i], anyNew = f.columns+effect, true
				if f.fresh != nil {
					first[i] += int(f.fresh[k][f.row(i)]) * f.effects
				}
			}
		}
		f.appendTerms(dst, g.Terms, next, first)
		start, effect = start+f.levels(g)*width, effect+width
	}
	for i := 0; i < f.n && (anyNew || f.anyBeyond); i++ {
		sortEntries(dst.Row(at + i))
	}
}

// appendTerms adds the entries of terms to each row i at next[i], counting their columns from first[i].
func (f *frame) appendTerms(dst *rows.Sparse, terms []term, next, first []int) {
	start := 0
	for k := range terms {
		t := &terms[k]
		if len(t.Scale) == 0 {
			continue
		}
		cells := f.cells(t)
		f.product(t, func(j int, product []float64) {
			centre, factor := t.Centre[j], 1/t.Scale[j] // the same in every level
			for i, value := range f.orOnes(product) {
				column := first[i] + start + j
				if cells != nil {
					if column += int(max(cells[i], 0)); cells[i] < 0 {
						value = 0
					}
				}
				dst.Index[next[i]], dst.Values[next[i]] = int32(column), (value-centre)*factor
				next[i]++
			}
		})
		start += len(t.Scale)
	}
}

// sortEntries is an insertion sort: only the entries of new groups and of places are out of place.
func sortEntries(index []int32, values []float64) {
	for k := range index {
		for ; k > 0 && index[k] < index[k-1]; k-- {
			index[k], index[k-1] = index[k-1], index[k]
			values[k], values[k-1] = values[k-1], values[k]
		}
	}
}
