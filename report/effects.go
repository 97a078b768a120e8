package report

import (
	"maps"
	"slices"

	"github.com/vgauss/vgauss"
)

// Effects returns average effects or contrasts as text.
func Effects(e *vgauss.Effects) string {
	var by []string
	if len(e.Effects) > 0 {
		by = slices.Sorted(maps.Keys(e.Effects[0].By))
	}
	var t textTable
	t.add("", append(each(by, Plain), "mean", "sd", percent((1-e.Level)/2), percent((1+e.Level)/2), "P(positive)")...)
	for _, effect := range e.Effects {
		cells := each(by, func(column string) string { return Plain(effect.By[column]) })
		for _, v := range []float64{effect.Mean, effect.SD, effect.Lower, effect.Upper} {
			cells = append(cells, rounded(v, effect.SD))
		}
		t.add(effect.Name, append(cells, fixed(effect.ProbabilityPositive, 3))...)
	}
	return t.String()
}
