package rows

import (
	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/simd"
)

// Mul sets dst = H·w, on the calling goroutine like the other products of a block.
func Mul(dst []float64, h Matrix, w []float64) {
	if sparse, ok := h.(*Sparse); ok {
		sparse.mul(dst, w)
		return
	}
	dense.Serial.Gemv(1, AsDense(h), w, 0, dst)
}

// AddMulT adds Hᵀ·a to dst.
func AddMulT(dst []float64, h Matrix, a []float64) {
	if x, ok := h.(Dense); ok {
		dense.Serial.Gemv(1, x.T(), a, 1, dst)
		return
	}
	if sparse, ok := h.(*Sparse); ok && sparse.indicators {
		sparse.addToColumns(dst, a)
		return
	}
	for i, scale := range a {
		h.AddRow(dst, i, scale)
	}
}

// AddGram adds Hᵀ·diag(weight)·H to the lower triangle of the row-major matrix g.
func AddGram(g dense.Matrix, h Matrix, weight []float64) {
	if sparse, ok := h.(*Sparse); ok {
		sparse.addGram(g, weight)
		return
	}
	dense.Serial.SyrkWeighted(1, AsDense(h).T(), weight, 1, g)
}

func (h *Sparse) mul(dst, w []float64) {
	if h.indicators {
		h.sumColumns(dst, w)
		return
	}
	for i := range dst {
		index, values := h.Row(i)
		values = values[:len(index)]
		sum := 0.0
		for k, j := range index {
			sum += values[k] * w[j]
		}
		dst[i] = sum
	}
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
