package formula

import (
	"fmt"
	"math"
	"slices"

	"github.com/vgauss/vgauss/internal/term/smooth"
	"github.com/vgauss/vgauss/table"
)

// A row that lies beyond the reach of a [smooth.Partial] term, as a forecast does, has no entries in its columns. It
// carries its place instead, as the values of further columns: see [Layout].

func (s *smoothTerm) isPartial() bool {
	_, ok := s.Term.Basis.(smooth.Partial)
	return ok
}

// coordinates returns the number of values in a term's place: its inputs and any multiplier, or a lone 1.
func (d *design) coordinates(s *smoothTerm) int {
	switch {
	case !s.isPartial():
		return 0
	case s.By != nil && d.copiedBy(s) == nil:
		return len(s.Inputs) + 1
	}
	return max(len(s.Inputs), 1)
}

// eachBeyond visits the points that a term's columns do not reach, each with its series or copy.
func (f *frame) eachBeyond(s *smoothTerm, at smooth.Points, visit func(i, set int)) {
	partial, ok := s.Term.Basis.(smooth.Partial)
	if !ok {
		return
	}
	f.reached = slices.Grow(f.reached[:0], f.n)[:f.n]
	partial.Reaches(f.reached, at, f.scratch)
	sets := at.Level
	if by := f.copiedBy(s); by != nil {
		sets = f.factor(by)
	}
	for i, reached := range f.reached {
		if !reached && sets != nil {
			visit(i, int(sets[i]))
		} else if !reached {
			visit(i, 0)
		}
	}
}

// writePlaces replaces the entries of the rows beyond a term's reach. Its columns count from first, and slot is that of
// its places.
func (f *frame) writePlaces(s *smoothTerm, at smooth.Points, index []int32, values []float64, first, slot int) {
	entries, count := len(index)/f.n, f.coordinates(s)
	var multiplier []float64
	if s.By != nil && count > len(s.Inputs) {
		multiplier = f.evaluate(&f.Variables[*s.By].expression)
	}
	f.eachBeyond(s, at, func(i, set int) {
		f.anyBeyond = true
		for e := range entries {
			column, value := f.columns+set*f.effects+slot+e-first, 1.0
			switch {
			case e >= count:
				column, value = e, 0
			case e < len(at.X):
				value = at.X[e][i]
			case multiplier != nil:
				value = multiplier[i] / s.ByScale
			}
			index[i*entries+e], values[i*entries+e] = int32(column), value
		}
	})
}

// countBeyond returns the sets of further columns that the usable rows need for their places.
func (s *screened) countBeyond() (sets int) {
	if s.places == 0 {
		return 0
	}
	s.visit(s.usable, func(_ int, f *frame) {
		for k := range s.Smooths {
			if own := &s.Smooths[k]; own.isPartial() {
				f.eachBeyond(own, f.points(own.Inputs, own.Grouping), func(_, set int) { sets = max(sets, set+1) })
			}
		}
	})
	return sets
}

// mostSets bounds the sets of further columns that one row may need.
func (d *design) mostSets() int {
	sets := 1
	for k := range d.Smooths {
		s := &d.Smooths[k]
		if sets = max(sets, d.copies(s)); s.Grouping != nil {
			sets = max(sets, d.levels(&d.Groupings[*s.Grouping])+1)
		}
	}
	return sets
}

// compressed returns the design with compressed rows, which alone can carry places.
func (d *design) compressed() *design {
	own := *d
	own.Sparse = true
	return &own
}

// extendSmooths gives every partial term the columns that it needs to reach the selected rows.
func (b *binding) extendSmooths(usable selection) error {
	for k := range b.Smooths {
		s := &b.Smooths[k]
		question, beyond := smooth.Question{Most: math.MaxInt32}, smooth.Answer{}
		for input := range s.Inputs {
			question.Inputs = append(question.Inputs, input)
		}
		b.visit(usable, func(_ int, f *frame) {
			at := f.points(s.Inputs, s.Grouping)
			for input, x := range at.X {
				s.Box[input] = [2]float64{min(s.Box[input][0], slices.Min(x)), max(s.Box[input][1], slices.Max(x))}
			}
			f.eachBeyond(s, at, func(i, _ int) { beyond.Add(&question, at.Slice(i, i+1), nil) })
		})
		if beyond.Settle(&question); beyond.Points == nil {
			continue
		}
		if err := s.Term.Extend(beyond.Points); err != nil {
			return &table.Error{Cause: fmt.Sprintf("%.80s: %v", s.Name, err)}
		}
		if columns, _ := s.Term.Size(); s.Means != nil {
			s.Means = append(s.Means, make([]float64, columns-len(s.Means))...)
		}
	}
	return nil
}
