package solve

import (
	"testing"

	"github.com/vgauss/vgauss/internal/rows"
)

func benchmarkFit(b *testing.B, problem Problem) {
	var p *Posterior
	b.ReportAllocs()
	for b.Loop() {
		p = converged(b, problem, Options{})
	}
	b.ReportMetric(float64(p.Report.Evaluations), "evaluations")
}

func BenchmarkA9a(b *testing.B) {
	benchmarkFit(b, problemOf(load(b, "a9a_train.libsvm.gz", false), "logistic", "gaussian(scale=1)"))
}

func BenchmarkSimulated(b *testing.B) {
	for _, c := range []struct {
		name, likelihood, prior string
		n, d                    int
	}{
		{"small", "logistic", "gaussian(scale=2.5)", 100, 6},
		{"small learned", "gaussian", "student_t(df=2)", 100, 20},
		{"wide", "logistic", "gaussian(scale=2.5)", 200_000, 200},
		{"tall", "logistic", "gaussian(scale=2.5)", 2_000_000, 10},
		{"tall gaussian", "gaussian", "gaussian(scale=2.5)", 2_000_000, 10},
		{"tall student", "student_t", "gaussian(scale=2.5)", 1_000_000, 10},
		{"few rows", "gaussian(scale=0.07)", "laplace(scale=0.2)", 110, 512},
		{"softmax", "softmax", "gaussian(scale=2.5)", 20_000, 20},
	} {
		b.Run(c.name, func(b *testing.B) {
			block := simulate(1, c.n, c.d, c.likelihood, 2)
			block.X = rows.Dense{Matrix: rows.AsDense(block.X).T().Clone().T()} // as a table's columns lie
			benchmarkFit(b, problemOf(block, c.likelihood, c.prior))
		})
	}
}
