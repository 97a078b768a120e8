package process

import (
	"cmp"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/internal/simd"
	"github.com/vgauss/vgauss/internal/warp"
	"github.com/vgauss/vgauss/site"
)

// weighted returns the rows of a fresh copy b that have any weight, dense.
func weighted(b *rows.Block) (*rows.Block, error) {
	if b.Y == nil {
		return nil, errors.New("gp: the rows have no target")
	}
	b.X = rows.Dense{Matrix: rows.AsDense(b.X)}
	if !slices.Contains(b.Weight, 0) {
		return b, nil
	}
	var kept []*rows.Block
	for i, w := range b.Weight {
		if w != 0 {
			kept = append(kept, b.Slice(i, i+1))
		}
	}
	if kept == nil {
		return nil, errors.New("too few rows have a weight above zero")
	}
	return rows.Concat(kept...), nil
}

// distinctRows returns the rows of a sample once each and without weights, if the repeats and the
// weight above 1 amount to more than a few. Otherwise it returns b.
func distinctRows(b *rows.Block) (distinct *rows.Block, repeats bool) {
	plain := &rows.Block{X: b.X, Y: b.Y, Offset: b.Offset, Trials: b.Trials}
	weights := map[string]float64{}
	var kept []*rows.Block
	surplus := 0.0
	for i := range b.Len() {
		key := rowKey(plain, i)
		before, seen := weights[key]
		if weights[key]++; b.Weighting == rows.Repeats {
			weights[key] = before + at(b.Weight, i, 1)
		}
		if surplus += max(weights[key], 1) - max(before, 1); !seen {
			kept = append(kept, plain.Slice(i, i+1))
		}
	}
	if surplus <= 0.02*float64(len(kept)) {
		return b, false
	}
	return rows.Concat(kept...), true
}

// spreads returns the deviation of each column, or 0 where that is only rounding.
func spreads(b *rows.Block) []float64 {
	x := rows.AsDense(b.X).T().Clone()
	spread := make([]float64, x.Rows)
	for j := range spread {
		if mean, sd := stat.PopMeanStdDev(x.Row(j), nil); sd > 1e-12*math.Abs(mean) {
			spread[j] = sd
		}
	}
	return spread
}

// bulkSpreads returns the size by which each column's length-scale is judged: its deviation without strays. It is 1
// for a standardised column that has none, whatever the sample.
func bulkSpreads(b *rows.Block, units rows.Units) []float64 {
	spread := spreads(b)
	for _, j := range units.Numbers() {
		bulk := warp.Bulk(warp.Column(b, j))
		switch {
		case len(bulk) < b.Len():
			spread[j] = stat.PopStdDev(bulk, nil)
		case units.Standardized && spread[j] > 0.2:
			spread[j] = 1
		}
	}
	return spread
}

func classCounts(b *rows.Block, classes int) []float64 {
	counts := make([]float64, classes)
	for _, y := range b.Y {
		counts[int(y)]++
	}
	return counts
}

// classesInTurn returns the rows of b in an order that starts with rarer classes more often than chance would: at the
// root of their shares. A pilot on the first few hundred then sees a class that has a few rows in thousands.
func classesInTurn(b *rows.Block, s site.Site) *rows.Block {
	classes := s.Traits().Classes
	if classes == 0 || b.Trials != nil {
		return b
	}
	counts, seen := classCounts(b, classes), make([]float64, classes)
	turns, order := make([]float64, b.Len()), make([]int, b.Len())
	for i, y := range b.Y {
		turns[i], order[i] = (seen[int(y)]+0.5)/math.Sqrt(counts[int(y)]), i
		seen[int(y)]++
	}
	slices.SortStableFunc(order, func(i, j int) int { return cmp.Compare(turns[i], turns[j]) })
	parts := make([]*rows.Block, len(order))
	for k, i := range order {
		parts[k] = b.Slice(i, i+1)
	}
	return rows.Concat(parts...)
}

// workingRows returns a regression problem that stands in for a likelihood that is not Gaussian:
// each row's target is a value of f that suits that row alone. For a softmax, f is the log odds of the
// commonest class.
func workingRows(b *rows.Block, s site.Site) *rows.Block {
	y, traits := make([]float64, b.Len()), s.Traits()
	if traits.Target == site.Categorical {
		commonest := float64(floats.MaxIdx(classCounts(b, traits.Classes)))
		for i, class := range b.Y {
			if y[i] = -2; class == commonest {
				y[i] = 2
			}
		}
		return &rows.Block{X: b.X, Y: y}
	}
	site.Guess(y, s, b.Y, b.Trials)
	for i := range y {
		if traits.Target == site.Binary && at(b.Trials, i, 1) <= 1 {
			y[i] = 4*b.Y[i] - 2
		}
		y[i] -= at(b.Offset, i, 0)
	}
	if traits.Scaled {
		drawIn(y)
	}
	return &rows.Block{X: b.X, Y: y}
}

// drawIn moves gross outliers to the edge of the other values, unless nearly all are equal.
func drawIn(y []float64) {
	sorted, tail := slices.Sorted(slices.Values(y)), len(y)*15/100
	if low, high := sorted[tail], sorted[len(y)-1-tail]; high > low {
		simd.Clamp(y, y, low-(high-low), high+(high-low))
	}
}

// tamed returns the rows from which starts, limits and priors take their sizes. A likelihood that discounts far targets
// must not be sized by them either.
func tamed(s site.Site, b *rows.Block) *rows.Block {
	if traits := s.Traits(); traits.Target != site.Real || traits.Quadratic {
		return b
	}
	own := *b
	own.Y, own.Offset = slices.Clone(b.Y), nil
	if b.Offset != nil {
		simd.Sub(own.Y, own.Y, b.Offset)
	}
	drawIn(own.Y)
	return &own
}

// startSite starts the learned parameters of s from the rows, and returns a constant f that fits them.
func startSite(s site.Site, b *rows.Block) (site.Site, float64) {
	summary := make([]float64, site.SummarySize(s))
	s.Summarize(summary, b.Y, b.Trials, b.Weight, b.Offset)
	return s.Start(summary)
}

// deviationAbout returns the root mean square of the targets about their offsets and centre, or 1
// if that is only rounding.
func deviationAbout(b *rows.Block, centre float64) float64 {
	sum := 0.0
	for i, y := range b.Y {
		sum += math.Pow(y-at(b.Offset, i, 0)-centre, 2)
	}
	if sd := math.Sqrt(sum / float64(b.Len())); sd > 1e-12*math.Abs(centre) {
		return sd
	}
	return 1
}
