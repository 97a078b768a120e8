package memory

import (
	"slices"
	"testing"
)

func TestZerosAreZerosWhateverWasRecycled(t *testing.T) {
	for _, n := range []int{0, 3, 511, 512, 600, 1023, 1000, 1024, 1<<longestRecycledBits + 1} {
		for range 4 {
			x := Zeros(n)
			if len(x) != n || slices.ContainsFunc(x, func(v float64) bool { return v != 0 }) {
				t.Fatalf("Zeros(%d) gives %d numbers, or not all zero", n, len(x))
			}
			for i := range x {
				x[i] = 1
			}
			Recycle(x, nil)
		}
	}
}
