package main

import (
	"fmt"
	"os"
	"sync"
	"time"

	"golang.org/x/term"

	"github.com/vgauss/vgauss"
)

// progress returns a callback that keeps one line on the terminal up to date once a fit has run for
// half a second, and a function that erases the line. Off a terminal the callback is nil.
func (a *app) progress() (update func(vgauss.Progress), stop func()) {
	if a.quiet || !term.IsTerminal(int(os.Stderr.Fd())) {
		return nil, func() {}
	}
	const erase = "\r\x1b[K"
	var (
		mutex   sync.Mutex
		state   = "starting"
		start   = time.Now()
		timer   *time.Timer
		stopped bool
	)
	locked := func(do func()) {
		mutex.Lock()
		defer mutex.Unlock()
		do()
	}
	draw := func() {
		if !stopped {
			fmt.Fprintf(os.Stderr, "%s%.1f s, %s", erase, time.Since(start).Seconds(), state)
			timer.Reset(100 * time.Millisecond)
		}
	}
	locked(func() { timer = time.AfterFunc(500*time.Millisecond, func() { locked(draw) }) })
	update = func(p vgauss.Progress) {
		locked(func() {
			state = fmt.Sprintf("iteration %d, bound %.3f", p.Iteration, p.Bound)
			if p.Stage != "" {
				state = fmt.Sprintf("%s, iteration %d", p.Stage, p.Iteration)
			}
		})
	}
	return update, func() {
		locked(func() {
			stopped = true
			fmt.Fprint(os.Stderr, erase)
		})
	}
}
