package parallel

import (
	"runtime"
	"sync/atomic"
	"time"
)

// linger is how long a goroutine with nothing to do keeps its thread awake. Waking a thread takes about as long, which
// is more than many loops do, and a fit runs them in quick succession.
const linger = 200 * time.Microsecond

type assignment struct {
	team   *team
	worker int
}

var (
	// lingering counts the helpers that poll assignments. Whoever lowers it owes the channel one, or is one leaving.
	lingering   atomic.Int64
	assignments = make(chan assignment, 256)
)

// recruit has a lingering helper, or else a new one, work for t.
func recruit(t *team, worker int) {
	if claimLingering() {
		assignments <- assignment{t, worker}
		return
	}
	go help(assignment{t, worker})
	// The scheduler holds the newest goroutine back for this thread. Let it hold an empty one.
	go func() {}()
}

func claimLingering() bool {
	for n := lingering.Load(); n > 0; n = lingering.Load() {
		if lingering.CompareAndSwap(n, n-1) {
			return true
		}
	}
	return false
}

func help(a assignment) {
	poll := func() bool {
		select {
		case a = <-assignments:
			return true
		default:
			return false
		}
	}
	for {
		a.team.work(a.worker)
		lingering.Add(1)
		for !spinUntil(poll) {
			if claimLingering() {
				return
			}
		}
	}
}

// spinUntil polls ready for at most linger, giving way to other goroutines, and reports whether it came true.
func spinUntil(ready func() bool) bool {
	if ready() {
		return true
	}
	for start := time.Now(); time.Since(start) < linger; runtime.Gosched() {
		for range 2000 {
			if ready() {
				return true
			}
		}
	}
	return false
}
