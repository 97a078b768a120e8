package memory

import (
	"fmt"
	"io/fs"
	"math"
	"os"
	"path"
	"slices"
	"strings"
	"sync"
	"syscall"
)

// imposed returns the least of a control group's limit and the address space that ulimit -v leaves.
var imposed = sync.OnceValue(func() float64 {
	root := os.DirFS("/")
	limit := groupLimit(root)
	var space syscall.Rlimit
	if pages := leadingNumber(root, "proc/self/statm"); syscall.Getrlimit(syscall.RLIMIT_AS, &space) == nil && !math.IsInf(pages, 1) {
		limit = min(limit, max(float64(space.Cur)-pages*float64(os.Getpagesize()), 64<<20))
	}
	return limit
})

// groupLimit returns the least memory limit of the process's control group and of those above it.
// A container sees only the top ones, as the root.
func groupLimit(root fs.FS) float64 {
	limit := math.Inf(1)
	memberships, _ := fs.ReadFile(root, "proc/self/cgroup")
	for line := range strings.Lines(string(memberships)) {
		_, line, _ = strings.Cut(strings.TrimSpace(line), ":")
		controllers, group, _ := strings.Cut(line, ":")
		mount, file := "sys/fs/cgroup", "memory.max"
		if slices.Contains(strings.Split(controllers, ","), "memory") { // version 1
			mount, file = "sys/fs/cgroup/memory", "memory.limit_in_bytes"
		} else if controllers != "" {
			continue
		}
		for folder := path.Join(mount, path.Clean("/"+group)); strings.HasPrefix(folder, mount); folder = path.Dir(folder) {
			limit = min(limit, leadingNumber(root, path.Join(folder, file)))
		}
	}
	return limit
}

// leadingNumber returns the number that a file starts with, or else +∞.
func leadingNumber(root fs.FS, name string) (number float64) {
	text, _ := fs.ReadFile(root, name)
	if _, err := fmt.Sscan(string(text), &number); err != nil {
		return math.Inf(1)
	}
	return number
}
