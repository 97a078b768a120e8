package diagnose

import (
	"cmp"
	"math"
	"slices"
)

// Estimate is a sum over rows with its standard error.
type Estimate struct{ Value, SE float64 }

// total accumulates an Estimate by West's weighted update.
type total struct{ sum, weight, mean, squares float64 }

func (t *total) add(x, weight float64) {
	t.sum += weight * x
	t.weight += weight
	gap := x - t.mean
	t.mean += gap * (weight / t.weight)
	t.squares += weight * gap * (x - t.mean)
}

// estimate takes the standard error of a sum of n rows as √(n·variance).
func (t *total) estimate() Estimate {
	switch {
	case t.weight == 0:
		return Estimate{math.NaN(), math.NaN()}
	case t.weight <= 1:
		return Estimate{t.sum, math.NaN()}
	}
	return Estimate{t.sum, math.Sqrt(t.squares * t.weight / (t.weight - 1))}
}

// MaxSurprises is the number of surprising rows that LeaveOneOut keeps.
const MaxSurprises = 10

// Surprise is a row with a low leave-one-out log density.
type Surprise struct {
	Row        int
	LogDensity float64
}

// LeaveOneOut accumulates each row's log density given all the other rows, in
// constant memory. The zero value is ready.
type LeaveOneOut struct {
	total     total
	surprises []Surprise
	skipped   int
}

// Add adds a row under the caller's number for it. For a weighted row the log
// density is that of one of its copies. A NaN, which marks a row with no proper
// leave-one-out distribution, is left out and counted.
func (l *LeaveOneOut) Add(row int, logDensity, weight float64) {
	if weight == 0 {
		return
	}
	if math.IsNaN(logDensity) {
		l.skipped++
		return
	}
	l.total.add(logDensity, weight)
	if len(l.surprises) == MaxSurprises && logDensity > l.surprises[MaxSurprises-1].LogDensity {
		return
	}
	added := Surprise{row, logDensity}
	i, _ := slices.BinarySearchFunc(l.surprises, added, func(a, b Surprise) int {
		return cmp.Or(cmp.Compare(a.LogDensity, b.LogDensity), cmp.Compare(a.Row, b.Row))
	})
	l.surprises = slices.Insert(l.surprises, i, added)
	l.surprises = l.surprises[:min(len(l.surprises), MaxSurprises)]
}

// ELPD is the expected log predictive density: the weighted sum over rows.
func (l *LeaveOneOut) ELPD() Estimate { return l.total.estimate() }

// Surprises lists the rows of lowest log density, the lowest first.
func (l *LeaveOneOut) Surprises() []Surprise { return slices.Clone(l.surprises) }

// Skipped counts the rows that ELPD leaves out. Sums that skip different rows
// cannot be compared, except through Difference.
func (l *LeaveOneOut) Skipped() int { return l.skipped }

// Difference is the sum of a − b, two models' log densities of the same rows. Its
// standard error is that of the paired differences, often far below either
// model's own. Rows that are NaN in either are left out and counted; nil weights
// mean ones.
func Difference(a, b, weights []float64) (difference Estimate, skipped int) {
	if len(a) != len(b) || weights != nil && len(weights) != len(a) {
		panic("diagnose: lengths differ")
	}
	var t total
	for i := range a {
		weight := 1.0
		if weights != nil {
			weight = weights[i]
		}
		switch gap := a[i] - b[i]; {
		case weight == 0:
		case math.IsNaN(gap):
			skipped++
		default:
			t.add(gap, weight)
		}
	}
	return t.estimate(), skipped
}
