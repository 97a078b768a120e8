package vgauss_test

import (
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/vgauss/vgauss"
)

func TestProjectGivesTheCoordinatesOfTheSummary(t *testing.T) {
	data := simulate(3, 150)
	m := must(vgauss.Fit(t.Context(), data, of("real", vgauss.Options{Model: "vdmgp", Inducing: 15})))
	columns, _, err := m.Project(t.Context(), data)
	directions := summarize(m).Directions
	if err != nil || len(directions) == 0 || len(columns) != len(directions) {
		t.Fatalf("%d columns for %d directions, error %v", len(columns), len(directions), err)
	}
	for k, d := range directions {
		mean, sd := stat.PopMeanStdDev(columns[k].Numbers, nil)
		near(t, "mean", mean, 0, 1e-9)
		near(t, "spread", sd, d.Spread, 1e-9)
	}

	_, _, err = must(vgauss.Fit(t.Context(), data, of("real", vgauss.Options{}))).Project(t.Context(), data)
	if err == nil || !strings.Contains(err.Error(), "linear model") {
		t.Errorf("projecting with a linear model: %v", err)
	}
}
