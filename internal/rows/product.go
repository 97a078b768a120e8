package rows

import (
	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/simd"
)

// Mul sets dst = H·w, on the calling goroutine like the other products of a block.
func Mul(dst []float64, h Matrix, w []float64) {
	if sparse, ok := h.(*Sparse); ok {
		sparse.kernels().Dots(dst, w)
		return
	}
	dense.Serial.Gemv(1, AsDense(h), w, 0, dst)
}

// AddMulT adds Hᵀ·a to dst.
func AddMulT(dst []float64, h Matrix, a []float64) {
	if sparse, ok := h.(*Sparse); ok {
		sparse.kernels().AddTo(dst, a)
		return
	}
	dense.Serial.Gemv(1, AsDense(h).T(), a, 1, dst)
}

// AddGram adds Hᵀ·diag(weight)·H to the lower triangle of the row-major matrix g.
func AddGram(g dense.Matrix, h Matrix, weight []float64) {
	if sparse, ok := h.(*Sparse); ok {
		sparse.kernels().AddOuters(g.Data, g.RowStep, g.Rows, weight)
		return
	}
	dense.Serial.SyrkWeighted(1, AsDense(h).T(), weight, 1, g)
}

// Quadratic sets dst[i] = hᵢᵀ·S·hᵢ, for the symmetric S held in a row-major lower triangle.
func (h *Sparse) Quadratic(dst []float64, s dense.Matrix) {
	h.kernels().Quadratics(dst, s.Data, s.RowStep, s.Rows)
}

func (h *Sparse) kernels() *simd.SparseRows {
	return &simd.SparseRows{Starts: h.Starts, Index: h.Index, Values: h.Values}
}

// Shift turns the marginals of hₙᵀw into those of the latent values, by adding Offset and Extra.
func (b *Block) Shift(mean, variance []float64) {
	if b.Offset != nil {
		simd.Add(mean, mean, b.Offset)
	}
	if b.Extra != nil {
		simd.Add(variance, variance, b.Extra)
	}
}

// Head returns the leading columns, up to most, in which every row has an entry. Numeric inputs
// beside a factor make such columns, and their products are far quicker as a dense matrix.
func (h *Sparse) Head(most int, scratch *Scratch) dense.Matrix {
	n, _ := h.Dims()
	for i := 0; i < n && most > 0; i++ {
		index, _ := h.Row(i)
		for most = min(most, len(index)); most > 0 && int(index[most-1]) >= most; {
			most--
		}
	}
	head := scratch.Matrix(n, most)
	for i := 0; i < n && most > 0; i++ {
		copy(head.Data[i*most:][:most], h.Values[h.Starts[i]:])
	}
	return head
}
