package posterior

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/rows"
)

// RankInputs ranks the inputs by how far the mean of f moves when each is drawn anew: the root of its total
// effect (Sobol), divided by unit. The rows of x are in random order, and at most rows.BlockRows.
func RankInputs(ctx context.Context, f Function, x dense.Matrix, columns []rows.Column, unit float64) []Relevance {
	var inputs []Relevance
	for _, c := range columns {
		if !slices.ContainsFunc(inputs, func(r Relevance) bool { return r.Name == c.Input }) {
			inputs = append(inputs, Relevance{Name: c.Input})
		}
	}
	means := func(x dense.Matrix) []float64 {
		scratch := rows.BorrowScratch()
		defer scratch.Release()
		dst := make([]float64, x.Rows*f.Outputs())
		f.Marginals(rows.Dense{Matrix: x}, dst, nil, scratch)
		return dst
	}
	fitted := means(x)
	dense.On(ctx).For(len(inputs), 1<<30, func(_, k int) {
		mixed := x.Clone()
		for j, c := range columns {
			for i := 0; i < x.Rows && c.Input == inputs[k].Name; i++ {
				mixed.Set(i, j, x.At((i+(x.Rows+1)/2)%x.Rows, j))
			}
		}
		inputs[k].Relevance = floats.Distance(means(mixed), fitted, 2) / math.Sqrt(float64(2*len(fitted))) / unit
	})
	slices.SortStableFunc(inputs, func(a, b Relevance) int { return cmp.Compare(b.Relevance, a.Relevance) })
	return inputs
}
