package vdmgp

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/internal/simd"
)

// frame returns the directions to report, as orthonormal rows in the latent space, with their roles. The kernel does not
// notice a rotation of that space, so a fit may end in any. The one reported makes the coordinates uncorrelated, or
// keeps a diagonal projection's axes; the strongest comes first, and each has its largest loading positive.
func (s *search) frame(at *state, unit float64) (dense.Matrix, []Role) {
	axes := dense.Identity(at.dimensions())
	if !s.diagonal() {
		_, vectors, _ := dense.SymmetricEigen(s.sample.covariance(dense.Serial, s.latent(at.model, s.sample.Len()), s.sample.weight))
		axes = vectors.T().Clone()
	}
	mean := product(dense.Serial, axes, at.function.Geometry.Mean)
	roles, least := s.effects(at, axes)
	alive := prune(at.model).dimensions() > 0 // if not, every effect is as small as the fit itself
	for k := range roles {
		row, role := mean.Row(k), &roles[k]
		role.Active = alive && role.Strength >= least
		role.Strength /= unit
		simd.Scale(axes.Row(k), math.Copysign(1, slices.Max(row)+slices.Min(row)), axes.Row(k))
	}
	order := sequence(len(roles))
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(roles[b].Strength, roles[a].Strength) })
	slices.SortStableFunc(roles, func(a, b Role) int { return cmp.Compare(b.Strength, a.Strength) })
	return selectRows(axes, order), roles
}

// effects measures how far f moves when a row takes another's coordinate along each axis, and the least
// move that is not negligible. It uses the first rows of the sample, which are in random order.
func (s *search) effects(at *state, axes dense.Matrix) (roles []Role, least float64) {
	const leastOfSignal, leastOfNoise = 0.01, 0.1 // shares of a variance
	f, b, scratch := at.function, s.sample.Slice(0, min(s.sample.Len(), 1024)), new(rows.Scratch)
	t, count := f.Geometry.tile(b.X, 0, b.Len(), scratch), float64(b.Len())
	fitted, variance, moved := t.vector(), t.vector(), t.vector()
	f.Marginals(b.X, fitted, variance, nil)
	own, coordinates := t.a.Clone(), product(dense.Serial, axes, t.a)
	for k := range axes.Rows {
		z := coordinates.Row(k)
		step := slices.Concat(z[t.n/2:], z[:t.n/2])
		simd.Sub(step, step, z)
		t.a.CopyFrom(own)
		for c, share := range axes.Row(k) {
			simd.Axpy(t.a.Row(c), share, step)
		}
		f.means(&t, moved)
		roles = append(roles, Role{Strength: floats.Distance(moved, fitted, 2) / math.Sqrt(2*count), Spread: stat.PopStdDev(z, nil)})
	}
	b.Weight = nil
	noise := count / simd.Sum(siteTerms(at.site, b, 0, fitted, variance, nil, scratch).Curvature)
	return roles, math.Sqrt(min(leastOfSignal*stat.PopVariance(fitted, nil), leastOfNoise*noise))
}

// turn returns the mean and variance of each entry of axes·W, given those of W's independent entries.
func turn(axes, mean, variance dense.Matrix) (turnedMean, turnedVariance dense.Matrix) {
	squares := axes.Clone()
	simd.Mul(squares.Data, squares.Data, squares.Data)
	return product(dense.Serial, axes, mean), product(dense.Serial, squares, variance)
}
