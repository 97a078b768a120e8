package main

import (
	"context"
	"fmt"
	"slices"

	"github.com/vgauss/vgauss"
	"github.com/vgauss/vgauss/internal/formula"
	"github.com/vgauss/vgauss/read"
	"github.com/vgauss/vgauss/table"
)

// readNeighbours returns the pairs of labels in a file of two columns. Labels look like a header, so the first row is
// taken for one only if neither of its cells is a label anywhere else, in the file or in the data.
func readNeighbours(ctx context.Context, path string, data *table.Table) ([][2]string, error) {
	t, err := read.File(ctx, path, read.Options{Header: "no", Kinds: map[string]table.Kind{"V1": table.Text, "V2": table.Text}})
	if err == nil && len(t.Columns) != 2 {
		err = &vgauss.DataError{Cause: fmt.Sprintf("--neighbours needs two columns, with a pair of regions in each row, and there are %d", len(t.Columns))}
	}
	for side := 0; side < 2 && err == nil; side++ {
		if t.Columns[side].Kind != table.Text { // its format has types
			t.Columns[side], err = formula.AsText(&t.Columns[side])
		}
	}
	if err != nil {
		return nil, inFile(path, err)
	}
	pairs := make([][2]string, t.Len())
	for side, c := range t.Columns {
		for i, code := range c.Codes {
			if code == table.Missing {
				return nil, inFile(path, &vgauss.DataError{Row: i + 1, Cause: "a region is missing; an island needs no row"})
			}
			pairs[i][side] = c.Levels[code]
		}
	}
	isFirst := func(label string) bool { return slices.Contains(pairs[0][:], label) }
	if len(pairs) > 0 && !slices.ContainsFunc(pairs[1:], func(pair [2]string) bool { return slices.ContainsFunc(pair[:], isFirst) }) &&
		!slices.ContainsFunc(data.Columns, func(c table.Column) bool { return slices.ContainsFunc(c.Levels, isFirst) }) {
		pairs = pairs[1:]
	}
	return pairs, nil
}
