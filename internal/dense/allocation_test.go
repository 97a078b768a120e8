//go:build !race

package dense

import "testing"

// The race detector makes pools forget, so it would fail this test.
func TestSerialOperationsDoNotAllocate(t *testing.T) {
	for _, n := range []int{3, 100} {
		a, l := operands(n)
		c := New(n, n)
		for _, op := range operations {
			if count := testing.AllocsPerRun(10, func() { c.CopyFrom(l); op.run(Serial, a, l, c) }); count > 0 {
				t.Errorf("%s, order %d: %v allocations", op.name, n, count)
			}
		}
	}
}
