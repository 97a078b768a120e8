package formula

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/vgauss/vgauss/table"
)

// rawRows returns the names and the unscaled rows that a request makes of test.
func rawRows(t *testing.T, r Request, train, test *table.Table) ([]string, []float64) {
	t.Helper()
	r.NoStandardize = true
	recipe := recipeFor(t, r, train)
	return names(recipe), matrixOf(must(recipe.Queries(t.Context(), test))).Data
}

func dates(name string, days ...float64) table.Column {
	return table.Column{Name: name, Kind: table.Time, Numbers: days}
}

func TestExpressions(t *testing.T) {
	train := data(num("y", 1, 2, 4, 3), num("x", 1, 2, 4, 8), str("f", "a", "b", "b", "c"), str("ok", "TRUE", "FALSE", "true", "False"), dates("day", 0, 1, 2, 3))
	for term, want := range map[string][]float64{
		`I(f == "b" & x > 2)`:      {0, 0, 1, 0},
		`I('b' != f | x == 2)`:     {1, 1, 0, 1},
		`I(!f %in% c("a", "c"))`:   {0, 1, 1, 0},
		`I(x %in% c(1, 8))`:        {1, 0, 0, 1},
		`I(day >= "1970-01-03")`:   {0, 0, 1, 1},
		`I("2" < x)`:               {0, 0, 1, 1},
		`I(ok == TRUE)`:            {1, 0, 1, 0},
		`I(ok & x > 1)`:            {0, 0, 1, 0},
		`I(x * (f == "b"))`:        {0, 2, 4, 0},
		`I(x**2)`:                  {1, 4, 16, 64},
		`log(x, 2)`:                {0, 1, 2, 3},
		`log(base = 4, x)`:         {0, 0.5, 1, 1.5},
		`I(x > 1 & x < 8 | x < 2)`: {1, 1, 1, 0},
	} {
		columns, rows := rawRows(t, Request{Formula: "y ~ " + term}, train, train)
		if len(columns) != 2 {
			t.Fatalf("%s has the columns %q", term, columns)
		}
		same(t, term, []float64{rows[1], rows[3], rows[5], rows[7]}, want)
	}
	columns, _ := rawRows(t, Request{Formula: `y ~ (x + I(f=='b'))**2`}, train, train)
	same(t, "names", columns, []string{Intercept, "x", `I(f == "b")TRUE`, `x:I(f == "b")TRUE`})

	recipe := recipeFor(t, Request{Formula: `y ~ I(f == "b")`, NoStandardize: true}, train)
	e := must(recipe.Queries(t.Context(), data(str("f", "", "new", "b"))))
	same(t, "missing and new labels", []any{matrixOf(e).Data, e.Findings}, []any{[]float64{1, 0, 1, 1}, Findings{{Missing, "f", 1, []Example{{1, ""}}}}})
	row := recipe.NewRow()
	row.SetText(0, "b")
	x, _, err := row.Encode()
	got := make([]float64, 2)
	x.AddRow(got, 0, 1)
	same(t, "one row", []any{got, err}, []any{[]float64{1, 1}, nil})

	for term, want := range map[string]string{
		`"x"`: "backquotes", `I(f > "a")`: "no order", `I(x == "a")`: "holds numbers", `I(day > "May")`: "holds dates",
		`I(f == "b)`: "not closed", `x & f`: "inside I()", `relevel(f, "z")`: `"a", "b", "c"`, `relevel(f, 4)`: "position", `relevel(f)`: "baseline",
	} {
		if _, err := tryRecipe(t, Request{Formula: "y ~ " + term}, train); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: got %v, want %q", term, err, want)
		}
	}
}

func TestOrderOfLevels(t *testing.T) {
	size := str("size", "small", "large", "", "medium")
	size.Levels, size.Codes, size.Ordered = []string{"tiny", "small", "medium", "large"}, []int32{1, 3, table.Missing, 2}, true
	train := data(num("y", 1, 2, 4, 3), size, str("f", "a", "b", "b", "c"), num("k", 4, 6, 8, 4), dates("day", 18690, 18690.5, 18691, 18691))
	for term, want := range map[string][]string{
		`size`:                    {"sizemedium", "sizelarge", "size(missing)"},
		`relevel(f, ref = "b")`:   {`relevel(f, ref = "b")a`, `relevel(f, ref = "b")c`},
		`relevel(factor(k), "8")`: {`relevel(factor(k), "8")4`, `relevel(factor(k), "8")6`},
		`relevel(f, 3)`:           {`relevel(f, 3)a`, `relevel(f, 3)b`},
		`factor(day)`:             {"factor(day)2021-03-04 12:00:00", "factor(day)2021-03-05"},
	} {
		same(t, term, names(recipeFor(t, Request{Formula: "y ~ " + term}, train))[1:], want)
	}
	draft := must(Examine(t.Context(), Request{Formula: "size ~ y"}, train.Select([]int{1, 3, 0})))
	same(t, "ordinal classes", must(draft.Recipe(Ordered)).Classes(), []string{"small", "medium", "large"})
}

