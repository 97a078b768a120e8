package process

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/internal/solve"
)

// series returns n rows whose first column is the time, step/perUnit, and whose other columns are standard normal.
func series(seed uint64, n, d int, perUnit float64, target func(step float64, x []float64, e float64) float64) *rows.Block {
	step := -1.0
	return simulate(seed, n, d, func(x []float64, e float64) float64 {
		step++
		x[0] = (step - float64(n)/2) / perUnit
		return target(step, x, e)
	})
}

func timeUnits(scale float64, date bool, others ...rows.Column) rows.Units {
	return rows.Units{Columns: append([]rows.Column{{Name: "t", Input: "t", Scale: scale, Date: date}}, others...)}
}

func TestAShortSeriesKeepsItsTrend(t *testing.T) {
	b := series(1, 14, 1, 3, func(step float64, _ []float64, e float64) float64 { return (step-4)/3 + 0.1*e })
	if miss := errorAgainst(fitted(t, b.Slice(0, 9), Options{}), b.Slice(9, 14)); miss > 0.4 {
		t.Errorf("error %v", miss)
	}
}

func TestLevelsShareASeriesBesideAnotherInput(t *testing.T) {
	const levels, steps = 3, 48
	row := 0
	b := simulate(2, levels*steps, 2+levels, func(x []float64, e float64) float64 {
		step, level := float64(row/levels), row%levels
		clear(x[2:])
		row, x[0], x[2+level] = row+1, (step-18)/10, 1
		return x[0]/2 + 0.6*math.Sin(math.Pi*step/6) + 0.3*x[1] + float64(level-1)/2 + 0.1*e
	})
	columns := slices.Repeat([]rows.Column{{Name: "g", Input: "g", Indicator: true, Scale: 1}}, 1+levels)
	columns[0] = rows.Column{Name: "price", Input: "price", Scale: 1}
	p := fitted(t, b.Slice(0, 36*levels), Options{Units: timeUnits(10, false, columns...)})
	if miss := errorAgainst(p, b.Slice(36*levels, b.Len())); miss > 0.16 || !strings.Contains(p.report.Kernel, "period=12)") {
		t.Errorf("error %v under %s", miss, p.report.Kernel)
	}
}

func TestHourlyDatesHaveADayAndAWeek(t *testing.T) {
	if testing.Short() {
		t.Skip("it compares a dozen kernels")
	}
	const perDay = 6
	b := series(3, 42*perDay, 1, 10*perDay, func(step float64, _ []float64, e float64) float64 {
		return math.Sin(2*math.Pi*step/perDay) + math.Cos(2*math.Pi*step/perDay/7) + 0.2*e
	})
	p := fitted(t, b.Slice(0, 35*perDay), Options{Units: timeUnits(10, true)})
	if miss := errorAgainst(p, b.Slice(35*perDay, b.Len())); miss > 0.26 || !strings.Contains(p.report.Kernel, "period=1)") || !strings.Contains(p.report.Kernel, "period=7)") {
		t.Errorf("error %v under %s", miss, p.report.Kernel)
	}
}

func TestAStrayTimeDoesNotHideTheSeason(t *testing.T) {
	b := series(4, 100, 1, 400, func(step float64, _ []float64, e float64) float64 { return math.Sin(2*math.Pi*step/9) + 0.15*e })
	rows.AsDense(b.X).Set(30, 0, -9)
	p := fitted(t, b.Slice(0, 80), Options{})
	if miss := errorAgainst(p, b.Slice(80, 100)); miss > 0.25 {
		t.Errorf("error %v under %s", miss, p.report.Kernel)
	}
}

func TestOnlyTimeIsTakenForTime(t *testing.T) {
	for name, c := range map[string]struct {
		value  func(row int, e float64) float64
		isTime bool
	}{
		"steps":             {func(row int, _ float64) float64 { return float64(row) }, true},
		"steps with gaps":   {func(row int, _ float64) float64 { return float64(row + row/5) }, true},
		"repeated codes":    {func(row int, _ float64) float64 { return float64(row % 8) }, false},
		"rounded, and many": {func(_ int, e float64) float64 { return math.Round(60 * e) }, false},
	} {
		row := 0
		b := simulate(5, 200, 2, func(x []float64, e float64) float64 {
			x[1], row = c.value(row, e), row+1
			return 0
		})
		if found := findTime(b, b.Len(), rows.Units{}.Completed(2)); (found.column == 1) != c.isTime {
			t.Errorf("%s: %+v", name, found)
		}
	}
}

func TestNearTiesAreAveraged(t *testing.T) {
	for _, size := range []float64{0.8, 1, 1.2, 1.4, 1.7, 2} { // somewhere a season becomes plausible
		b := series(6, 16, 1, 5, func(step float64, _ []float64, e float64) float64 { return e + size*math.Sin(math.Pi*step/2) })
		if p := fitted(t, b, Options{}); noted(p.report, "another kernel") {
			if !slices.Equal(slices.Concat(predict(p, b.X)), slices.Concat(predict(must(restored(stored(p), p.units, 1)), b.X))) {
				t.Error("the restored model predicts something else")
			}
			return
		}
	}
	t.Error("the fit jumps from no season to a season")
}

func TestARareClassIsFound(t *testing.T) {
	if testing.Short() {
		t.Skip("it fits 4,000 rows")
	}
	b := simulate(7, 4000, 2, func(x []float64, e float64) float64 {
		if math.Hypot(x[0]-1.5, x[1]-1.5) < 0.7 && e > 0.9 {
			return 1
		}
		return 0
	})
	p := fitted(t, b, Options{Site: likelihood("logistic"), Inducing: 30})
	if logOdds, _ := predict(p, rows.Dense{Matrix: rows.Vector([]float64{1.5, 1.5}).T().Clone()}); logOdds[0] < -2.5 || noted(p.report, "no signal") {
		t.Errorf("log odds of %v where the chance is 0.18: %+v", logOdds[0], p.report)
	}
}

func TestAFarRowDoesNotEndASparseFit(t *testing.T) {
	for _, c := range []struct {
		kernel string
		far    float64
	}{{"se", 30}, {"linear", 1e8}} {
		b := simulate(8, 60, 3, func(x []float64, _ float64) float64 { return math.Floor(math.Exp(x[0])) })
		rows.AsDense(b.X).Set(0, 0, c.far)
		for _, optimize := range []bool{false, true} {
			o := Options{Site: likelihood("poisson"), Method: must(solve.ParseMethod("ep")), Kernel: c.kernel, Inducing: 10}
			o.Optimize, o.Units.Standardized = optimize, true
			p, err := Fit(t.Context(), rows.NewLocal(b), o)
			if err != nil {
				t.Errorf("%+v, optimize %v: %v", c, optimize, err)
			} else if mean, variance := predict(modelOf(p), b.X); !finite(mean) || !finite(variance) {
				t.Errorf("%+v: means %v", c, mean)
			}
		}
	}
}
