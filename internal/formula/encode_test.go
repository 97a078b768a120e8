package formula

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/table"
)

func TestGroupEffects(t *testing.T) {
	train := data(num("y", 1, 2, 4), num("x", 1, 2, 3), str("s", "p", "p", "q"), num("c", 1, 2, 1))
	recipe := recipeFor(t, Request{Formula: "y ~ (1 + x || s) + (1 | s:c)", NoStandardize: true}, train)
	layout := recipe.Layout()
	same(t, "levels", [][]string{layout.Groupings[0].Levels, layout.Groupings[1].Levels}, [][]string{{"p", "q"}, {"p:1", "p:2", "q:1"}})

	e := must(recipe.Queries(t.Context(), data(num("x", 5, 6, 7, 8), str("s", "q", "q", "r", "r"), num("c", 1, 2, 1, 1))))
	x := e.Source.Whole().X.(*rows.Sparse)
	same(t, "new groups", []int{e.NewGroups, x.Cols}, []int{3, 8 + 3*3})
	same(t, "columns", x.Index, []int32{0, 3, 4, 7, 0, 3, 4, 13, 0, 8, 9, 16, 0, 8, 9, 16})
	same(t, "values", x.Values, []float64{1, 1, 5, 1, 1, 1, 6, 1, 1, 1, 7, 1, 1, 1, 8, 1})
}

func TestSparseFeatures(t *testing.T) {
	train := data(num("label", -1, 1, 1))
	train.Sparse = &table.Sparse{Cols: 20, Base: 1, Starts: []int{0, 1, 1, 3}, Index: []int32{4, 0, 19}, Values: []float64{2, 3, 4}}
	passed := must(recipeFor(t, Request{NoIntercept: true}, train).Observations(t.Context(), train)).Source.Whole().X.(*rows.Sparse)
	if &passed.Values[0] != &train.Sparse.Values[0] {
		t.Error("the features were copied")
	}

	recipe := recipeFor(t, Request{}, train)
	wider := &table.Table{Sparse: &table.Sparse{Cols: 22, Starts: []int{0, 3, 4}, Index: []int32{1, 20, 21, 21}, Values: []float64{5, 6, 7, 8}}}
	e := must(recipe.Queries(t.Context(), wider))
	same(t, "wider", e.Source.Whole().X, &rows.Sparse{Cols: 21, Starts: []int{0, 2, 3}, Index: []int32{0, 2, 0}, Values: []float64{1, 5, 1}})
	same(t, "ignored", e.Findings, Findings{{ExtraFeature, "", 3, []Example{{1, "x21"}, {1, "x22"}}}})
	narrower := &table.Table{Sparse: &table.Sparse{Cols: 2, Starts: []int{0, 1}, Index: []int32{1}, Values: []float64{5}}}
	same(t, "narrower", matrixOf(must(recipe.Queries(t.Context(), narrower))).Data, matrixOf(e).Row(0))

	// The same numbers as named columns are the same input, either way round.
	columns := must(table.FromMatrix(rows.AsDense(passed).Gonum(), train.Columns[0]))
	for _, r := range []*Recipe{recipe, recipeFor(t, Request{Target: "label"}, columns)} {
		same(t, "columns", matrixOf(must(r.Queries(t.Context(), columns))).Data, matrixOf(must(r.Queries(t.Context(), train))).Data)
	}
}

func wideTable(n, d int) (*table.Table, dense.Matrix) {
	x := dense.New(n, d)
	for i := range x.Data {
		x.Data[i] = float64(i * i % 1009)
	}
	return must(table.FromMatrix(x.Gonum())), x
}

func TestLargeTablesAreBuiltOnDemand(t *testing.T) {
	const d = 64
	train, x := wideTable(cachedEntries/d+2000, d)
	x.Set(700, 9, nan)
	for _, target := range []string{"x1", "x5"} { // the inputs are one run of the matrix, or two
		checkLastColumn(t, recipeFor(t, Request{Target: target}, train), train, x)
	}
}

func checkLastColumn(t *testing.T, recipe *Recipe, train *table.Table, x dense.Matrix) {
	d := x.Cols
	e := must(recipe.Observations(t.Context(), train))
	units := recipe.Units().Columns
	err := e.Source.Each(t.Context(), func(first int, b *rows.Block, _ *rows.Scratch) {
		for _, i := range []int{0, b.Len() - 1} {
			got := (b.X.(rows.Dense).At(i, d-1))*units[d-1].Scale + units[d-1].Centre
			same(t, "last column", got, x.At(e.TableRow(first+i), d-1))
		}
	})
	same(t, "error and rows", []any{err, e.Len()}, []any{nil, x.Rows - 1})
}

func TestOneRowEqualsTheTableWithoutAllocating(t *testing.T) {
	train := randomTable(50)
	for _, f := range []string{"y ~ poly(x, 2) * a + log(z) + factor(w) + offset(x)", "y ~ x + b + (1 + x || g/a)", "y ~ x + z"} {
		recipe := recipeFor(t, Request{Formula: f}, train)
		e, row, h := must(recipe.Queries(t.Context(), train)), recipe.NewRow(), newHeader(train)
		for i, in := range recipe.Inputs(false) {
			if c := must(h.column(in.Name)); in.Kind == table.Text {
				row.SetText(i, c.Levels[c.Codes[9]])
			} else {
				row.SetNumber(i, c.At(9))
			}
		}
		x, offset, err := row.Encode()
		if err != nil || !slices.Equal(rows.AsDense(x).Data[:recipe.Columns()], matrixOf(e).Row(9)) || e.Offset != nil && offset != e.Offset[9] {
			t.Errorf("%s: one row differs from the table's (%v)", f, err)
		}
		same(t, "allocations", testing.AllocsPerRun(5, func() { _, _, _ = row.Encode() }), 0.0)
		if recipe.Inputs(false)[1].Kind == table.Text {
			row.SetText(1, "other")
			if _, _, err = row.Encode(); !strings.Contains(fmt.Sprint(err), `the level "other"`) {
				t.Errorf("an unseen level gives %v", err)
			}
		}
		row.SetNumber(0, nan)
		_, _, err = row.Encode()
		same(t, "error", fmt.Sprint(err), `row 1, column "x": the value is missing`)
	}
}

func BenchmarkRow(b *testing.B) {
	train, x := wideTable(50, 101)
	row := recipeFor(b, Request{Target: "x101"}, train).NewRow()
	for b.Loop() {
		for j, value := range x.Row(3)[:100] {
			row.SetNumber(j, value)
		}
		if _, _, err := row.Encode(); err != nil {
			b.Fatal(err)
		}
	}
}

func BenchmarkManyColumns(b *testing.B) {
	train, _ := wideTable(50, 50_000)
	for b.Loop() {
		recipe := must(tryRecipe(b, Request{Target: "x50000"}, train))
		must(recipe.Observations(b.Context(), train))
		recipe.Layout()
	}
}

func BenchmarkDense(b *testing.B) {
	train, _ := wideTable(200_000, 200)
	b.Run("recipe", func(b *testing.B) {
		for b.Loop() {
			must(must(tryRecipe(b, Request{Target: "x200"}, train)).Observations(b.Context(), train))
		}
	})
	source := must(recipeFor(b, Request{Target: "x200"}, train).Observations(b.Context(), train)).Source
	b.Run("pass", func(b *testing.B) {
		for b.Loop() {
			_ = source.Each(b.Context(), func(int, *rows.Block, *rows.Scratch) {})
		}
	})
}
