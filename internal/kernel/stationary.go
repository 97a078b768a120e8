package kernel

import (
	"slices"

	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/simd"
)

// stationary is k = amplitude²·shape(r²), with r² = Σₖ (xₖ − x′ₖ)²/lengthscaleₖ².
type stationary struct {
	level
	shape   shape
	columns []int
	slots   []int        // of each column's length-scale
	inverse []float64    // 1/lengthscale
	points  dense.Matrix // divided by the length-scales, one row an input

	x, first, second []float64 // one number an input
	weights, spare   []float64 // one number a point
}

func stationaryOf(f shape) func(setting) evaluator {
	return func(s setting) evaluator { return newStationary(s, f) }
}

// Unused is a logarithm of a length-scale so long that its input counts for nothing, and costs nothing.
const Unused = 200

// inUse returns s without the columns that are [Unused], unless all are.
func (s setting) inUse() setting {
	unused := func(slot int) bool { return s.parameters[slot].Value >= Unused }
	if !slices.ContainsFunc(s.Slots[1], unused) {
		return s
	}
	t := &Term{Slots: [][]int{s.Slots[0], nil}}
	for k, slot := range s.Slots[1] {
		if !unused(slot) {
			t.Columns, t.Slots[1] = append(t.Columns, s.Columns[k]), append(t.Slots[1], slot)
		}
	}
	if t.Columns != nil {
		s.Term = t
	}
	return s
}

func newStationary(s setting, f shape) *stationary {
	s = s.inUse()
	d, inverse := len(s.Columns), s.powers(1, -1)
	return &stationary{
		level: s.level(), shape: f, columns: s.Columns, slots: s.Slots[1], inverse: inverse, points: s.columns(inverse),
		x: s.Floats(d), first: s.Floats(d), second: s.Floats(d), weights: s.buffer(), spare: s.buffer(),
	}
}

func (s *stationary) distances(dst, x []float64) {
	for k, j := range s.columns {
		s.x[k] = x[j] * s.inverse[k]
	}
	simd.SquaredDistances(dst, s.x, s.points.Data, s.points.RowStep)
}

func (s *stationary) row(dst, x []float64) {
	s.distances(dst, x)
	s.shape.values(dst, s.spare[:len(dst)], s.logVariance)
}

func (s *stationary) rowGradient(dθ, dx, q, x []float64) {
	weights := s.weights[:len(q)]
	s.distances(weights, x)
	dθ[s.slot] += 2 * s.shape.slopes(dθ, weights, s.spare[:len(q)], q, s.logVariance)
	simd.DifferenceMoments(s.first, s.second, weights, s.x, s.points.Data, s.points.RowStep)
	for k, slot := range s.slots {
		dθ[slot] += s.second[k]
	}
	if dx != nil {
		for k, j := range s.columns {
			dx[j] -= s.first[k] * s.inverse[k]
		}
	}
}
