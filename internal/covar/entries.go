package covar

import (
	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/internal/simd"
)

// batchFloats bounds the entries of an implicit precision that are held at once.
const batchFloats = 1 << 21

// blocks works through the sets in batches. Within one, each entry of A is computed once, however many sets hold it.
func (a *Implicit) blocks(ops dense.Ops, sets sets, visit func(i int, block dense.Matrix)) {
	b := &batch{sets: sets, holders: make([][]place, a.Dim())}
	readers := make([]*entryReader, ops.Threads())
	for b.next() && !ops.Stopped() {
		ops.For(len(b.involved), blockCost*len(b.data), func(worker, i int) {
			if readers[worker] == nil {
				readers[worker] = newEntryReader(a)
			}
			b.fill(b.involved[i], readers[worker])
		})
		ops.For(b.to-b.from, blockCost*(sets.starts[b.to]-sets.starts[b.from]), func(_, i int) { visit(b.from+i, b.block(b.from+i)) })
	}
}

// batch holds the blocks of sets [from, to).
type batch struct {
	sets     sets
	from, to int
	offsets  []int // of each block in data
	data     []float64
	involved []int32   // the coefficients in these sets
	holders  [][]place // for each coefficient, where it stands in them
}

type place struct{ set, position int32 }

func (b *batch) next() bool {
	for _, j := range b.involved {
		b.holders[j] = nil
	}
	b.from, b.offsets, b.involved = b.to, b.offsets[:0], b.involved[:0]
	size := 0
	for ; b.to < b.sets.len() && size < batchFloats; b.to++ {
		set := b.sets.at(b.to)
		b.offsets = append(b.offsets, size)
		size += len(set) * len(set)
		for position, j := range set {
			if b.holders[j] == nil {
				b.involved = append(b.involved, j)
			}
			b.holders[j] = append(b.holders[j], place{int32(b.to), int32(position)})
		}
	}
	b.data = grow(&b.data, size)
	return b.to > b.from
}

func (b *batch) block(i int) dense.Matrix {
	n := len(b.sets.at(i))
	return dense.ByRow(n, n, b.data[b.offsets[i-b.from]:])
}

// fill writes the entries that pair coefficient j with one whose column is shorter, and so cheaper to run through.
func (b *batch) fill(j int32, reader *entryReader) {
	reader.open(j)
	defer reader.close()
	for _, holder := range b.holders[j] {
		block, p := b.block(int(holder.set)), int(holder.position)
		for q, other := range b.sets.at(int(holder.set)) {
			if longer := reader.lengths[j] - reader.lengths[other]; longer > 0 || longer == 0 && other <= j {
				block.Set(max(p, q), min(p, q), reader.entry(other))
			}
		}
	}
}

// entryReader reads one column of an implicit precision at a time.
type entryReader struct {
	a       *Implicit
	columns []rows.Matrix
	lengths []int       // the non-zeros of each sparse column
	spread  [][]float64 // λ times the open column of each term
	current int32
	known   []int32 // 1 + the open column when cached was written
	cached  []float64
}

func newEntryReader(a *Implicit) *entryReader {
	d := a.Dim()
	r := &entryReader{a: a, lengths: make([]int, d), known: make([]int32, d), cached: make([]float64, d)}
	for _, t := range a.terms {
		columns := t.H.(rows.Explicit).Columns()
		r.columns, r.spread = append(r.columns, columns), append(r.spread, make([]float64, len(t.Lambda)))
		if sparse, ok := columns.(*rows.Sparse); ok {
			for j := range d {
				r.lengths[j] += sparse.Starts[j+1] - sparse.Starts[j]
			}
		}
	}
	return r
}

func (r *entryReader) open(j int32) {
	r.current, r.known[j], r.cached[j] = j, j+1, r.a.diagonal[j]
	for t, columns := range r.columns {
		lambda := r.a.terms[t].Lambda
		if sparse, ok := columns.(*rows.Sparse); ok {
			index, values := sparse.Row(int(j))
			for k, i := range index {
				r.spread[t][i] = lambda[i] * values[k]
			}
		} else {
			simd.Mul(r.spread[t], lambda, rows.AsDense(columns).Row(int(j)))
		}
	}
}

