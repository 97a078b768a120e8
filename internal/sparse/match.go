package sparse

import (
	"math"
	"slices"

	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/simd"
)

// Matched returns a covariance on the same pattern that has the given variances, and the given covariances of each
// coefficient of the border, a row each, with all the coefficients. Given the border, the others keep their correlations.
// The pattern must have one output.
//
// The others are w = B·w_border + D·r, where r is distributed as they are given the border, and D is diagonal. With M the
// precision of D·r and C the border's covariance, the precision is [M, −M·B; −BᵀM, C⁻¹ + BᵀM·B].
func (s *Inverse) Matched(ops dense.Ops, variance []float64, cross dense.Matrix) (*Inverse, bool) {
	p, d, width := s.Pattern, s.Dim(), len(s.Pattern.Border)
	own, regression := dense.New(width, width), cross.Clone()
	for a, j := range p.Border {
		own.View(0, a, width, 1).CopyFrom(cross.View(0, int(j), width, 1))
	}
	if !ops.Cholesky(own) {
		return nil, false
	}
	ops.CholeskySolve(own, regression)
	residual, shrink := slices.Clone(variance), make([]float64, d)
	for a := range width {
		for j, v := range cross.Row(a) {
			residual[j] -= v * regression.At(a, j)
		}
	}
	for _, e := range s.factor.entries {
		if j := s.factor.coefficient[e.i]; e.i == e.j {
			shrink[j] = math.Sqrt(s.selected[e.factor] / residual[j])
		}
	}

	packed, pulled := p.scaled(s.precision, shrink), dense.New(width, d)
	for a := range width {
		p.AddProduct(ops, pulled.Row(a), 1, packed, regression.Row(a))
	}
	ops.CholeskyInverse(own)
	ops.GemmLower(1, regression, pulled.T(), 1, own)
	pulled.Scale(-1)
	p.panel(packed).CopyFrom(pulled.T())
	for a, j := range p.Border {
		copy(p.panel(packed).Row(int(j)), own.Row(a)[:a+1])
	}
	return s.factor.Invert(ops, packed)
}

// Rescaled returns D·S·D for the diagonal D that gives each column the given variances, on average over the outputs.
func (s *Inverse) Rescaled(ops dense.Ops, variance []float64) (*Inverse, bool) {
	d, ratios := s.Pattern.Columns(), make([]float64, len(variance))
	s.Diagonal(ratios)
	simd.Div(ratios, ratios, variance)
	shrink := make([]float64, d)
	for k := range s.Pattern.Outputs {
		simd.Axpy(shrink, 1/float64(s.Pattern.Outputs), ratios[k*d:])
	}
	simd.Sqrt(shrink, shrink)
	return s.factor.Invert(ops, s.Pattern.scaled(s.precision, shrink))
}

// scaled returns a packed matrix with each entry multiplied by the factors of its two columns.
func (p *Pattern) scaled(packed, factors []float64) []float64 {
	product := make([]float64, len(packed))
	for at := 0; at < len(packed); at += p.PlaneSize() {
		p.EachEntry(packed[at:], func(i, j int, value float64) {
			product[at+p.inPlane(int32(i), int32(j))] = value * factors[i] * factors[j]
		})
	}
	return product
}

// Analysis returns the one that made s.
func (s *Inverse) Analysis() *Analysis { return s.factor.Analysis }
