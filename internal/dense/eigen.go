package dense

import (
	"math"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/lapack"
	"gonum.org/v1/gonum/lapack/gonum"
)

// SymmetricEigen returns the eigenvalues, ascending, of the symmetric matrix held in the lower triangle of a, and
// a matrix whose columns are the eigenvectors. It reports false if a is not finite or the iteration fails.
func SymmetricEigen(a Matrix) (values []float64, vectors Matrix, ok bool) {
	n := a.Rows
	a.mustBe(n, n)
	step := oddLines(n)
	vectors = Matrix{Rows: n, Cols: n, RowStep: step, ColStep: 1, Data: make([]float64, n*step)}
	for i := range n {
		for j := range i + 1 {
			v := a.Data[i*a.RowStep+j*a.ColStep]
			if math.IsNaN(v - v) {
				return nil, Matrix{}, false
			}
			vectors.Data[j*step+i] = v
		}
	}
	values = make([]float64, n)
	work := make([]float64, 66*n+1)
	ok = gonum.Implementation{}.Dsyev(lapack.EVCompute, blas.Upper, n, vectors.Data, step, values, work, len(work))
	return values, vectors, ok
}
