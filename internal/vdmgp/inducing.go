package vdmgp

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/simd"
)

// cover returns up to m distinct points that cover the columns of latent, by k-means++ and a few of
// Lloyd's steps. The rows of kept come first, and stay where they are.
func cover(latent dense.Matrix, weight []float64, kept dense.Matrix, m int, random *rand.Rand) dense.Matrix {
	const steps = 3
	c := clustering{latent: latent, weight: weight, nearest: make([]int, latent.Cols), work: make([]float64, latent.Cols)}
	c.distance = filled(latent.Cols, farthest)
	for i := range kept.Rows {
		c.add(kept.Row(i))
	}
	for chance := make([]float64, latent.Cols); len(c.centres) < m; {
		simd.Mul(chance, c.distance, weight)
		floats.CumSum(chance, chance)
		if chance[len(chance)-1] <= 1e-20*simd.Sum(weight) {
			break // every distinct row has its point
		}
		pick, _ := slices.BinarySearch(chance, (1-random.Float64())*chance[len(chance)-1])
		c.add(column(latent, pick))
	}
	for range steps {
		c.recentre(kept.Rows)
	}
	return dense.ByRow(len(c.centres), latent.Rows, slices.Concat(c.centres...))
}

type clustering struct {
	latent                 dense.Matrix
	weight, distance, work []float64
	nearest                []int
	centres                [][]float64
}

func (c *clustering) add(centre []float64) {
	simd.SquaredDistances(c.work, centre, c.latent.Data, c.latent.RowStep)
	for n, d := range c.work {
		if d < c.distance[n] {
			c.distance[n], c.nearest[n] = d, len(c.centres)
		}
	}
	c.centres = append(c.centres, centre)
}

// recentre moves all but the first centres to the mean of their rows.
func (c *clustering) recentre(fixed int) {
	centres, sums, mass := c.centres, dense.New(len(c.centres), c.latent.Rows), make([]float64, len(c.centres))
	for n, i := range c.nearest {
		mass[i] += c.weight[n]
		for k := range sums.Cols {
			sums.Row(i)[k] += c.weight[n] * c.latent.At(k, n)
		}
	}
	c.centres = nil
	simd.Fill(c.distance, math.Inf(1))
	for i, centre := range centres {
		if i >= fixed && mass[i] > 0 {
			centre = sums.Row(i)
			simd.Scale(centre, 1/mass[i], centre)
		}
		c.add(centre)
	}
}
