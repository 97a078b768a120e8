package solve

import (
	"math"
	"slices"

	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/simd"
)

// moments are each column's mean and variance, and a row of covariances for each of some listed columns.
type moments struct {
	mean, variance []float64
	cross          dense.Matrix
}

func newMoments(columns, listed int) moments {
	return moments{make([]float64, columns), make([]float64, columns), dense.New(listed, columns)}
}

// chosen returns the listed columns.
func chosen(m dense.Matrix, listed []int) dense.Matrix {
	part := dense.New(m.Rows, len(listed))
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

// crossMoments returns the symmetric part of the covariance between centred draws x and their partners y, which it centres.
func crossMoments(ops dense.Ops, x, y dense.Matrix, listed []int) moments {
	m, share := newMoments(x.Cols, len(listed)), 1/float64(x.Rows)
	centreDraws(y, slices.Repeat([]float64{share}, y.Rows))
	for i := range y.Rows {
		simd.AddMul(m.variance, x.Row(i), y.Row(i))
	}
	simd.Scale(m.variance, share, m.variance)
	if len(listed) < x.Cols {
		ops.Gemm(share/2, chosen(x, listed).T(), y, 0, m.cross)
		ops.Gemm(share/2, chosen(y, listed).T(), x, 1, m.cross)
		return m
	}
	ops.Gemm(share/2, x.T(), y, 0, m.cross)
	simd.Add(m.cross.Data, m.cross.Data, m.cross.T().Clone().Data)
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

// steer moves draws by the least that gives them the wanted moments, unless no draws could have those. Each column
// is its regression on the listed ones plus a residual; the first is replaced, and the second is rescaled.
func steer(ops dense.Ops, draws dense.Matrix, weights []float64, listed []int, wanted moments) {
	const most = 4 // the factor by which a residual's variance may change
	centreDraws(draws, weights)
	root, loadings, residual, ok := weightedMoments(ops, draws, weights, listed).factor(ops, listed)
	_, change, ratio, isSound := wanted.factor(ops, listed)
	if !ok || !isSound {
		return
	}
	for j, v := range residual {
		ratio[j] = math.Sqrt(min(max(ratio[j]/max(v, 1e-300), 1.0/most), most))
	}
	scores := chosen(draws, listed)
	ops.SolveRight(scores, dense.Lower(root).T())
	loadings.T().ScaleRows(ratio)
	simd.Sub(change.Data, change.Data, loadings.Data)
	for i := range draws.Rows {
		simd.Mul(draws.Row(i), draws.Row(i), ratio)
		simd.Add(draws.Row(i), draws.Row(i), wanted.mean)
	}
	ops.Gemm(1, scores, change, 1, draws)
}
