package process

import (
	"github.com/vgauss/vgauss/internal/covar"
	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/internal/simd"
	"github.com/vgauss/vgauss/internal/solve"
)

// carriedTo returns the start of a solve in another basis. The same weights would mean another
// function there. What holds still is the rows' Gaussian factor on f at the inducing inputs of s:
// with the old weights T·w + c for new ones w, A′ = I + Tᵀ(A − I)T and A′m′ = Tᵀ(Am − (A − I)c).
func (s *sparse) carriedTo(ops dense.Ops, to *basis) *solve.Posterior {
	m, width, scratch := s.inducing.Rows, s.width(), rows.BorrowScratch()
	defer scratch.Release()
	if to.Kernel == s.kernel || to.Z.Rows != m {
		return s.linear()
	}
	t, _ := to.features(ops, s.inducing, scratch)
	ops.SolveLeft(dense.Lower(s.basis.Factor), t)
	centred := make([]float64, len(s.weights)) // m − c; a softmax has no constant mean
	simd.Fill(centred[:m], s.mean-to.Mean)
	ops.SolveLeft(dense.Lower(s.basis.Factor), rows.Vector(centred[:m]))
	simd.Add(centred, centred, s.weights)

	carried := sparse{weights: make([]float64, len(s.weights))}
	gram, half, shift := scratch.Matrix(width, width), scratch.Matrix(width, width), scratch.Floats(width)
	for first := 0; first < len(s.weights); first += width {
		gram.CopyFrom(s.precision.View(first, 0, width, width))
		gram.AddDiagonal(-1)
		gram.MirrorLower()
		copy(shift, s.weights[first:])
		ops.Gemv(1, gram, centred[first:][:width], 1, shift)

		factor, mean := dense.New(width, width), carried.weights[first:][:width]
		for from := 0; from < width; from += m { // T acts on each output
			ops.Gemm(1, gram.View(from, from, width-from, m), t, 0, half.View(from, from, width-from, m))
			ops.Gemm(1, t.T(), half.View(from, 0, m, from+m), 0, factor.View(from, 0, m, from+m))
			ops.Gemv(1, t.T(), shift[from:][:m], 0, mean[from:][:m])
		}
		factor.ZeroUpper()
		if factor.AddDiagonal(1); !ops.Cholesky(factor) { // negative site precisions can outweigh a wider prior
			return s.linear()
		}
		ops.CholeskySolveVec(factor, mean)
		carried.covariance = append(carried.covariance, covar.FromFactor(ops, factor))
	}
	return carried.linear()
}
