package vgauss_test

import (
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/vgauss/vgauss"
	"github.com/vgauss/vgauss/table"
)

// Brute force adds each pick to the fit and asks again. There are more candidates than a shortlist holds.
func TestSuggestMatchesBruteForce(t *testing.T) {
	const noise = 0.9
	candidates := simulate(21, 5000)
	for _, o := range []vgauss.Options{{}, {Model: "gp", Kernel: "matern32(lengthscale=3, amplitude=4)", Hyperparameters: "optimize"}} {
		o.Likelihood = "gaussian(scale=0.9)"
		m := must(vgauss.Fit(t.Context(), simulate(20, 15), of("real", o)))
		got := must(m.Suggest(t.Context(), candidates, 12, vgauss.Learn))
		for k, row := range got.Rows {
			gains := make([]float64, candidates.Len())
			for i, p := range must(m.Predict(t.Context(), candidates, 0)).Rows {
				if !slices.Contains(got.Rows[:k], i+1) {
					gains[i] = math.Log1p(p.LatentSD*p.LatentSD/(noise*noise)) / 2
				}
			}
			near(t, "gain", got.Gains[k], floats.Max(gains), 1e-6)
			near(t, "gain of the row", gains[row-1], floats.Max(gains), 1e-6)
			m = must(m.Update(t.Context(), candidates.Slice(row-1, row), nil))
		}
	}
}

func TestSuggestMatchesTheInformationOfAClass(t *testing.T) {
	m, candidates := must(vgauss.Fit(t.Context(), simulate(22, 30), of("class", vgauss.Options{}))), simulate(23, 50)
	entropy := func(p float64) float64 { return stat.Entropy([]float64{p, 1 - p}) }
	gains := make([]float64, candidates.Len())
	for i, p := range must(m.Predict(t.Context(), candidates, 0)).Rows {
		gains[i] = entropy(p.Mean)
		for z := -8.0; z < 8; z += 0.01 {
			gains[i] -= 0.01 * math.Exp(-z*z/2) / math.Sqrt(2*math.Pi) * entropy(1/(1+math.Exp(-p.LatentMean-z*p.LatentSD)))
		}
	}
	got := must(m.Suggest(t.Context(), candidates, 1, vgauss.Learn))
	near(t, "gain", got.Gains[0], floats.Max(gains), 1e-4)
	near(t, "row", float64(got.Rows[0]), float64(floats.MaxIdx(gains)+1), 0)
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
		if len(kinds) < 2 || len(slices.Compact(slices.Sorted(slices.Values(got.Rows)))) != 8 || !(got.Gains[7] < got.Gains[0] && got.Gains[7] > 0) {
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
