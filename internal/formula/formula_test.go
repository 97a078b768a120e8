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

	"github.com/vgauss/vgauss/internal/parallel"
	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/internal/spec"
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

func TestHugeFormulasAreRefused(t *testing.T) {
	train, _ := wideTable(3, 1500)
	for _, terms := range []string{".^2", "I(" + strings.Repeat("x2+", 40_000) + "x2)", strings.Repeat("x2+", 50_000) + "x2"} {
		if _, err := tryRecipe(t, Request{Formula: "x1 ~ " + terms}, train); !strings.Contains(fmt.Sprint(err), "limit") {
			t.Errorf("%.20s gives %.100v", terms, err)
		}
	}
}
