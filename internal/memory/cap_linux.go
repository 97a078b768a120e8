package memory

import (
	"fmt"
	"math"
	"os"
	"sync"
	"syscall"
)

// imposed returns the least of a container's limit and the address space that ulimit -v leaves.
var imposed = sync.OnceValue(func() float64 {
	limit := min(leadingNumber("/sys/fs/cgroup/memory.max"), leadingNumber("/sys/fs/cgroup/memory/memory.limit_in_bytes"))
	var space syscall.Rlimit
	if pages := leadingNumber("/proc/self/statm"); syscall.Getrlimit(syscall.RLIMIT_AS, &space) == nil && !math.IsInf(pages, 1) {
		limit = min(limit, max(float64(space.Cur)-pages*float64(os.Getpagesize()), 64<<20))
	}
	return limit
})

// leadingNumber returns the number that a file starts with, or else +∞.
func leadingNumber(path string) (number float64) {
	text, _ := os.ReadFile(path)
	if _, err := fmt.Sscan(string(text), &number); err != nil {
		return math.Inf(1)
	}
	return number
}
