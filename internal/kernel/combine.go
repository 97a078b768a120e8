package kernel

import (
	"github.com/vgauss/vgauss/internal/simd"
	"github.com/vgauss/vgauss/internal/spec"
)

// prepare returns the evaluator of the setting's term. An operator takes its operands two at a time.
func prepare(s setting) evaluator {
	if s.custom != nil {
		return prepareCustom(s)
	}
	if len(s.Operands) == 0 {
		return findFamily(s.Family).prepare(s)
	}
	operand := func(i int) evaluator { return prepare(setting{&s.Operands[i], s.parameters, s.points, s.Scratch}) }
	all := operand(0)
	for i := 1; i < len(s.Operands); i++ {
		both := pair{all, operand(i), s.buffer()}
		if s.Family == spec.Sum {
			all = sum(both)
		} else {
			all = product(both)
		}
	}
	return all
}

type pair struct {
	a, b  evaluator
	spare []float64
}

type sum pair

func (s sum) row(dst, x []float64) {
	s.a.row(dst, x)
	s.b.row(s.spare[:len(dst)], x)
	simd.Add(dst, dst, s.spare)
}

func (s sum) rowGradient(dθ, dx, q, x []float64) {
	s.a.rowGradient(dθ, dx, q, x)
	s.b.rowGradient(dθ, dx, q, x)
}

func (s sum) variances(dst []float64) {
	s.a.variances(dst)
	s.b.variances(s.spare[:len(dst)])
	simd.Add(dst, dst, s.spare)
}

func (s sum) varianceGradient(dθ, q []float64) {
	s.a.varianceGradient(dθ, q)
	s.b.varianceGradient(dθ, q)
}

type product pair

func (p product) row(dst, x []float64) {
	p.a.row(dst, x)
	p.b.row(p.spare[:len(dst)], x)
	simd.Mul(dst, dst, p.spare)
}

func (p product) rowGradient(dθ, dx, q, x []float64) {
	weights := p.spare[:len(q)]
	for _, f := range [][2]evaluator{{p.a, p.b}, {p.b, p.a}} {
		f[1].row(weights, x)
		simd.Mul(weights, weights, q)
		f[0].rowGradient(dθ, dx, weights, x)
	}
}

func (p product) variances(dst []float64) {
	p.a.variances(dst)
	p.b.variances(p.spare[:len(dst)])
	simd.Mul(dst, dst, p.spare)
}

func (p product) varianceGradient(dθ, q []float64) {
	weights := p.spare[:len(q)]
	for _, f := range [][2]evaluator{{p.a, p.b}, {p.b, p.a}} {
		f[1].variances(weights)
		simd.Mul(weights, weights, q)
		f[0].varianceGradient(dθ, weights)
	}
}
