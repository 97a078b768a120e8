package covar

import (
	"math"
	"slices"
	"sync/atomic"

	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/internal/simd"
)

// Groups is the form for group effects: the Cholesky factor has full rows for the fixed effects, and then a triangular
// block for each group. If no row touches two blocks, A is an arrow matrix and this form holds its inverse exactly, in time
// and memory linear in the number of blocks.
//
// An arrow is packed as the d × p columns of A for the p fixed effects (of their own p × p part, the lower triangle),
// followed by the blocks. Packed arrows may be added and scaled like any vectors. The fields are exported for
// encoding/gob; use [NewGroups].
type Groups struct {
	Block   []int32 // each coefficient's block, or −1
	Slot    []int32 // its place in its block, or among the fixed effects
	Fixed   []int32
	Starts  []int // block b holds Members[Starts[b]:Starts[b+1]]
	Members []int32
	Offsets []int // where each block lies in a packed arrow, and then its size
}

// NewGroups returns the form in which coefficient j belongs to block[j], counted from 0, or is a fixed effect if that is negative.
func NewGroups(block []int32) *Groups {
	g := &Groups{Block: slices.Clone(block), Slot: make([]int32, len(block))}
	var members [][]int32
	for j, b := range block {
		list := &g.Fixed
		if b >= 0 {
			members = append(members, make([][]int32, max(0, int(b)+1-len(members)))...)
			list = &members[b]
		}
		g.Slot[j], *list = int32(len(*list)), append(*list, int32(j))
	}
	blocks := newSets()
	g.Offsets = []int{len(block) * len(g.Fixed)}
	for b, list := range members {
		blocks.add(list...)
		g.Offsets = append(g.Offsets, g.Offsets[b]+len(list)*len(list))
	}
	g.Starts, g.Members = blocks.starts, blocks.members
	return g
}

func (*Groups) String() string { return "groups" }

// Size returns the length of a packed arrow.
func (g *Groups) Size() int { return g.Offsets[len(g.Offsets)-1] }

func (g *Groups) columns(arrow []float64) dense.Matrix {
	return dense.ByRow(len(g.Block), len(g.Fixed), arrow)
}

func (g *Groups) block(arrow []float64, b int) dense.Matrix {
	n := g.Starts[b+1] - g.Starts[b]
	return dense.ByRow(n, n, arrow[g.Offsets[b]:])
}

// Index returns where Aᵢⱼ, with i ≥ j, lies in a packed arrow, or −1 if it couples two blocks.
func (g *Groups) Index(i, j int32) int {
	switch b := g.Block[i]; {
	case g.Block[j] < 0:
		return int(i)*len(g.Fixed) + int(g.Slot[j])
	case b < 0:
		return int(j)*len(g.Fixed) + int(g.Slot[i])
	case b == g.Block[j]:
		return g.Offsets[b] + int(g.Slot[i])*(g.Starts[b+1]-g.Starts[b]) + int(g.Slot[j])
	}
	return -1
}

// AddGram adds Hᵀ·diag(weight)·H to a packed arrow.
func (g *Groups) AddGram(arrow []float64, h rows.Matrix, weight []float64) {
	sparse, ok := h.(*rows.Sparse)
	if !ok {
		sparse = rows.Compress(rows.AsDense(h))
	}
	scratch := rows.BorrowScratch()
	defer scratch.Release()
	leading := 0
	for leading < len(g.Block) && g.Block[leading] < 0 {
		leading++
	}
	head, columns := sparse.Head(leading, scratch), g.columns(arrow)
	if head.Cols > 0 {
		dense.Serial.SyrkWeighted(1, head.T(), weight, 1, columns.View(0, 0, head.Cols, head.Cols))
	}
	for n, w := range weight {
		index, values := sparse.Row(n)
		first := values[:head.Cols]
		index, values = index[head.Cols:], values[head.Cols:]
		for k, i := range index {
			scale := w * values[k]
			simd.Axpy(arrow[int(i)*columns.Cols:][:len(first)], scale, first)
			for l, j := range index[:k+1] {
				if at := g.Index(i, j); at >= 0 {
					arrow[at] += scale * values[l]
				}
			}
		}
	}
}

// AddProduct adds alpha·A·x to dst, for a packed arrow A.
func (g *Groups) AddProduct(ops dense.Ops, dst []float64, alpha float64, arrow, x []float64) {
	// The columns hold half of the fixed effects' own part, so they and their transpose cover its diagonal twice.
	columns, fixed := g.columns(arrow), make([]float64, len(g.Fixed))
	for i, j := range g.Fixed {
		fixed[i] = x[j]
	}
	ops.Gemv(alpha, columns, fixed, 1, dst)
	ops.Gemv(alpha, columns.T(), x, 0, fixed)
	for i, j := range g.Fixed {
		dst[j] += fixed[i] - alpha*columns.At(int(j), i)*x[j]
	}
	g.eachBlock(ops, arrow, func(members []int32, block dense.Matrix) {
		for p, i := range members {
			for q, j := range members {
				dst[i] += alpha * block.At(max(p, q), min(p, q)) * x[j]
			}
		}
	})
}

