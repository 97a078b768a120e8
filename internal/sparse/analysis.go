package sparse

import (
	"context"
	"slices"

	"github.com/vgauss/vgauss/internal/cost"
	"github.com/vgauss/vgauss/internal/dense"
)

// Analysis is the order and the fill of a pattern, which all its factorisations share.
type Analysis struct {
	*Pattern
	Cost cost.Estimate // of one factorisation with its inverse

	// Unknowns are the coefficients in the order of elimination, the border's last.
	coefficient, unknown []int32 // each is the other's inverse
	inner                int     // the unknowns before the border's

	supernodes []supernode
	isolated   int     // so many of the first are one unknown that meets only the border, as a lone factor's levels are
	owner      []int32 // each inner unknown's supernode
	entries    []entry
	floats     int // of a factor
}

// supernode is a run of unknowns that have the same later ones below them in the factor. Its numbers are a
// column-major matrix: a lower triangle above the rows of those.
type supernode struct {
	first, width int
	below        []int32
	offset       int

	// relative has a list for each later supernode that owns a run of below: the rows that it gives to that run and to
	// all after it.
	relative []int32
}

// entry ties a place in a packed matrix to one in the factor.
type entry struct {
	packed, factor int
	i, j           int32 // unknowns, with i ≥ j
}

// narrow is the most columns of a supernode that scalar loops handle.
const narrow = 6

// supernodeWork estimates that of factoring and inverting a supernode with so many columns and rows below them.
func supernodeWork(width, below int) float64 {
	const scattered = 1.5 * cost.Entry // a number of the update, and two of the inverse
	w, r := float64(width), float64(below)
	if width <= narrow {
		return scattered * w * r * r
	}
	return scattered*r*r + 1.5*w*r*(w+r) + w*w*w/2
}

// Analyze orders a pattern. It reports false if a factorisation would take more work than the allowance.
func Analyze(ctx context.Context, p *Pattern, allowance float64) (*Analysis, bool) {
	steps, work, ok := minimumDegree(ctx, p, allowance)
	if !ok {
		return nil, false
	}
	d, k := p.Columns(), p.Outputs
	a := &Analysis{Pattern: p, unknown: make([]int32, d*k), supernodes: make([]supernode, len(steps))}
	place := func(output int, j int32) {
		a.unknown[output*d+int(j)] = int32(len(a.coefficient))
		a.coefficient = append(a.coefficient, int32(output*d)+j)
	}
	for s, step := range steps {
		a.supernodes[s] = supernode{first: len(a.coefficient), width: k * len(step.columns), offset: a.floats}
		for _, j := range step.columns {
			for output := range k {
				place(output, j)
				a.owner = append(a.owner, int32(s))
			}
		}
		a.floats += k * k * len(step.columns) * (len(step.columns) + len(step.below))
	}
	a.inner = len(a.coefficient)
	for output := range k {
		for _, j := range p.Border {
			place(output, j)
		}
	}
	for s, step := range steps {
		below := make([]int32, 0, k*len(step.below))
		for _, j := range step.below {
			for output := range int32(k) {
				below = append(below, a.unknown[j]+output)
			}
		}
		slices.Sort(below)
		a.supernodes[s].below = below
	}
	for a.isolated < len(steps) && a.supernodes[a.isolated].height() == 1 {
		a.isolated++
	}
	a.link()
	all, border := float64(d*k), float64(len(p.Border)*k)
	a.Cost = cost.Estimate{
		Work:  work + 3*all*border*border + cost.Fetch*float64(a.floats)*(1+border/4) + cost.Lookup*all,
		Bytes: 8 * (2*float64(a.floats) + all*border + 2*float64(p.Size())),
	}
	return a, true
}

// link finds where each supernode's update goes, and where each packed entry lies in the factor.
func (a *Analysis) link() {
	for s := range a.supernodes {
		node := &a.supernodes[s]
		for from, i := range node.below {
			if from == 0 || a.owner[i] != a.owner[node.below[from-1]] {
				node.relative = slices.Grow(node.relative, len(node.below)-from)
				for _, row := range node.below[from:] {
					node.relative = append(node.relative, int32(a.supernodes[a.owner[i]].rowOf(row)))
				}
			}
		}
	}
	a.entries = make([]entry, 0, a.Outputs*a.Outputs*(a.Columns()+len(a.Places)/2))
	add := func(first, second int32, at int) {
		for k := range a.Outputs {
			for l := range a.Outputs {
				i, j := a.unknown[first]+int32(k), a.unknown[second]+int32(l)
				if first != second || k >= l {
					i, j = max(i, j), min(i, j)
					node := &a.supernodes[a.owner[j]]
					a.entries = append(a.entries, entry{a.planeAt(k, l) + at, node.offset + (int(j)-node.first)*node.height() + node.rowOf(i), i, j})
				}
			}
		}
	}
	for j, slot := range a.Slot {
		if slot < 0 {
			add(int32(j), int32(j), a.diagonalAt()+j)
		}
	}
	a.eachPair(add)
}

func (s *supernode) height() int { return s.width + len(s.below) }

// rowOf returns the row of the supernode's matrix that belongs to an unknown.
func (s *supernode) rowOf(i int32) int {
	if int(i) < s.first+s.width {
		return int(i) - s.first
	}
	at, _ := slices.BinarySearch(s.below, i)
	return s.width + at
}

// column returns column c of the supernode's matrix in a factor or an inverse.
func (s *supernode) column(numbers []float64, c int) []float64 {
	return numbers[s.offset+c*s.height():][:s.height()]
}

// blocks views the triangle of the supernode's matrix, and the rows below it.
func (s *supernode) blocks(numbers []float64) (triangle, below dense.Matrix) {
	whole := dense.ByColumn(s.height(), s.width, numbers[s.offset:])
	return whole.View(0, 0, s.width, s.width), whole.View(s.width, 0, len(s.below), s.width)
}

// eachTarget visits each unknown b below the supernode, with its own column in numbers, and the rows which that column
// gives to the unknowns from b on.
func (a *Analysis) eachTarget(s *supernode, numbers []float64, visit func(b int, column []float64, rows []int32)) {
	relative := s.relative
	for b := 0; b < len(s.below); {
		target, rows := &a.supernodes[a.owner[s.below[b]]], relative[:len(s.below)-b]
		relative = relative[len(rows):]
		for ; len(rows) > 0 && int(rows[0]) < target.width; b, rows = b+1, rows[1:] {
			visit(b, target.column(numbers, int(rows[0])), rows)
		}
	}
}
