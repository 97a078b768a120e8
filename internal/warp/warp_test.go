package warp

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/diff/fd"
	"gonum.org/v1/gonum/floats/scalar"
	"gonum.org/v1/gonum/stat"

	"github.com/vgauss/vgauss/internal/rows"
)

func draws(n int, of func(e float64) float64) []float64 {
	random, x := rand.New(rand.NewPCG(1, 2)), make([]float64, n)
	for i := range x {
		x[i] = of(random.NormFloat64())
	}
	return x
}

func TestInverseAndSlope(t *testing.T) {
	for _, poles := range [][2]float64{{0, 0}, {3, 0}, {0, 0.5}, {100, 20}, {1e-4, 0}} {
		w := New([]float64{-1, 0, 0.5, 2}, -1, 2, poles[0], poles[1])
		for _, x := range []float64{-50, -1.01, -0.99, 0.3, 1.99, 2.01, 1e4} {
			slope := fd.Derivative(w.Forward, x, &fd.Settings{Formula: fd.Central, Step: 1e-5})
			if back := w.Inverse(w.Forward(x)); !scalar.EqualWithinRel(back, x, 1e-9) || !scalar.EqualWithinRel(w.Slope(x), slope, 1e-5) {
				t.Errorf("poles %v at %v: back at %v, slope %v, want %v", poles, x, back, w.Slope(x), slope)
			}
		}
	}
}

func TestMomentsAreTheLognormals(t *testing.T) {
	const low, mu, s = 1e-6, 0.3, 0.7
	w := &Warp{Low: low, High: 1e9, Left: 1 / low, Centre: -math.Log(low), Scale: 1} // z = log x
	mean, variance := w.Moments(mu, s*s)
	if want := math.Exp(mu + s*s/2); !scalar.EqualWithinRel(mean, want, 1e-9) || !scalar.EqualWithinRel(variance, want*want*math.Expm1(s*s), 1e-9) {
		t.Errorf("got %v and %v", mean, variance)
	}
}

func TestBulkLeavesOutStraysAndKeepsTails(t *testing.T) {
	normal, skewed := draws(200, func(e float64) float64 { return e }), draws(200, math.Exp)
	mostlyZero := append(make([]float64, 97), 1, 1, 1)
	for name, c := range map[string]struct {
		values []float64
		kept   int
	}{"codes": {append(normal, 9999, 9999, -999), 200}, "skewed": {skewed, 200}, "mostly zero": {mostlyZero, 100}, "few": {[]float64{1, 2, 900}, 3}} {
		if kept := len(Bulk(c.values)); kept != c.kept {
			t.Errorf("%s: kept %d, want %d", name, kept, c.kept)
		}
	}
}

func TestInputsLoseTheirSkewnessAndStrays(t *testing.T) {
	for _, sign := range []float64{1, -1} {
		x := append(draws(500, func(e float64) float64 { return sign * math.Exp(e) }), -9999*sign)
		sample := &rows.Block{X: rows.Dense{Matrix: rows.Vector(x)}}
		limited, symmetric := Inputs(sample, []int{0})
		if z := Column(Set{Inputs: limited}.Apply(sample), 0); max(slices.Max(z), -slices.Min(z)) > 15 || math.Abs(stat.PopStdDev(z[:500], nil)-1) > 1e-9 {
			t.Errorf("the limited values run from %v to %v", slices.Min(z), slices.Max(z))
		}
		if skew := stat.Skew(Column(Set{Inputs: symmetric}.Apply(sample), 0)[:500], nil); math.Abs(skew) > 0.1 {
			t.Errorf("the skewness is %v", skew)
		}
	}
}
