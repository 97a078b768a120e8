package formula

import (
	"bytes"
	"encoding/gob"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/parallel"
	"github.com/vgauss/vgauss/rows"
	"github.com/vgauss/vgauss/spec"
	"github.com/vgauss/vgauss/table"
)

func TestEqualsModelMatrixOfR(t *testing.T) {
	var recorded struct {
		Data struct {
			Y, X, Z, K []float64
			A, B       []string
		}
		Cases []struct {
			Formula string
			Names   []string
			Values  []float64
		}
	}
	if err := json.Unmarshal(must(os.ReadFile("testdata/model_matrix.json")), &recorded); err != nil {
		t.Fatal(err)
	}
	d := recorded.Data
	train := data(num("y", d.Y...), num("x", d.X...), num("z", d.Z...), num("k", d.K...), str("a", d.A...), str("b", d.B...))
	for _, c := range recorded.Cases {
		for _, raw := range []bool{true, false} {
			recipe := recipeFor(t, Request{Formula: c.Formula, NoStandardize: raw}, train)
			c.Names[0] = strings.Replace(c.Names[0], "(Intercept)", Intercept, 1)
			same(t, c.Formula, names(recipe), c.Names)

			// The scaled rows are R's times the map to the user's coefficients.
			var want mat.Dense
			want.Mul(mat.NewDense(train.Len(), len(c.Names), c.Values), rows.AsDense(recipe.Layout().ToUser).Gonum())
			for _, recipe.Design.Sparse = range []bool{false, true} {
				same(t, c.Formula, matrixOf(must(recipe.Queries(t.Context(), train))).Data, want.RawMatrix().Data)
			}
		}
	}
}

func TestScaledRowsIgnoreUnitsAndOrigin(t *testing.T) {
	train, moved := randomTable(300), randomTable(300)
	for _, c := range moved.Columns[:3] {
		for i := range c.Numbers {
			c.Numbers[i] = (c.Numbers[i] - 1990) * 1e-9
		}
	}
	for _, f := range []string{"y ~ .", "y ~ z * x * a", "y ~ a / z", "y ~ 0 + a * z", "y ~ z + I(z^2) + I(z^3)", "y ~ poly(z, 3) * x"} {
		want := must(recipeFor(t, Request{Formula: f}, train).Observations(t.Context(), train))
		got := must(recipeFor(t, Request{Formula: f}, moved).Observations(t.Context(), moved))
		same(t, f, matrixOf(got).Data, matrixOf(want).Data)
		same(t, f, got.Y, want.Y)
	}
}

func TestScaling(t *testing.T) {
	train := data(num("y", 1, 2, 3, 6), num("x", 1, 3, 5, 7), num("rare", 0, 0, 0, 10), num("flat", 0.3, 0.1+nextAfter(0.2), 0.3, 0.3), str("b", "u", "u", "u", "v"))
	recipe := recipeFor(t, Request{Target: "y"}, train)
	var got [][2]float64
	for _, c := range recipe.Units().Columns {
		got = append(got, [2]float64{c.Centre, c.Scale})
	}
	same(t, "centres and scales", got, [][2]float64{{0, 1}, {4, math.Sqrt(5)}, {2.5, 10}, {0.3, 0.3}, {0.25, 1}})
	same(t, "target", []float64{recipe.TargetCentre, recipe.TargetScale}, []float64{3, math.Sqrt(3.5)})
	same(t, "notes", recipe.Notes(), []string{`constant in the training rows, so the data say nothing of its effect: "flat"`})

	counts := must(must(Examine(t.Context(), Request{Target: "y"}, train)).Recipe(Raw))
	same(t, "unscaled target", must(counts.Observations(t.Context(), train)).Y, []float64{1, 2, 3, 6})
}

func nextAfter(x float64) float64 { return math.Nextafter(x, 1) }

func TestKernelRowsAreCentredWithEveryLevel(t *testing.T) {
	train := randomTable(200)
	recipe := recipeFor(t, Request{Formula: "y ~ x + a", Kernel: true}, train)
	same(t, "names", names(recipe), []string{"x", "aa0", "aa1", "aa2"})
	x := matrixOf(must(recipe.Queries(t.Context(), train))).T().Clone()
	for j := range x.Rows {
		same(t, "mean", stat.Mean(x.Row(j), nil), 0.0)
	}
}

func TestWeightsAreRepeats(t *testing.T) {
	train := randomTable(100)
	train.Columns[3].Numbers[7] = 0
	repeated := &table.Table{Columns: slices.Clone(train.Columns)}
	for j, c := range train.Columns {
		repeated.Columns[j].Numbers, repeated.Columns[j].Codes = nil, nil
		for i, w := range train.Columns[3].Numbers {
			for range int(w) {
				if to := &repeated.Columns[j]; c.Kind == table.Text {
					to.Codes = append(to.Codes, c.Codes[i])
				} else {
					to.Numbers = append(to.Numbers, c.Numbers[i])
				}
			}
		}
	}
	const f = "y ~ poly(x, 3) + z * b"
	got, want := recipeFor(t, Request{Formula: f, Weights: "w"}, train), recipeFor(t, Request{Formula: f}, repeated)
	same(t, "units", got.Units(), want.Units())
	same(t, "rows", matrixOf(must(got.Queries(t.Context(), train))).Data, matrixOf(must(want.Queries(t.Context(), train))).Data)
}

