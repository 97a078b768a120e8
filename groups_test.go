package vgauss_test

import (
	"math"
	"slices"
	"strconv"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/vgauss/vgauss"
	"github.com/vgauss/vgauss/table"
)

// inGroups returns simulated rows with a column g of so many groups, in rising order.
func inGroups(seed uint64, n, groups int) *table.Table {
	data, g := simulate(seed, n), table.Column{Name: "g", Kind: table.Text}
	for level := range groups {
		g.Levels = append(g.Levels, "g"+strconv.Itoa(level))
	}
	for i := range n {
		g.Codes = append(g.Codes, int32(i*groups/n))
		column(data, "real").Numbers[i] += 3 * math.Sin(float64(i*groups/n))
	}
	data.Columns = append(data.Columns, g)
	return data
}

// A sample's column for a hyperparameter has the median and the interval that the summary gives.
func TestHyperparametersAreDrawnAsSummarized(t *testing.T) {
	m := must(vgauss.Fit(t.Context(), inGroups(41, 120, 12), vgauss.Options{Formula: "real ~ a + (a | g)"}))
	draws := must(m.SampleCoefficients(t.Context(), vgauss.Sampling{Draws: pairDraws}))
	var learned []string
	for _, h := range must(m.Summary(0.8)).Hyperparameters {
		if h.Learned && h.Name != "prior.scale" {
			learned = append(learned, h.Name)
			values := slices.Sorted(slices.Values(column(draws, h.Name).Values()))
			for share, limit := range map[float64]float64{0.1: *h.Lower, 0.5: h.Value, 0.9: *h.Upper} {
				near(t, h.Name, stat.CDF(limit, stat.Empirical, values, nil), share, 0.04)
			}
		}
	}
	if want := []string{"likelihood.scale", "group.g.scale", "group.g.a.scale", "group.g.correlation[(intercept),a]"}; !slices.Equal(learned, want) {
		t.Errorf("learned %v, want %v", learned, want)
	}
}

// Which rows come first does not matter, at the same hyperparameters.
func TestUpdateTakesNewGroups(t *testing.T) {
	data := inGroups(42, 200, 20)
	previous, first, second := data.Slice(0, 160), data.Slice(160, 180), data.Slice(180, 200)
	for _, formula := range []string{"real ~ a + (a | g)", "real ~ a + (1 | g) + (1 | kind)", "real ~ a + (1 | g / kind)"} {
		old := must(vgauss.Fit(t.Context(), previous, vgauss.Options{Formula: formula, Hyperparameters: "optimize"}))
		add := func(m *vgauss.Model, rows *table.Table) *vgauss.Model {
			return must(vgauss.Decode(fileOf(must(m.Update(t.Context(), rows, nil)))))
		}
		atOnce := must(old.Update(t.Context(), data.Slice(160, 200), previous))
		allNear(t, formula, predicted(t, add(add(old, second), first), data), predicted(t, atOnce, data), 1e-6)
		before, after := must(old.Predict(t.Context(), second, 0.9)), must(atOnce.Predict(t.Context(), second, 0.9))
		if len(before.Findings) == 0 || len(after.Findings) > 0 || after.Rows[0].LatentSD > 0.7*before.Rows[0].LatentSD {
			t.Errorf("%s: a new group's row went from %+v to %+v", formula, before.Rows[0], after.Rows[0])
		}
	}
}
