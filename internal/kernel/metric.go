package kernel

import (
	"math"
	"slices"

	"github.com/vgauss/vgauss/internal/spec"
)

// Metric returns a factor for each of so many columns, the largest being 1, such that the kernel falls off about
// equally fast along all the scaled columns.
func (k *Kernel) Metric(columns int) []float64 {
	_, rates := k.decay(&k.Root, columns)
	largest := slices.Max(rates)
	for j, rate := range rates {
		if rates[j] = math.Sqrt(rate / largest); !(largest > 0) {
			rates[j] = 1
		}
	}
	return rates
}

// decay returns a term's variance, and for each column that over the square of its length-scale.
func (k *Kernel) decay(t *Term, columns int) (variance float64, rates []float64) {
	rates = make([]float64, columns)
	if len(t.Operands) == 0 {
		variance = math.Exp(2 * k.Parameters[t.Slots[0][0]].Value)
		for place, j := range t.Columns {
			switch {
			case t.custom != nil:
				rates[j] = variance
			case t.Family == "linear":
				rates[j] = math.Exp(2 * k.Parameters[t.Slots[0][place]].Value)
			case len(t.Slots) > 1:
				rates[j] = variance * math.Exp(-2*k.Parameters[t.Slots[1][place]].Value)
			}
		}
		return variance, rates
	}
	variance, rates = k.decay(&t.Operands[0], columns)
	for i := range t.Operands[1:] {
		own, more := k.decay(&t.Operands[i+1], columns)
		for j := range rates {
			if t.Family == spec.Sum {
				rates[j] += more[j]
			} else {
				rates[j] = rates[j]*own + more[j]*variance
			}
		}
		if t.Family == spec.Sum {
			variance += own
		} else {
			variance *= own
		}
	}
	return variance, rates
}

// HasPeriod reports whether any term repeats, so that points far apart may be alike.
func (k *Kernel) HasPeriod() bool {
	return slices.ContainsFunc(k.Parameters, func(p Parameter) bool { return p.Role == Period })
}

// Has reports whether any term is of the family.
func (k *Kernel) Has(family string) (found bool) {
	k.Root.leaves(func(t *Term) { found = found || t.Family == family })
	return found
}