func (r *entryReader) close() {
	for t, columns := range r.columns {
		if sparse, ok := columns.(*rows.Sparse); ok {
			index, _ := sparse.Row(int(r.current))
			for _, i := range index {
				r.spread[t][i] = 0
			}
		}
	}
}

func (r *entryReader) entry(other int32) float64 {
	if r.known[other] == r.current+1 {
		return r.cached[other]
	}
	sum := 0.0
	for t, columns := range r.columns {
		if sparse, ok := columns.(*rows.Sparse); ok {
			index, values := sparse.Row(int(other))
			for k, i := range index {
				sum += values[k] * r.spread[t][i]
			}
		} else {
			sum += simd.Dot(r.spread[t], rows.AsDense(columns).Row(int(other)))
		}
	}
	r.known[other], r.cached[other] = r.current+1, sum
	return sum
}

// eachColumn visits, from many goroutines, every column of A: the rows that may be non-zero off the diagonal, and an
// array of the column's entries that is valid at those.
func eachColumn(ops dense.Ops, a Precision, visit func(j int, index []int32, column []float64)) {
	if implicit, ok := a.(*Implicit); ok && implicit.isSparse() {
		implicit.eachSparseColumn(ops, visit)
		return
	}
	d := a.Dim()
	all := count(d)
	for first := 0; first < d && !ops.Stopped(); first += strip {
		columns := columnsOf(ops, a, all[first:min(d, first+strip)]).T().Clone()
		ops.For(columns.Rows, 32*d*columns.Rows, func(_, i int) { visit(first+i, all, columns.Row(i)) })
	}
}

// columnsOf returns the given columns of A.
func columnsOf(ops dense.Ops, a Precision, which []int32) dense.Matrix {
	columns := dense.New(a.Dim(), len(which))
	a.Mul(ops, columns, unitColumns(a.Dim(), len(which), which))
	return columns
}

// unitColumns returns a d × width matrix whose first columns are the given ones of the identity.
func unitColumns(d, width int, which []int32) dense.Matrix {
	units := dense.New(d, width)
	for i, j := range which {
		units.Set(int(j), i, 1)
	}
	return units
}

// count returns 0, 1, …, n−1.
func count(n int) []int32 {
	all := make([]int32, n)
	for i := range all {
		all[i] = int32(i)
	}
	return all
}

func (a *Implicit) isSparse() bool {
	for _, t := range a.terms {
		explicit, ok := t.H.(rows.Explicit)
		if !ok {
			return false
		}
		if _, ok := explicit.Entries().(*rows.Sparse); !ok {
			return false
		}
	}
	return true
}

func (a *Implicit) eachSparseColumn(ops dense.Ops, visit func(j int, index []int32, column []float64)) {
	d := a.Dim()
	sums := make([]sparseSum, ops.Threads())
	ops.For(d, blockCost*d, func(worker, j int) {
		sum := &sums[worker]
		sum.reset(d)
		for _, t := range a.terms {
			h := t.H.(rows.Explicit)
			index, values := h.Columns().(*rows.Sparse).Row(j)
			for k, i := range index {
				sum.addRow(h.Entries().(*rows.Sparse), int(i), t.Lambda[i]*values[k])
			}
		}
		visit(j, sum.index, sum.values)
	})
}

// sparseSum adds up sparse vectors in time proportional to their non-zeros.
type sparseSum struct {
	index  []int32
	values []float64
	listed []bool
}

func (s *sparseSum) reset(d int) {
	if s.values == nil {
		s.values, s.listed = make([]float64, d), make([]bool, d)
	}
	for _, j := range s.index {
		s.values[j], s.listed[j] = 0, false
	}
	s.index = s.index[:0]
}

func (s *sparseSum) addRow(h *rows.Sparse, i int, scale float64) {
	index, values := h.Row(i)
	for k, j := range index {
		s.values[j] += scale * values[k]
		if !s.listed[j] {
			s.index, s.listed[j] = append(s.index, j), true
		}
	}
}
