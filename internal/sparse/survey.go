package sparse

import (
	"context"
	"encoding/gob"
	"fmt"
	"slices"

	"github.com/vgauss/vgauss/internal/cost"
	"github.com/vgauss/vgauss/internal/rows"
)

// Remote is a source whose rows are in other processes.
type Remote interface {
	// Pairs returns what [LocalPairs] does for all the rows.
	Pairs(ctx context.Context, slot []int32) ([]Pair, error)
}

// borderShare is the share of rows from which a column is quicker as a dense one.
const borderShare = 1.0 / 8

// Survey returns the pattern of the source's rows and of further pairs, with the work of one pass over the rows. It
// returns nil, having listed no pairs, if that work alone would come near the allowance.
func Survey(ctx context.Context, source rows.Source, outputs int, further []Pair, allowance float64) (p *Pattern, passWork float64, err error) {
	n, d := source.Dims()
	counts, err := source.Sum(ctx, &countPass{d})
	if err != nil {
		return nil, 0, err
	}
	var border []int32
	slot, entries := make([]int32, d), 0.0
	for j, count := range counts {
		if count >= borderShare*float64(n) {
			border = append(border, int32(j))
		} else {
			slot[j], entries = -1, entries+count
		}
	}
	width, pairs := float64(len(border)), max(0, entries*(entries/float64(n)-1)/2)
	each := float64(n)*(cost.Density/2+2*width*width) + entries*(2*cost.Entry+2*cost.Column*width) + 2*cost.Entry*pairs
	passWork = float64(outputs*(outputs+1)/2)*each + cost.Lookup*pairs
	const listing = 4 // times a lookup, to list a pair, sort it and order its graph
	if passWork > allowance || listing*cost.Lookup*pairs > max(allowance, cost.Budget/10) {
		return nil, 0, nil
	}
	var found []Pair
	switch source := source.(type) {
	case *rows.Local:
		found, err = LocalPairs(ctx, source, slot)
	case Remote:
		found, err = source.Pairs(ctx, slot)
	default:
		err = fmt.Errorf("a source of type %T cannot list its pattern", source)
	}
	if err != nil {
		return nil, 0, err
	}
	return NewPattern(d, outputs, border, append(found, further...)), passWork, nil
}

// LocalPairs returns the pairs that the rows have among the columns whose slot is negative, with repeats.
func LocalPairs(ctx context.Context, source *rows.Local, slot []int32) ([]Pair, error) {
	n, _ := source.Dims()
	found := make([][]Pair, n/rows.BlockRows+1)
	err := source.Each(ctx, func(first int, b *rows.Block, _ *rows.Scratch) {
		found[first/rows.BlockRows] = Pairs(nil, rows.AsSparse(b.X), slot)
	})
	return slices.Concat(found...), err
}

func init() { gob.Register(&countPass{}) }

// countPass counts each column's entries that are not zero.
type countPass struct{ Columns int }

func (p *countPass) Size() int { return p.Columns }

func (p *countPass) Add(reply []float64, b *rows.Block, _ *rows.Scratch) {
	h := rows.AsSparse(b.X)
	for k := h.Starts[0]; k < h.Starts[b.Len()]; k++ {
		if h.Values[k] != 0 {
			reply[h.Index[k]]++
		}
	}
}
