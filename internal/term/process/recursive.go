package process

import (
	"context"
	"math"

	"github.com/vgauss/vgauss/internal/cost"
	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/kernel"
	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/internal/simd"
	"github.com/vgauss/vgauss/internal/statespace"
)

// An exact fit has two ways to factorise K + Λ⁻¹, which give the same answer: as a matrix, or by a recursion along the one
// input of a kernel that has a state-space form. Each evaluation takes the cheaper.

// recursion is the cost of an evaluation in that form.
func (s shape) recursion() cost.Estimate {
	const rowWork, stateWork, entryWork = 2e4, 1500, 22
	n, d := float64(s.rows), float64(s.states)
	work := n * (rowWork + stateWork*d + entryWork*d*d)
	if s.iterates {
		work = work*innerIterations*2/3 + n*cost.Density*innerIterations
	}
	return cost.Estimate{Work: callWork + work, Bytes: 8 * n * (3*d + 60)}
}

// withKernel returns the shape under k, and the state-space form of k if that is the way to an exact fit.
func (s shape) withKernel(k *kernel.Kernel) (shape, *statespace.Model) {
	s.terms, s.columns = k.Size()
	s.states = 0
	if s.inducing > 0 || s.outputs > 1 {
		return s, nil
	}
	form, ok := statespace.New(k, exactJitter)
	if !ok {
		return s, nil
	}
	recursive := s
	recursive.states = form.States
	if cost.Cheapest(s.evaluation(), recursive.evaluation()) == 0 {
		return s, nil
	}
	return recursive, form
}

// exactShape is that of an exact fit of h to so many rows.
func exactShape(h setting, rows int) (shape, *statespace.Model) {
	return newShape(h.site, rows, 0).withKernel(h.kernel)
}

// filter is the recursion over a solver's rows.
type filter struct {
	statespace.Factor
	ctx    context.Context
	form   *statespace.Model // nil while the solver works with a matrix
	series *statespace.Series
}

// choose sets the solver to h, with the recursion or else with its matrix. It reports false if memory holds neither, as
// when a search of a long series strays to a periodic term of thousands of harmonics.
func (s *dual) choose(ctx context.Context, h setting) bool {
	const surelyHeld = 1e8 // bytes; to ask for the limit pauses the program
	n, f := s.data.Len(), &s.filter
	size, form := exactShape(h, n)
	s.setting, f.ctx, f.form = h, ctx, form
	switch {
	case (form != nil || s.r.Rows == 0) && size.evaluation().Bytes > surelyHeld && checkExactMemory(size) != nil:
		return false
	case f.form == nil && s.r.Rows == 0:
		// Rows an odd number of cache lines apart share no cache set.
		s.r = dense.New(n, (n+7)&^7|8).View(0, 0, n, n)
	case f.form != nil && (f.series == nil || f.series.Time != f.form.Time):
		f.series = statespace.NewSeries(rows.AsDense(s.data.X), f.form.Time)
	}
	return true
}

// Condition implements [solve.Conditioner].
func (f *filter) Condition(shift, precision, alpha, mean, variance []float64) (logDet float64, ok bool) {
	logDet, ok = f.Factorize(f.ctx, f.form, f.series, shift, precision)
	if ok {
		f.Marginals(f.ctx, mean, variance)
		f.Inverse(alpha, nil)
	}
	return logDet, ok
}

// Variance implements [solve.Conditioner].
func (f *filter) Variance(weight []float64) float64 { return f.Factor.Variance(f.ctx, weight) }

// logDensity returns that of a regression's residuals, times two.
func (f *filter) logDensity(residual, precision []float64) float64 {
	work := make([]float64, len(residual))
	simd.Mul(work, precision, residual)
	logDet, ok := f.Factorize(f.ctx, f.form, f.series, work, precision)
	if !ok {
		return math.Inf(-1)
	}
	simd.Log(work, precision)
	return simd.Sum(work) - logDet - f.Misfit() - float64(len(work))*math.Log(2*math.Pi)
}

// tangentProducts is VᵀRV/2, as in [dual.averageInformation].
func (f *filter) tangentProducts(h setting, size int, siteTangent []float64) dense.Matrix {
	all := f.Tangents(f.ctx)
	c := f.Inner(f.ctx, size, func(v []float64, row, place int) {
		clear(v[len(h.learned):])
		for k, i := range h.learned {
			v[k] = all.Data[i*all.Cols+place]
		}
		if h.site.NumFree() > 0 {
			v[len(h.learned)] = at(siteTangent, row, 0)
		}
		if h.fitMean {
			v[size-1] = 1
		}
	})
	simd.Scale(c.Data, 0.5, c.Data)
	return c
}

// products returns the lower triangle of Z·R·Zᵀ, at the setting last solved for. It overwrites z.
func (s *regression) products(ctx context.Context, z dense.Matrix) dense.Matrix {
	if s.filter.form != nil {
		return s.filter.Inner(ctx, z.Rows, func(v []float64, row, _ int) {
			for k := range v {
				v[k] = z.At(k, row)
			}
		})
	}
	c := dense.New(z.Rows, z.Rows)
	dense.On(ctx).SolveRight(z, dense.Lower(s.r).T())
	dense.On(ctx).Syrk(1, z, 0, c)
	return c
}

// prepareRecursion is [exact.prepare] in the state-space form.
func (e *exact) prepareRecursion(ctx context.Context, form *statespace.Model) {
	e.recursion, e.factorised = statespace.NewPosterior(ctx, form, statespace.NewSeries(rows.AsDense(e.data.X), form.Time), e.shift, e.precision)
}

// recursionMarginals sets α, and fills the marginals at the training rows.
func (e *exact) recursionMarginals(mean, variance []float64) {
	f := filter{ctx: context.Background(), form: e.recursion.Model, series: e.recursion.Series}
	e.alpha = make([]float64, len(mean))
	f.Condition(e.shift, e.precision, e.alpha, mean, variance)
}

// recursionCovariance is [exact.Covariance] in the state-space form.
func (e *exact) recursionCovariance(ctx context.Context, a, b rows.Matrix) dense.Matrix {
	if b == nil {
		return e.recursion.Covariance(ctx, rows.AsDense(a), dense.Matrix{})
	}
	return e.recursion.Covariance(ctx, rows.AsDense(a), rows.AsDense(b))
}
