package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"gonum.org/v1/gonum/mat"

	"github.com/vgauss/vgauss/modelfile"
	"github.com/vgauss/vgauss/sensing"
)

// speed times one cold fit and one warm update. The peer gets the same measurements and the same start, and is stopped as
// soon as it comes within 0.001 nats of the bound reached here.
func speed(ctx context.Context, set settings) error {
	random := rand.New(rand.NewPCG(1, 1))
	m := sensing.Model{Filters: []sensing.Filter{{Site: laplacePrior}}, Noise: noise}
	h := sensing.RandomDesign(110, coefficients, random)
	values := sensing.Simulate(h, drawSignal(laplacePrior, 0), noise, random)
	err := race(ctx, set, "fit", h, values, nil, func() (*sensing.Posterior, error) { return m.Fit(ctx, sensing.Matrix(h), values) })
	if err != nil {
		return err
	}

	m, signals, err := imageModel(set, 64)
	if err != nil {
		return err
	}
	h = sensing.RandomDesign(97, len(signals[0]), random)
	values = sensing.Simulate(h, signals[0], noise, random)
	start, err := m.Fit(ctx, sensing.Matrix(h), values)
	if err != nil {
		return err
	}
	for _, count := range []int{300, 300, 300, 3} {
		more, _, err := start.Design(ctx, count)
		if err != nil {
			return err
		}
		measured, all := sensing.Simulate(more, signals[0], noise, random), new(mat.Dense)
		all.Stack(h, more)
		h, values = all, append(values, measured...)
		update := func() (*sensing.Posterior, error) { return start.Update(ctx, sensing.Matrix(more), measured) }
		if len(values) == 1000 {
			return race(ctx, set, "update", h, values, start, update)
		}
		if start, err = update(); err != nil {
			return err
		}
	}
	return nil
}

func race(ctx context.Context, set settings, workload string, h *mat.Dense, values []float64, start *sensing.Posterior,
	fit func() (*sensing.Posterior, error),
) error {
	began := time.Now()
	p, err := fit()
	if err != nil {
		return err
	}
	seconds := time.Since(began).Seconds()
	fmt.Printf("%-6s vgauss %8.4f s, %4d evaluations, bound %.3f\n", workload, seconds, p.Report.Evaluations, p.Report.LogEvidence)
	if set.python == "" {
		return nil
	}
	problem := modelfile.New()
	problem.PutFloats("rows", h.RawMatrix().Data, len(values), len(p.Mean))
	problem.PutFloats("values", values)
	problem.PutFloats("target", []float64{p.Report.LogEvidence - 0.001})
	if start != nil {
		problem.PutFloats("mean", start.Mean)
		start.Covariance.Store(problem)
	}
	peer, err := runPeer(ctx, set, workload, problem)
	if err != nil {
		return err
	}
	fmt.Printf("%-6s NumPy  %8.4f s, %4d evaluations, bound %.3f: %.1f times as long\n",
		workload, peer.Seconds, peer.Evaluations, peer.Objective, peer.Seconds/seconds)
	return nil
}

type peerReport struct {
	Seconds, Objective float64
	Evaluations        int
}

func runPeer(ctx context.Context, set settings, workload string, problem *modelfile.Bundle) (report peerReport, err error) {
	folder, err := os.MkdirTemp("", "design")
	if err != nil {
		return report, err
	}
	defer os.RemoveAll(folder)
	path := filepath.Join(folder, "problem.npz")
	var zipped bytes.Buffer
	if err := errors.Join(problem.Write(&zipped), os.WriteFile(path, zipped.Bytes(), 0o600)); err != nil {
		return report, err
	}
	command := exec.CommandContext(ctx, set.python, set.peer, workload, path)
	command.Stderr = os.Stderr
	output, err := command.Output()
	if err != nil {
		return report, fmt.Errorf("%s: %w", set.peer, err)
	}
	return report, json.Unmarshal(output, &report)
}
