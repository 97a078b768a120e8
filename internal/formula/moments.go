package formula

import (
	"math"
	"slices"

	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/internal/simd"
)

// moments summarises weighted numbers.
type moments struct {
	Weight, Mean   float64
	Squares        float64 // about the mean
	Cubes, Fourths float64

	Distinct int        // counted up to 3
	Values   [2]float64 // the first two
}

// add takes in x, with weights w, or ones if that is nil.
func (m *moments) add(x, w []float64, scratch *rows.Scratch) {
	for _, value := range x {
		if m.Distinct > len(m.Values) {
			break
		}
		m.see(value)
	}
	// Working from the first value keeps a far origin from rounding the sums.
	block, deviation := moments{Weight: float64(len(x))}, scratch.Floats(len(x))
	simd.Affine(deviation, 1, x, -x[0])
	if w == nil {
		block.Mean = simd.Sum(deviation) / block.Weight
		simd.Affine(deviation, 1, deviation, -block.Mean)
	} else if block.Weight = simd.Sum(w); block.Weight > 0 {
		block.Mean = simd.Dot(deviation, w) / block.Weight
		simd.Affine(deviation, 1, deviation, -block.Mean)
	}
	squares := scratch.Floats(len(x))
	simd.Mul(squares, deviation, deviation)
	if w == nil {
		block.Squares, block.Cubes, block.Fourths = simd.Dot(deviation, deviation), simd.Dot(squares, deviation), simd.Dot(squares, squares)
	} else {
		block.Squares, block.Cubes, block.Fourths = simd.Dot3(deviation, deviation, w), simd.Dot3(squares, deviation, w), simd.Dot3(squares, squares, w)
	}
	block.Mean += x[0]
	m.merge(block)
}

func (m *moments) see(value float64) {
	if m.Distinct <= len(m.Values) && !slices.Contains(m.Values[:m.Distinct], value) {
		if m.Distinct < len(m.Values) {
			m.Values[m.Distinct] = value
		}
		m.Distinct++
	}
}

// merge is the update of Chan, Golub and LeVeque.
func (m *moments) merge(other moments) {
	for _, value := range other.Values[:min(other.Distinct, len(other.Values))] {
		m.see(value)
	}
	m.Distinct = max(m.Distinct, other.Distinct)
	if other.Weight == 0 {
		return
	}
	gap, share := other.Mean-m.Mean, other.Weight/(m.Weight+other.Weight)
	if m.Weight == 0 {
		m.Cubes, m.Fourths = other.Cubes, other.Fourths
	} else {
		cubes, fourths := m.about(gap * share)
		otherCubes, otherFourths := other.about(gap * (share - 1))
		m.Cubes, m.Fourths = cubes+otherCubes, fourths+otherFourths
	}
	m.Squares += other.Squares + gap*m.Weight*share*gap
	m.Mean += gap * share
	m.Weight += other.Weight
}

// about returns the sums of the third and fourth powers about the mean plus c.
func (m moments) about(c float64) (cubes, fourths float64) {
	return m.Cubes - c*(3*m.Squares+c*c*m.Weight), m.Fourths - c*(4*m.Cubes-c*(6*m.Squares+c*c*m.Weight))
}

func (m moments) deviation() float64 { return math.Sqrt(m.Squares / m.Weight) }

// isConstant reports whether the values differ by no more than rounding.
func (m moments) isConstant() bool { return m.deviation() <= 4e-15*math.Abs(m.Mean) }

// magnitude is the typical distance from zero, or 1 if there is none.
func (m moments) magnitude() float64 {
	size := math.Hypot(m.Mean, m.deviation())
	if m.Distinct == 2 {
		size = max(math.Abs(m.Values[0]), math.Abs(m.Values[1]))
	}
	if size == 0 {
		return 1
	}
	return size
}

// spread is the deviation, but the range of two values: a rare one would otherwise get a huge prior.
func (m moments) spread() float64 {
	switch {
	case m.isConstant():
		return m.magnitude()
	case m.Distinct == 2:
		return math.Abs(m.Values[0] - m.Values[1])
	}
	return m.deviation()
}
