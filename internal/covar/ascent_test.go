package covar

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/rows"
)

func TestAscentRisesToTheBestChevronAndKnowsItsVariances(t *testing.T) {
	const n, d = 60, 40
	ops := dense.Serial
	for _, k := range []int{1, 5, d} {
		form, problem := Chevron{K: k, KeepOrder: true}, newSample(1, n, d, 0.2)
		a := problem.dense()
		s, _ := best(t, form, newSample(2, n, d, 0.2).dense(), nil).(*Structured).WithDiagonal(ops, a)
		ascent, got, want := NewAscent(ops, rows.NewOperator(ops, problem.h), s), make([]float64, n), make([]float64, n)
		for step := range 60 {
			if promise, ok := ascent.Aim(ops, s, problem.lambda, problem.prior); !ok || promise < 1e-10 {
				break
			}
			ascent.Survey(ops, s, problem.lambda, problem.prior)
			moved, ok := ascent.Move(ops, s, 1)
			if !ok || merit(a, moved) < merit(a, s) {
				t.Fatalf("k = %d: step %d loses", k, step)
			}
			moved.Variances(want, problem.h, new(rows.Scratch))
			if !ascent.Variances(ops, got, moved) || !floats.EqualApprox(got, want, 1e-12) {
				t.Fatalf("k = %d: the variances of step %d are wrong", k, step)
			}
			s = moved
			ascent.Settle(ops, s)
		}
		if short := merit(a, best(t, form, a, nil)) - merit(a, s); math.Abs(short) > 1e-7 {
			t.Errorf("k = %d: the ascent ends %v short", k, short)
		}
	}
}
