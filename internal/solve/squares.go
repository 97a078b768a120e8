package solve

import (
	"context"
	"math"

	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/internal/simd"
	"github.com/vgauss/vgauss/site"
)

// squares is a term's least-squares problem. For Gaussian sites it answers every evaluation, at
// any scale, with no further pass over the rows.
type squares struct {
	sums
	layout layout
	centre []float64
}

func sumSquares(ctx context.Context, source rows.Source, pass squaresPass) (*squares, error) {
	_, pass.Columns = source.Dims()
	reply, err := source.Sum(ctx, &pass)
	if err != nil {
		return nil, err
	}
	if pass.Centre == nil {
		pass.Centre = make([]float64, pass.Columns)
	}
	return &squares{viewSums(reply, pass.Layout.planeSize(), pass.Columns), pass.Layout, pass.Centre}, nil
}

// at returns the sum of squared residuals at mean, and fills slope with Hᵀ·residual.
func (q *squares) at(ops dense.Ops, mean, slope []float64) float64 {
	moved := make([]float64, len(mean))
	simd.Sub(moved, mean, q.centre)
	copy(slope, q.slope)
	q.layout.subtractProduct(ops, slope, q.gram, moved)
	return max(0, q.totals[totalSquares]-simd.Dot(moved, q.slope)-simd.Dot(moved, slope))
}

// expect returns what a sitePass would for the Gaussian site s, given the packed moments of the covariance.
// If the residuals are so much
// smaller than at the centre that rounding would show in the bound, it first moves the centre.
func (q *squares) expect(ctx context.Context, source rows.Source, s site.Site, mean, moments []float64) (sums, error) {
	scale, ops := scaleOf(s), dense.On(ctx)
	precision := 1 / (scale * scale)
	out := viewSums(make([]float64, sumsSize(len(q.gram), len(mean), s.NumFree())), len(q.gram), len(mean))
	residual := q.at(ops, mean, out.slope)
	if cancelled := q.totals[totalSquares]; cancelled*precision > 1e9 && cancelled > 1e3*residual {
		moved, err := sumSquares(ctx, source, squaresPass{Site: s, Layout: q.layout, Centre: mean})
		if err != nil {
			return out, err
		}
		*q = *moved
		residual = q.at(ops, mean, out.slope)
	}
	simd.Scale(out.slope, precision, out.slope)
	simd.Scale(out.gram, precision, q.gram)
	out.totals[totalTrace] = simd.Dot(out.gram, moments)

	misfit, weight := precision*(residual+q.totals[totalExtra])+out.totals[totalTrace], q.totals[totalWeight]
	out.totals[totalValue] = -misfit/2 - weight*(math.Log(scale)+logTwoPi/2)
	simd.Fill(out.further, misfit-weight)
	return out, nil
}
