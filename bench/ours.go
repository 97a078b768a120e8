package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
)

// program builds a main package of this module, once in a trial, and returns its path.
func (t *trial) program(pkg string) (string, error) {
	path := filepath.Join(t.folder, filepath.Base(pkg)+".exe")
	if _, err := os.Stat(path); err == nil {
		return path, nil
	}
	_, m := t.execute(nil, "go", "build", "-o", path, pkg)
	return path, m.err
}

// vgauss runs a command with --json, and decodes its output into reply.
func (t *trial) vgauss(reply any, args ...string) measurement {
	path, err := t.program("./cmd/vgauss")
	if err != nil {
		return measurement{err: err}
	}
	output, m := t.execute(nil, path, append(args, "--json")...)
	if m.err == nil {
		m.err = json.Unmarshal([]byte(output), reply)
	}
	return m
}

// fit runs `vgauss fit`. Its time is from the parsed table to the posterior.
func (t *trial) fit(args ...string) measurement {
	var summary struct {
		LogEvidence float64 `json:"log_evidence"`
		Evaluations int
		Seconds     struct{ Read, Fit float64 }
	}
	m := t.vgauss(&summary, append([]string{"fit"}, args...)...)
	m.Seconds, m.read = summary.Seconds.Fit, summary.Seconds.Read
	m.Objective, m.Evaluations = summary.LogEvidence, summary.Evaluations
	return m
}

// bestFit is the fastest of several runs of fit.
func (t *trial) bestFit(repeats int, args ...string) measurement {
	return best(repeats, func() measurement { return t.fit(args...) })
}

// library runs a main package of this module that prints a measurement.
func (t *trial) library(pkg string, args ...string) measurement {
	path, err := t.program(pkg)
	if err != nil {
		return measurement{err: err}
	}
	return t.report(nil, path, args...)
}

// benchmark runs the one Go benchmark that the pattern matches.
func (t *trial) benchmark(pkg, pattern string) measurement {
	output, m := t.execute(nil, "go", "test", "-vet=off", "-run=^$", "-benchtime=0.5s", "-bench="+pattern, pkg)
	if m.err != nil {
		return m
	}
	found := regexp.MustCompile(`(\S+) ns/op`).FindAllStringSubmatch(output, -1)
	if len(found) != 1 {
		return measurement{err: fmt.Errorf("%d benchmarks of %s match %s", len(found), pkg, pattern)}
	}
	nanoseconds, err := strconv.ParseFloat(found[0][1], 64)
	return measurement{Seconds: nanoseconds / 1e9, err: err}
}
