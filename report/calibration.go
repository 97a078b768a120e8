package report

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// effectiveRows returns the number of unweighted rows that are as informative as these.
func effectiveRows(rows []checkedRow) float64 {
	weights := each(rows, func(c checkedRow) float64 { return c.Weight })
	sum := floats.Sum(weights)
	return sum * sum / floats.Dot(weights, weights)
}

// mean returns the weighted mean of a value over rows.
func mean(rows []checkedRow, value func(checkedRow) float64) float64 {
	var sum, weight float64
	for _, c := range rows {
		sum, weight = sum+c.Weight*value(c), weight+c.Weight
	}
	return sum / weight
}

// shareOf returns the weighted share of rows that pass a test.
func shareOf(rows []checkedRow, passes func(checkedRow) bool) float64 {
	return mean(rows, func(c checkedRow) float64 {
		if passes(c) {
			return 1
		}
		return 0
	})
}

// pitBins returns a histogram of the probability integral transforms, scaled to a height of 1, and
// the standard deviation of a bar under calibration.
func (p *Page) pitBins() (heights []float64, noise float64) {
	rows := p.Assessment.Sample
	bins := min(max(len(rows)/100*5, 5), 20)
	heights = make([]float64, bins)
	for _, c := range rows {
		if !math.IsNaN(c.PIT) {
			heights[min(int(c.PIT*float64(bins)), bins-1)] += c.Weight
		}
	}
	floats.Scale(float64(bins)/floats.Sum(heights), heights)
	return heights, math.Sqrt(float64(bins-1) / effectiveRows(rows))
}

// pitDistance returns the greatest gap between the share of transforms below a value and that value.
func (p *Page) pitDistance() (distance float64) {
	heights, _ := p.pitBins()
	gap := 0.0
	for _, height := range heights {
		gap += (height - 1) / float64(len(heights))
		distance = max(distance, math.Abs(gap))
	}
	return distance
}

// reliabilityBin is a group of rows of like probability.
type reliabilityBin struct{ predicted, observed, rows float64 }

// interval is Wilson's 95% interval for the observed share.
func (b reliabilityBin) interval() (lower, upper float64) {
	const z = 1.96
	pull := z * z / b.rows
	reach := z * math.Sqrt((b.observed*(1-b.observed)+pull/4)/b.rows)
	return (b.observed + pull/2 - reach) / (1 + pull), (b.observed + pull/2 + reach) / (1 + pull)
}

// reliabilityBins groups the rows by the probability of the positive class or, of many classes,
// of the likeliest. Rows of equal probability stay together.
func (p *Page) reliabilityBins() (bins []reliabilityBin) {
	rows := slices.Clone(p.Assessment.Sample)
	for i, c := range rows {
		if c.Probabilities != nil {
			rows[i].Predicted, rows[i].Observed = c.Probabilities[int(c.Predicted)], 0
			if c.Observed == c.Predicted {
				rows[i].Observed = 1
			}
		}
	}
	slices.SortStableFunc(rows, func(a, b checkedRow) int { return cmp.Compare(a.Predicted, b.Predicted) })
	for left := min(max(len(rows)/30, 3), 12); len(rows) > 0; left-- {
		end := max(len(rows)/left, 1)
		for end < len(rows) && rows[end].Predicted == rows[end-1].Predicted {
			end++
		}
		bins = append(bins, reliabilityBin{mean(rows[:end], predicted), mean(rows[:end], observed), effectiveRows(rows[:end])})
		rows = rows[end:]
	}
	return bins
}
