package covar

import (
	"fmt"

	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/krylov"
	"github.com/vgauss/vgauss/internal/memory"
	"github.com/vgauss/vgauss/internal/spec"
)

// Auto stands for the richest form that suits a problem's size. [Choose] says which. The choice depends on the size alone,
// unless the machine lacks the memory for it.
type Auto struct{}

func (Auto) String() string { return "auto" }

// Best implements [Form]. A dense precision is small enough to invert.
func (Auto) Best(ops dense.Ops, a Precision, previous Covariance) (Covariance, bool) {
	if _, ok := a.(Dense); ok {
		return Full{}.Best(ops, a, previous)
	}
	return Diagonal{}.Best(ops, a, previous)
}

// Exact reports whether the form holds the best of all covariances for d coefficients. The others understate uncertainty.
func Exact(form Form, d int) bool {
	switch form.(type) {
	case Full, *Groups:
		return true
	case Banded, Lanczos:
		return width(form, d) == d
	case Chevron, Sparse, Subspace:
		return width(form, d) >= d-1
	}
	return d <= 1
}

// Concave reports whether the bound has one optimum in the form whenever the sites are log-concave.
func Concave(form Form) bool {
	switch form.(type) {
	case Subspace, Factor, Lanczos:
		return false
	}
	return true
}

// NeedsEntries reports whether the form reads entries of A, and so needs the rows of an [Implicit] one to be explicit.
func NeedsEntries(form Form) bool {
	switch form.(type) {
	case Banded, Sparse, Mask, *Groups:
		return true
	}
	return false
}

// Size is what the cost of a fit depends on.
type Size struct {
	Rows, Coefficients int
	NonZeros           int // of sparse rows; 0 if they are dense
}

// Costs are for one evaluation of the bound, in the time of one multiply-add of a matrix product.
const (
	fetchCost  = 12  // of a dense number that is fetched for one use
	entryCost  = 32  // of a sparse entry times a vector
	columnCost = 6   // of a sparse entry times each further column of a panel
	products   = 8.0 // with H or Hᵀ, in a matrix-free evaluation

	fullBudget    = 5e10 // about a second
	chevronBudget = 5e9  // less, since it takes more evaluations and gains less
)

func (s Size) floats() (n, d, entries float64) {
	n, d = float64(s.Rows), float64(s.Coefficients)
	if s.NonZeros == 0 {
		return n, d, n * d
	}
	return n, d, float64(s.NonZeros)
}

// denseCost is that of forming A and inverting it.
func (s Size) denseCost() float64 {
	n, d, entries := s.floats()
	if s.NonZeros == 0 {
		return n*d*d + d*d*d/2
	}
	return 2*entryCost*entries*entries/n + d*d*d/2
}

func (s Size) woodburyCost() float64 {
	n, d, entries := s.floats()
	if s.NonZeros == 0 {
		return 3*n*n*d + n*n*n/2
	}
	const skew = 30 // a few columns hold most entries, and each costs the square of its own
	return entryCost*entries*min(n, skew*entries/d) + 2*n*n*n
}

// implicitCost is that of a matrix-free form with a panel of k columns.
func (s Size) implicitCost(k int) float64 {
	n, d, entries := s.floats()
	cost := entries * (entryCost + columnCost*float64(k))
	if s.NonZeros == 0 {
		cost = entries * max(fetchCost, float64(k))
	}
	return products * (cost + fetchCost*(n+2*d)*float64(k))
}

// PrefersWoodbury reports whether the full form costs less through the rows than through the coefficients.
func (s Size) PrefersWoodbury() bool {
	return s.Rows < s.Coefficients && s.woodburyCost() < s.denseCost()
}

// PrefersDense reports whether a constrained form is better served by a precision that is formed than by an [Implicit] one.
func (s Size) PrefersDense(form Form) bool {
	const always, never = 256, 2048 // coefficients
	switch form.(type) {
	case *Groups, custom:
		return true
	case Lanczos:
		return false
	}
	d := s.Coefficients
	return d <= always || d <= never && s.denseCost() < 3*s.implicitCost(width(form, d))
}

