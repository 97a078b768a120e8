package main

import "fmt"

// A sparse row holds a float64 and an int32 for each non-zero.
const bytesPerNonZero = 12

func scaleLinear(t *trial) {
	t.scaleDense("logistic", 1_000_000, 20, binaryResponse, 3)

	const n, few = 1_000_000, 50
	small := t.fit(t.sparseFile(n/10, few))
	t.growth("sparse logistic, 1000000 × 1000000, 50 non-zeros a row", t.fit(t.sparseFile(n, few)), small, bytesPerNonZero*n*few)
}

func scaleGP(t *trial) {
	t.scaleDense("regression", 1_000_000, 8, curvedResponse, 1, "--model", "gp", "--inducing", "256")
}

func scaleVDMGP(t *trial) {
	t.scaleDense("regression", 200_000, 20, curvedResponse, 1, "--model", "vdmgp")
}

// scaleDense fits n generated rows of d inputs, and a tenth as many.
func (t *trial) scaleDense(job string, n, d int, y response, repeats int, flags ...string) {
	fit := func(n int) measurement {
		return t.bestFit(repeats, append([]string{t.denseFile(n, d, 6, y), "--target", "y"}, flags...)...)
	}
	t.growth(fmt.Sprintf("%s, %d × %d", job, n, d), fit(n), fit(n/10), float64(8*n*(d+1)))
}
