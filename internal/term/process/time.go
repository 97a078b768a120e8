package process

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/internal/warp"
)

// axis is the column along which rows may be a series, in the solver's units.
type axis struct {
	column   int     // −1 if there is none
	from, to float64 // the range of its values, strays apart
	step     float64 // the usual gap between two of them
	regular  bool    // they lie on a grid of that step
	day      float64 // the length of one, or 0 unless the values are dates
	strays   float64 // the gap to the nearest stray, or 0 if there is none
	since    float64 // where the latest rows begin, if the pilot has only some of the earlier ones, or else from
}

func (a axis) span() float64 { return a.to - a.from }

// isTime reports whether the column looks like time, and is not just the only input.
func (a axis) isTime() bool { return a.day > 0 || a.regular }

// findTime returns the column of dates, or else of regularly spaced numbers that seldom repeat within a level of the
// categories, that has most distinct values. Failing that, it returns the only input, if that is a number.
func findTime(sample *rows.Block, allRows int, units rows.Units) axis {
	const fewestValues, mostEmpty = 3, 1.6
	numbers := units.Numbers()
	best, bestRank := axis{column: -1}, 0
	for _, j := range numbers {
		bulk := warp.Bulk(warp.Column(sample, j))
		spread, values := stat.PopStdDev(bulk, nil), slices.Compact(bulk)
		if len(values) < fewestValues {
			continue
		}
		a := axisOf(values)
		a.column = j
		a.measureStrays(warp.Column(sample, j))
		// Time fills most of its grid, and about evenly.
		points := a.span()/a.step + 1
		a.regular = a.regular && math.Abs(spread*math.Sqrt(12)/(points*a.step)-1) < 0.1 &&
			hasOneRowEach(sample, j, units, mostEmpty*float64(allRows)/points)
		rank := len(values)
		if c := units.Columns[j]; c.Date {
			a.day, rank = 1/c.Scale, rank+sample.Len()
		}
		if (a.isTime() || len(units.Columns) == 1) && rank > bestRank {
			best, bestRank = a, rank
		}
	}
	return best
}

// measureStrays looks for times beyond the range.
func (a *axis) measureStrays(times []float64) {
	for _, t := range times {
		if gap := max(a.from-t, t-a.to); gap > 0 && (a.strays == 0 || gap < a.strays) {
			a.strays = gap
		}
	}
}

// axisOf measures sorted, distinct values. They are regular if nearly all gaps are a whole number
// of steps, to within what the lengths of months differ by.
func axisOf(values []float64) axis {
	const slack = 0.12
	gaps := floats.SubTo(make([]float64, len(values)-1), values[1:], values[:len(values)-1])
	slices.Sort(gaps)
	a := axis{from: values[0], since: values[0], to: values[len(values)-1], step: gaps[len(gaps)/20]}
	single, whole, total := 0, 0, 0.0
	for _, gap := range gaps {
		if steps := math.Round(gap / a.step); steps > 0 && math.Abs(gap/a.step-steps) < slack*math.Sqrt(steps) {
			whole++
			if steps == 1 {
				single, total = single+1, total+gap
			}
		}
	}
	a.step = total / float64(single)
	a.regular = 20*whole >= 19*len(gaps)
	return a
}

// hasOneRowEach reports whether a value of column j seldom repeats: at all, or within a level of one category or of
// all together, so long as there are no more levels than given.
func hasOneRowEach(sample *rows.Block, j int, units rows.Units, mostLevels float64) bool {
	const mostRepeats = 1.5
	x := rows.AsDense(sample.X)
	identifies := func(isKey func(rows.Column) bool) bool {
		levels, cells := map[float64]bool{}, map[[2]float64]bool{}
		for i := range x.Rows {
			level := 0.0
			for k, c := range units.Columns {
				if c.Indicator && isKey(c) { // a projection in general position tells the levels apart
					level += math.Cos(float64(k)) * x.At(i, k)
				}
			}
			levels[level], cells[[2]float64{x.At(i, j), level}] = true, true
		}
		return float64(len(levels)) <= mostLevels && float64(x.Rows) <= mostRepeats*float64(len(cells))
	}
	found := identifies(func(rows.Column) bool { return false }) || identifies(func(rows.Column) bool { return true })
	for k, first := range units.Columns {
		if !found && first.Indicator && (k == 0 || units.Columns[k-1].Input != first.Input) {
			found = identifies(func(c rows.Column) bool { return c.Input == first.Input })
		}
	}
	return found
}
