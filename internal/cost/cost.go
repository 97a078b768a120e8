// Package cost is the one cost model. Each way to hold a posterior states what an evaluation of the bound would
// take, and [Choose] picks among them. Work is counted from sizes alone, never timed, so a choice is the same on every
// machine that has the memory for it.
package cost

import (
	"math"

	"github.com/vgauss/vgauss/internal/memory"
)

// Work is in the time of one multiply-add of a matrix product.
const (
	Fetch   = 12  // of a dense number that is fetched for one use
	Entry   = 32  // of a sparse entry times a vector
	Column  = 6   // of a sparse entry times each further column of a panel
	Lookup  = 300 // of finding an entry in a sparse matrix
	Density = 500 // of one expectation of a log density

	// Budget is about a second on two cores.
	Budget = 5e10
	// patience is how many times slower than the cheapest way a richer one may be, beyond the budget.
	patience = 10
)

// Estimate is the cost of one evaluation of the bound.
type Estimate struct{ Work, Bytes float64 }

// Unaffordable is the cost of a way that cannot be taken.
var Unaffordable = Estimate{math.Inf(1), math.Inf(1)}

// Times returns the estimate for a way that needs so many evaluations in place of one.
func (e Estimate) Times(evaluations float64) Estimate { return Estimate{evaluations * e.Work, e.Bytes} }

// Model holds what a machine allows.
type Model struct{ Memory float64 }

// Machine returns the model of this machine.
func Machine() Model { return Model{memory.Limit()} }

// Allowance returns the most work that a richer way may take, given the cheapest.
func Allowance(cheapest Estimate) float64 { return max(Budget, patience*cheapest.Work) }

// Choose returns the first of the ways, which are in order of falling accuracy, that is within the allowance of the
// last and takes at most half the memory; or else the last.
func (m Model) Choose(ways ...Estimate) int {
	last := len(ways) - 1
	for i, way := range ways[:last] {
		if way.Work <= Allowance(ways[last]) && way.Bytes <= m.Memory/2 {
			return i
		}
	}
	return last
}

// Cheapest returns the way with the least work, among ways that give the same answer.
func Cheapest(ways ...Estimate) (best int) {
	for i, way := range ways {
		if way.Work < ways[best].Work {
			best = i
		}
	}
	return best
}
