package vgauss_test

import (
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/vgauss/vgauss"
	"github.com/vgauss/vgauss/table"
)

// A gain is the fall in Σ variance/(2·noise²) over the other candidates. Brute force adds the row to the fit, with the
// weight that its leverage leaves it.
func TestLearningMatchesBruteForce(t *testing.T) {
	const noise = 0.9
	weighted := func(data *table.Table, weight float64) *table.Table {
		data.Columns = append(data.Columns, table.Numbers("w", slices.Repeat([]float64{weight}, data.Len())))
		return data
	}
	candidates := simulate(21, 13)
	variances := func(m *vgauss.Model) (list []float64) {
		for _, p := range must(m.Predict(t.Context(), candidates, 0)).Rows {
			list = append(list, p.LatentSD*p.LatentSD)
		}
		return list
	}
	for _, o := range []vgauss.Options{{}, {Model: "gp", Kernel: "matern32(lengthscale=3, amplitude=4)", Transform: "none"}} {
		o.Likelihood, o.Weights, o.Hyperparameters = "gaussian(scale=0.9)", "w", "optimize"
		m := must(vgauss.Fit(t.Context(), weighted(simulate(20, 15), 1), of("real", o)))
		before, gains := variances(m), make([]float64, 13)
		for i := range gains {
			row := weighted(candidates.Select([]int{i}), 1/(1+4*before[i]/slices.Sorted(slices.Values(before))[6]))
			after := variances(must(m.Update(t.Context(), row, nil)))
			after[i] = before[i]
			gains[i] = (floats.Sum(before) - floats.Sum(after)) / (2 * noise * noise * 12)
		}
		got := must(m.Suggest(t.Context(), candidates, 1, vgauss.Learn))
		near(t, "gain", got.Gains[0], floats.Max(gains), 1e-6)
		near(t, "row", float64(got.Rows[0]), float64(floats.MaxIdx(gains)+1), 0)
	}
}

func TestLearningDoesNotChaseExtremeRows(t *testing.T) {
	candidates := simulate(23, 400)
	for i := range 20 {
		column(candidates, "a").Numbers[20*i] *= 4
	}
	for target, likelihood := range map[string]string{"real": "", "class": "", "count": "negative_binomial"} {
		m := must(vgauss.Fit(t.Context(), simulate(22, 30), of(target, vgauss.Options{Likelihood: likelihood})))
		a := column(must(m.Suggest(t.Context(), candidates, 20, vgauss.Learn)).Table, "a").Values()
		if far := floats.Count(func(v float64) bool { return math.Abs(v) > 3 }, a); far > 8 {
			t.Errorf("%s: %d of 20 picks are extreme", target, far)
		}
	}
}

// There are more candidates than a shortlist holds.
func TestStreamedCandidatesGiveTheSameChoice(t *testing.T) {
	m, candidates := must(vgauss.Fit(t.Context(), simulate(20, 15), of("real", vgauss.Options{}))), simulate(21, 5000)
	for _, goal := range []vgauss.Goal{vgauss.Learn, vgauss.Maximize} {
		streamed := must(m.SuggestFrom(t.Context(), func(yield func(*table.Table, error) bool) {
			for from := 0; from < 5000 && yield(candidates.Slice(from, from+500), nil); {
				from += 500
			}
		}, 12, goal))
		if whole := must(m.Suggest(t.Context(), candidates, 12, goal)); !slices.Equal(streamed.Rows, whole.Rows) {
			t.Errorf("%s: got %v, and %v from one table", goal, streamed.Rows, whole.Rows)
		}
	}
}

func TestABatchAvoidsCopies(t *testing.T) {
	// The copies of any one row would fill a shortlist.
	distinct := simulate(25, 6)
	copies := distinct.Select(slices.Repeat(sequence(0, 6), 2100))
	eachModel(t, func(t *testing.T, c modelCase) {
		m, candidates := must(vgauss.Fit(t.Context(), simulate(24, 25), c.options)), copies.Slice(0, 60)
		if c.name == "gaussian" {
			candidates = copies
		}
		got := must(m.Suggest(t.Context(), candidates, 8, vgauss.Learn))
		kinds := map[int]bool{}
		for _, row := range got.Rows {
			kinds[row%6] = true
		}
		if len(kinds) < 2 || len(slices.Compact(slices.Sorted(slices.Values(got.Rows)))) != 8 || !(got.Gains[7] < floats.Max(got.Gains) && got.Gains[7] > 0) {
			t.Errorf("rows %v with gains %v", got.Rows, got.Gains)
		}
	})
}

func TestExpectedImprovementMatchesDraws(t *testing.T) {
	training, candidates := simulate(26, 20), simulate(27, 200)
	m := must(vgauss.Fit(t.Context(), training, of("real", vgauss.Options{})))
	fitted, _, _ := m.PredictLatent(t.Context(), training)
	for goal, sign := range map[vgauss.Goal]float64{vgauss.Maximize: 1, vgauss.Minimize: -1} {
		got := must(m.Suggest(t.Context(), candidates, 1, goal))
		draws, _, _ := m.Sample(t.Context(), got.Table, vgauss.Sampling{Draws: 20000, Latent: true})
		best, want := max(sign*floats.Max(fitted), sign*floats.Min(fitted)), 0.0
		for i := range draws.Len() {
			want += max(sign*draws.Columns[0].At(i)-best, 0) / 20000
		}
		near(t, string(goal), got.Gains[0], want, 0.06*want)
	}
}

func TestSuggestRefuses(t *testing.T) {
	m, candidates := must(vgauss.Fit(t.Context(), simulate(28, 30), of("real", vgauss.Options{}))), simulate(29, 4)
	for want, data := range map[string]*table.Table{
		"no candidates": candidates.Slice(0, 0),
		"5 rows from 4": candidates,
		`column "a"`:    {Columns: candidates.Columns[1:]},
	} {
		if _, err := m.Suggest(t.Context(), data, 5, vgauss.Learn); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

// The values fall towards x = 1, but every trial beyond 0.7 has failed.
func TestASearchOfASpaceAvoidsFailedTrials(t *testing.T) {
	trials := func(x, y []float64) *table.Table {
		return must(table.New(table.Numbers("x", x), table.Numbers("y", y)))
	}
	m := must(vgauss.Fit(t.Context(), trials([]float64{0, 0.1, 0.2, 0.3, 0.5, 0.8}, []float64{1, 0.92, 0.79, 0.71, 0.5, math.NaN()}), vgauss.Options{Formula: "y ~ x", Model: "gp"}))
	m = must(m.Update(t.Context(), trials([]float64{0.4, 0.9, 1}, []float64{0.6, math.NaN(), math.NaN()}), nil))
	got := must(must(vgauss.Decode(fileOf(m))).SuggestIn(t.Context(), "x=real(0, 1)", 1, vgauss.Minimize))
	if x := column(got.Table, "x").At(0); x < 0.4 || x > 0.75 {
		t.Errorf("it suggests %v", x)
	}
}