func sent[T any](t *testing.T, value *T) *T {
	var wire bytes.Buffer
	received := new(T)
	if err := errors.Join(gob.NewEncoder(&wire).Encode(value), gob.NewDecoder(&wire).Decode(received)); err != nil {
		t.Fatal(err)
	}
	return received
}

func TestPartsGiveTheRecipeOfTheWhole(t *testing.T) {
	train := randomTable(5000)
	train.Columns[1].Numbers[40] = nan
	request := Request{Formula: "y ~ poly(x, 3) + z * a + factor(w) + (1 + x || g/b)"}
	draft := must(NewDraft(request, train.Slice(0, 0)))
	for !draft.Complete() {
		var total Survey
		for _, part := range [][2]int{{0, 3}, {3, 3}, {3, 700}, {700, 5000}} {
			total.Merge(sent(t, must(sent(t, draft).Survey(t.Context(), train.Slice(part[0], part[1])))))
		}
		if err := draft.Absorb(&total); err != nil {
			t.Fatal(err)
		}
	}
	got, want := must(draft.Recipe(Measurement)), recipeFor(t, request, train)
	same(t, "units", got.Units(), want.Units())
	same(t, "groups", got.Layout().Groupings, want.Layout().Groupings)
	same(t, "notes", got.Notes(), want.Notes())

	serial := must(must(Examine(parallel.WithThreads(t.Context(), 1), request, train)).Recipe(Measurement))
	if !bytes.Equal(must(json.Marshal(serial)), must(json.Marshal(want))) {
		t.Error("the number of threads changes the recipe")
	}
}

func TestUnusableRows(t *testing.T) {
	train := data(num("y", 1, 2, nan, 4, 5, 7, 8), num("x", 1, nan, 3, 4, 6, 5, 4), str("a", "p", "only here", "q", "", "q", "P", "p"),
		str("id", "r1", "r2", "r3", "r4", "r5", "r6", "r7"), num("blank", slices.Repeat([]float64{nan}, 7)...))
	recipe := recipeFor(t, Request{Target: "Y"}, train)
	same(t, "names", names(recipe), []string{Intercept, "x", "aq", "a(missing)"})
	same(t, "notes", recipe.Notes(), []string{
		`rows left out for missing values: 1 in "x" (from row 2), 1 in "y" (from row 3)`,
		`left out for having no values: "blank"`,
		`left out text that is unique to each row, or nearly so: "id"`,
		`labels of "a" that differ only in letter case or padding count as one`,
	})

	test := data(str(" A ", "Q", "c", "p", "d", "p"), num("extra", 0, 0, 0, 0, 0), num("X", 4, 4, nan, 4, math.Inf(1)))
	test.First = 100
	e := must(recipe.Queries(t.Context(), test))
	same(t, "usable rows", []int{e.Len(), e.TableRow(0)}, []int{1, 0})
	same(t, "row", matrixOf(e).Data, []float64{1, 0, 1, 0})
	same(t, "findings", e.Findings, Findings{
		{Missing, "x", 1, []Example{{103, ""}}}, {NotFinite, "x", 1, []Example{{105, "+Inf"}}},
		{UnseenLevel, "a", 2, []Example{{102, "c"}, {104, "d"}}},
	})
	same(t, "no usable row", must(recipe.Queries(t.Context(), test.Slice(1, 3))).Len(), 0)

	for want, test := range map[string]*table.Table{
		`column "x": no such column`:                     data(str("a", "p")),
		`column "a": more than one column has this name`: data(str("a", "p"), num("x", 1), str("a", "q")),
		`row 2, column "x": "oops" is not a number`:      data(str("a", "p", "p"), str("x", "1", "oops")),
	} {
		_, err := recipe.Queries(t.Context(), test)
		same(t, "error", fmt.Sprint(err), want)
	}
}

