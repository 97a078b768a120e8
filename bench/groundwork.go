package main

import "fmt"

func reading(t *trial) {
	for _, precision := range []struct {
		name   string
		digits int
	}{{"6 digits", 6}, {"every digit", allDigits}} {
		file := t.denseFile(500_000, 19, precision.digits, linearResponse)
		ours := best(3, func() measurement { return t.fit(file, "--target", "y").reading() })
		for _, engine := range []string{"c", "pyarrow"} {
			t.race(precision.name, ours, t.ask(pandas, "read_csv", file, engine), "engine="+engine)
		}
	}
}

func algebra(t *trial) {
	for _, op := range []struct {
		ours, theirs string
		flops        float64 // over n³
	}{{"Gemm", "dgemm", 2}, {"Syrk", "dsyrk", 1}, {"Cholesky", "dpotrf", 1. / 3}, {"CholeskyInverse", "dpotri", 2. / 3}} {
		for _, n := range []float64{512, 2000} {
			ours := t.benchmark("./internal/dense", fmt.Sprintf("^BenchmarkSquare$/^%s$/^%g$", op.ours, n))
			theirs := t.ask(openBLAS, "square", op.theirs, fmt.Sprint(n))
			giga := op.flops * n * n * n / 1e9
			t.race(fmt.Sprintf("%s, n = %g", op.theirs, n), ours, theirs, fmt.Sprintf("%.0f GFLOP/s against %.0f", giga/ours.Seconds, giga/theirs.Seconds))
		}
	}
}
