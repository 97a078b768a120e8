package formula

import (
	"encoding/json"
	"slices"
	"testing"

	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/table"
)

var fuzzFormulas = []string{
	"y ~ .", "log(z) ~ (x + a + b)^2 - 1 + offset(w)", "a ~ poly(x, 2, raw = TRUE):b + I(z^2) + z + scale(`w`)",
	"cbind(w, w) ~ factor(w) / x + b %in% a", "y ~ I(-x > sin(pi * 2e-1)) + (1 + x || g/a) + (0 + z | w)",
	`y ~ I(a %in% c("a0", 'a1') & !x**2 > 1 | b != TRUE) + log(w, 2) + relevel(b, ref = "b1")`,
}

// use reads a table with a recipe in every way, and returns its rows if there are any.
func use(t *testing.T, recipe *Recipe, train *table.Table) rows.Matrix {
	recipe.Units()
	recipe.Classes()
	if recipe.Columns() > 1<<12 {
		return nil
	}
	if !recipe.Design.Kernel {
		recipe.Layout()
	}
	_, _, _ = recipe.NewRow().Encode()
	e, err := recipe.Observations(t.Context(), train)
	if err != nil {
		return nil
	}
	return e.Source.Whole().X
}

func FuzzFormula(f *testing.F) {
	for _, text := range fuzzFormulas {
		f.Add(text, false)
	}
	train := randomTable(20)
	matrix, _ := wideTable(20, 3) // x1, x2 and x3 are strided, and x2 has a gap
	matrix.Columns[1].Numbers[6] = nan
	train.Columns = append(train.Columns, matrix.Columns...)
	f.Add("x3 ~ x1 * x2 + x", true)
	f.Fuzz(func(t *testing.T, text string, kernel bool) {
		request := Request{Formula: text, Kernel: kernel}
		if _, err := tryRecipe(t, request, train); err != nil {
			return
		}
		if x := use(t, recipeFor(t, request, train), train); x != nil && !all(rows.AsDense(x).Clone().Data, isFinite) {
			t.Error("the rows are not finite")
		}
	})
}

func FuzzStoredRecipe(f *testing.F) {
	train := randomTable(12)
	for _, text := range fuzzFormulas {
		f.Add(must(json.Marshal(recipeFor(f, Request{Formula: text}, train))))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		var recipe Recipe
		if json.Unmarshal(text, &recipe) != nil || recipe.Design == nil {
			return
		}
		if x, ok := use(t, &recipe, train).(*rows.Sparse); ok && slices.ContainsFunc(x.Index, func(j int32) bool { return !within(int(j), x.Cols) }) {
			t.Error("a column is out of range")
		}
	})
}
