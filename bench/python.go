package main

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

var pythonEnvironment = environment{"ours-python", strings.Fields("python=3.12 pip"), strings.Fields("scikit-learn dask[array,dataframe,distributed]")}

// python runs a job of python/ours.py, having built the package once in the trial.
func (t *trial) python(args ...string) measurement {
	interpreter, err := t.installed(pythonEnvironment, "python")
	if err != nil {
		return measurement{err: err}
	}
	site := filepath.Join(t.folder, "site-packages")
	if _, err := os.Stat(site); err != nil {
		if _, m := t.execute(nil, interpreter, "-m", "pip", "install", "-q", "--no-deps", "--target", site, "./python"); m.err != nil {
			return m
		}
	}
	path := "PYTHONPATH=" + site + string(os.PathListSeparator) + filepath.Join("bench", "peers")
	return t.report(append(os.Environ(), path), interpreter, append([]string{filepath.Join("bench", "python", "ours.py")}, args...)...)
}

func pythonPackage(t *trial) {
	fit := func(job, file, estimator, options string) {
		inGo := t.library("./bench/python", file, options)
		inGo.name = "the Go library"
		t.race("fit: "+job, t.python("fit", file, estimator, options), inGo, "checks included")
	}
	fit("logistic, a9a", t.public("a9a_train.libsvm.gz"), "BayesianClassifier", `{"prior": "normal(scale=1)"}`)
	fit("regression, 1000000 × 10", t.denseFile(1_000_000, 10, 6, linearResponse), "BayesianRegressor", `{}`)
	fit("exact GP, 500 × 5", t.denseFile(500, 5, 6, curvedResponse), "GPRegressor", `{"model": "gp"}`)
	small := t.denseFile(100, 10, 6, linearResponse)
	fit("regression, 100 × 10", small, "BayesianRegressor", `{}`)
	t.race("predict one row", t.python("predict_row", small), t.ask(sklearn, "predict_row", small), "a mean alone")
	table := func(method string, y response, note string) {
		file := t.denseFile(200_000, 10, 6, y)
		t.race(method+", 200000 × 10", t.python("predict_table", file, method), t.ask(sklearn, "predict_table", file, method), note)
	}
	table("predict", linearResponse, "a mean alone")
	table("predict_proba", binaryResponse, "ours is averaged over the posterior")
}

func daskCluster(t *trial) {
	for _, n := range []int{1_000_000, 10_000_000} {
		local, cluster := t.python("threads", strconv.Itoa(n)), t.python("workers", strconv.Itoa(n))
		local.name = "threads in one process"
		agreement := fmt.Sprintf("the bounds differ by a share of %.0e", math.Abs(cluster.Objective/local.Objective-1))
		t.race(fmt.Sprintf("logistic, %d × 20", n), cluster, local, agreement)
	}
}
