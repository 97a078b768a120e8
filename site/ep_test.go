package site

import (
	"math"
	"slices"
	"testing"
)

func TestNarrowCavitiesAreTiltedAsAnyOther(t *testing.T) {
	served := 0
	eachExample(t, func(t *testing.T, e example) {
		if (Rule{Method: EP}).Check(e.site) != nil {
			return
		}
		const n, power = 40, 0.8
		b, d, got := e.randomBatch(n), e.site.concrete().density, make([]tilted, n)
		tiltNarrow(got, d, b, slices.Repeat([]float64{power}, n), new(workspace))
		for i, own := range got {
			if own.shrink == 0 {
				continue
			}
			served++
			want := tiltAdaptively(d, b.observe(d, i), power, b.Mean[i], math.Sqrt(b.Variance[i]))
			if !near(own.logZ, want.logZ, 1e-8) || !near(own.slope, want.slope, 1e-7) || !near(own.shrink, want.shrink, 1e-8) {
				t.Errorf("row %d: got %v, want %v", i, own, want)
			}
		}
	})
	if served < 30 {
		t.Errorf("only %d rows were narrow", served)
	}
}
