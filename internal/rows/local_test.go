package rows

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/parallel"
)

// targetPass sums the targets and counts the rows.
type targetPass struct{}

func (targetPass) Size() int { return 2 }

func (targetPass) Add(reply []float64, b *Block, _ *Scratch) {
	reply[0] += floats.Sum(b.Y)
	reply[1] += float64(b.Len())
}

func blockOf(y []float64) *Block { return &Block{X: Dense{Vector(y)}, Y: y} }

func normals(n int) []float64 {
	random, y := rand.New(rand.NewPCG(1, 1)), make([]float64, n)
	for i := range y {
		y[i] = random.NormFloat64()
	}
	return y
}

func TestSumCoversEveryRowInOneOrder(t *testing.T) {
	for _, n := range []int{0, 1, BlockRows, 40*BlockRows + 7} {
		b := blockOf(normals(n))
		want, err := NewLocal(b).Sum(parallel.WithThreads(t.Context(), 1), targetPass{})
		if err != nil || math.Abs(want[0]-floats.Sum(b.Y)) > 1e-9 || want[1] != float64(n) {
			t.Errorf("%d rows give %v, %v", n, want, err)
		}
		lazy := NewLazy(n, 1, func(from, to int, _ *Scratch) *Block { return b.Slice(from, to) })
		if got, _ := lazy.Sum(parallel.WithThreads(t.Context(), 9), targetPass{}); !slices.Equal(got, want) {
			t.Errorf("%d rows on nine threads give %v, and on one %v", n, got, want)
		}
	}
}

func TestSumStopsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := NewLocal(blockOf(normals(10))).Sum(ctx, targetPass{}); !errors.Is(err, context.Canceled) {
		t.Errorf("the error is %v", err)
	}
}

func TestSampleIgnoresTheOrderOfTheRows(t *testing.T) {
	sample := func(y []float64, n int, seed uint64) []float64 {
		b, err := NewLocal(blockOf(y)).Sample(t.Context(), n, seed)
		if err != nil {
			t.Fatal(err)
		}
		return b.Y
	}
	y := normals(2000)
	floats.Scale(1e4, y)
	want := sample(y, 100, 1)
	if len(want) != 100 || !slices.Equal(sample(slices.Sorted(slices.Values(y)), 100, 1), want) || !slices.Equal(sample(y, 10, 1), want[:10]) {
		t.Error("the sample depends on the order of the rows or on its size")
	}
	if slices.Equal(sample(y, 100, 2), want) || len(sample(y, 5000, 1)) != len(y) {
		t.Error("the seed or the size is ignored")
	}
}

// Among rows drawn at random, a row and the next in x have the same coin toss half of the time.
func TestSampleDoesNotDrawNeighboursTogether(t *testing.T) {
	const n, drawn = 100_000, 2000
	x, y := normals(2 * n)[:n], normals(2 * n)[n:]
	for i := range y {
		y[i] = max(math.Copysign(1, y[i]), 0)
	}
	b, err := NewLocal(&Block{X: Dense{dense.ByRow(n, 1, x)}, Y: y}).Sample(t.Context(), drawn, 1)
	if err != nil {
		t.Fatal(err)
	}
	order, same := make([]int, drawn), 0.0
	floats.Argsort(AsDense(b.X).Clone().Data, order)
	for k := 1; k < drawn; k++ {
		if b.Y[order[k]] == b.Y[order[k-1]] {
			same++
		}
	}
	if math.Abs(same/drawn-0.5) > 0.04 {
		t.Errorf("%v of %d neighbours agree", same, drawn)
	}
}

func TestScratchPiecesSurviveItsGrowth(t *testing.T) {
	var scratch Scratch
	var pieces [][]float64
	for size := 1; size < 300; size += 17 {
		piece := scratch.Floats(size)
		floats.AddConst(float64(size), piece)
		pieces = append(pieces, piece)
	}
	for _, piece := range pieces {
		if slices.Min(piece) != float64(len(piece)) || slices.Max(piece) != float64(len(piece)) {
			t.Errorf("the piece of %d was overwritten", len(piece))
		}
	}
	if allocations := testing.AllocsPerRun(5, func() { scratch.Reset(); scratch.Floats(1000) }); allocations > 0 {
		t.Errorf("a warm scratch allocates %v times", allocations)
	}
}
