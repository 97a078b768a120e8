package process

import (
	"context"

	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/internal/simd"
)

// dual is what the two exact solvers share: α and R = (K + Λ⁻¹)⁻¹ at the last hyperparameters.
type dual struct {
	setting
	data   *rows.Block
	alpha  []float64
	r      dense.Matrix
	filter filter // stands for r where that is cheaper
}

func newDual(data *rows.Block) dual { return dual{data: data} }

// kernelGradient is the gradient but for the site's part.
func (s *dual) kernelGradient(ctx context.Context) gradient {
	if s.filter.form != nil {
		return gradient{kernel: s.filter.Gradient(ctx), mean: simd.Sum(s.alpha)}
	}
	return gradient{kernel: gramOf(s.setting, s.data).Gradient(ctx, s.alpha, s.r), mean: simd.Sum(s.alpha)}
}

// averageInformation returns ½·VᵀRV for the tangents V = ∂K/∂θ·α: the mean of the observed and the
// expected information (Gilmour, Thompson and Cullis 1995). It costs O(n²) where either of those
// costs O(n³) a parameter. siteTangent stands for the site's first parameter, unless it is nil.
func (s *dual) averageInformation(ctx context.Context, l layout, siteTangent []float64) dense.Matrix {
	p, c := l.size(), s.tangentProducts(ctx, l.size(), siteTangent)
	if s.fitMean { // its information is 1ᵀR1, and in expectation it is coupled to nothing
		own := 2 * c.At(p-1, p-1)
		clear(c.Row(p - 1))
		c.Set(p-1, p-1, own)
	}
	return c
}

func (s *dual) tangentProducts(ctx context.Context, p int, siteTangent []float64) dense.Matrix {
	if s.filter.form != nil {
		return s.filter.tangentProducts(s.setting, p, siteTangent)
	}
	n, ops := len(s.alpha), dense.On(ctx)
	all, v := gramOf(s.setting, s.data).Tangents(ctx, s.alpha), dense.New(n, p)
	for i := range n {
		row := v.Row(i)
		s.gather(row, all.Row(i))
		if s.site.NumFree() > 0 {
			row[len(s.learned)] = at(siteTangent, i, 0)
		}
		if s.fitMean {
			row[p-1] = 1
		}
	}
	// With T the lower triangle of R, its diagonal halved, VᵀRV = VᵀTV + (VᵀTV)ᵀ.
	product, half, c := dense.New(n, p), dense.New(p, p), dense.New(p, p)
	ops.GemmLeft(1, dense.Lower(s.r), v, 0, product)
	for i := range n {
		simd.Axpy(product.Row(i), -s.r.At(i, i)/2, v.Row(i))
	}
	ops.Gemm(1, v.T(), product, 0, half)
	for i := range p {
		for j := range i + 1 {
			c.Set(i, j, (half.At(i, j)+half.At(j, i))/2)
		}
	}
	return c
}
