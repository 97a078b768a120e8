package parallel

import (
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

func TestForRunsEachTaskOnce(t *testing.T) {
	for _, threads := range []int{1, 2, 16} {
		calls, byWorker := make([]int, 1000), make([]int, threads)
		For(threads, len(calls), func(worker, i int) { calls[i]++; byWorker[worker]++ })
		if slices.Min(calls) != 1 || slices.Max(calls) != 1 {
			t.Errorf("%d threads: tasks ran %d to %d times", threads, slices.Min(calls), slices.Max(calls))
		}
	}
}

// The pauses straddle the moment at which a lingering helper leaves.
func TestConcurrentNestedLoopsShareHelpers(t *testing.T) {
	const callers, rounds = 4, 100
	var calls atomic.Int64
	var group sync.WaitGroup
	for range callers {
		group.Go(func() {
			for round := range rounds {
				For(3, 5, func(_, _ int) { For(2, 2, func(_, _ int) { calls.Add(1) }) })
				time.Sleep(linger * time.Duration(round%5) / 2)
			}
		})
	}
	group.Wait()
	if got, want := calls.Load(), int64(callers*rounds*5*2); got != want {
		t.Errorf("%d calls, want %d", got, want)
	}
}

func TestForRaisesAPanicInTheCaller(t *testing.T) {
	defer func() {
		if got := recover(); got != "broken" {
			t.Errorf("recovered %v", got)
		}
	}()
	For(4, 100, func(_, i int) {
		if i == 57 {
			panic("broken")
		}
	})
}

func TestThreadsTravelInTheContext(t *testing.T) {
	if got := Threads(WithThreads(WithThreads(t.Context(), 7), 0)); got != 7 {
		t.Errorf("Threads = %d, want 7", got)
	}
}