func TestClasses(t *testing.T) {
	x := num("x", 1, 2, 4)
	for _, c := range []struct {
		y       table.Column
		request Request
		classes []string
		want    []float64
	}{
		{num("y", 1, -1, 1), Request{}, []string{"-1", "1"}, []float64{1, 0, 1}},
		{str("y", "10", "9", "10"), Request{}, []string{"9", "10"}, []float64{1, 0, 1}},
		{str("y", "case", "control", "case"), Request{}, []string{"control", "case"}, []float64{1, 0, 1}},
		{str("y", "B", "a", "b"), Request{}, []string{"a", "B"}, []float64{1, 0, 1}},
		{str("y", "a", "b", "a"), Request{Positive: "A"}, []string{"b", "a"}, []float64{1, 0, 1}},
		{num("y", 1, 2, 1), Request{Positive: "1.0"}, []string{"2", "1"}, []float64{1, 0, 1}},
		{str("y", "AA", "Aa", "aa"), Request{}, []string{"aa", "Aa", "AA"}, []float64{2, 1, 0}},
		{str("y", "hi", "lo", "hi"), Request{Levels: []string{"lo", "mid", "hi"}}, []string{"lo", "mid", "hi"}, []float64{2, 0, 2}},
	} {
		c.request.Target = "y"
		recipe := recipeFor(t, c.request, data(x, c.y))
		same(t, "classes", recipe.Classes(), c.classes)
		same(t, "targets", must(recipe.Observations(t.Context(), data(x, c.y))).Y, c.want)
	}
}

func TestRoles(t *testing.T) {
	train := data(num("s", 1, 0, 3), num("f", 1, 2, 0), num("t", 1, 10, 100), num("o", 1, 2, 4))
	binomial := must(recipeFor(t, Request{Formula: "cbind(s, f) ~ ."}, train).Observations(t.Context(), train))
	same(t, "successes and trials", [][]float64{binomial.Y, binomial.Trials}, [][]float64{{1, 0, 3}, {2, 2, 3}})

	recipe := recipeFor(t, Request{Target: "s", Exposure: "t", Offset: "o"}, train)
	same(t, "names", names(recipe), []string{Intercept, "f"})
	c := math.Log(4.0/3) - (7+math.Log(1000))/3
	same(t, "offsets", must(recipe.Queries(t.Context(), train)).Offset, []float64{1 + c, 2 + math.Log(10) + c, 4 + math.Log(100) + c})
	if _, err := recipe.Queries(t.Context(), data(train.Columns[1], train.Columns[3])); err == nil {
		t.Error("predicted without the exposure")
	}
}

func TestReading(t *testing.T) {
	use, kinds := Request{Formula: "log(y) ~ year + (1 + x || year) + (1 | id)", Weights: "w"}.Reading()
	same(t, "columns", use, []string{"id", "w", "x", "y", "year"})
	same(t, "kinds", kinds, map[string]table.Kind{"id": table.Text})
	if use, _ = (Request{Formula: "y ~ . - z"}).Reading(); use != nil {
		t.Errorf("a dot reads only %v", use)
	}
}

func TestRefusals(t *testing.T) {
	stray := slices.Repeat([]float64{0, 1}, 100)
	stray[16] = 2
	train := randomTable(200)
	train.Columns = append(train.Columns, num("stray", stray...))
	for _, c := range []struct {
		request Request
		usage   bool
		want    string
	}{
		{Request{}, true, "--target"},
		{Request{Target: "strai"}, false, `did you mean "stray"`},
		{Request{Target: "stray"}, false, `row 17, column "stray": "2" is a third value`},
		{Request{Target: "b", Positive: "c"}, false, `has no class "c"`},
		{Request{Target: "a", Levels: []string{"a0", "a1"}}, false, `"a2" is not among --levels`},
		{Request{Target: "x", Weights: "y"}, false, "is negative"},
		{Request{Target: "z", Trials: "w"}, false, "successes in"},
		{Request{Formula: "y ~ log(stray)"}, false, `row 1, column "stray": "log(stray) at 0" is not finite`},
		{Request{Formula: "y ~ log(b)"}, false, `row 1, column "b"`},
		{Request{Formula: "y ~ poly(w, 3)"}, false, "distinct"},
		{Request{Formula: "y ~ 0"}, false, "no inputs"},
		{Request{Formula: "y ~ factor(x):factor(z):g"}, false, "limit"},
		{Request{Formula: "y ~ x", Ignore: []string{"X"}}, true, "both used and ignored"},
		{Request{Formula: "y ~ lgo(x)"}, true, "lgo"},
		{Request{Formula: "y ~ x +"}, true, "ends"},
		{Request{Formula: "y ~ y + x"}, true, "also an input"},
		{Request{Formula: "y ~ 2 * x"}, true, "I()"},
		{Request{Formula: "y ~ (x | g)"}, true, "||"},
		{Request{Formula: "y ~ (1 | g)", Kernel: true}, true, "linear"},
		{Request{Formula: "y ~ " + strings.Repeat("(", 5000) + "x"}, true, "nested"},
	} {
		_, err := tryRecipe(t, c.request, train)
		_, usage := errors.AsType[*spec.Error](err)
		_, fault := errors.AsType[*table.Error](err)
		if usage != c.usage || fault == c.usage || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%.200v: got %T %v, want %q", c.request, err, err, c.want)
		}
	}
}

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
