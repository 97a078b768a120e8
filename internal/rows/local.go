package rows

import (
	"context"
	"sync"

	"github.com/vgauss/vgauss/internal/memory"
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

// Map returns the source whose every block is edited when it is needed.
func (l *Local) Map(edit func(b *Block, scratch *Scratch) *Block) *Local {
	return NewLazy(l.n, l.d, func(from, to int, scratch *Scratch) *Block { return edit(l.build(from, to, scratch), scratch) })
}

// Dims implements [Source].
func (l *Local) Dims() (n, d int) { return l.n, l.d }

// Whole returns all rows in their order, building them if the source is lazy.
func (l *Local) Whole() *Block {
	if l.whole != nil {
		return l.whole
	}
	return l.build(0, l.n, new(Scratch))
}

// Held returns all rows, or nil if the source is lazy.
func (l *Local) Held() *Block { return l.whole }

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
	blocks := l.blocks()
	stripes := min(blocks, max(16, blocks/32), 256)
	sum := orderedSum{total: memory.Zeros(pass.Size()), waiting: make([][]float64, stripes), scratch: BorrowScratch()}
	defer sum.scratch.Release()
	parallel.For(parallel.Threads(ctx), stripes, func(_, i int) {
		reply := sum.take()
		clear(reply)
		l.visit(ctx, i*blocks/stripes, (i+1)*blocks/stripes, func(_ int, b *Block, s *Scratch) { pass.Add(reply, b, s) })
		sum.give(i, reply)
	})
	return sum.total, ctx.Err()
}

// orderedSum adds numbered replies in their order, each as soon as it can, and reuses their
// memory: there are seldom more of them than threads.
type orderedSum struct {
	mu             sync.Mutex
	total          []float64
	waiting, spare [][]float64
	next           int
	scratch        *Scratch
}

func (s *orderedSum) take() []float64 {
	const padding = 16 // keeps two threads' replies out of one cache line
	s.mu.Lock()
	defer s.mu.Unlock()
	if last := len(s.spare) - 1; last >= 0 {
		reply := s.spare[last]
		s.spare = s.spare[:last]
		return reply
	}
	return s.scratch.Floats(len(s.total) + padding)[:len(s.total)]
}

func (s *orderedSum) give(i int, reply []float64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for s.waiting[i] = reply; s.next < len(s.waiting) && s.waiting[s.next] != nil; s.next++ {
		simd.Add(s.total, s.total, s.waiting[s.next])
		s.spare = append(s.spare, s.waiting[s.next])
	}
}
