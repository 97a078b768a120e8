package assess

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"
)

// NormalScore is the residual on a common scale: standard normal if the model is right.
func (r Row) NormalScore() float64 { return probit(r.PIT) }

// probit goes no further out than about 7.
func probit(p float64) float64 {
	const least = 1e-12
	return math.Sqrt2 * math.Erfinv(2*min(max(p, least), 1-least)-1)
}

// score is what one target says about a shift of its normal score Z. A discrete target places Z only in an interval,
// so the score is E[Z | y], and the observed information 1 − Var[Z | y]. Unlike a randomised Z it adds no noise.
type score struct{ value, information float64 }

func scoreOf(below, atMost float64) score {
	a, b := probit(below), probit(atMost)
	if b-a < 1e-3 {
		return score{(a + b) / 2, 1}
	}
	n := distuv.UnitNormal
	mass := n.CDF(b) - n.CDF(a)
	mean := (n.Prob(a) - n.Prob(b)) / mass
	return score{mean, min(max(mean*mean-(a*n.Prob(a)-b*n.Prob(b))/mass, 1e-12), 1)}
}

// residual is what the tests for misfit need of a row.
type residual struct {
	scores []score // one, or one for each class of a softmax
	zero   float64 // the probability of a count of 0
	// shared is the share of the predictive variance that is the model's own uncertainty. New rows have it in common.
	shared float64
}

// sortedBy returns the places of the values but NaN, in their rising order.
func sortedBy(x []float64) []int {
	order := slices.DeleteFunc(sequence(len(x)), func(i int) bool { return math.IsNaN(x[i]) })
	slices.SortFunc(order, func(i, j int) int { return cmp.Or(cmp.Compare(x[i], x[j]), i-j) })
	return order
}

// runs cuts rows, which are in the order of x, into about n runs that part no equal values. With n at least the
// number of rows, each run is one value.
func runs(order []int, x []float64, n int) (runs [][]int) {
	for ; len(order) > 0; n = max(n-1, 1) {
		end := max(len(order)/n, 1)
		for end < len(order) && x[order[end]] == x[order[end-1]] {
			end++
		}
		// A common value, such as zero, makes a run by itself.
		start := slices.IndexFunc(order, func(i int) bool { return x[i] == x[order[end-1]] })
		if start > 0 && end-start > len(order)/n {
			end = start
		}
		runs, order = append(runs, order[:end]), order[end:]
	}
	return runs
}
