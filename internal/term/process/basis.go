package process

import (
	"encoding/gob"
	"math"

	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/kernel"
	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/internal/simd"
)

func init() {
	gob.Register(&basis{})
	gob.Register(&momentsPass{})
	gob.Register(&slopesPass{})
}

// sparseJitter is the share by which the diagonal of K_ZZ is raised.
const sparseJitter = 1e-8

// basis turns a sparse GP into a linear model with the prior N(0, I): a row x has the features
// h = L⁻¹·k(Z, x), where L·Lᵀ = K_ZZ, and the variance k(x, x) − ‖h‖² that they leave out.
type basis struct {
	Kernel *kernel.Kernel
	Z      dense.Matrix
	Factor dense.Matrix // L
	Mean   float64
}

func newBasis(ops dense.Ops, h setting) (b *basis, ok bool) {
	m, scratch := h.inducing.Rows, rows.BorrowScratch()
	defer scratch.Release()
	b = &basis{Kernel: h.kernel, Z: h.inducing, Factor: dense.New(m, m), Mean: h.mean}
	h.kernel.Against(b.Z, scratch).Cross(b.Factor, b.Z)
	for i := range m {
		// The floor serves a kernel that vanishes there, as a white one does.
		b.Factor.Set(i, i, max(b.Factor.At(i, i)*(1+sparseJitter), 1e-100))
	}
	return b, ops.Cholesky(b.Factor)
}

// cross returns k(Z, x) and the variances at x, with the kernel prepared for x.
func (b *basis) cross(x dense.Matrix, scratch *rows.Scratch) (p kernel.Panel, cross dense.Matrix, variance []float64) {
	p, cross, variance = b.Kernel.Against(x, scratch), wideMatrix(b.Z.Rows, x.Rows, scratch), scratch.Floats(x.Rows)
	p.Cross(cross, b.Z)
	p.Variances(variance)
	return p, cross, variance
}

// wideMatrix returns a row-major matrix whose rows are an odd number of cache lines apart, so
// that a column does not fall in a few cache sets.
func wideMatrix(n, cols int, scratch *rows.Scratch) dense.Matrix {
	return scratch.Matrix(n, (cols+7)&^7|8).View(0, 0, n, cols)
}

// features returns a row of features for each row of x, and the variances that they leave out.
func (b *basis) features(ops dense.Ops, x dense.Matrix, scratch *rows.Scratch) (h dense.Matrix, extra []float64) {
	_, cross, extra := b.cross(x, scratch)
	ops.SolveLeft(dense.Lower(b.Factor), cross)
	squares := scratch.Floats(x.Rows)
	dense.RowDots(squares, cross.T(), cross.T())
	simd.Sub(extra, extra, squares)
	simd.Clamp(extra, extra, 0, math.Inf(1))
	return cross.T(), extra
}

// Map returns the linear model's rows for those of raw.
func (b *basis) Map(raw *rows.Block, scratch *rows.Scratch) *rows.Block {
	linear := withMean(raw, b.Mean, scratch)
	h, extra := b.features(dense.Serial, rows.AsDense(raw.X), scratch)
	linear.X, linear.Extra = rows.Dense{Matrix: h}, extra
	return linear
}
