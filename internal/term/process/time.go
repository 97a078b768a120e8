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
}

func (a axis) span() float64 { return a.to - a.from }

// isTime reports whether the column looks like time, and is not just the only input.
func (a axis) isTime() bool { return a.day > 0 || a.regular }

// findTime returns the column of dates, or else of regularly spaced numbers that seldom repeat within a level of the
// categories, that has most distinct values. Failing that, it returns the only input, if that is a number.
func findTime(sample *rows.Block, allRows int, units rows.Units) axis {
	const fewestValues, mostRepeats, mostEmpty = 4, 1.5, 1.6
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
		// Time fills most of its grid, and about evenly.
		points := a.span()/a.step + 1
		a.regular = a.regular && points <= mostEmpty*float64(allRows) && math.Abs(spread*math.Sqrt(12)/(points*a.step)-1) < 0.1 &&
			float64(sample.Len()) <= mostRepeats*float64(countDistinct(sample, j, units))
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

// axisOf measures sorted, distinct values. They are regular if nearly all gaps are a whole number
// of steps, to within what the lengths of months differ by.
func axisOf(values []float64) axis {
	const slack = 0.12
	gaps := floats.SubTo(make([]float64, len(values)-1), values[1:], values[:len(values)-1])
	slices.Sort(gaps)
	a := axis{from: values[0], to: values[len(values)-1], step: gaps[len(gaps)/20]}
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

// countDistinct counts the combinations of column j with the categories.
func countDistinct(sample *rows.Block, j int, units rows.Units) int {
	x, seen := rows.AsDense(sample.X), map[[2]float64]bool{}
	for i := range x.Rows {
		key := [2]float64{x.At(i, j)}
		for k, c := range units.Columns {
			if c.Indicator { // a projection in general position tells the levels apart
				key[1] += math.Cos(float64(k)) * x.At(i, k)
			}
		}
		seen[key] = true
	}
	return len(seen)
}
