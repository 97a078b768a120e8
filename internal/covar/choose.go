package covar

import (
	"fmt"

	"github.com/vgauss/vgauss/internal/cost"
	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/memory"
	"github.com/vgauss/vgauss/internal/spec"
)

// Auto stands for the richest form that suits a problem's size. [Choose] says which. The choice depends on the size alone,
// unless the machine lacks the memory for it.
type Auto struct{ Full }

func (Auto) String() string { return "auto" }

// Best implements [Form]. A dense precision is small enough to invert.
func (Auto) Best(ops dense.Ops, a Precision, previous Covariance) (Covariance, bool) {
	if _, ok := a.(Dense); ok {
		return Full{}.Best(ops, a, previous)
	}
	return Diagonal{}.Best(ops, a, previous)
}

// Size is what the cost of a fit depends on.
type Size struct {
	Rows, Coefficients int
	NonZeros           int // of sparse rows; 0 if they are dense
	Couplings          int // of the prior; each is one more row in row space
}

func (s Size) floats() (n, d, entries float64) {
	n, d = float64(s.Rows), float64(s.Coefficients)
	if s.NonZeros == 0 {
		return n, d, n * d
	}
	return n, d, float64(s.NonZeros)
}

// GramWork is that of the rows' variances and their sum HᵀΛH, with a dense precision.
func (s Size) GramWork() float64 {
	n, d, entries := s.floats()
	if s.NonZeros == 0 {
		return n * d * d
	}
	return 2 * cost.Entry * entries * entries / n
}

// Dense is the cost of forming A and inverting it.
func (s Size) Dense() cost.Estimate {
	d := float64(s.Coefficients)
	return cost.Estimate{Work: s.GramWork() + d*d*d/2, Bytes: 8 * 8 * d * d}
}

// RowSpace is the cost of inverting A by Woodbury's identity.
func (s Size) RowSpace() cost.Estimate {
	const skew = 30 // a few sparse columns hold most entries, and each costs the square of its own
	n, d, entries := s.floats()
	n += float64(s.Couplings)
	e := cost.Estimate{Work: 3*n*n*d + n*n*n/2, Bytes: 8 * (4*entries + 10*n*n + 24*d)}
	if s.NonZeros > 0 {
		e.Work = cost.Entry*entries*min(n, skew*entries/d) + 2*n*n*n
	}
	return e
}

// implicit is the cost of a matrix-free form with a panel of k columns, which holds so many further numbers.
func (s Size) implicit(k, floats float64) cost.Estimate {
	const products = 4 // with A, in an evaluation
	n, d, _ := s.floats()
	tiles := 1.5 * float64(s.NonZeros)
	return cost.Estimate{Work: products * s.ProductWork(k), Bytes: 8 * (12*n + 24*d + tiles + floats)}
}

// ProductWork is that of an [Implicit] precision times a panel of k columns.
func (s Size) ProductWork(k float64) float64 {
	n, d, entries := s.floats()
	work := entries * (cost.Entry + cost.Column*k)
	if s.NonZeros == 0 {
		work = entries * max(cost.Fetch, k)
	}
	return 2 * (work + cost.Fetch*(n+2*d)*k)
}

// width returns k, or the number of coefficients if that is less.
func (s Size) width(k int) float64 { return float64(min(k, s.Coefficients)) }

// PrefersWoodbury reports whether the full form costs less through the rows than through the coefficients.
func (s Size) PrefersWoodbury() bool {
	return s.Rows+s.Couplings < s.Coefficients && cost.Cheapest(s.Dense(), s.RowSpace()) == 1
}

// PrefersDense reports whether a constrained form is better served by a precision that is formed than by an [Implicit] one,
// whose iterations are several times as many, and never quicker than about a millisecond.
func (s Size) PrefersDense(form Form) bool {
	const slower, quickest = 3, cost.Budget / 1000
	traits, formed, implicit := form.Traits(), s.Dense(), form.Cost(s).Times(slower)
	if traits.NeedsDense || traits.NeedsImplicit {
		return traits.NeedsDense
	}
	d := float64(s.Coefficients)
	return d*d*d/2 < quickest/5 || cost.Cheapest(implicit, formed) == 1 && d*d*d/2 < cost.Budget/10
}

// Choose returns the form itself, or what [Auto] or nil stands for at this size. A form that would need more memory than
// the machine has is an error, which names one that fits.
func Choose(form Form, s Size) (Form, error) { return chooseWithin(form, s, cost.Machine()) }

func chooseWithin(form Form, s Size, machine cost.Model) (Form, error) {
	fallback := richest(s, machine)
	if form == nil || form == (Auto{}) {
		form = fallback
	}
	switch traits := form.Traits(); {
	case traits.Order > 0 && traits.Order != s.Coefficients:
		return nil, spec.Errorf("the %v covariance is for %d coefficients, not %d", form, traits.Order, s.Coefficients)
	case traits.Width < 1:
		return nil, spec.Errorf("the k of %v must be at least 1", form)
	}
	need := form.Cost(s).Bytes
	if need <= machine.Memory {
		return form, nil
	}
	advice := "no form fits"
	if small := fallback.Cost(s).Bytes; small <= machine.Memory {
		advice = fmt.Sprintf("%v fits, in about %s", fallback, memory.Format(small))
	}
	return nil, fmt.Errorf("a %v covariance of %d coefficients on %d rows needs about %s of memory, and there is %s: %s",
		form, s.Coefficients, s.Rows, memory.Format(need), memory.Format(machine.Memory), advice)
}

func richest(s Size, machine cost.Model) Form {
	const (
		fewRowsEvaluations = 4 // so few rows call for a learned prior
		chevronEvaluations = 7 // it takes more than the full form, and gains less
	)
	forms, costs := []Form{Full{}}, []cost.Estimate{Full{}.Cost(s)}
	if s.PrefersWoodbury() {
		costs[0] = costs[0].Times(fewRowsEvaluations)
	}
	for k := 64; k >= 8; k /= 2 {
		forms, costs = append(forms, Chevron{K: k}), append(costs, Chevron{K: k}.Cost(s).Times(chevronEvaluations))
	}
	return append(forms, Diagonal{})[machine.Choose(append(costs, Diagonal{}.Cost(s))...)]
}
