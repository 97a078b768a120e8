package rows

import (
	"slices"

	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/simd"
)

// Block is a run of observations. Row n has the latent value f = hₙᵀw + Offset[n], with Extra[n]
// added to its variance. A nil Y, Offset or Extra means zeros; a nil Weight or Trials means ones.
type Block struct {
	X                                Matrix
	Y, Weight, Offset, Trials, Extra []float64
	Weighting                        Weighting

	// Limit, Entry and Stratum are those of a censored target, as in package site's Batch.
	Limit, Entry, Stratum []float64
}

// Seen reports whether the target of row i is not censored.
func (b *Block) Seen(i int) bool { return b.Limit == nil || b.Limit[i] == b.Y[i] }

// Weighting says what a weight means. A fit treats every kind as a power of the row's likelihood.
type Weighting uint8

// The kinds of weight.
const (
	Repeats    Weighting = iota // so many copies of the row
	Precisions                  // one observation, whose noise variance is divided by it
	Sampled                     // one observation, which stands for so many
)

// Len returns the number of rows.
func (b *Block) Len() int {
	n, _ := b.X.Dims()
	return n
}

// FillWeights sets dst to each row's weight, which is 1 if the block has none, and returns it.
func (b *Block) FillWeights(dst []float64) []float64 {
	simd.Fill(dst, 1)
	copy(dst, b.Weight)
	return dst
}

func (b *Block) vectors() [8]*[]float64 {
	return [...]*[]float64{&b.Y, &b.Weight, &b.Offset, &b.Trials, &b.Extra, &b.Limit, &b.Entry, &b.Stratum}
}

// Slice views rows [from, to).
func (b *Block) Slice(from, to int) *Block {
	part := *b
	part.X = b.X.Slice(from, to)
	for _, v := range part.vectors() {
		if *v != nil {
			*v = (*v)[from:to]
		}
	}
	return &part
}

// Targets returns all but the columns of the rows, in the given order unless that is nil, with each so many times in turn.
func (b *Block) Targets(order []int, copies int) *Block {
	part := *b
	part.X = Dense{dense.Matrix{Rows: b.Len() * copies}}
	for _, v := range part.vectors() {
		if *v == nil {
			continue
		}
		repeated := make([]float64, b.Len()*copies)
		for i := range b.Len() {
			from := i
			if order != nil {
				from = order[i]
			}
			simd.Fill(repeated[i*copies:][:copies], (*v)[from])
		}
		*v = repeated
	}
	return &part
}

// append copies src to the end of b, whose rows are sparse if those of src are, and otherwise row-major.
func (b *Block) append(src *Block) {
	n, d := src.X.Dims()
	if sparse, ok := src.X.(*Sparse); ok {
		if b.X == nil {
			b.X = &Sparse{Cols: d, Starts: []int{0}}
		}
		h, from, to := b.X.(*Sparse), sparse.Starts[0], sparse.Starts[n]
		for _, end := range sparse.Starts[1:] {
			h.Starts = append(h.Starts, len(h.Index)+end-from)
		}
		h.Index, h.Values = append(h.Index, sparse.Index[from:to]...), append(h.Values, sparse.Values[from:to]...)
	} else {
		h, _ := b.X.(Dense)
		both := dense.ByRow(h.Rows+n, d, slices.Grow(h.Data, n*d)[:(h.Rows+n)*d])
		both.View(h.Rows, 0, n, d).CopyFrom(AsDense(src.X))
		b.X = Dense{both}
	}
	from := src.vectors()
	b.Weighting = src.Weighting
	for k, v := range b.vectors() {
		*v = append(*v, *from[k]...)
	}
}

// Concat copies blocks of the same kind into one.
func Concat(blocks ...*Block) *Block {
	all := new(Block)
	for _, b := range blocks {
		if b.Len() > 0 {
			all.append(b)
		}
	}
	return all
}
