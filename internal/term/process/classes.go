package process

import (
	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/internal/simd"
	"github.com/vgauss/vgauss/site"
)

// classSlopes is featureSlopes under a softmax, whose classes share the kernel and the inducing
// inputs. With a row's slopes a and curvature Λ = diag(p) − ppᵀ over the classes,
// ∂B/∂h = Σₖ aₖ·mₖ + Σₖₗ Λₖₗ·(I − S)ₖₗ·h and ∂B/∂k(x, x) = −tr Λ/2.
func (p *slopesPass) classSlopes(reply []float64, b *rows.Block, h dense.Matrix, variance []float64, scratch *rows.Scratch) dense.Matrix {
	m, n := h.Rows, h.Cols
	classes := len(p.Weights) / m
	weights, link, product := dense.ByRow(classes, m, p.Weights), scratch.Matrix(m, m), scratch.Matrix(m, n)
	// eachPair sets product to the symmetric part of (I − S)ₖₗ times h, for every l ≤ k in
	// the same block of the covariance.
	eachPair := func(use func(k, l int)) {
		width := p.Shrink.Cols
		for k := range classes {
			for l := k - k%(width/m); l <= k; l++ {
				for i := range m {
					simd.Add(link.Row(i), p.Shrink.Row(k*m + i)[l*m%width:], p.Shrink.Row(l*m + i)[k*m%width:])
				}
				dense.Serial.Gemm(0.5, link, h, 0, product)
				use(k, l)
			}
		}
	}
	// These hold each row's means and covariance, and then its a and Λ.
	first, second, line := scratch.Matrix(n, classes), scratch.Matrix(n, classes*classes), scratch.Floats(n)
	second.Zero()
	dense.Serial.Gemm(1, h.T(), weights.T(), 0, first)
	eachPair(func(k, l int) {
		dense.RowDots(line, h.T(), product.T())
		for i, explained := range line {
			second.Set(i, k*classes+l, -explained)
			second.Set(i, l*classes+k, -explained)
		}
	})
	bound, share := site.NewSoftmaxBound(classes), scratch.Floats(classes)
	for i, y := range b.Y {
		w, a, lambda := at(b.Weight, i, 1), first.Row(i), dense.ByRow(classes, classes, second.Row(i))
		lambda.AddDiagonal(variance[i])
		bound.Row(int(y), a, second.Row(i), share)
		simd.Scale(a, -w, share)
		a[int(y)] += w
		for k, own := range share {
			reply[sumSpread] += w * own * (lambda.At(k, k) - simd.Dot(lambda.Row(k), share))
			simd.Scale(lambda.Row(k), -w*own, share)
			lambda.Row(k)[k] += w * own
		}
		variance[i] = -w * (1 - simd.Dot(share, share)) / 2
	}
	slopes := scratch.Matrix(m, n)
	dense.Serial.Gemm(1, weights.T(), first.T(), 0, slopes)
	eachPair(func(k, l int) {
		for i := range line {
			if line[i] = second.At(i, k*classes+l); k != l {
				line[i] *= 2
			}
		}
		for i := range m {
			simd.AddMul(slopes.Row(i), product.Row(i), line)
		}
	})
	return slopes
}
