package linear

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/vgauss/vgauss/internal/simd"
)

// rule is a weighted set of points.
type rule struct{ points, weights []float64 }

func (r rule) mapped(f func(float64) float64) rule {
	points := make([]float64, len(r.points))
	for i, x := range r.points {
		points[i] = f(x)
	}
	return rule{points, r.weights}
}

// gauss returns at most n points, with weights that add up to 1, that have the first 2n − 1 moments
// of r. They are the eigenvalues of the Lanczos matrix of diag(points) (Golub and Welsch).
func (r rule) gauss(n int) rule {
	n = min(n, len(r.points))
	jacobi, width := mat.NewSymDense(n, nil), slices.Max(r.points)-slices.Min(r.points)
	var basis [][]float64
	next := make([]float64, len(r.points))
	simd.Sqrt(next, r.weights)
	for j := range n {
		length := floats.Norm(next, 2)
		if j > 0 && length <= 1e-6*width {
			break
		}
		q := floats.ScaleTo(make([]float64, len(next)), 1/length, next)
		simd.Mul(next, r.points, q)
		jacobi.SetSym(j, j, simd.Dot(q, next))
		if j > 0 {
			jacobi.SetSym(j-1, j, length)
		}
		basis = append(basis, q)
		for _, earlier := range basis {
			simd.Axpy(next, -simd.Dot(earlier, next), earlier)
		}
	}
	var (
		eigen   mat.EigenSym
		vectors mat.Dense
	)
	eigen.Factorize(jacobi.SliceSym(0, len(basis)), true)
	eigen.VectorsTo(&vectors)
	short := rule{points: eigen.Values(nil)}
	for _, component := range vectors.RawRowView(0) {
		short.weights = append(short.weights, math.Max(component*component, math.SmallestNonzeroFloat64))
	}
	return short
}
