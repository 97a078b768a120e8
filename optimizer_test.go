package vgauss_test

import (
	"fmt"
	"math"
	"reflect"
	"strings"
	"testing"

	"github.com/vgauss/vgauss"
	"github.com/vgauss/vgauss/table"
)

// optimize measures batches of points until there are so many.
func optimize(t *testing.T, o *vgauss.Optimizer, trials, batch int, f func(vgauss.Row) float64) (all []vgauss.Row) {
	t.Helper()
	for len(all) < trials {
		for _, point := range must(o.Ask(t.Context(), batch)) {
			if err := o.Tell(point, f(point)); err != nil {
				t.Fatal(err)
			}
			all = append(all, point)
		}
	}
	return all
}

func bowl(p vgauss.Row) float64 {
	a, b := p["a"].(float64)-0.3, math.Log10(p["b"].(float64))+2
	return a*a + b*b/9 + a*b/5
}

const bowlSpace = "a=real(-1, 1); b=log(1e-5, 1)"

func TestTheOptimizerFindsTheBestOfAMixedSpace(t *testing.T) {
	for _, batch := range []int{1, 4} {
		o := must(vgauss.NewOptimizer(bowlSpace+"; k=logint(1, 20); `the c`=choice(x, \"y, z\", 3)", vgauss.Maximize, 1))
		optimize(t, o, 48, batch, func(p vgauss.Row) float64 {
			return map[any]float64{"y, z": 0.5}[p["the c"]] - bowl(p) - math.Pow(math.Log(float64(p["k"].(int))/3), 2)/3
		})
		if best, value := o.Best(); value < 0.499 {
			t.Errorf("in batches of %d the best is %v, at %v", batch, value, best)
		}
	}
}

func TestFailedTrialsDoNotFlattenTheRest(t *testing.T) {
	var first []vgauss.Row
	for _, code := range []float64{math.NaN(), math.Inf(-1), 1e6, 1e300} {
		failures, o := 0, must(vgauss.NewOptimizer(bowlSpace, vgauss.Minimize, 2))
		points := optimize(t, o, 35, 1, func(p vgauss.Row) float64 {
			if p["a"].(float64) < -0.3 {
				failures++
				return code
			}
			return bowl(p)
		})
		if first == nil {
			first = points
		}
		if _, value := o.Best(); value > 1e-3 || failures > 8 || !reflect.DeepEqual(points, first) {
			t.Errorf("with failures coded as %v there are %d, and the best is %v", code, failures, value)
		}
	}
}

func plateau(a, b float64) float64 { return min(((a-11)*(a-11)+(b-4)*(b-4))/20+math.Sin(a)/2, 0.3) }

func TestNoMeasurementIsRepeatedWhileOthersAreLeft(t *testing.T) {
	seen := map[string]bool{}
	for _, p := range optimize(t, must(vgauss.NewOptimizer("a=int(8, 13); b=int(1, 6)", vgauss.Minimize, 3)), 36, 3, func(p vgauss.Row) float64 {
		return plateau(float64(p["a"].(int)), float64(p["b"].(int)))
	}) {
		seen[fmt.Sprint(p)] = true
	}
	if len(seen) != 36 {
		t.Errorf("36 trials measured %d of the 36 points", len(seen))
	}

	var a, b, y []float64
	for i := range 45 {
		a, b = append(a, float64(7+i/5)), append(b, float64(2+i%5))
		y = append(y, plateau(a[i], b[i]))
	}
	grid := must(table.New(table.Numbers("a", a), table.Numbers("b", b), table.Numbers("y", y)))
	measured := grid.Slice(0, 44)
	o := vgauss.Options{Target: "y", Model: "gp"}
	if got := must(must(vgauss.Fit(t.Context(), measured, o)).Suggest(t.Context(), grid, 2, vgauss.Minimize)); got.Rows[0] != 45 || got.Gains[1] != 0 {
		t.Errorf("got the rows %v with the gains %v, want the one that is not yet measured", got.Rows, got.Gains)
	}
	noisy := table.Concat(measured, changed(grid.Slice(0, 1), "y", func(y float64) float64 { return y + 0.1 }))
	if got := must(must(vgauss.Fit(t.Context(), noisy, o)).Suggest(t.Context(), grid, 1, vgauss.Minimize)); got.Rows[0] == 45 {
		t.Error("a noisy measurement is never repeated")
	}
}

func TestPendingPointsAreAvoidedAndResultsIgnoreThreads(t *testing.T) {
	var runs [2][]vgauss.Row
	for k := range runs {
		o := must(vgauss.NewOptimizer(bowlSpace, vgauss.Minimize, 4))
		optimize(t, o, 10, 10, bowl)
		for range 3 {
			runs[k] = append(runs[k], must(o.Ask(vgauss.WithThreads(t.Context(), 1+2*k), 1))...)
		}
	}
	got := runs[0]
	if math.Abs(got[0]["a"].(float64)-got[1]["a"].(float64))+math.Abs(math.Log10(got[0]["b"].(float64)/got[1]["b"].(float64))) < 0.01 || !reflect.DeepEqual(got, runs[1]) {
		t.Errorf("got %v, and on three threads %v", got, runs[1])
	}
}

func TestTheBestOfASpaceBeatsCandidates(t *testing.T) {
	data := simulate(41, 25)
	m := must(vgauss.Fit(t.Context(), data, vgauss.Options{Formula: "real ~ a + b + kind", Model: "gp"}))
	const space = "a=real(-1, 1.5); b=real(-5, 9); kind=choice(k0, k1, k2)"
	candidates := must(m.SuggestIn(t.Context(), space, 40, vgauss.Learn)).Table
	got, among := must(m.SuggestIn(t.Context(), space, 1, vgauss.Maximize)), must(m.Suggest(t.Context(), candidates, 1, vgauss.Maximize))
	near(t, "gain", must(m.Suggest(t.Context(), got.Table, 1, vgauss.Maximize)).Gains[0], got.Gains[0], 1e-9)
	if !(got.Gains[0] > among.Gains[0]) {
		t.Errorf("the search gains %v, and the best of 40 candidates %v", got.Gains[0], among.Gains[0])
	}
	m = must(vgauss.Fit(t.Context(), data, vgauss.Options{Formula: "real ~ a + b + kind"}))
	if _, err := m.SuggestIn(t.Context(), strings.Replace(space, "k2", "k9", 1), 1, vgauss.Learn); err == nil || !strings.Contains(err.Error(), "k9") {
		t.Errorf("got %v for a level that the model lacks", err)
	}
}

func TestTheOptimizerRefuses(t *testing.T) {
	for space, want := range map[string]string{
		"": "cannot read", "a=real(0, 1) b=real(0, 1)": "cannot read", "a=rael(0, 1)": `"real"`, "a=real(1, 1)": "the lower first", "a=real(1)": "two finite",
		"a=log(0, 1)": "above 0", "a=int(0.5, 3)": "whole", "a=choice(x, x)": "different", "a=choice()": "different", "a=int(1, 2); A=int(1, 2)": "twice",
	} {
		if _, err := vgauss.NewOptimizer(space, vgauss.Minimize, 0); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", space, err, want)
		}
	}
	o := must(vgauss.NewOptimizer("a=log(1, 2); c=choice(x, 1.0)", vgauss.Minimize, 0))
	for want, point := range map[string]vgauss.Row{"lacks it": {"a": 1}, "no value": {"a": -1, "c": "x"}, "choices": {"a": 1, "c": 2}} {
		if err := o.Tell(point, 0); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
