// Package parallel spreads numbered tasks over goroutines. The thread count travels in a
// context, so that two fits in one process can differ.
package parallel

import (
	"context"
	"runtime"
	"sync"
	"sync/atomic"
)

type threadsKey struct{}

// WithThreads limits the work done under the returned context to n threads. With n < 1 it
// returns ctx as it is.
func WithThreads(ctx context.Context, n int) context.Context {
	if n < 1 {
		return ctx
	}
	return context.WithValue(ctx, threadsKey{}, n)
}

// Threads returns the limit set by WithThreads, or else the number of usable cores.
func Threads(ctx context.Context) int {
	if n, ok := ctx.Value(threadsKey{}).(int); ok {
		return n
	}
	return runtime.GOMAXPROCS(0)
}

// For calls task(worker, i) for every i in [0, n) on at most threads goroutines, the caller's
// among them. Calls that share a worker number, which is below threads, never overlap. A panic
// in a task is raised again in the caller, where it can be recovered.
func For(threads, n int, task func(worker, i int)) {
	threads = min(threads, n)
	if threads <= 1 {
		for i := range n {
			task(0, i)
		}
		return
	}
	t := &team{n: int64(n), task: task}
	t.pending.Add(n)
	for worker := 1; worker < threads; worker++ {
		recruit(t, worker)
	}
	t.work(0)
	// Waiting for tasks, not goroutines, lets a short loop end before a late helper wakes.
	spinUntil(func() bool { return t.finished.Load() == t.n })
	t.pending.Wait()
	if cause := t.panicked.Load(); cause != nil {
		panic(*cause)
	}
}

type team struct {
	n        int64
	task     func(worker, i int)
	next     atomic.Int64
	finished atomic.Int64
	pending  sync.WaitGroup
	panicked atomic.Pointer[any]
}

func (t *team) work(worker int) {
	for i := t.next.Add(1) - 1; i < t.n; i = t.next.Add(1) - 1 {
		t.run(worker, int(i))
	}
}

func (t *team) run(worker, i int) {
	defer t.finished.Add(1)
	defer t.pending.Done()
	defer func() {
		if cause := recover(); cause != nil {
			kept := cause
			t.panicked.CompareAndSwap(nil, &kept)
		}
	}()
	if t.panicked.Load() == nil {
		t.task(worker, i)
	}
}
