package solve

import (
	"context"
	"slices"

	"github.com/vgauss/vgauss/internal/covar"
	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/internal/simd"
)

// packing says how the primal system holds a symmetric matrix of order D: in the lower triangles of blocks of order
// Width, one above the other, or, for group effects, as a packed arrow in a single row.
type packing struct {
	D, Width int
	Groups   *covar.Groups
}

func (p packing) size() int {
	if p.Groups != nil {
		return p.Groups.Size()
	}
	return p.D * p.Width
}

func (p packing) view(data []float64) dense.Matrix {
	if p.Groups != nil {
		return dense.ByRow(1, p.size(), data)
	}
	return dense.ByRow(p.D, p.Width, data)
}

func (p packing) zeros() dense.Matrix { return p.view(make([]float64, p.size())) }

// diagonal returns the jth entry of a's diagonal.
func (p packing) diagonal(a dense.Matrix, j int) *float64 {
	if p.Groups != nil {
		return &a.Data[p.Groups.Index(int32(j), int32(j))]
	}
	return &a.Data[j*a.RowStep+j%a.Cols]
}

func (p packing) addDiagonal(a dense.Matrix, diagonal []float64) {
	for j, v := range diagonal {
		*p.diagonal(a, j) += v
	}
}

func (p packing) addGram(a dense.Matrix, h rows.Matrix, weight []float64) {
	if p.Groups != nil {
		p.Groups.AddGram(a.Data, h, weight)
	} else {
		rows.AddGram(a, h, weight)
	}
}

// subtractProduct subtracts a·x from dst.
func (p packing) subtractProduct(ops dense.Ops, dst []float64, a dense.Matrix, x []float64) {
	if p.Groups != nil {
		p.Groups.AddProduct(ops, dst, -1, a.Data, x)
	} else {
		ops.Symv(-1, a, x, 1, dst)
	}
}

// moments returns the entries of s that a packed matrix meets, those off the diagonal doubled: their dot
// product with a packed a is tr(a·s).
func (p packing) moments(ops dense.Ops, s covar.Covariance) []float64 {
	if p.Groups != nil {
		return p.Groups.Pack(ops, s.(*covar.Structured))
	}
	parts := []covar.Covariance{s}
	if blocks, ok := s.(covar.Blocks); ok {
		parts = parts[:0]
		for _, block := range blocks {
			parts = append(parts, block)
		}
	}
	packed := p.zeros()
	for k, part := range parts {
		cov := explicit(part)
		for i := range p.Width {
			row := packed.Row(k*p.Width + i)[:i+1]
			simd.Scale(row, 2, cov.Row(i))
			row[i] /= 2
		}
	}
	return packed.Data
}

// arrowState is primal.state for group effects, whose covariance is the precision's inverse.
func arrowState(ops dense.Ops, groups *covar.Groups, origin []float64, precision dense.Matrix, slope []float64) *primalState {
	cov, ok := groups.Invert(ops, slices.Clone(precision.Data))
	if !ok {
		return nil
	}
	s := &primalState{mean: make([]float64, len(slope)), precision: precision, cov: cov, variance: make([]float64, len(slope))}
	cov.Mul(s.mean, slope)
	simd.Add(s.mean, s.mean, origin)
	cov.Diagonal(s.variance)
	return s
}

// arrowPrecision returns the precision that the sites ask for under an earlier posterior, or false if that has another form.
func (p *primal) arrowPrecision(ctx context.Context, from *Posterior) (a dense.Matrix, ok bool) {
	if cov, isStructured := from.Covariance.(*covar.Structured); !isStructured || cov.Form != p.form.String() || cov.Panel.Cols != len(p.Groups.Fixed) {
		return a, false
	}
	s := &primalState{mean: from.Mean, cov: from.Covariance, variance: make([]float64, p.D)}
	s.cov.Diagonal(s.variance)
	_, err := p.evaluate(ctx, s)
	return s.target, err == nil
}
