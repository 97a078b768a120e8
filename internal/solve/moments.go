package solve

import (
	"math"

	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/memory"
	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/internal/simd"
)

// moments are each column's mean and variance, and a row of covariances for each of some listed columns.
type moments struct {
	mean, variance []float64
	cross          dense.Matrix
}

func newMoments(columns, listed int) moments {
	return moments{make([]float64, columns), make([]float64, columns), dense.ByRow(listed, columns, memory.Zeros(listed*columns))}
}

// chosen returns the listed columns.
func chosen(m dense.Matrix, listed []int) dense.Matrix {
	part := dense.Recycled(m.Rows, len(listed))
	for i := range m.Rows {
		from, to := m.Row(i), part.Row(i)
		for a, j := range listed {
			to[a] = from[j]
		}
	}
	return part
}

// weightedMoments returns those of draws that are measured from about their mean, under weights that add up to 1.
func weightedMoments(ops dense.Ops, draws dense.Matrix, weights []float64, listed []int) moments {
	m := newMoments(draws.Cols, len(listed))
	ops.Gemv(1, draws.T(), weights, 0, m.mean)
	if len(listed) == draws.Cols {
		ops.SyrkWeighted(1, draws.T(), weights, 0, m.cross)
		m.cross.MirrorLower()
		for j := range listed {
			m.variance[j] = m.cross.At(j, j)
		}
	} else {
		weighed, line := chosen(draws, listed), make([]float64, draws.Cols)
		weighed.ScaleRows(weights)
		ops.Gemm(1, weighed.T(), draws, 0, m.cross)
		for i, weight := range weights {
			simd.Scale(line, weight, draws.Row(i))
			simd.AddMul(m.variance, line, draws.Row(i))
		}
	}
	for a, j := range listed {
		simd.Axpy(m.cross.Row(a), -m.mean[j], m.mean)
	}
	for j, mean := range m.mean {
		m.variance[j] -= mean * mean
	}
	return m
}

// centreDraws takes their weighted mean from the draws, and returns it.
func centreDraws(draws dense.Matrix, weights []float64) []float64 {
	mean := meanOf(draws, weights)
	for i := range draws.Rows {
		simd.Sub(draws.Row(i), draws.Row(i), mean)
	}
	return mean
}

// crossMoments returns the symmetric part of the covariance between centred draws x and their partners y.
func crossMoments(ops dense.Ops, x, y dense.Matrix, listed []int) moments {
	m, share := newMoments(x.Cols, len(listed)), 1/float64(x.Rows)
	if len(listed) == x.Cols {
		ops.Gemm(share/2, x.T(), y, 0, m.cross)
		simd.Add(m.cross.Data, m.cross.Data, m.cross.T().Clone().Data)
		for j := range listed {
			m.variance[j] = m.cross.At(j, j)
		}
		return m
	}
	for i := range y.Rows {
		simd.AddMul(m.variance, x.Row(i), y.Row(i))
	}
	simd.Scale(m.variance, share, m.variance)
	ops.Gemm(share/2, chosen(x, listed).T(), y, 0, m.cross)
	ops.Gemm(share/2, chosen(y, listed).T(), x, 1, m.cross)
	return m
}

// borrow replaces a share of each part's covariance with their mean, scaled to the part's own size. That leaves the mixture's
// moments as they are.
func borrow(parts []moments, weights []float64, share float64) {
	within := newMoments(len(parts[0].mean), parts[0].cross.Rows)
	for k, part := range parts {
		simd.Axpy(within.variance, weights[k], part.variance)
		simd.Axpy(within.cross.Data, weights[k], part.cross.Data)
	}
	for _, part := range parts {
		var size, count float64
		for j, v := range within.variance {
			if v > 0 {
				size, count = size+part.variance[j]/v, count+1
			}
		}
		simd.Axpby(part.variance, share*size/count, within.variance, 1-share)
		simd.Axpby(part.cross.Data, share*size/count, within.cross.Data, 1-share)
	}
}

