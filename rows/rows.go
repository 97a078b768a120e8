// Package rows holds the projections hₙ on which sites act, for packages infer and sensing: either as a [Matrix] of
// entries, or as an [Operator] that is known by its products.
package rows

import (
	"gonum.org/v1/gonum/mat"

	"github.com/vgauss/vgauss/internal/rows"
)

// Matrix is a matrix H whose rows are the projections hₙᵀ.
type Matrix interface {
	// Dims returns the number of rows and of coefficients.
	Dims() (n, d int)
	// AddRow adds scale·hᵢ to dst.
	AddRow(dst []float64, i int, scale float64)
}

// FromGonum views the rows of a, which it does not copy if a is a mat.Dense.
func FromGonum(a mat.Matrix) Matrix { return rows.FromGonum(a) }

// Sparse holds compressed rows: row i has Values[k] in column Index[k], for k in [Starts[i], Starts[i+1]), with
// rising indices.
type Sparse struct {
	Cols   int
	Starts []int
	Index  []int32
	Values []float64
}

// Dims implements [Matrix].
func (h *Sparse) Dims() (n, d int) { return (*rows.Sparse)(h).Dims() }

// AddRow implements [Matrix].
func (h *Sparse) AddRow(dst []float64, i int, scale float64) { (*rows.Sparse)(h).AddRow(dst, i, scale) }

// Block is a run of observations. Row n has the latent value f = hₙᵀw + Offset[n], with Extra[n] added to its
// variance. A nil Y, Offset or Extra means zeros; a nil Weight or Trials means ones.
type Block struct {
	X                                Matrix
	Y, Weight, Offset, Trials, Extra []float64
}

// Source is a set of observations.
type Source interface {
	// Whole returns all of them.
	Whole() *Block
}

// Local is the [Source] of one block.
type Local struct{ whole *Block }

// NewLocal returns the source of the rows in b.
func NewLocal(b *Block) *Local { return &Local{b} }

// Whole implements [Source].
func (l *Local) Whole() *Block { return l.whole }