// Pack returns the entries of a member S that lie on the arrow, with those off the diagonal doubled, so that the dot product
// with a packed A is tr(A·S).
func (g *Groups) Pack(ops dense.Ops, s *Structured) []float64 {
	arrow := make([]float64, g.Size())
	if columns := g.columns(arrow); len(g.Fixed) > 0 {
		ops.Gemm(2, s.Panel, gatherRows(s.Panel, g.Fixed).T(), 0, columns)
		for i, j := range g.Fixed {
			columns.Row(int(j))[i] /= 2
			clear(columns.Row(int(j))[i+1:])
		}
	}
	if s.Root != nil {
		g.AddGram(arrow, s.Root, slices.Repeat([]float64{2}, s.Order))
	}
	g.eachBlock(ops, arrow, func(members []int32, block dense.Matrix) {
		for p, i := range members {
			row := block.Row(p)
			for q, j := range members[:p+1] {
				row[q] += 2 * simd.Dot(s.Panel.Row(int(i)), s.Panel.Row(int(j)))
			}
			row[p] = row[p]/2 + s.Independent[i]
		}
	})
	return arrow
}

// Best implements [Form].
func (g *Groups) Best(ops dense.Ops, a Precision, _ Covariance) (Covariance, bool) {
	arrow := make([]float64, g.Size())
	if len(g.Fixed) > 0 {
		g.columns(arrow).CopyFrom(columnsOf(ops, a, g.Fixed))
	}
	a.blocks(ops, sets{g.Starts, g.Members}, func(b int, block dense.Matrix) { g.block(arrow, b).CopyFrom(block) })
	if s, ok := g.Invert(ops, arrow); ok {
		return s, true
	}
	return nil, false
}

// Invert returns the inverse of a packed arrow, whose memory it keeps, or false if that is not positive definite.
//
// With the blocks B = L·Lᵀ, their couplings E to the fixed effects, and those effects' own part F, the inverse is
// B⁻¹ + P·Pᵀ for P = [I; −B⁻¹E]·M⁻ᵀ and M·Mᵀ = F − EᵀB⁻¹E.
func (g *Groups) Invert(ops dense.Ops, arrow []float64) (s *Structured, ok bool) {
	d, p, panel := len(g.Block), len(g.Fixed), g.columns(arrow)
	schur := gatherRows(panel, g.Fixed)
	for _, j := range g.Fixed {
		clear(panel.Row(int(j)))
	}
	var failed atomic.Bool
	g.eachBlock(ops, arrow, func(members []int32, block dense.Matrix) {
		if !invertFactor(block) {
			failed.Store(true)
		}
		for i := len(members) - 1; i >= 0; i-- {
			combineRows(panel, members, block, i, 0, i) // L⁻¹·E
		}
	})
	if ops.Syrk(-1, panel.T(), 1, schur); failed.Load() || !ops.Cholesky(schur) {
		return nil, false
	}
	g.eachBlock(ops, arrow, func(members []int32, block dense.Matrix) {
		for i := range members {
			combineRows(panel, members, block.T(), i, i+1, len(members)) // B⁻¹·E
		}
	})
	for i, j := range g.Fixed {
		panel.Set(int(j), i, -1)
	}
	s = &Structured{Form: g.String(), Order: d}
	if p > 0 {
		ops.SolveRight(panel, dense.Lower(schur).T())
		s.Panel = panel
	}
	s.Determinant = g.keepBlocks(s, arrow) - dense.CholeskyLogDet(schur)
	return s, !ops.Stopped()
}

func (g *Groups) eachBlock(ops dense.Ops, arrow []float64, visit func(members []int32, block dense.Matrix)) {
	ops.Chunks(len(g.Starts)-1, 8+len(g.Fixed), func(lo, hi int) {
		for b := lo; b < hi; b++ {
			visit(g.Members[g.Starts[b]:g.Starts[b+1]], g.block(arrow, b))
		}
	})
}

// invertFactor replaces a block's lower triangle with the inverse of its Cholesky factor.
func invertFactor(block dense.Matrix) bool {
	if block.Rows == 1 {
		pivot := block.Data[0]
		block.Data[0] = 1 / math.Sqrt(pivot)
		return pivot > 0 && block.Data[0] > 0
	}
	ok := dense.Serial.Cholesky(block)
	if ok {
		dense.Serial.InvertLower(block)
	}
	return ok
}

// combineRows replaces the panel's row for member i with a sum of it and those of members [from, to), weighted by row i of t.
func combineRows(panel dense.Matrix, members []int32, t dense.Matrix, i, from, to int) {
	row := panel.Row(int(members[i]))
	simd.Scale(row, t.At(i, i), row)
	for other := from; other < to; other++ {
		simd.Axpy(row, t.At(i, other), panel.Row(int(members[other])))
	}
}

// keepBlocks puts the inverted factors of the blocks into s, and returns log det B⁻¹.
func (g *Groups) keepBlocks(s *Structured, arrow []float64) float64 {
	pivots := make([]float64, 0, len(g.Members))
	root := &rows.Sparse{Cols: s.Order, Starts: make([]int, 1, s.Order+1)}
	s.Independent = make([]float64, s.Order)
	for j, b := range g.Block {
		if b >= 0 {
			block, slot := g.block(arrow, int(b)), int(g.Slot[j])
			pivot := block.At(slot, slot)
			pivots = append(pivots, pivot)
			if slot == 0 {
				s.Independent[j] = pivot * pivot
			} else {
				root.Index = append(root.Index, g.Members[g.Starts[b]:][:slot+1]...)
				root.Values = append(root.Values, block.Row(slot)[:slot+1]...)
			}
		}
		root.Starts = append(root.Starts, len(root.Index))
	}
	if len(root.Index) > 0 {
		s.Root = root
	}
	return 2 * sumOfLogs(pivots)
}
