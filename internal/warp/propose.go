package warp

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/vgauss/vgauss/internal/rows"
)

// Bulk returns the sorted values without any strays: up to a tenth of them at either end that a gap of over three times
// the range of the others sets apart, as it does a code for "missing" or a date left at its default.
func Bulk(values []float64) []float64 {
	const gap, mostStrays = 3, 0.1
	sorted := slices.Sorted(slices.Values(values))
	n := len(sorted)
	tail := min(int(math.Ceil(mostStrays*float64(n))), (n-4)/2)
	if tail < 1 || sorted[tail] == sorted[n-1-tail] {
		return sorted
	}
	// The bulk grows outwards from the middle, for as long as the next value at either end is near.
	from, to := tail, n-1-tail
	for grown := true; grown; {
		near := gap * (sorted[to] - sorted[from])
		below, above := from > 0 && sorted[from]-sorted[from-1] <= near, to < n-1 && sorted[to+1]-sorted[to] <= near
		if below {
			from--
		}
		if above {
			to++
		}
		grown = below || above
	}
	return sorted[from : to+1]
}

// Column copies column j of the dense rows of b.
func Column(b *rows.Block, j int) []float64 {
	return rows.AsDense(b.X).View(0, j, b.Len(), 1).Clone().Data
}

// steepest returns the most that Left may be for sorted values. A likelihood grows without limit as a pole nears the
// least value, the faster the more values are equal to it. So the pole stays as far below that value as the next few
// lie above it, and further if the values are so few that those may be close by chance.
func steepest(sorted []float64) float64 {
	n, ties := len(sorted), 1
	for ties < n && sorted[ties] == sorted[0] {
		ties++
	}
	if ties == n {
		return 0
	}
	gap := sorted[min(ties+max(ties, n/30, 2), n)-1] - sorted[0]
	return 1 / max(gap, 10*(sorted[n-1]-sorted[0])/float64(n*n))
}

// Steepest returns the most that Left and Right may be for sorted values.
func Steepest(sorted []float64) (left, right float64) {
	mirrored := make([]float64, len(sorted))
	for i, v := range sorted {
		mirrored[len(sorted)-1-i] = -v
	}
	return steepest(sorted), steepest(mirrored)
}

// Inputs proposes two sets of warps for the given columns of a sample of standardised rows. The first only draws in
// strays, which would otherwise set a column's scale. The second also removes skewness, and is nil if there is none.
func Inputs(sample *rows.Block, columns []int) (limited, symmetric []Input) {
	const skewed = 0.8
	anySkewed := false
	for _, j := range columns {
		values := Column(sample, j)
		bulk := Bulk(values)
		in, hasStrays := limit(j, values, bulk)
		if !(in.SD > 0) {
			continue
		}
		if hasStrays {
			limited = append(limited, in)
		}
		if skew := stat.Skew(bulk, nil); math.Abs(skew) > skewed && len(slices.Compact(slices.Clone(bulk))) > 2 {
			in.Warp, anySkewed = *symmetrizing(bulk, skew), true
		}
		if hasStrays || !in.IsLinear() {
			symmetric = append(symmetric, in)
		}
	}
	if !anySkewed {
		return limited, nil
	}
	return limited, symmetric
}

// limit returns the linear warp of a column that holds its strays at half a range from its bulk.
func limit(column int, values, bulk []float64) (in Input, hasStrays bool) {
	low, high := bulk[0], bulk[len(bulk)-1]
	if low == high {
		return in, false
	}
	in = Input{Column: column, Warp: *New(bulk, low, high, 0, 0)}
	in.Mean, in.SD = in.Centre, in.Scale
	// A large sample with far less than the unit spread of all rows has missed some strays, on either side.
	missed := len(values) >= 1000 && len(bulk) == len(values) && in.SD < 0.2
	if missed || slices.Min(values) < low {
		in.Floor = new(low - (high-low)/2)
	}
	if missed || slices.Max(values) > high {
		in.Ceiling = new(high + (high-low)/2)
	}
	return in, in.Floor != nil || in.Ceiling != nil
}

// symmetrizing returns the shifted logarithm that comes nearest to removing the skewness of sorted values.
func symmetrizing(sorted []float64, skew float64) *Warp {
	const bisections, mostValues = 12, 512
	low, high := sorted[0], sorted[len(sorted)-1]
	left, right := Steepest(sorted)
	if skew > 0 {
		right = 0
	} else {
		left = 0
	}
	z := make([]float64, min(len(sorted), mostValues))
	from, to := math.Log(1e-4), 0.0 // logarithms of shares of the steepest
	for range bisections {
		middle := (from + to) / 2
		w := Warp{Low: low, High: high, Left: left * math.Exp(middle), Right: right * math.Exp(middle), Scale: 1}
		for k := range z {
			z[k] = w.Forward(sorted[(2*k+1)*len(sorted)/(2*len(z))])
		}
		if stat.Skew(z, nil)*skew > 0 {
			from = middle
		} else {
			to = middle
		}
	}
	return New(sorted, low, high, left*math.Exp(to), right*math.Exp(to))
}
