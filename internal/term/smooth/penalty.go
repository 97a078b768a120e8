package smooth

import (
	"math"

	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/hyper"
	"github.com/vgauss/vgauss/internal/simd"
)

// WeakScale is the prior deviation, in units, of a level or a slope that is not penalised.
const WeakScale = 2.5

// roughness returns the parameter that is the logarithm of a curve's prior deviation about its line. A curve with many
// bends needs a large one, and below the floor rounding would swamp the prior of the line.
func (s Setting) roughness() hyper.Parameter {
	p := s.Deviation
	p.Lower, p.Upper = math.Log(1e-3*s.Unit), math.Log(1e5*s.Unit)
	return p
}

// scaleReadout reports coordinate p as a deviation.
func (s Setting) scaleReadout(name string, p int) hyper.Readout {
	return hyper.Readout{Name: name, Transform: hyper.Exponential, First: p, Unit: s.Scale}
}

// lowerTriangle lists the entries of a dense matrix of order n, row after row.
func lowerTriangle(n int) (i, j []int32) {
	for row := range int32(n) {
		for column := range row + 1 {
			i, j = append(i, row), append(j, column)
		}
	}
	return i, j
}

// pack copies the lower triangle of a to dst, in that order.
func pack(dst []float64, a dense.Matrix) {
	for i := range a.Rows {
		dst = dst[copy(dst, a.Row(i)[:i+1]):]
	}
}

// unpack returns the symmetric matrix of order n with those entries.
func unpack(n int, entries []float64) dense.Matrix {
	a := dense.New(n, n)
	for i := range n {
		entries = entries[copy(a.Row(i)[:i+1], entries):]
	}
	a.MirrorLower()
	return a
}

// penalties is the dense prior Q = F + Σₚ Sₚ/σₚ², with θₚ = log σₚ. It has one penalty for each input.
type penalties struct {
	Setting
	fixed dense.Matrix
	parts []dense.Matrix
}

func (p *penalties) Parameters() (parameters []hyper.Parameter) {
	for range p.parts {
		parameters = append(parameters, p.roughness())
	}
	return parameters
}

func (p *penalties) Readouts() (readouts []hyper.Readout) {
	if len(p.parts) == 1 {
		return []hyper.Readout{p.scaleReadout("scale", 0)}
	}
	for k, input := range p.Inputs {
		readouts = append(readouts, p.scaleReadout(input+".scale", k))
	}
	return readouts
}

func (p *penalties) Entries() (i, j []int32) { return lowerTriangle(p.fixed.Rows) }

func (p *penalties) matrix(theta []float64) dense.Matrix {
	q := p.fixed.Clone()
	for k, part := range p.parts {
		simd.Axpy(q.Data, math.Exp(-2*theta[k]), part.Data)
	}
	return q
}

func (p *penalties) Precision(dst, theta []float64) float64 {
	q := p.matrix(theta)
	if pack(dst, q); !dense.Serial.Cholesky(q) {
		return math.Inf(-1)
	}
	return dense.CholeskyLogDet(q)
}

// AddGradient adds tr[(M − Q⁻¹)·Sₚ]/σₚ², for the second moments M.
func (p *penalties) AddGradient(dst, theta, moments []float64) {
	excess, inverse := unpack(p.fixed.Rows, moments), p.matrix(theta)
	if !dense.Serial.Cholesky(inverse) {
		return
	}
	dense.Serial.CholeskyInverse(inverse)
	inverse.MirrorLower()
	simd.Sub(excess.Data, excess.Data, inverse.Data)
	for k, part := range p.parts {
		dst[k] += math.Exp(-2*theta[k]) * simd.Dot(excess.Data, part.Data)
	}
}

func (p *penalties) Tangent(dst, theta []float64, k int, w []float64) {
	if q := p.matrix(theta); dense.Serial.Cholesky(q) {
		dense.Serial.Gemv(2*math.Exp(-2*theta[k]), p.parts[k], w, 0, dst)
		dense.Serial.CholeskySolveVec(q, dst)
	}
}
