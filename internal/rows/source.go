package rows

import "context"

// Source is a set of observations, wherever they are.
type Source interface {
	// Dims returns the number of rows and of coefficients.
	Dims() (n, d int)
	// Sum returns the pass's reply, added over all blocks.
	Sum(ctx context.Context, pass Pass) ([]float64, error)
	// Sample returns a copy of n rows chosen at random, or of all rows if there are no more
	// than n. The choice and its order depend on the rows' contents and the seed, not on where
	// the rows stand; any leading part of a sample is a sample too.
	Sample(ctx context.Context, n int, seed uint64) (*Block, error)
}

// Pass is a request to every block of a source. It is a plain value with exported fields, whose
// type is registered with encoding/gob, so that it can be sent to another process.
type Pass interface {
	// Size returns the length of the reply.
	Size() int
	// Add adds the block's share to reply. It is called from many goroutines, and keeps
	// neither the block nor anything taken from scratch.
	Add(reply []float64, b *Block, scratch *Scratch)
}
