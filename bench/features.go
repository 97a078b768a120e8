package main

import (
	"fmt"
	"path/filepath"
	"strings"
)

// A timing is one feature at one size.
type timing struct {
	job          string
	ours, theirs measurement
}

// A sweep times every feature at one size.
type sweep struct {
	*trial
	rows, repeats int
	file          string
	peers         measurement
	timings       []timing
}

func features(t *trial) {
	small, large := t.sweep(100, 5), t.sweep(100_000, 1)
	for i, a := range small {
		b := large[i]
		both := func(show func(timing) string) string { return show(a) + " / " + show(b) }
		r := row{
			Job:     a.job,
			Ours:    both(func(x timing) string { return duration(x.ours.Seconds) }),
			Against: a.theirs.name,
			Theirs:  both(func(x timing) string { return duration(x.theirs.Seconds) }),
			Ratio:   both(timing.ratio),
		}
		if a.ours.Evaluations > 0 {
			r.Method = both(func(x timing) string { return fmt.Sprint(x.ours.Evaluations) }) + " evaluations"
		}
		t.add(r, firstFailure(a.ours, b.ours), firstFailure(a.theirs, b.theirs))
	}
}

// ratio compares with a peer as a race, and with a simpler feature of our own as a cost.
func (x timing) ratio() string {
	if x.theirs.sibling {
		return figure(x.ours.Seconds/x.theirs.Seconds) + "× the time"
	}
	return speedRatio(x.ours, x.theirs)
}

func firstFailure(a, b measurement) error {
	if a.err != nil {
		return a.err
	}
	return b.err
}

func (t *trial) sweep(rows, repeats int) []timing {
	s := &sweep{trial: t, rows: rows, repeats: repeats, file: t.mixedFile(rows)}
	wide := t.wideFile(min(rows, 1000))
	s.peers = t.ask(featurePeers, "everything", s.file, wide)
	s.likelihoods()
	s.priors(wide)
	s.approximations()
	s.groupEffects()
	s.kernels()
	s.commands()
	s.formats()
	return s.timings
}

// against records a timing, and returns our side as a sibling for others to stand against.
func (s *sweep) against(theirs measurement, job string, ours measurement) measurement {
	s.timings = append(s.timings, timing{job, ours, theirs})
	return sibling(job, ours)
}

func sibling(name string, m measurement) measurement {
	m.name, m.sibling = name, true
	return m
}

// peer returns the peers' measurement of a job, or else the sibling.
func (s *sweep) peer(job string, otherwise measurement) measurement {
	if m, ok := s.peers.Jobs[job]; ok {
		m.name = m.Method
		return m
	}
	if otherwise.sibling {
		return otherwise
	}
	return measurement{name: s.peers.name, err: s.peers.err}
}

func (s *sweep) path(name string) string { return filepath.Join(s.folder, name) }

// linear fits a target to the ten inputs, and to any further terms that follow its name.
func (s *sweep) linear(target string, flags ...string) measurement {
	target, terms, _ := strings.Cut(target, " ")
	return s.bestFit(s.repeats, append([]string{s.file, "--formula", target + " ~ " + tenInputs + terms}, flags...)...)
}

// whole times a command from the start of its process to the exit.
func (s *sweep) whole(args ...string) measurement {
	program, err := s.program("./cmd/vgauss")
	if err != nil {
		return measurement{err: err}
	}
	return best(s.repeats, func() measurement {
		_, m := s.execute(nil, program, args...)
		return m.wholeProcess()
	})
}

func (s *sweep) predict(model string) measurement {
	return s.whole("predict", s.path(model), s.file, "-o", s.path("output"))
}