func TestLevelsMatchInAnySpellingOfTheirValue(t *testing.T) {
	for _, c := range []struct{ train, test table.Column }{
		{str("f", "False", "True"), num("f", 0, 1)},
		{num("f", 0, 1), str("f", "false", "TRUE")},
		{str("f", "7.0", "100000"), str("f", "7", "1e+05")},
		{str("f", "1234567890123456701", "1234567890123456702"), str("f", "1234567890123456701.0", "1234567890123456702")},
		{str("f", "1970-01-02T00:00:00.000000", "1970-01-02T13:00:00+01:00"), dates("f", 1, 1.5)},
		{str("f", "1970-01-02", "1970-01-03"), str("f", "1970-01-02 00:00:00", "1970-01-03T00:00:00Z")},
		{dates("f", 0, 1), str("f", "1970-01-01", "1970-01-02T00:00:00")},
		{str("f", "EU", "NA"), str("f", "EU", "")},
	} {
		_, rows := rawRows(t, Request{Formula: "y ~ f"}, data(num("y", 1, 2), c.train), data(c.test))
		same(t, fmt.Sprint(c.train.Levels, c.test.Levels), rows, []float64{1, 0, 1, 1})
	}
	recipe := recipeFor(t, Request{Formula: "y ~ f"}, data(num("y", 1, 2), str("f", "007", "1.1")))
	same(t, "codes that only look alike", must(recipe.Queries(t.Context(), data(str("f", "7", "1.10")))).Len(), 0)
}

func TestRoundedLabelsAreRefused(t *testing.T) {
	train := data(num("y", 1, 2, 4), num("id", 5, 1<<60, 1<<61), str("name", "1152921504606846977", "a", "a"))
	for _, formula := range []string{"y ~ factor(id)", "y ~ (1 | id)", "factor(id) ~ y"} {
		if _, err := tryRecipe(t, Request{Formula: formula}, train); !strings.Contains(fmt.Sprint(err), `row 2, column "id"`) {
			t.Errorf("%s: got %v", formula, err)
		}
	}
	if _, err := recipeFor(t, Request{Formula: "y ~ name"}, train).Queries(t.Context(), data(num("name", 1<<60))); !strings.Contains(fmt.Sprint(err), "would merge") {
		t.Errorf("got %v", err)
	}
}

func TestReadingOfLabels(t *testing.T) {
	_, kinds := Request{Formula: `factor(y) ~ . - id + factor(id) + relevel(f, "a") + k + factor(k) + I(u > 0 | v > 0) + (1 | g/h) + factor(g)`}.Reading()
	same(t, "kinds", kinds, map[string]table.Kind{"y": table.Factor, "id": table.Factor, "f": table.Factor, "g": table.Factor, "h": table.Text})
}

func TestAnOffsetCountsOnce(t *testing.T) {
	train := data(num("y", 1, 2, 4), num("z", 1, 2, 3))
	for _, r := range []Request{{Formula: "y ~ offset(z) + offset(z)"}, {Formula: "y ~ offset(z)", Offset: "Z"}} {
		r.NoStandardize = true
		same(t, r.Formula, must(recipeFor(t, r, train).Queries(t.Context(), train)).Offset, []float64{1, 2, 3})
	}
}

func TestAStrayLabelInFewRows(t *testing.T) {
	x := num("x", 1, 2, 3, 4, 5, 6)
	for _, y := range []table.Column{str("y", "no", "yes", "no", "yse", "yes", "no"), num("y", 0, 1, 0, 11, 1, 0)} {
		if _, err := tryRecipe(t, Request{Target: "y"}, data(x, y)); !strings.Contains(fmt.Sprint(err), "row 4") {
			t.Errorf("got %v", err)
		}
	}
	same(t, "three that recur", recipeFor(t, Request{Target: "y"}, data(x, str("y", "a", "b", "c", "a", "b", "c"))).Classes(), []string{"a", "b", "c"})
}

