// Package memory says how much a fit may allocate, so that one that cannot succeed is refused before it starts.
// It also recycles vectors.
package memory

import (
	"fmt"
	"runtime"
	"runtime/debug"

	system "github.com/pbnjay/memory"
)

// Limit returns the bytes of the machine's memory, or what Go (GOMEMLIMIT), a container or ulimit allows if that is less.
func Limit() float64 {
	limit := min(imposed(), float64(debug.SetMemoryLimit(-1))) // a negative value only reads it
	if total := system.TotalMemory(); total > 0 {
		return min(limit, float64(total))
	}
	return limit
}

// Format spells a number of bytes, such as "7.6 GB".
func Format(bytes float64) string {
	units := []string{"kB", "MB", "GB", "TB", "PB", "EB"}
	for bytes /= 1000; bytes >= 999.5 && len(units) > 1; bytes /= 1000 {
		units = units[1:]
	}
	return fmt.Sprintf("%.3g %s", bytes, units[0])
}

// Taken returns the bytes that the process has obtained from the system so far, which bounds its peak use.
func Taken() float64 {
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return float64(stats.Sys)
}
