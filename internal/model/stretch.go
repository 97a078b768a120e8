package model

import (
	"math"

	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/internal/simd"
	"github.com/vgauss/vgauss/internal/solve"
)

// stretch multiplies the variance of a fit along a few directions: S becomes S + Pᵀ·diag(factors − 1)·P. Its zero
// value leaves S as it is.
type stretch struct {
	directions dense.Matrix // C, a row for each, with C·S·Cᵀ = I
	spread     dense.Matrix // P = C·S
	factors    []float64
}

// newStretch makes the directions orthonormal under the fit's covariance.
func newStretch(q *solve.Posterior, along solve.Stretch) stretch {
	r := len(along.Factors)
	if r == 0 {
		return stretch{}
	}
	s, overlap := stretch{along.Directions.Clone(), dense.New(r, len(q.Mean)), along.Factors}, dense.New(r, r)
	for k := range r {
		q.Covariance.Mul(s.spread.Row(k), s.directions.Row(k))
	}
	dense.Serial.GemmLower(1, s.spread, s.directions.T(), 0, overlap)
	if !dense.Serial.Cholesky(overlap) {
		return stretch{}
	}
	dense.Serial.SolveLeft(dense.Lower(overlap), s.directions)
	dense.Serial.SolveLeft(dense.Lower(overlap), s.spread)
	return s
}

// apply turns a draw from N(0, S) into one with the stretched covariance.
func (s stretch) apply(noise []float64) {
	moves := make([]float64, len(s.factors))
	for k, factor := range s.factors {
		moves[k] = (math.Sqrt(factor) - 1) * simd.Dot(s.directions.Row(k), noise)
	}
	for k, move := range moves {
		simd.Axpy(noise, move, s.spread.Row(k))
	}
}

// along fills dst with how far direction k moves each output of each row, in the order of a function's means.
func (s stretch) along(dst []float64, k int, x rows.Matrix, work []float64) {
	n, d := x.Dims()
	outputs := s.spread.Cols / d
	if outputs == 1 {
		rows.Mul(dst[:n], x, s.spread.Row(k))
		return
	}
	for output := range outputs {
		rows.Mul(work[:n], x, s.spread.Row(k)[output*d:][:d])
		for i, v := range work[:n] {
			dst[i*outputs+output] = v
		}
	}
}

// addMarginals changes each row's covariance of its outputs.
func (s stretch) addMarginals(variance []float64, x rows.Matrix, outputs int, scratch *rows.Scratch) {
	if variance == nil || s.factors == nil {
		return
	}
	n, _ := x.Dims()
	moved, work := scratch.Floats(n*outputs), scratch.Floats(n)
	for k, factor := range s.factors {
		if s.along(moved, k, x, work); outputs == 1 {
			simd.Scale(work, factor-1, moved)
			simd.AddMul(variance[:n], work, moved)
			continue
		}
		for at, v := range moved {
			simd.Axpy(variance[at*outputs:][:outputs], (factor-1)*v, moved[at-at%outputs:])
		}
	}
}

// addCovariance changes that of the outputs of a with those of b, which is a if nil.
func (s stretch) addCovariance(c dense.Matrix, a, b rows.Matrix) dense.Matrix {
	if s.factors == nil {
		return c
	}
	if b == nil {
		b = a
	}
	left, right, work := dense.New(len(s.factors), c.Rows), dense.New(len(s.factors), c.Cols), make([]float64, max(c.Rows, c.Cols))
	for k, factor := range s.factors {
		s.along(left.Row(k), k, a, work)
		s.along(right.Row(k), k, b, work)
		simd.Scale(left.Row(k), factor-1, left.Row(k))
	}
	dense.Serial.Gemm(1, left.T(), right, 1, c)
	return c
}
