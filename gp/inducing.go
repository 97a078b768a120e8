package gp

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/simd"
	"github.com/vgauss/vgauss/kernel"
	"github.com/vgauss/vgauss/rows"
)

// chooseInducing picks at most m of the candidates by randomly pivoted Cholesky factorisation
// (Chen, Epperly, Tropp and Webber 2023): each is drawn in proportion to the variance that the
// earlier ones leave there. So they are distinct, and the choice ends early once no candidate has
// more than the negligible variance left.
func chooseInducing(ctx context.Context, k *kernel.Kernel, candidates dense.Matrix, m int, negligible float64, seed uint64) dense.Matrix {
	n, random := candidates.Rows, rand.New(rand.NewPCG(seed, 1))
	panel, factor := k.Against(candidates, new(rows.Scratch)), dense.New(min(m, n), n)
	left, column := make([]float64, n), make([]float64, factor.Rows)
	panel.Variances(left)
	negligible = max(negligible, sparseJitter*floats.Max(left))
	var chosen []float64
	for j := 0; j < factor.Rows && ctx.Err() == nil && (j == 0 || floats.Max(left) > negligible); j++ {
		pivot := draw(left, random)
		chosen = append(chosen, candidates.Row(pivot)...)
		row := factor.Row(j)
		panel.Cross(factor.View(j, 0, 1, n), candidates.View(pivot, 0, 1, candidates.Cols))
		for i := range j {
			column[i] = factor.At(i, pivot)
		}
		simd.AddRows(row, -1, factor.Data, n, column[:j])
		simd.Scale(row, 1/math.Sqrt(max(row[pivot], negligible, 1e-100)), row)
		for i, v := range row {
			if left[i] -= v * v; left[i] < negligible || slices.Equal(candidates.Row(i), candidates.Row(pivot)) {
				left[i] = 0
			}
		}
	}
	return dense.ByRow(len(chosen)/candidates.Cols, candidates.Cols, chosen)
}

// draw picks an index in proportion to its weight.
func draw(weights []float64, random *rand.Rand) int {
	rest := random.Float64() * simd.Sum(weights)
	for i, w := range weights {
		if rest -= w; rest < 0 {
			return i
		}
	}
	return floats.MaxIdx(weights)
}
