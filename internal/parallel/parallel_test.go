package parallel

import (
	"slices"
	"testing"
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
