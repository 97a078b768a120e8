package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"time"
)

// A trial is one run of one workload. Everything that it times is a child process, so peak memory
// is the child's own. A failure becomes a row of the result, and the workload goes on.
type trial struct {
	settings
	ctx    context.Context
	root   string // of the module
	cache  string // holds the peers' environments
	folder string // holds programs and generated files until close
	result result
	fault  error // in preparing an input; it fails every later measurement
}

// A measurement is one side's figures. Peers and the probe print it as a line of JSON.
type measurement struct {
	Seconds     float64  `json:"seconds"`
	Objective   float64  `json:"objective"`
	Target      float64  `json:"target"` // the objective that both sides are timed to, if the program sets it
	NMSE        float64  `json:"nmse"`
	RMSE        float64  `json:"rmse"`
	Coverage    float64  `json:"coverage"`
	Evaluations int      `json:"evaluations"`
	Allocations int      `json:"allocations"`
	Trace       []point  `json:"trace"`
	Method      string   `json:"method"`
	Versions    []string `json:"versions"`

	Jobs map[string]measurement `json:"jobs"` // of a peer that measures several at once

	name string
	read float64 // seconds spent in parsing the input
	wall float64 // seconds from the start of the process to its exit
	peak float64 // resident bytes
	err  error

	sibling bool // ours, standing in for a peer
}

// A point is the objective after some time.
type point struct {
	Seconds   float64 `json:"seconds"`
	Objective float64 `json:"objective"`
}

func newTrial(ctx context.Context, s settings, cache string) (*trial, error) {
	root, err := exec.CommandContext(ctx, "go", "list", "-m", "-f", "{{.Dir}}").Output()
	if err != nil {
		return nil, fmt.Errorf("finding the module: %w", err)
	}
	if s.data, err = filepath.Abs(s.data); err != nil {
		return nil, err
	}
	t := &trial{settings: s, ctx: ctx, root: strings.TrimSpace(string(root)), cache: cache}
	commit, _ := t.execute(nil, "git", "describe", "--always", "--dirty")
	t.result = newResult(commit)
	t.folder, err = os.MkdirTemp("", "vgauss-bench")
	return t, err
}

// close removes the trial's files. It fails if the trial was interrupted.
func (t *trial) close() error {
	return errors.Join(t.ctx.Err(), os.RemoveAll(t.folder))
}

// execute runs a program in the module's root, and returns its output, time and memory.
// A nil environment is this process's.
func (t *trial) execute(environment []string, program string, args ...string) (string, measurement) {
	if t.fault != nil {
		return "", measurement{err: t.fault}
	}
	var output, complaints bytes.Buffer
	cmd := exec.CommandContext(t.ctx, program, args...)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = t.root, environment, &output, &complaints
	forgetOwnPeak()
	start := time.Now()
	if err := cmd.Run(); err != nil {
		if cause := lastLine(complaints.String()); cause != "" {
			err = fmt.Errorf("%s (%w)", cause, err)
		}
		return "", measurement{err: err}
	}
	return strings.TrimSpace(output.String()), measurement{wall: time.Since(start).Seconds(), peak: peakBytes(cmd.ProcessState)}
}

// forgetOwnPeak lowers this process's peak memory to what it now needs, since on Linux a child's peak starts there.
func forgetOwnPeak() {
	debug.FreeOSMemory()
	_ = os.WriteFile("/proc/self/clear_refs", []byte("5"), 0)
}

// report runs a program whose last line of output is a measurement.
func (t *trial) report(environment []string, program string, args ...string) measurement {
	output, m := t.execute(environment, program, args...)
	if m.err == nil {
		m.err = json.Unmarshal([]byte(lastLine(output)), &m)
	}
	t.result.Versions = append(t.result.Versions, m.Versions...)
	return m
}

func lastLine(text string) string {
	text = strings.TrimSpace(text)
	return strings.TrimSpace(text[strings.LastIndexByte(text, '\n')+1:])
}

// best repeats a measurement, and keeps the fastest or the first failure.
func best(repeats int, measure func() measurement) measurement {
	fastest := measure()
	for i := 1; i < repeats && fastest.err == nil; i++ {
		if m := measure(); m.err != nil || m.Seconds < fastest.Seconds {
			fastest = m
		}
	}
	return fastest
}

// wholeProcess returns m timed from the start of its process to the exit.
func (m measurement) wholeProcess() measurement {
	m.Seconds = m.wall
	return m
}

// reading returns m timed by the parsing of its input.
func (m measurement) reading() measurement {
	m.Seconds, m.Evaluations = m.read, 0
	return m
}

// reaching returns m timed to the first moment at which its objective was at least the target.
func (m measurement) reaching(target float64) measurement {
	trace := append(slices.Clone(m.Trace), point{m.Seconds, m.Objective})
	if i := slices.IndexFunc(trace, func(p point) bool { return p.Objective >= target }); i >= 0 {
		m.Seconds = trace[i].Seconds
	} else if m.err == nil {
		m.err = shortfall(m.Objective)
	}
	return m
}

// A shortfall is the final objective of a fit that never reached its target.
type shortfall float64

func (s shortfall) Error() string { return fmt.Sprintf("ends at %.2f", float64(s)) }
