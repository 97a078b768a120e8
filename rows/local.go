package rows

import (
	"context"

	"github.com/vgauss/vgauss/internal/parallel"
	"github.com/vgauss/vgauss/internal/simd"
)

// BlockRows is the number of rows in every block but the last.
const BlockRows = 512

// Builder makes rows [from, to) of a source, in memory taken from scratch. It is called from
// many goroutines.
type Builder func(from, to int, scratch *Scratch) *Block

// Local is a [Source] in this process.
type Local struct {
	n, d  int
	whole *Block
	build Builder
}

// NewLocal returns the source of the rows in b.
func NewLocal(b *Block) *Local {
	n, d := b.X.Dims()
	return &Local{n: n, d: d, whole: b, build: func(from, to int, _ *Scratch) *Block { return b.Slice(from, to) }}
}

// NewLazy returns a source of n × d rows that are made when needed and never held all at once.
func NewLazy(n, d int, build Builder) *Local { return &Local{n: n, d: d, build: build} }

// Dims implements [Source].
func (l *Local) Dims() (n, d int) { return l.n, l.d }

// Whole returns all rows in their order, building them if the source is lazy.
func (l *Local) Whole() *Block {
	if l.whole != nil {
		return l.whole
	}
	return l.build(0, l.n, new(Scratch))
}

func (l *Local) blocks() int { return (l.n + BlockRows - 1) / BlockRows }

// visit calls use on blocks [from, to) in order, until the context ends.
func (l *Local) visit(ctx context.Context, from, to int, use func(first int, b *Block, scratch *Scratch)) {
	scratch := BorrowScratch()
	defer scratch.Release()
	for i := from; i < to && ctx.Err() == nil; i++ {
		first := i * BlockRows
		use(first, l.build(first, min(first+BlockRows, l.n), scratch), scratch)
		scratch.Reset()
	}
}

// Each calls use on every block, from many goroutines; first is the number of rows before it.
func (l *Local) Each(ctx context.Context, use func(first int, b *Block, scratch *Scratch)) error {
	parallel.For(parallel.Threads(ctx), l.blocks(), func(_, i int) { l.visit(ctx, i, i+1, use) })
	return ctx.Err()
}

// Sum implements [Source]. The blocks are cut into stripes by their number alone; each stripe is
// summed in order, and then the stripes are.
func (l *Local) Sum(ctx context.Context, pass Pass) ([]float64, error) {
	const waveFloats = 1 << 20 // bounds the stripes' replies held at once
	const linePad = 16         // keeps two threads' replies out of one cache line
	size, blocks, threads := pass.Size(), l.blocks(), parallel.Threads(ctx)
	stripes := min(blocks, max(16, blocks/32), 256)
	wave := min(stripes, max(threads, waveFloats/max(size, 1)))

	scratch := BorrowScratch()
	defer scratch.Release()
	replies, total := scratch.Matrix(wave, size+linePad).View(0, 0, wave, size), make([]float64, size)
	for done := 0; done < stripes; done += wave {
		count := min(wave, stripes-done)
		parallel.For(threads, count, func(_, i int) {
			clear(replies.Row(i))
			l.visit(ctx, (done+i)*blocks/stripes, (done+i+1)*blocks/stripes, func(_ int, b *Block, s *Scratch) {
				pass.Add(replies.Row(i), b, s)
			})
		})
		for i := range count {
			simd.Add(total, total, replies.Row(i))
		}
	}
	return total, ctx.Err()
}
