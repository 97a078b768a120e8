package noise

import (
	"math"
	"slices"
	"sort"

	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/internal/simd"
)

// Term is a block of features: Chebyshev polynomials along one axis, their products along two, or indicators. Each is
// scaled to its prior deviation, which falls as the degree rises.
type Term struct {
	Inputs []string `json:"inputs"`
	Axes   []Axis   `json:"axes,omitempty"`
	Levels []int    `json:"levels,omitempty"` // columns of indicators
}

// Axis takes a column to [−1, 1], half by its value and half by its rank. It is constant beyond the knots.
type Axis struct {
	Column int       `json:"column"`
	Knots  []float64 `json:"knots"`
	Places []float64 `json:"places"`
	Degree int       `json:"degree"`
}

const curveDegree, surfaceDegree = 12, 4

// newAxis has no knots if the column is constant. The rows are in random order, so the first give the quantiles.
func newAxis(x dense.Matrix, column int) Axis {
	const mostRows, intervals = 512, 32
	all := x.View(0, column, x.Rows, 1).T().Clone().Data
	low, high := slices.Min(all), slices.Max(all)
	sorted := append(all[:min(len(all), mostRows)], low, high)
	slices.Sort(sorted)
	a, last := Axis{Column: column}, len(sorted)-1
	for k := 0; k <= intervals && high > low; k++ {
		a.Knots = append(a.Knots, sorted[k*last/intervals])
	}
	a.Knots = slices.Compact(a.Knots)
	for _, knot := range a.Knots {
		from := sort.SearchFloat64s(sorted, knot)
		to := sort.Search(len(sorted), func(i int) bool { return sorted[i] > knot }) - 1
		a.Places = append(a.Places, float64(from+to)/float64(2*last)+(knot-low)/(high-low)-1)
	}
	a.Degree = min(len(a.Knots)-1, curveDegree)
	return a
}

func (a Axis) place(value float64) float64 {
	switch k := sort.SearchFloat64s(a.Knots, value); k {
	case 0:
		return a.Places[0]
	case len(a.Knots):
		return a.Places[k-1]
	default:
		return a.Places[k-1] + (a.Places[k]-a.Places[k-1])*(value-a.Knots[k-1])/(a.Knots[k]-a.Knots[k-1])
	}
}

// fill gives dst a line for each degree from 1, and a column for each row of x.
func (a Axis) fill(dst, x dense.Matrix) {
	first := dst.Row(0)
	for i := range first {
		first[i] = a.place(x.At(i, a.Column))
	}
	for k := 1; k < a.Degree; k++ {
		line := dst.Row(k)
		simd.Mul(line, first, dst.Row(k-1))
		if k == 1 {
			simd.Affine(line, 2, line, -1)
		} else {
			simd.Axpby(line, -1, dst.Row(k-2), 2)
		}
	}
	for k := 1; k < a.Degree; k++ {
		simd.Scale(dst.Row(k), math.Pow(float64(k+1), -1.5), dst.Row(k))
	}
}

func (t Term) size() int {
	size := max(len(t.Levels), 1)
	for _, a := range t.Axes {
		size *= a.Degree
	}
	return size
}

// fill gives dst a line for each feature, and a column for each row of x.
func (t Term) fill(dst, x dense.Matrix, scratch *rows.Scratch) {
	switch len(t.Axes) {
	case 0:
		for k, j := range t.Levels {
			dst.View(k, 0, 1, x.Rows).CopyFrom(x.View(0, j, x.Rows, 1).T())
		}
	case 1:
		t.Axes[0].fill(dst, x)
	default:
		a, b := scratch.Matrix(t.Axes[0].Degree, x.Rows), scratch.Matrix(t.Axes[1].Degree, x.Rows)
		t.Axes[0].fill(a, x)
		t.Axes[1].fill(b, x)
		for k := range dst.Rows {
			simd.Mul(dst.Row(k), a.Row(k/b.Rows), b.Row(k%b.Rows))
		}
	}
}

// features returns those of all the terms, a line for each.
func features(terms []Term, x dense.Matrix, scratch *rows.Scratch) dense.Matrix {
	all, at := scratch.Matrix(sizeOf(terms), x.Rows), 0
	for _, t := range terms {
		t.fill(all.View(at, 0, t.size(), x.Rows), x, scratch)
		at += t.size()
	}
	return all
}

func sizeOf(terms []Term) (size int) {
	for _, t := range terms {
		size += t.size()
	}
	return size
}

// singleTerms returns a curve for each number that varies, and the levels of each category.
func singleTerms(x dense.Matrix, columns []rows.Column) (terms []Term) {
	for j, c := range columns {
		last := len(terms) - 1
		switch {
		case !c.Indicator:
			if a := newAxis(x, j); a.Knots != nil {
				terms = append(terms, Term{Inputs: []string{c.Input}, Axes: []Axis{a}})
			}
		case last >= 0 && terms[last].Levels != nil && terms[last].Inputs[0] == c.Input:
			terms[last].Levels = append(terms[last].Levels, j)
		default:
			terms = append(terms, Term{Inputs: []string{c.Input}, Levels: []int{j}})
		}
	}
	return terms
}

// surface returns the term in which two curves interact.
func surface(a, b Term) Term {
	t := Term{Inputs: slices.Concat(a.Inputs, b.Inputs), Axes: slices.Concat(a.Axes, b.Axes)}
	for k := range t.Axes {
		t.Axes[k].Degree = min(t.Axes[k].Degree, surfaceDegree)
	}
	return t
}

func (t Term) valid(columns int) bool {
	outside := func(j int) bool { return j < 0 || j >= columns }
	damaged := func(a Axis) bool {
		return outside(a.Column) || len(a.Knots) < 2 || len(a.Places) != len(a.Knots) || a.Degree < 1 || a.Degree > curveDegree
	}
	return len(t.Axes) <= 2 && (len(t.Axes) == 0) != (len(t.Levels) == 0) && !slices.ContainsFunc(t.Axes, damaged) && !slices.ContainsFunc(t.Levels, outside)
}
