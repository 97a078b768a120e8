package kernel

import (
	"math"

	"github.com/vgauss/vgauss/internal/simd"
)

// level is the variance amplitude², for the kernels that have it at every point.
type level struct {
	slot        int
	logVariance float64
	variance    float64
}

func (s setting) level() level {
	slot := s.Slots[0][0]
	logVariance := 2 * s.parameters[slot].Value
	return level{slot, logVariance, math.Exp(logVariance)}
}

// powers returns, for each column, the given power of its value of the argument.
func (s setting) powers(argument int, power float64) []float64 {
	values := s.Floats(len(s.Columns))
	for k, slot := range s.Slots[argument] {
		values[k] = power * s.parameters[slot].Value
	}
	simd.Exp(values, values)
	return values
}

func (l level) variances(dst []float64) { simd.Fill(dst, l.variance) }

func (l level) varianceGradient(dθ, q []float64) { dθ[l.slot] += 2 * l.variance * simd.Sum(q) }

// constant is k = amplitude².
type constant struct{ level }

func (c constant) row(dst, _ []float64)              { c.variances(dst) }
func (c constant) rowGradient(dθ, _, q, _ []float64) { c.varianceGradient(dθ, q) }

// white adds independent noise to the function at each observation, even at the same input.
type white struct{ level }

func (white) row(dst, _ []float64)             { clear(dst) }
func (white) rowGradient(_, _, _, _ []float64) {}
