package solve

import (
	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/internal/simd"
)

// root is a square root R of the inverse of a packed matrix, for one goroutine.
type root interface {
	// Set reports false if the matrix is not positive definite.
	Set(ops dense.Ops, packed []float64) bool
	// Colour sets dst = R·z, and Whiten sets dst = Rᵀ·v.
	Colour(dst, z []float64)
	Whiten(dst, v []float64)
	// LogDet is that of R·Rᵀ.
	LogDet() float64
	// AddMoments adds the diagonal of R·Rᵀ, and its rows for the coefficients that are [corrector.matchedWhole].
	AddMoments(ops dense.Ops, variance []float64, cross dense.Matrix)
}

// sharedRoot is a root that no longer changes. It takes several vectors, a row each, and is safe for concurrent use.
type sharedRoot interface {
	ColourRows(ops dense.Ops, dst, z dense.Matrix, scratch *rows.Scratch)
	WhitenRows(ops dense.Ops, dst, v dense.Matrix, scratch *rows.Scratch)
}

func share(r root) sharedRoot {
	if r, isDense := r.(denseRoot); isDense {
		return packedRoot{dense.Pack(r.Matrix), dense.Pack(r.T())}
	}
	return r.(sharedRoot)
}

// denseRoot holds Rᵀ, which is lower triangular.
type denseRoot struct{ dense.Matrix }

func (r denseRoot) Set(ops dense.Ops, packed []float64) bool {
	copy(r.Data, packed)
	if !ops.Cholesky(r.Matrix) {
		return false
	}
	ops.InvertLower(r.Matrix)
	r.ZeroUpper()
	return true
}

func (r denseRoot) Colour(dst, z []float64) { dense.Serial.Gemv(1, r.T(), z, 0, dst) }
func (r denseRoot) Whiten(dst, v []float64) { dense.Serial.Gemv(1, r.Matrix, v, 0, dst) }
func (r denseRoot) LogDet() float64         { return dense.CholeskyLogDet(r.Matrix) }

func (r denseRoot) AddMoments(ops dense.Ops, variance []float64, cross dense.Matrix) {
	for i := range r.Rows {
		simd.AddMul(variance[:i+1], r.Row(i), r.Row(i))
	}
	ops.GemmRight(1, r.T(), dense.Lower(r.Matrix), 1, cross)
}

type packedRoot struct{ colour, whiten *dense.Packed }

func (r packedRoot) ColourRows(ops dense.Ops, dst, z dense.Matrix, _ *rows.Scratch) {
	ops.MulPacked(dst, z, r.colour)
}

func (r packedRoot) WhitenRows(ops dense.Ops, dst, v dense.Matrix, _ *rows.Scratch) {
	ops.MulPacked(dst, v, r.whiten)
}
