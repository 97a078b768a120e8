package dense

import "github.com/vgauss/vgauss/internal/parallel"

// Threads returns the most threads that o uses, which bounds the worker numbers of For.
func (o Ops) Threads() int { return max(1, o.threads) }

// For calls task for every i in [0, n), until o is cancelled. The tasks do about so many multiply-adds in all, which
// sets how many threads share them.
func (o Ops) For(n, work int, task func(worker, i int)) {
	parallel.For(o.workers(work), n, func(worker, i int) {
		if !o.Stopped() {
			task(worker, i)
		}
	})
}

// chunkFloats is how many numbers of each array a task of Chunks touches: a few such arrays fit the second-level cache.
const chunkFloats = 1 << 14

// Chunks cuts n items of so many numbers each into runs [lo, hi), the same for any number of threads, and calls task on
// each.
func (o Ops) Chunks(n, width int, task func(lo, hi int)) {
	o.SumChunks(n, width, func(lo, hi int) float64 {
		task(lo, hi)
		return 0
	})
}

// SumChunks is Chunks for a task with a result. The results are added in order.
func (o Ops) SumChunks(n, width int, task func(lo, hi int) float64) float64 {
	size := max(1, chunkFloats/max(1, width))
	parts := make([]float64, ceilDiv(n, size))
	const fetchCost = 8 // of a number that is fetched for one use, in multiply-adds
	o.For(len(parts), fetchCost*n*width, func(_, i int) { parts[i] = task(i*size, min(n, (i+1)*size)) })
	total := 0.0
	for _, part := range parts {
		total += part
	}
	return total
}