func TestImputation(t *testing.T) {
	train := data(num("y", 1, 2, 4, 3, nan, 7), num("x", 1, nan, 2, 4, 100, 8), num("z", 5, 1, 9, 7, 0, 3), num("k", 2, 4, nan, 2, 4, 4),
		str("f", "a", "b", "b", "b", "a", "a"), num("blank", nan, nan, nan, nan, nan, nan), num("o", 0, 0, 0, 0, 0, 0))
	test := data(num("x", nan, 2), num("z", 2, nan), num("k", nan, 4), str("f", "", "a"), num("o", 0, 0))
	request := Request{Formula: "y ~ . - x - k + log(x) + factor(k)", Offset: "o", Missing: Impute}
	columns, rows := rawRows(t, request, train, test)
	same(t, "names", columns, []string{Intercept, "z", "fb", "log(x)", "factor(k)4", "x(missing)", "k(missing)"})
	same(t, "rows", rows, []float64{1, 2, 1, math.Log(3), 0, 1, 1 /**/, 1, 5, 0, math.Log(2), 1, 0, 0})

	recipe := recipeFor(t, request, train)
	same(t, "notes", recipe.Notes()[:2], []string{
		`rows left out for missing values: 1 in "y" (from row 5)`, `missing values imputed: 1 in "x" (from row 2), 1 in "k" (from row 3)`,
	})
	test.Columns[4].Numbers[0] = nan
	same(t, "rows with an offset", must(recipe.Queries(t.Context(), test)).Len(), 1)

	matrix, _ := wideTable(20, 3)
	row := recipeFor(t, Request{Target: "x1", Missing: Impute}, matrix).NewRow()
	x, _, err := row.Encode()
	got := make([]float64, 3)
	x.AddRow(got, 0, 1)
	same(t, "one row of gaps is finite", []any{all(got, isFinite), err}, []any{true, nil})

	for policy, want := range map[string]string{Refuse: `row 2, column "x"`, "imput": `did you mean "impute"`} {
		if _, err := tryRecipe(t, Request{Formula: "y ~ x", Missing: policy}, train); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: got %v", policy, err)
		}
	}
}

func TestMedianIsExactFromWeightedParts(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for trial := range 60 {
		n := 2 + random.IntN(300)
		x, w, repeated := make([]float64, n), make([]float64, n), []float64{}
		for i := range x {
			x[i] = []float64{random.NormFloat64(), 1e9 + random.Float64(), float64(random.IntN(4) - 2)}[trial%3]
			w[i] = float64(1 + random.IntN(2))
			repeated = append(repeated, slices.Repeat(x[i:i+1], int(w[i]))...)
		}
		train := data(num("y", x...), num("x", x...), num("w", w...))
		draft := must(NewDraft(Request{Formula: "y ~ x", Weights: "w", Missing: Impute}, train.Slice(0, 0)))
		for !draft.Complete() {
			var total Survey
			for _, part := range []*table.Table{train.Slice(0, n/3), train.Slice(0, 0), train.Slice(n/3, n)} {
				total.Merge(sent(t, must(sent(t, draft).Survey(t.Context(), part))))
			}
			if err := draft.Absorb(&total); err != nil {
				t.Fatal(err)
			}
		}
		slices.Sort(repeated)
		if got, want := draft.Inputs[0].Fill, repeated[(len(repeated)-1)/2]/2+repeated[len(repeated)/2]/2; got != want {
			t.Errorf("trial %d: got %v, want %v", trial, got, want)
		}
	}
}

func TestANewLevelIsAsFarFromEachAsTheyAreFromOneAnother(t *testing.T) {
	recipe := recipeFor(t, Request{Formula: "y ~ a", Kernel: true, NewLevels: true}, randomTable(200))
	e := must(recipe.Queries(t.Context(), data(str("a", "new", "a0", "a1", "a2"))))
	x := matrixOf(e)
	for i := 1; i < 4; i++ {
		same(t, "distance", floats.Distance(x.Row(0), x.Row(i), 2), floats.Distance(x.Row(1), x.Row(2), 2))
	}
	same(t, "findings", e.Findings, Findings{{NewLevel, "a", 1, []Example{{1, "new"}}}})
}
