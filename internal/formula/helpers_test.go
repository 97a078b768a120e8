package formula

import (
	"encoding/json"
	"math"
	"math/rand/v2"
	"strconv"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/table"
)

var nan = math.NaN()

func num(name string, values ...float64) table.Column { return table.Numbers(name, values) }
func str(name string, values ...string) table.Column  { return table.Strings(name, values) }
func data(columns ...table.Column) *table.Table       { return &table.Table{Columns: columns} }

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func same(t *testing.T, what string, got, want any) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateApprox(1e-8, 1e-8), cmpopts.EquateEmpty(), cmpopts.IgnoreUnexported(rows.Sparse{})); diff != "" {
		t.Errorf("%s (-want +got):\n%.2000s", what, diff)
	}
}

func tryRecipe(tb testing.TB, r Request, train *table.Table) (*Recipe, error) {
	draft, err := Examine(tb.Context(), r, train)
	if err != nil {
		return nil, err
	}
	coding, err := draft.DefaultCoding()
	if err != nil {
		return nil, err
	}
	return draft.Recipe(coding)
}

// recipeFor returns the default recipe as it is after being stored and read again.
func recipeFor(tb testing.TB, r Request, train *table.Table) *Recipe {
	tb.Helper()
	recipe, err := tryRecipe(tb, r, train)
	if err != nil {
		tb.Fatal(err)
	}
	var loaded Recipe
	if err := json.Unmarshal(must(json.Marshal(recipe)), &loaded); err != nil {
		tb.Fatal(err)
	}
	loaded.notes = recipe.notes
	return &loaded
}

func matrixOf(e *Encoded) dense.Matrix { return rows.AsDense(e.Source.Whole().X).Clone() }

func names(r *Recipe) (names []string) {
	for _, c := range r.Units().Columns {
		names = append(names, c.Name)
	}
	return names
}

// randomTable has numbers y, x, z (far from zero), w (whole and positive), and text a, b, g with 3, 2 and 40 levels.
func randomTable(n int) *table.Table {
	random := rand.New(rand.NewPCG(1, uint64(n)))
	numbers := func(name string, draw func() float64) table.Column {
		values := make([]float64, n)
		for i := range values {
			values[i] = draw()
		}
		return num(name, values...)
	}
	labels := func(name string, levels int) table.Column {
		values := make([]string, n)
		for i := range values {
			values[i] = name + strconv.Itoa(random.IntN(levels))
		}
		return str(name, values...)
	}
	return data(numbers("y", random.NormFloat64), numbers("x", random.ExpFloat64),
		numbers("z", func() float64 { return 2000 + 5*random.NormFloat64() }),
		numbers("w", func() float64 { return float64(1 + random.IntN(3)) }), labels("a", 3), labels("b", 2), labels("g", 40))
}
