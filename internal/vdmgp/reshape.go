package vdmgp

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/simd"
)

// extend returns m with more directions, each of the given spread, and new inducing points.
func (s *search) extend(m *model, directions [][]float64, spread float64) *model {
	out := *m
	means := slices.Clone(m.mean.Data)
	for _, direction := range directions {
		if m.axes != nil {
			j := slices.IndexFunc(direction, func(v float64) bool { return v != 0 })
			out.axes, direction = append(slices.Clip(out.axes), j), direction[j:j+1]
		}
		for _, v := range direction {
			means = append(means, spread*v)
		}
	}
	k, width := m.dimensions()+len(directions), m.mean.Cols
	// The variances start small, so that they do not blur what the direction has to show.
	narrow := filled(len(directions)*width, math.Log(spread*spread*min(0.003/float64(width), 1/s.sample.total)))
	out.mean, out.logVariance = dense.ByRow(k, width, means), dense.ByRow(k, width, slices.Concat(m.logVariance.Data, narrow))
	out.inducing = dense.Matrix{}
	if m.dimensions() > 0 {
		out.inducing = s.lift(m.inducing, &out)
	}
	return s.withPoints(&out, s.firstPoints())
}

// withPoints returns m with inducing points added, up to count in all.
func (s *search) withPoints(m *model, count int) *model {
	out, latent := *m, s.latent(m, 32*count)
	out.inducing = cover(latent, s.sample.weight[:latent.Cols], m.inducing, min(count, s.sample.distinct), s.random)
	return &out
}

// latent returns the latent means of up to n rows of the sample, as columns.
func (s *search) latent(m *model, n int) dense.Matrix {
	mean, _ := m.projection(s.sample.x.Rows)
	return product(dense.Serial, mean, s.sample.x.View(0, 0, mean.Cols, min(n, s.sample.Len())))
}

// lift gives inducing points the further coordinates that m has, from the nearest row.
func (s *search) lift(points dense.Matrix, m *model) dense.Matrix {
	latent := s.latent(m, 32*points.Rows)
	lifted, distance := dense.New(points.Rows, latent.Rows), make([]float64, latent.Cols)
	for i := range points.Rows {
		simd.SquaredDistances(distance, points.Row(i), latent.Data, latent.RowStep)
		copy(lifted.Row(i), column(latent, floats.MinIdx(distance)))
		copy(lifted.Row(i), points.Row(i))
	}
	return lifted
}

func sequence(n int) []int {
	list := make([]int, n)
	for i := range list {
		list[i] = i
	}
	return list
}

// prune returns m without its dead directions, or m itself if it has none. Directions that have
// come to lie in a common subspace count once.
func prune(m *model) *model {
	turned := principal(m)
	active := slices.DeleteFunc(sequence(m.dimensions()), func(k int) bool { return turned.signalRatio(k) < aliveRatio })
	if len(active) == m.dimensions() {
		return m
	}
	return turned.keep(active)
}

// principal turns the latent space, which the kernel does not notice, so that the mean loadings are orthogonal.
func principal(m *model) *model {
	if m.axes != nil || m.dimensions() < 2 {
		return m
	}
	_, axes, ok := dense.SymmetricEigen(product(dense.Serial, m.mean, m.mean.T()))
	if !ok {
		return m
	}
	out := *m
	out.mean, out.logVariance = turn(axes.T(), m.mean, dense.ByRow(m.mean.Rows, m.mean.Cols, m.variances()))
	out.inducing = product(dense.Serial, m.inducing, axes)
	simd.Log(out.logVariance.Data, out.logVariance.Data)
	return &out
}
