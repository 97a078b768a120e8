package memory

import (
	"math/bits"
	"sync"
)

// A new vector costs a page fault for each 512 numbers, and brings the next garbage collection closer. In a small fit that rivals
// the arithmetic, so vectors of middling length are used again. Longer ones would raise the peak of memory, and gain little.
const shortestRecycled, longestRecycledBits = 1 << 9, 21

var spare [longestRecycledBits + 1]sync.Pool // by the bits of their length

func spareFor(n int) *sync.Pool {
	if class := bits.Len(uint(n)); n >= shortestRecycled && class < len(spare) {
		return &spare[class]
	}
	return nil
}

func take(n int) (x []float64, isNew bool) {
	pool := spareFor(n)
	if pool == nil {
		return make([]float64, n), true
	}
	if x, _ := pool.Get().(*[]float64); x != nil && cap(*x) >= n {
		return (*x)[:n], false
	}
	return make([]float64, n, min(n+n/32, 1<<bits.Len(uint(n))-1)), true // a matrix and its sums can then change places
}

// Floats returns n arbitrary numbers.
func Floats(n int) []float64 {
	x, _ := take(n)
	return x
}

// Zeros returns n zeros.
func Zeros(n int) []float64 {
	x, isNew := take(n)
	if !isNew {
		clear(x)
	}
	return x
}

// Recycle takes vectors to which, up to their capacity, nothing refers any more.
func Recycle(vectors ...[]float64) {
	for _, x := range vectors {
		if pool := spareFor(cap(x)); pool != nil {
			pool.Put(&x)
		}
	}
}
