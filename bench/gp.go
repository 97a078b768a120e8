package main

import (
	"fmt"
	"path/filepath"
)

// Objectives this close are equal: packages differ by as much in their jitter.
const closeNats = 0.02

func exactGP(t *trial) {
	file := t.standardised("kin40k_train.csv", func(row int) bool { return row < 2000 })
	t.chase("exact_gp", file, "gaussian", "0", gpytorch, slower(gpflow), slower(gpjax), slower(gpy), numpy)
}

func sparseGP(t *trial) {
	file := t.standardised("kin40k_train.csv", func(row int) bool { return row < 10_000 })
	t.chase("sparse_gp", file, "gaussian", "256", gpytorch, slower(gpflow), slower(gpjax), slower(gpy), numpy)
}

func robustGP(t *trial) {
	file := t.standardised("boston.csv", func(row int) bool { return row%5 != 0 })
	t.chase("robust_gp", file, "student_t(df=3)", "0", gpjax, slower(gpytorch), slower(gpflow), slower(gpy))
}

// chase times our GP to each peer's final objective, and then compares whole fits with the first
// peer, which is the fastest package.
func (t *trial) chase(job, file, likelihood, inducing string, peers ...peer) {
	ours := t.library("./bench/probe", "trace", file, likelihood, inducing)
	var fastest measurement
	for i, p := range peers {
		theirs := t.ask(p, job, file)
		if i == 0 {
			fastest = theirs
		}
		if theirs.err != nil {
			t.race("whole fit", ours, theirs, "")
			continue
		}
		target := theirs.Objective - closeNats
		t.race(fmt.Sprintf("reach %.2f", theirs.Objective), ours.reaching(target), theirs.reaching(target), "")
	}
	t.race("whole fit", ours, fastest, fmt.Sprintf("ends at %.2f against %.2f, after %d evaluations against %d",
		ours.Objective, fastest.Objective, ours.Evaluations, fastest.Evaluations))
	usual := t.fit(file, "--target", "y", "--model", "gp", "--likelihood", likelihood, "--inducing", inducing)
	t.race("default fit", usual, sibling("the whole fit above", ours), "with priors, integration, warps and a choice of kernel")
}

func vdmgp(t *trial) {
	train, test := t.public("pumadyn32nm_train.csv.gz"), t.public("pumadyn32nm_test.csv")
	t.race("bound and gradient", t.benchmark("./internal/vdmgp", "^BenchmarkEvaluation$"), t.ask(jaxVDMGP, "evaluate", train), "10 dimensions, 20 inducing inputs; means of warm calls")

	model := filepath.Join(t.folder, "puma.vgauss")
	ours := t.fit(train, "--target", "y", "--model", "vdmgp", "-o", model)
	if ours.err == nil {
		ours.err = t.vgauss(&struct{ NMSE *float64 }{&ours.NMSE}, "score", model, test).err
	}
	theirs := t.ask(jaxVDMGP, "fit", train, test)
	t.race("whole default fit", ours, theirs, fmt.Sprintf("test NMSE %.3f against %.3f", ours.NMSE, theirs.NMSE))
}
