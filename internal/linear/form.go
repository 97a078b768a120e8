package linear

import (
	"context"
	"slices"

	"github.com/vgauss/vgauss/internal/covar"
	"github.com/vgauss/vgauss/internal/formula"
	"github.com/vgauss/vgauss/internal/parallel"
	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/site"
)

// groupsBudget bounds the multiply-adds of one factorisation in the form for group effects. Only
// crossed factors with thousands of levels each go beyond it.
const groupsBudget = 1e11

// chooseForm returns the form asked for, but holds the full covariance of group effects in blocks.
func chooseForm(ctx context.Context, source rows.Source, o Options) (form covar.Form, err error) {
	if form = o.Form; form == nil {
		if form, err = covar.Parse(o.Covariance); err != nil {
			return nil, err
		}
	}
	_, isAuto := form.(covar.Auto)
	_, isFull := form.(covar.Full)
	if !isAuto && !isFull || len(o.Layout.Groupings) == 0 || o.Method.Method == site.EP || o.Site.Traits().Target == site.Categorical {
		return form, nil
	}
	parents, err := nesting(ctx, source, o.Layout.Groupings)
	if err != nil {
		return nil, err
	}
	best, least := []int32(nil), groupsBudget
	for outer := range parents {
		if blocks, cost := blocksBy(o.Layout, parents[outer], outer); cost < least {
			best, least = blocks, cost
		}
	}
	if best == nil {
		return form, nil
	}
	return covar.NewGroups(best), nil
}

// blocksBy gives each level of the outer grouping a block, which takes in the levels nested in
// it. Crossed groupings join the fixed effects. The cost is that of a factorisation.
func blocksBy(l *formula.Layout, parents [][]int32, outer int) (blocks []int32, cost float64) {
	blocks = slices.Repeat([]int32{-1}, l.Columns)
	sizes, fixed := make([]float64, len(l.Groupings[outer].Levels)), float64(l.Columns)
	for inner, g := range l.Groupings {
		for level, parent := range parents[inner] {
			for k := range g.Effects {
				blocks[g.First+level*len(g.Effects)+k] = parent
				sizes[parent]++
				fixed--
			}
		}
	}
	for _, size := range sizes {
		cost += size * size * (size + fixed)
	}
	return blocks, cost + float64(l.Columns)*fixed*fixed
}

// nesting returns, for an outer and an inner grouping, the outer level that each inner level lies
// in, or nil if they are crossed. Those of rows in another process are taken to be crossed.
func nesting(ctx context.Context, source rows.Source, groupings []formula.Grouping) ([][][]int32, error) {
	local, isLocal := source.(*rows.Local)
	parents := make([][][]int32, len(groupings))
	for outer := range parents {
		parents[outer] = make([][]int32, len(groupings))
		for inner, g := range groupings {
			if isLocal && inner != outer {
				parents[outer][inner] = slices.Repeat([]int32{-1}, len(g.Levels))
			}
		}
		for level := range groupings[outer].Levels {
			parents[outer][outer] = append(parents[outer][outer], int32(level))
		}
	}
	if !isLocal || len(groupings) == 1 {
		return parents, nil
	}
	levels := make([]int32, len(groupings))
	err := local.Each(parallel.WithThreads(ctx, 1), func(_ int, b *rows.Block, _ *rows.Scratch) {
		for i := range b.Len() {
			index, _ := b.X.(*rows.Sparse).Row(i)
			for k, g := range groupings {
				at, _ := slices.BinarySearch(index, int32(g.First))
				levels[k] = (index[at] - int32(g.First)) / int32(len(g.Effects))
			}
			adopt(parents, levels)
		}
	})
	return parents, err
}

// adopt records that the given levels of the groupings meet in a row.
func adopt(parents [][][]int32, levels []int32) {
	for outer, level := range levels {
		for inner, parent := range parents[outer] {
			switch {
			case parent == nil:
			case parent[levels[inner]] < 0:
				parent[levels[inner]] = level
			case parent[levels[inner]] != level:
				parents[outer][inner] = nil
			}
		}
	}
}
