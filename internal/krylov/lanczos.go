package krylov

import (
	"math"
	"math/rand/v2"

	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/simd"
)

// Ritz holds the eigenpairs of a matrix restricted to a Krylov space. Those at both ends converge first.
type Ritz struct {
	Values []float64 // ascending
	// Shares are the weights of Gauss quadrature: Σ Shares·f(Values) estimates the mean of f over the whole spectrum.
	Shares []float64

	basis, rotation dense.Matrix
}

// Lanczos makes steps ≤ d products with a symmetric matrix of order d, from a start of random signs. It keeps the basis
// orthogonal in full, and carries on from a fresh start when the space closes, so d steps give every eigenpair. It reports
// false if a product is not finite.
func Lanczos(ops dense.Ops, apply func(dst, x []float64), d, steps int, random *rand.Rand) (Ritz, bool) {
	basis, tridiagonal := dense.New(steps, d), dense.New(steps, steps)
	image, overlap := make([]float64, d), make([]float64, steps)
	for j := range image {
		image[j] = float64(2*random.IntN(2) - 1)
	}
	length := math.Sqrt(float64(d))
	for i := 0; i < steps && !ops.Stopped(); i++ {
		simd.Scale(basis.Row(i), 1/length, image)
		apply(image, basis.Row(i))
		tridiagonal.Set(i, i, simd.Dot(image, basis.Row(i)))
		if i+1 == steps {
			break
		}
		known, before := basis.View(0, 0, i+1, d), math.Sqrt(simd.Dot(image, image))
		if length = orthogonalize(ops, image, known, overlap[:i+1]); length > 1e-10*before {
			tridiagonal.Set(i+1, i, length)
			continue
		}
		for j := range image {
			image[j] = random.NormFloat64()
		}
		length = orthogonalize(ops, image, known, overlap[:i+1])
	}
	values, rotation, ok := dense.SymmetricEigen(tridiagonal)
	if !ok {
		return Ritz{}, false
	}
	shares := make([]float64, steps)
	for i := range shares {
		shares[i] = rotation.At(0, i) * rotation.At(0, i)
	}
	return Ritz{Values: values, Shares: shares, basis: basis, rotation: rotation}, true
}

// orthogonalize removes from v its parts along the orthonormal rows of known, and returns the length left. Twice is
// enough to reach rounding.
func orthogonalize(ops dense.Ops, v []float64, known dense.Matrix, overlap []float64) float64 {
	for range 2 {
		ops.Gemv(1, known, v, 0, overlap)
		ops.Gemv(-1, known.T(), overlap, 1, v)
	}
	return math.Sqrt(simd.Dot(v, v))
}

// Vectors returns the unit eigenvectors of Values[from:to] as the columns of a row-major matrix.
func (r Ritz) Vectors(ops dense.Ops, from, to int) dense.Matrix {
	vectors := dense.New(r.basis.Cols, to-from)
	ops.Gemm(1, r.basis.T(), r.rotation.View(0, from, r.basis.Rows, to-from), 0, vectors)
	return vectors
}
