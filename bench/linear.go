package main

import (
	"fmt"
	"path/filepath"
)

// plainLogistic returns the flags for the model that scikit-learn fits, with C = scale².
func plainLogistic(file, scale string, more ...string) []string {
	return append([]string{file, "--no-standardize", "--no-intercept", "--prior", "normal(scale=" + scale + ")"}, more...)
}

const pointEstimate = "a point estimate, within 0.1 nats of its optimum"

func logistic(t *trial) {
	file := t.public("a9a_train.libsvm.gz")
	ours := t.bestFit(10, plainLogistic(file, "1")...)
	t.race("posterior", ours, t.ask(sklearn, "logistic", file, "1", "newton-cholesky", "newton-cg", "lbfgs", "liblinear"), pointEstimate)
	t.race("posterior", ours, t.ask(numpy, "logistic", file), "the same bound")
	t.race("posterior", ours, t.ask(mgcv, "logistic", file), "")
}

func denseLogistic(t *trial) {
	const n, d = 200_000, 200
	file := t.denseFile(n, d, 6, binaryResponse)
	ours := t.bestFit(3, plainLogistic(file, "1", "--target", "y")...)
	t.race("posterior", ours, t.ask(sklearn, "logistic", file, "1", "newton-cholesky"), pointEstimate)
	t.race("posterior", ours, t.ask(sklearn, "logistic", file, "1", "lbfgs"), pointEstimate)
	t.memory("peak memory", ours, 8*n*(d+1))
}

func news20(t *trial) {
	const nonZeros = 960_891
	file := t.public("news20_train.libsvm.gz")
	theirs := t.ask(sklearn, "logistic", file, "3", "newton-cg", "lbfgs", "liblinear")
	for _, form := range []string{"diagonal", "chevron(k=50)"} {
		ours := t.bestFit(3, plainLogistic(file, "3", "--covariance", form)...)
		t.race(form+" posterior", ours, theirs, pointEstimate)
		t.memory(form+", peak memory", ours, bytesPerNonZero*nonZeros)
	}
}

func compressedSensing(t *trial) {
	for _, job := range [][2]string{
		{"fit", "fit: 512 coefficients, 110 measurements"},
		{"update", "add 3 measurements to 997: 64×64 pixels, chevron(k=80)"},
	} {
		problem := filepath.Join(t.folder, job[0]+".npz")
		ours := t.library("./bench/design", "-data", t.data, job[0], problem)
		whole := "the same bound; our whole call, which also finds out that it has converged, takes " + duration(ours.Seconds)
		t.race(job[1], ours.reaching(ours.Target), t.ask(lbfgs, job[0], problem).reaching(ours.Target), whole)
	}
}

func serving(t *trial) {
	file := t.denseFile(100, 10, 6, linearResponse)
	ours := best(20, func() measurement { return t.fit(file, "--target", "y").wholeProcess() })
	theirs := best(3, func() measurement {
		python, err := t.installed(baseEnvironment, "python")
		if err != nil {
			return measurement{err: err}
		}
		_, m := t.execute(bestSettings(), python, "-c", "import sklearn")
		return m.wholeProcess()
	})
	theirs.name = "`import sklearn`"
	t.race("start, read, fit and exit", ours, theirs, "whole processes")

	ours = t.library("./bench/probe", "serve", file)
	t.race("predict one row in Go", ours, t.ask(sklearn, "predict_row", file), fmt.Sprintf("theirs is a mean alone; ours makes %d allocations", ours.Allocations))
}