// kOf returns the form's k, if it has one; a mask's is its longest row.
func kOf(form Form) (k int, has bool) {
	switch f := form.(type) {
	case Banded:
		return f.K, true
	case Chevron:
		return f.K, true
	case Sparse:
		return f.K, true
	case Subspace:
		return f.K, true
	case Factor:
		return f.K, true
	case Lanczos:
		return f.K, true
	case Mask:
		for j := range f.pattern.len() {
			k = max(k, len(f.pattern.at(j)))
		}
	}
	return k, false
}

func width(form Form, d int) int {
	k, _ := kOf(form)
	return min(k, d)
}

// Memory estimates the bytes that a fit with the given form needs beyond its data.
func Memory(form Form, s Size) float64 {
	n, d, entries := s.floats()
	k := float64(width(form, s.Coefficients))
	sparse := 1.5 * float64(s.NonZeros) // a copy in tiles, or by columns
	floats := 12*n + 24*d + sparse
	switch f := form.(type) {
	case Full, Auto:
		if s.PrefersWoodbury() {
			return 8 * (4*entries + 10*n*n + 24*d)
		}
		return 8 * 8 * d * d
	case *Groups:
		return 8 * (8*float64(f.Size()) + 4*float64(len(f.Fixed))*float64(len(f.Fixed)) + 24*d)
	case Banded, Sparse, Mask:
		floats += max(sparse, entries) + 8*d*k + 2*batchFloats + k*k
	case Chevron:
		floats += 7*d*k + 2*n*k
	case Lanczos:
		floats += 7*d*k + n*min(k, strip)
	case Subspace, Factor:
		floats += krylov.EigenFloats(s.Coefficients, int(k)) + 3*d*k + n*min(k, strip) + 36*k*k
	}
	return 8 * floats
}

// Choose returns the form itself, or what [Auto] or nil stands for at this size. A form that would need more memory than
// the machine has is an error, which names one that fits.
func Choose(form Form, s Size) (Form, error) { return chooseWithin(form, s, memory.Limit()) }

func chooseWithin(form Form, s Size, limit float64) (Form, error) {
	fallback := richest(s, limit)
	if form == nil || form == (Auto{}) {
		form = fallback
	}
	if order, fixed := orderOf(form); fixed && order != s.Coefficients {
		return nil, spec.Errorf("the %v covariance is for %d coefficients, not %d", form, order, s.Coefficients)
	}
	if k, has := kOf(form); has && k < 1 {
		return nil, spec.Errorf("the k of %v must be at least 1", form)
	}
	need := Memory(form, s)
	if need <= limit {
		return form, nil
	}
	advice := "no form fits"
	if small := Memory(fallback, s); small <= limit {
		advice = fmt.Sprintf("%v fits, in about %s", fallback, memory.Format(small))
	}
	return nil, fmt.Errorf("a %v covariance of %d coefficients on %d rows needs about %s of memory, and there is %s: %s",
		form, s.Coefficients, s.Rows, memory.Format(need), memory.Format(limit), advice)
}

// orderOf returns the number of coefficients that a form was made for, if it was.
func orderOf(form Form) (order int, fixed bool) {
	switch f := form.(type) {
	case Mask:
		return f.pattern.len(), true
	case *Groups:
		return len(f.Block), true
	}
	return 0, false
}

// richest returns the best form that is quick, or else not much slower than the diagonal one, and takes at most half the memory.
func richest(s Size, limit float64) Form {
	affordable := func(form Form, cost, budget float64) bool {
		return cost <= budget && Memory(form, s) <= limit/2
	}
	fullCost := s.denseCost()
	if s.PrefersWoodbury() {
		fullCost = 4 * s.woodburyCost() // so few rows call for a learned prior, and so for more evaluations
	}
	if affordable(Full{}, fullCost, max(fullBudget, 10*s.implicitCost(0))) {
		return Full{}
	}
	for k := 64; k >= 8; k /= 2 {
		if form := (Chevron{K: k}); affordable(form, s.implicitCost(k), max(chevronBudget, 1.5*s.implicitCost(0))) {
			return form
		}
	}
	return Diagonal{}
}
