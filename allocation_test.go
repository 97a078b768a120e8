//go:build !race

package vgauss_test

import (
	"testing"

	"github.com/vgauss/vgauss"
)

// The race detector makes pools drop what they hold, so this cannot run under it.
func TestOneRowOfALinearModelAllocatesNothing(t *testing.T) {
	row := vgauss.Row{"a": 1, "b": 2.5, "c": 0.3, "kind": "k1"}
	for _, c := range modelCases {
		if c.options.Model != "" || c.name == "ordinal" || c.name == "softmax" || c.name == "scale" {
			continue
		}
		m := must(vgauss.Fit(t.Context(), simulate(57, 60), c.options))
		must(m.PredictRow(row, 0.95))
		if count := testing.AllocsPerRun(20, func() { must(m.PredictRow(row, 0.95)) }); count > 0 {
			t.Errorf("%s: %v allocations", c.name, count)
		}
	}
}
