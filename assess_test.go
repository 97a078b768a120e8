package vgauss_test

import (
	"math"
	"slices"
	"testing"

	"github.com/vgauss/vgauss"
	"github.com/vgauss/vgauss/table"
)

func assess(t *testing.T, m *vgauss.Model, data *table.Table) *vgauss.Assessment {
	t.Helper()
	a, err := m.Assess(t.Context(), data, 0.9)
	if err != nil {
		t.Fatal(err)
	}
	return a
}

func TestAssessmentAgreesWithTheSummaryAndTheScore(t *testing.T) {
	train, test := simulate(1, 80), simulate(2, 80)
	for _, c := range modelCases {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			m, err := vgauss.Fit(t.Context(), train, c.options)
			if err != nil {
				t.Fatal(err)
			}
			summary, _ := m.Summary(0.9)
			a := assess(t, m, train)
			if !a.Training || a.LeaveOneOut != (summary.LOO != nil) {
				t.Errorf("training rows: Training is %v and LeaveOneOut %v", a.Training, a.LeaveOneOut)
			}
			if loo := summary.LOO; loo != nil {
				checkDensities(t, a, loo.ELPD)
				if a.Surprising[0].Row != loo.Surprising[0].Row {
					t.Errorf("the most surprising row is %d, want %d", a.Surprising[0].Row, loo.Surprising[0].Row)
				}
			}
			if a = assess(t, m, test); a.Training {
				t.Error("as many other rows were taken for the training rows")
			}
			score, _ := m.Score(t.Context(), test, 0.9)
			checkDensities(t, a, -score.NLPD*80)
			for _, e := range a.Effects {
				for _, curve := range e.Curves {
					for i := range e.X {
						if !(curve.Lower[i] < curve.Upper[i]) || curve.Centre[i] < curve.Lower[i]-0.02 || curve.Centre[i] > curve.Upper[i]+0.02 {
							t.Fatalf("%s: %v is outside its band from %v to %v", e.Input, curve.Centre[i], curve.Lower[i], curve.Upper[i])
						}
					}
				}
			}
		})
	}
}

func checkDensities(t *testing.T, a *vgauss.Assessment, want float64) {
	t.Helper()
	sum := 0.0
	for _, row := range a.Sample {
		if sum += row.LogDensity; !(row.PIT >= 0 && row.PIT <= 1) {
			t.Fatalf("row %d has the PIT %v", row.Row, row.PIT)
		}
	}
	if math.Abs(sum-want) > 1e-4 || math.Abs(a.LogDensity.Value-want) > 1e-4 {
		t.Errorf("the rows add up to %v and the total is %v, want %v", sum, a.LogDensity.Value, want)
	}
}

func TestEffectsOfALinearModelAreItsCoefficients(t *testing.T) {
	data := simulate(3, 25_000)
	m, err := vgauss.Fit(t.Context(), data, of("real", vgauss.Options{}))
	if err != nil {
		t.Fatal(err)
	}
	summary, _ := m.Summary(0.9)
	a := assess(t, m, data)
	if a.Rows != 25_000 || len(a.Sample) != 20_000 {
		t.Errorf("got a sample of %d of %d rows", len(a.Sample), a.Rows)
	}
	var order []string
	for _, e := range a.Effects {
		if order = append(order, e.Input); e.Misfit {
			t.Errorf("the true model is said to misfit along %s", e.Input)
		}
	}
	if !slices.Equal(order, []string{"a", "b", "kind", "c"}) || !slices.Equal(a.Effects[2].Levels, []string{"k0", "k1", "k2"}) {
		t.Fatalf("got the effects %v, with the levels %v", order, a.Effects[2].Levels)
	}
	b, kind := a.Effects[1], a.Effects[2].Curves[0].Centre
	slope := (b.Curves[0].Centre[1] - b.Curves[0].Centre[0]) / (b.X[1] - b.X[0])
	for name, got := range map[string]float64{"b": slope, "kindk2": kind[2] - kind[0]} {
		want := summary.Coefficients[slices.IndexFunc(summary.Coefficients, func(c vgauss.Coefficient) bool { return c.Name == name })].Mean
		if math.Abs(got-want) > 1e-8 {
			t.Errorf("the effect of %s is %v, want %v", name, got, want)
		}
	}
	if _, intercept := a.Spreads["(intercept)"]; intercept || math.Abs(a.Spreads["b"]-10) > 0.2 {
		t.Errorf("got the spreads %v", a.Spreads)
	}
}