// pooled returns the moments of a mixture.
func pooled(parts []moments, weights []float64, listed []int) moments {
	m := newMoments(len(parts[0].mean), len(listed))
	for k, part := range parts {
		simd.Axpy(m.mean, weights[k], part.mean)
	}
	apart := make([]float64, len(m.mean))
	for k, part := range parts {
		simd.Axpy(m.variance, weights[k], part.variance)
		simd.Axpy(m.cross.Data, weights[k], part.cross.Data)
		simd.Sub(apart, part.mean, m.mean)
		for a, j := range listed {
			simd.Axpy(m.cross.Row(a), weights[k]*apart[j], apart)
		}
		simd.Mul(apart, apart, apart)
		simd.Axpy(m.variance, weights[k], apart)
	}
	return m
}

// factor returns the Cholesky factor L of the listed columns' covariance, L⁻¹·cross, and the variances given those columns.
func (m moments) factor(ops dense.Ops, listed []int) (root, loadings dense.Matrix, residual []float64, ok bool) {
	root, loadings, residual = chosen(m.cross, listed), m.cross.Clone(), make([]float64, len(m.variance))
	if !ops.Cholesky(root) {
		return root, loadings, nil, false
	}
	ops.SolveLeft(dense.Lower(root), loadings)
	for a := range listed {
		simd.AddMul(residual, loadings.Row(a), loadings.Row(a))
	}
	simd.Sub(residual, m.variance, residual)
	return root, loadings, residual, true
}

// steer moves the parts of a mixture by the least that gives it the wanted moments, unless nothing could have those. Each
// column x is its regression on the listed ones plus a residual; the first is replaced, and the second is rescaled. That is the
// linear map ratio·x + changeᵀ·s, where the scores s are the listed columns whitened.
func steer(ops dense.Ops, parts []moments, weights []float64, listed []int, wanted moments) {
	const most = 4 // the factor by which a residual's variance may change
	whole := pooled(parts, weights, listed)
	root, loadings, residual, ok := whole.factor(ops, listed)
	wantedRoot, change, ratio, isSound := wanted.factor(ops, listed)
	if !ok || !isSound {
		return
	}
	for j, v := range residual {
		ratio[j] = math.Sqrt(min(max(ratio[j]/max(v, 1e-300), 1.0/most), most))
	}
	loadings.T().ScaleRows(ratio)
	simd.Sub(change.Data, change.Data, loadings.Data)
	ops.For(len(parts), len(parts)*len(listed)*len(change.Data), func(_, k int) {
		m, ops, scratch := parts[k], ops.OneThread(), rows.BorrowScratch()
		defer scratch.Release()
		simd.Sub(m.mean, m.mean, whole.mean)
		scores := chosen(dense.ByRow(1, len(m.mean), m.mean), listed).Data
		ops.SolveVec(dense.Lower(root), scores)
		simd.Mul(m.mean, m.mean, ratio)
		simd.Add(m.mean, m.mean, wanted.mean)
		ops.Gemv(1, change.T(), scores, 1, m.mean)

		// The scores' covariances with the columns, with each other, and then with the columns once those are moved.
		ops.SolveLeft(dense.Lower(root), m.cross)
		among, moved := chosen(m.cross, listed), scratch.Matrix(m.cross.Rows, m.cross.Cols)
		defer memory.Recycle(among.Data)
		ops.SolveLeft(dense.Lower(root), among.T())
		m.cross.T().ScaleRows(ratio)
		moved.CopyFrom(m.cross)
		ops.Gemm(1, among, change, 1, moved)
		simd.Mul(m.variance, m.variance, ratio)
		simd.Mul(m.variance, m.variance, ratio)
		for a := range listed {
			simd.AddMul(m.variance, change.Row(a), m.cross.Row(a))
			simd.AddMul(m.variance, change.Row(a), moved.Row(a))
		}
		ops.GemmLeft(1, dense.Lower(wantedRoot), moved, 0, m.cross)
	})
}
