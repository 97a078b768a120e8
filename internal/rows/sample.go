package rows

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/parallel"
	"github.com/vgauss/vgauss/internal/simd"
)

// Sample implements [Source]: it keeps the rows with the least keys.
func (l *Local) Sample(ctx context.Context, n int, seed uint64) (*Block, error) {
	// Keys are uniform, so all but a few more than n rows can be passed over at once.
	share := (float64(n) + 6*math.Sqrt(float64(n)) + 16) / float64(l.n)
	for {
		found := make([][]keyed, l.blocks())
		err := l.Each(ctx, func(first int, b *Block, scratch *Scratch) {
			found[first/BlockRows] = keysBelow(share, first, b, seed, scratch)
		})
		if err != nil {
			return nil, err
		}
		if chosen := slices.Concat(found...); len(chosen) >= min(n, l.n) {
			slices.SortFunc(chosen, func(a, b keyed) int { return cmp.Or(cmp.Compare(a.key, b.key), a.row-b.row) })
			return l.gather(chosen[:min(n, l.n)]), nil
		}
		share *= 4 // repeated rows share a key, so their count varies more
	}
}

// Thinned returns one row in so many, in short runs that are evenly spread, with weights that make up for the others.
func (l *Local) Thinned(ctx context.Context, every int) Source {
	const run = 64
	runs := l.n / (every * run)
	blocks := make([]*Block, (runs*run+BlockRows-1)/BlockRows)
	parallel.For(parallel.Threads(ctx), len(blocks), func(_, k int) {
		scratch, b := BorrowScratch(), new(Block)
		defer scratch.Release()
		for r := k * BlockRows / run; r < min((k+1)*BlockRows/run, runs); r++ {
			first := (2*r + 1) * (l.n - run) / (2 * runs)
			part := l.build(first, first+run, scratch)
			if _, isDense := part.X.(Dense); isDense && b.X == nil {
				b.X = Dense{dense.ByRow(0, l.d, make([]float64, 0, BlockRows*l.d))}
			}
			b.append(part)
			scratch.Reset()
		}
		if b.Weight == nil {
			b.Weight = slices.Repeat([]float64{1}, b.Len())
		}
		simd.Scale(b.Weight, float64(l.n)/float64(runs*run), b.Weight)
		blocks[k] = b
	})
	return NewLazy(runs*run, l.d, func(from, to int, _ *Scratch) *Block {
		return blocks[from/BlockRows].Slice(from%BlockRows, to-from+from%BlockRows)
	})
}

type keyed struct {
	key float64
	row int
}

func (l *Local) gather(chosen []keyed) *Block {
	scratch := BorrowScratch()
	defer scratch.Release()
	sample := new(Block)
	for _, c := range chosen {
		sample.append(l.build(c.row, c.row+1, scratch))
		scratch.Reset()
	}
	return sample
}

// keysBelow gives each row a key in [0, 1) and returns those under limit. A key hashes the row's
// magnitudes, rounded and added up, so that it does not depend on the order of the
// columns or on the rounding that a change of units leaves in a scaled value.
func keysBelow(limit float64, first int, b *Block, seed uint64, scratch *Scratch) []keyed {
	hashes := scratch.Ints(b.Len())
	clear(hashes)
	if sparse, ok := b.X.(*Sparse); ok {
		for i := range hashes {
			index, values := sparse.Row(i)
			for k, j := range index {
				hashes[i] += int(mix(mix(rounded(values[k])) + uint64(j)))
			}
		}
	} else {
		x := AsDense(b.X)
		for j := range x.Cols {
			for i := range hashes {
				hashes[i] += int(mix(rounded(x.At(i, j))))
			}
		}
	}
	for i, y := range b.Y {
		hashes[i] += int(mix(^rounded(y)))
	}
	var found []keyed
	for i, hash := range hashes {
		if key := float64(mix(uint64(hash)+mix(seed))>>11) / (1 << 53); key < limit {
			found = append(found, keyed{key, first + i})
		}
	}
	return found
}

// rounded rounds to a grid whose edges are at no simple fraction. Its cells far outnumber the rows: neighbours with the same target
// would otherwise be drawn together, and look like fine detail.
func rounded(v float64) uint64 { return math.Float64bits(math.Floor(math.Abs(v)*(1<<28) + 1/math.Pi)) }

// mix is the finaliser of SplitMix64.
func mix(z uint64) uint64 {
	z += 0x9e3779b97f4a7c15
	z = (z ^ z>>30) * 0xbf58476d1ce4e5b9
	z = (z ^ z>>27) * 0x94d049bb133111eb
	return z ^ z>>31
}
