package sparse

import (
	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/rows"
)

// Rows is a block of rows with the place of each of their products in a plane. It lives in a scratch.
type Rows struct {
	pattern *Pattern
	border  dense.Matrix // each row's entries in the border

	// The other entries that are not zero, and the pairs among each row's.
	row, column, pairRow, pairAt []int32
	value, product               []float64

	outside []int32 // the rows that have a pair off the pattern, with repeats
}

// Locate finds the entries of h in the pattern.
func (p *Pattern) Locate(h *rows.Sparse, scratch *rows.Scratch) Rows {
	n, _ := h.Dims()
	r := Rows{pattern: p, border: scratch.Matrix(n, len(p.Border))}
	clear(r.border.Data[:n*r.border.Cols])
	most := h.Starts[n] - h.Starts[0]
	row, column, value := scratch.Index(most), scratch.Index(most), scratch.Floats(most)
	border, width, count, pairs := r.border.Data, len(p.Border), 0, 0
	for i := range n {
		first := count
		for k := h.Starts[i]; k < h.Starts[i+1]; k++ {
			j, v := h.Index[k], h.Values[k]
			if slot := p.Slot[j]; slot >= 0 {
				border[i*width+int(slot)] = v
			} else if v != 0 {
				row[count], column[count], value[count] = int32(i), j, v
				pairs += count - first
				count++
			}
		}
	}
	r.row, r.column, r.value = row[:count], column[:count], value[:count]
	r.pairRow, r.pairAt, r.product, r.outside = scratch.Index(pairs)[:0], scratch.Index(pairs)[:0], scratch.Floats(pairs)[:0], scratch.Index(pairs)[:0]
	for k := 0; k < count && pairs > 0; k++ {
		for l := k - 1; l >= 0 && row[l] == row[k]; l-- {
			at := p.pair(column[k], column[l])
			if at < 0 {
				r.outside = append(r.outside, row[k])
				continue
			}
			r.pairRow, r.pairAt, r.product = append(r.pairRow, row[k]), append(r.pairAt, int32(at-p.pairsAt())), append(r.product, value[k]*value[l])
		}
	}
	return r
}

// AddGram adds Hᵀ·diag(weight)·H to a plane.
func (r *Rows) AddGram(plane, weight []float64, scratch *rows.Scratch) {
	p, width := r.pattern, r.border.Cols
	if width > 0 {
		own := scratch.Matrix(width, width)
		dense.Serial.SyrkWeighted(1, r.border.T(), weight, 0, own)
		for slot, j := range p.Border {
			axpy(plane[int(j)*width:][:slot+1], 1, own.Row(slot))
		}
	}
	diagonal, pairs, border := plane[p.diagonalAt():], plane[p.pairsAt():], r.border.Data
	for k, j := range r.column {
		i := int(r.row[k])
		scale := weight[i] * r.value[k]
		diagonal[j] += scale * r.value[k]
		axpy(plane[int(j)*width:][:width], scale, border[i*width:])
	}
	for k, at := range r.pairAt {
		pairs[at] += weight[r.pairRow[k]] * r.product[k]
	}
}

// Quadratics is the transpose of AddGram: it sets dst[i] to the sum of row i's products with a plane. Given a plane of
// [Inverse.Moments] that is the variance of an output, or twice the covariance of two.
func (r *Rows) Quadratics(dst, plane []float64, scratch *rows.Scratch) {
	p, width := r.pattern, r.border.Cols
	clear(dst)
	if width > 0 {
		own, byColumn, product := scratch.Matrix(width, width), scratch.Matrix(width, len(dst)), scratch.Matrix(width, len(dst))
		for slot, j := range p.Border {
			copy(own.Row(slot), plane[int(j)*width:])
		}
		byColumn.CopyFrom(r.border.T())
		dense.Serial.GemmLeft(1, dense.Lower(own), byColumn, 0, product)
		dense.RowDots(dst, product.T(), byColumn.T())
	}
	diagonal, pairs, border := plane[p.diagonalAt():], plane[p.pairsAt():], r.border.Data
	for k, j := range r.column {
		i := int(r.row[k])
		dst[i] += r.value[k] * (diagonal[j]*r.value[k] + dot(plane[int(j)*width:][:width], border[i*width:]))
	}
	for k, at := range r.pairAt {
		dst[r.pairRow[k]] += pairs[at] * r.product[k]
	}
}

// Pairs appends those that the rows of h have among the columns whose slot is negative.
func Pairs(pairs []Pair, h *rows.Sparse, slot []int32) []Pair {
	n, _ := h.Dims()
	var inner []int32
	for i := range n {
		inner = inner[:0]
		index, values := h.Row(i)
		for k, j := range index {
			if slot[j] < 0 && values[k] != 0 {
				for _, earlier := range inner {
					pairs = append(pairs, Pair{j, earlier})
				}
				inner = append(inner, j)
			}
		}
	}
	return pairs
}
