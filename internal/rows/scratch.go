package rows

import (
	"sync"

	"github.com/vgauss/vgauss/internal/dense"
)

// Scratch is one goroutine's working memory for one block. What is taken from it holds arbitrary
// numbers and is valid until Reset. The zero value is ready to use.
type Scratch struct {
	floats arena[float64]
	ints   arena[int]
	index  arena[int32]
}

var scratchPool = sync.Pool{New: func() any { return new(Scratch) }}

// BorrowScratch returns an empty scratch from a shared pool, to be given back with Release.
func BorrowScratch() *Scratch { return scratchPool.Get().(*Scratch) }

// Release gives a borrowed scratch back.
func (s *Scratch) Release() {
	s.Reset()
	scratchPool.Put(s)
}

// Reset takes back everything handed out.
func (s *Scratch) Reset() {
	s.floats.used, s.ints.used, s.index.used = 0, 0, 0
}

// Floats returns n numbers.
func (s *Scratch) Floats(n int) []float64 { return s.floats.take(n) }

// Ints returns n integers.
func (s *Scratch) Ints(n int) []int { return s.ints.take(n) }

// Index returns n column indices.
func (s *Scratch) Index(n int) []int32 { return s.index.take(n) }

// Matrix returns a row-major matrix; transpose it for the other layout.
func (s *Scratch) Matrix(rows, cols int) dense.Matrix {
	return dense.ByRow(rows, cols, s.Floats(rows*cols))
}

// arena hands out pieces of one buffer. When that runs out, a larger one takes its place, and the
// pieces already taken keep the old one alive.
type arena[T any] struct {
	buffer []T
	used   int
}

func (a *arena[T]) take(n int) []T {
	from := a.used
	a.used += (n + 7) &^ 7 // keeps every piece on the buffer's cache-line alignment
	if a.used > len(a.buffer) {
		a.buffer = make([]T, a.used+from)
	}
	return a.buffer[from : from+n : from+n]
}
