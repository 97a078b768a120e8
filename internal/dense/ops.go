package dense

import (
	"context"

	"github.com/vgauss/vgauss/internal/parallel"
	"github.com/vgauss/vgauss/internal/simd"
)

// Ops runs matrix operations on some number of threads, which never changes a result.
// Once its context is cancelled they return early and leave rubbish: check the context before using a result.
type Ops struct {
	threads int
	done    <-chan struct{}
	single  bool
}

// Serial runs on the calling goroutine and cannot be cancelled.
var Serial Ops

// On returns the Ops that use the threads of ctx and stop when it is cancelled.
func On(ctx context.Context) Ops { return Ops{threads: parallel.Threads(ctx), done: ctx.Done()} }

// OneThread returns Ops that keep o's cancellation, for use inside a parallel loop.
func (o Ops) OneThread() Ops { return Ops{threads: 1, done: o.done} }

// Stopped reports whether o has been cancelled.
func (o Ops) Stopped() bool {
	if o.done == nil {
		return false
	}
	select {
	case <-o.done:
		return true
	default:
		return false
	}
}

// threadWork is the number of multiply-adds that pays for waking a thread. Tests lower it.
var threadWork = 1 << 18

// workers returns how many threads a job of so many multiply-adds deserves.
func (o Ops) workers(work int) int { return max(1, min(o.threads, work/threadWork)) }

// grain divides every boundary between threads or recursive halves, so that tiles fall in the same places however
// the work is shared.
const grain = simd.MaxTileCols

// span is the range of indices [lo, hi).
type span struct{ lo, hi int }

func (s span) len() int { return s.hi - s.lo }

func (s span) within(t span) span { return span{max(s.lo, t.lo), min(s.hi, t.hi)} }

// part returns the ith of so many nearly equal parts of [0, n). It may be empty.
func part(n, parts, i int) span {
	grains := ceilDiv(n, grain)
	return span{grains * i / parts * grain, min(n, grains*(i+1)/parts*grain)}
}

// half returns where a recursion cuts a matrix of order n > grain.
func half(n int) int { return ceilDiv(n, grain) / 2 * grain }

func ceilDiv(a, b int) int { return (a + b - 1) / b }

// block returns the view of the given rows and columns, which are not empty.
func (m Matrix) block(rows, cols span) Matrix {
	return Matrix{
		Rows: rows.len(), Cols: cols.len(), RowStep: m.RowStep, ColStep: m.ColStep,
		Data: m.Data[rows.lo*m.RowStep+cols.lo*m.ColStep:],
	}
}

func (m Matrix) empty() bool { return m.Rows == 0 || m.Cols == 0 }

// mustBe panics unless m is rows×cols and lies within its data. The kernels check nothing, so every operation calls it.
func (m *Matrix) mustBe(rows, cols int) {
	if m.Rows != rows || m.Cols != cols {
		panic("dense: shapes do not match")
	}
	if rows > 0 && cols > 0 && (m.RowStep < 0 || m.ColStep < 0 || m.RowStep != 1 && m.ColStep != 1 ||
		(rows-1)*m.RowStep+(cols-1)*m.ColStep >= len(m.Data)) {
		panic("dense: matrix does not fit its data")
	}
}
