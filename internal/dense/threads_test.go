package dense

import (
	"context"
	"slices"
	"testing"
)

// operation works on square a, a lower triangle l that is also positive definite, and c.
type operation struct {
	name  string
	flops float64 // over n³
	run   func(o Ops, a, l, c Matrix)
}

var operations = []operation{
	{"Gemm", 2, func(o Ops, a, l, c Matrix) { o.Gemm(1, a, l, 0, c) }},
	{"Syrk", 1, func(o Ops, a, _, c Matrix) { o.Syrk(1, a, 0, c) }},
	{"GemmLeft", 1, func(o Ops, a, l, c Matrix) { o.GemmLeft(1, Lower(l), a, 0, c) }},
	{"MulLeft", 1, func(o Ops, _, l, c Matrix) { o.MulLeft(Lower(l), c) }},
	{"MulRight", 1, func(o Ops, _, l, c Matrix) { o.MulRight(c, Lower(l).T()) }},
	{"SolveLeft", 1, func(o Ops, _, l, c Matrix) { o.SolveLeft(Lower(l), c) }},
	{"SolveRight", 1, func(o Ops, _, l, c Matrix) { o.SolveRight(c, Lower(l).T()) }},
	{"Cholesky", 1. / 3, func(o Ops, _, _, c Matrix) { o.Cholesky(c) }},
	{"InvertLower", 1. / 3, func(o Ops, _, _, c Matrix) { o.InvertLower(c) }},
	{"CholeskyInverse", 2. / 3, func(o Ops, _, _, c Matrix) { o.CholeskyInverse(c) }},
	{"SquaredRowNorms", 1, func(o Ops, a, l, c Matrix) { o.SquaredRowNorms(c.Data[:a.Rows], a, Lower(l)) }},
	{"Gemv", 0, func(o Ops, a, l, c Matrix) { o.Gemv(1, a, l.Data[:a.Rows], 0, c.Data[:a.Rows]) }},
}

// operands returns row-major arguments for an operation; c starts as a copy of l.
func operands(n int) (a, l Matrix) {
	d := newDraws()
	a, l = ByRow(n, n, d.vector(n*n)), ByRow(n, n, d.vector(n*n))
	l.AddDiagonal(float64(n))
	return a, l
}

func TestThreadsKeepEveryBit(t *testing.T) {
	defer func(work int) { threadWork = work }(threadWork)
	threadWork = 1 << 10
	for _, n := range []int{61, 301} {
		a, l := operands(n)
		for _, op := range operations {
			for _, turned := range []bool{false, true} {
				results := map[int][]float64{}
				for _, threads := range []int{1, 2, 7} {
					a, c := a, ByRow(n, n, slices.Clone(l.Data))
					if turned {
						a, c = a.T(), c.T()
					}
					op.run(Ops{threads: threads}, a, l, c)
					if results[threads] = c.Data; !sameBits(c.Data, results[1]) {
						t.Errorf("%s, order %d, transposed %v: %d threads changed the result", op.name, n, turned, threads)
					}
				}
			}
		}
	}
}

func TestCancelledOperationsDoNoWork(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	const n = 300
	a, l := operands(n)
	for _, op := range operations {
		c := l.Clone()
		if op.run(On(ctx), a, l, c); !sameBits(c.Data[n*n/2:], l.Data[n*n/2:]) {
			t.Errorf("%s went on", op.name)
		}
	}
	if On(ctx).Cholesky(l) {
		t.Error("a cancelled Cholesky reported success")
	}
}
