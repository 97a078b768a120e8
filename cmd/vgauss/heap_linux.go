package main

import (
	"runtime"

	"golang.org/x/sys/unix"
)

// wantHugePages asks for huge pages under the heap once it has outgrown a tiny job, which is at
// the first collection. A short run otherwise spends up to half of its time in page faults.
func wantHugePages() {
	runtime.AddCleanup(new([64]byte), func(size int) {
		// The block is never touched. The advice outlives it, and the collector hands its place out again.
		_ = unix.Madvise(make([]byte, size), unix.MADV_HUGEPAGE)
		runtime.GC()
	}, 128<<20)
}
