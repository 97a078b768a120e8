package design

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/vgauss/vgauss/site"
)

// Goal is what measurements are for. The zero value is to learn the function.
type Goal struct {
	// Sign is 1 to find the greatest latent value, −1 to find the least, and 0 to learn.
	Sign float64
	// Best is the greatest Sign·f known so far.
	Best float64
	// Unit takes an improvement on that to the user's units.
	Unit float64
	// Measured holds the rows that it is pointless to measure again.
	Measured Measured
	// Seed should change with the model, so that another round looks at other candidates.
	Seed uint64
}

// judge is one goroutine's means of weighing a pool's candidates.
type judge struct {
	*Pool
	averager    *site.ClassAverager // of a softmax
	single      []site.Component
	terms, work []float64
}

func (p *Pool) newJudge() *judge {
	j := &judge{Pool: p, single: make([]site.Component, 1), terms: make([]float64, len(p.beliefs))}
	if k := p.beliefs[0].outputs; k > 1 {
		j.averager = site.NewClassAverager(k)
	}
	return j
}

func (j *judge) score(i int) float64 {
	for c := range j.beliefs {
		b := &j.beliefs[c]
		if j.goal.Sign == 0 {
			j.terms[c] = math.Log(b.Weight * max(j.lossReduction(b, i), 0))
		} else {
			j.terms[c] = math.Log(b.Weight) + logImprovement(j.goal.Sign*b.mean[i]-j.goal.Best, math.Sqrt(b.variance[i]))
		}
	}
	if j.spent != nil && j.spent[i] {
		const nothing = -1e12 // such rows are still in order among themselves
		return nothing + floats.LogSumExp(j.terms)
	}
	return floats.LogSumExp(j.terms)
}

func (j *judge) floats(n int) []float64 {
	j.work = slices.Grow(j.work[:0], n)[:n]
	return j.work
}

// believed returns the mean of Sign·f at row i, which a pick is taken to find.
func (j *judge) believed(i int) (mean float64) {
	for _, b := range j.beliefs {
		mean += b.Weight * j.goal.Sign * b.mean[i]
	}
	return mean
}

// observations returns the Gaussian stand-ins for measuring row i.
func (j *judge) observations(b *belief, i int) []observation {
	if j.goal.Sign == 0 {
		return b.reference.typical
	}
	// A copy of a pick cannot improve on it, however noisy the measurement.
	return []observation{{[]float64{1}, 1e-6 * b.variance[i]}}
}

// logImprovement is log E max(f, 0) for f ~ N(mean, sd²). It stays finite far into the tail, so
// that hopeless rows are still ranked.
func logImprovement(mean, sd float64) float64 {
	z := mean / sd
	switch {
	case sd == 0:
		return math.Log(max(mean, 0))
	case z < -25: // ϕ(z) + z·Φ(z) = ϕ(z)·(1/z² − 3/z⁴ + …)
		return math.Log(sd/(z*z)*(1-3/(z*z))) - (z*z+math.Log(2*math.Pi))/2
	}
	return math.Log(sd * (math.Exp(-z*z/2)/math.Sqrt(2*math.Pi) + z*math.Erfc(-z/math.Sqrt2)/2))
}
