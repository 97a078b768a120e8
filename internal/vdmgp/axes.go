package vdmgp

import (
	"cmp"
	"math"
	"slices"

	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/simd"
)

// degree is the number of basis functions for one variable.
const degree = 4

// basis returns degree rows for each row of v: polynomials in Φ(v), orthonormal over the sample and of mean 0.
// Those that a variable with few values cannot support are 0.
func (s *sample) basis(ops dense.Ops, v dense.Matrix) dense.Matrix {
	out := dense.New(degree*v.Rows, v.Cols)
	ops.For(v.Rows, 64*len(out.Data), func(_, j int) {
		own := band(out, degree*j, degree)
		simd.NormalCDF(own.Row(0), v.Row(j))
		s.normalize(own.Row(0))
		for q := 1; q < degree; q++ {
			row := own.Row(q)
			simd.Mul(row, own.Row(q-1), own.Row(0))
			for lower := range q {
				simd.Axpy(row, -simd.Dot3(s.weight, row, own.Row(lower))/s.total, own.Row(lower))
			}
			if _, sd := s.normalize(row); sd < 1e-6 {
				clear(row)
			}
		}
	})
	return out
}

// clue is a set of inputs on which the residuals seem to depend.
type clue struct {
	inputs []int
	gain   float64 // roughly, in nats
}

// gainOf scores a block of test statistics, each standard normal by chance, by its best leading part.
func gainOf(z dense.Matrix) float64 {
	const perTerm = 1.5 // nats
	best := math.Inf(-1)
	for order := 1; order <= degree; order++ {
		sum := 0.0
		for i := range min(order, z.Rows) {
			for j := range min(order, z.Cols) {
				sum += z.At(i, j)*z.At(i, j)/2 - perTerm
			}
		}
		best = max(best, sum)
	}
	return best
}

func sortClues(clues []clue) []clue {
	slices.SortStableFunc(clues, func(a, b clue) int { return cmp.Compare(b.gain, a.gain) })
	return clues
}

// singleClues scores each input, alone or in a product with one of the variables that the fit already has.
func (h *hints) singleClues() []clue {
	const sizeTrust = 0.25 // the noise itself may vary with an input
	z := product(h.ops, h.inputBasis, h.tests.T())
	var clues []clue
	for _, j := range h.varying {
		gain := max(gainOf(z.View(degree*j, plainTest, degree, 1)), sizeTrust*gainOf(z.View(degree*j, sizeTest, degree, 1)))
		for c := sizeTest + 1; c < z.Cols; c += degree {
			gain = max(gain, gainOf(z.View(degree*j, c, degree, degree)))
		}
		clues = append(clues, clue{[]int{j}, gain - math.Log(float64(len(h.varying)))})
	}
	return sortClues(clues)
}

// pairClues scores products of two inputs, which neither need show alone, under the test that shows each best.
func (h *hints) pairClues() []clue {
	basis := h.inputBasis
	if len(h.focus) < h.x.Rows {
		basis = h.sample.basis(h.ops, selectRows(h.x, h.focus))
	}
	z, tests := dense.New(basis.Rows, basis.Rows), h.affordable(basis.Rows)
	var clues []clue
	for a, i := range h.focus {
		for _, j := range h.focus[:a] {
			clues = append(clues, clue{[]int{j, i}, math.Inf(-1)})
		}
	}
	chance := math.Log(float64(len(clues) * tests))
	for t := range tests {
		if t == sizeTest {
			continue
		}
		h.ops.SyrkWeighted(1, basis, h.tests.Row(t), 0, z)
		eachPair(len(h.focus)-1, func(p, a, b int) {
			clues[p].gain = max(clues[p].gain, gainOf(z.View(degree*(a+1), degree*b, degree, degree))-chance)
		})
	}
	return clues
}

// axes returns up to count inputs that the fit lacks, as directions. It stops at clues much weaker than the best.
func (h *hints) axes(count int) (directions [][]float64) {
	clues := sortClues(append(h.pairClues(), h.singles...))
	span, first := h.span(), math.Inf(-1)
	for _, c := range clues {
		if len(directions) >= count || len(directions) > 0 && c.gain < max(first/10, 0) {
			break
		}
		for _, j := range c.inputs {
			if axis := h.axis(j); len(directions) < count && span.admit(axis) {
				directions, first = append(directions, axis), max(first, c.gain)
			}
		}
	}
	return directions
}

// rippled returns the input that the fit lacks along which the residuals vary most from one narrow bin to the next.
// The polynomials cannot follow that.
func (h *hints) rippled() [][]float64 {
	const bins = 48
	clues, place := make([]clue, len(h.focus)), make([]float64, h.x.Cols)
	for c, j := range h.focus {
		var sums, squares [bins + 1]float64
		simd.NormalCDF(place, h.x.Row(j))
		for n, r := range h.tests.Row(plainTest) {
			bin := int(bins * place[n])
			sums[bin] += r
			squares[bin] += r * r
		}
		clues[c].inputs = []int{j}
		for bin, sum := range sums {
			clues[c].gain += sum*sum - squares[bin]
		}
	}
	return h.firstAxes(1, sortClues(clues))
}
