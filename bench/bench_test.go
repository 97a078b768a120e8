package main

import (
	"errors"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/vgauss/vgauss/read"
)

func testTrial(t *testing.T) *trial {
	t.Helper()
	return &trial{
		settings: settings{data: t.TempDir(), quick: true},
		ctx:      t.Context(), root: t.TempDir(), cache: t.TempDir(), folder: t.TempDir(), result: newResult("abc"),
	}
}

func TestPageShowsLossesFailuresAndGaps(t *testing.T) {
	trial := testTrial(t)
	t.Setenv("PATH", t.TempDir())
	ours := measurement{Seconds: 0.5, Objective: -10}
	trial.race("win", ours, measurement{name: "A", Seconds: 2}, "(1 | g)")
	trial.race("loss", ours, measurement{name: "B", Seconds: 0.25}, "")
	trial.race("short", ours.reaching(-9), measurement{name: "C", Seconds: 2}, "")
	trial.race("skip", ours, trial.ask(slower(gpy)), "")
	trial.race("absent", ours, trial.ask(mgcv), "")
	trial.standardised("nothing.csv", nil)
	trial.race("no data", trial.fit(), trial.ask(numpy), "")

	two := []workload{{name: "one", title: "One", about: "About."}, {name: "two", title: "Two", about: "About."}}
	p := parsePage("")
	p.set(two[0], trial.result)
	text := p.markdown(two)
	if again := parsePage(text).markdown(two); again != text {
		t.Errorf("read back, the page became\n%s", again)
	}
	for _, want := range []string{
		`| win | 500 ms | A | 2 s | 4× faster | (1 \| g) |`,
		"| loss | 500 ms | B | 250 ms | **2× slower** |",
		"| short | **not reached**: ends at -10.00 | C | 2 s |  |",
		"| GPy | skipped by -quick |  |",
		"| mgcv | **failed**: installing peers-r",
		"| no data | **failed**: ",
		"**Not measured**: run `go run ./bench two`",
	} {
		if !strings.Contains(text, want) {
			t.Errorf("no %q in\n%s", want, text)
		}
	}
	if strings.Contains(text, trial.data) {
		t.Errorf("a local folder is named in\n%s", text)
	}
}

func TestReachingTakesTheFirstCrossing(t *testing.T) {
	m := measurement{Seconds: 9, Objective: -1, Trace: []point{{1, -8}, {2, -3}, {3, -5}, {4, -2}}}
	for target, want := range map[float64]float64{-9: 1, -4: 2, -2: 4, -1: 9} {
		if got := m.reaching(target); got.Seconds != want || got.err != nil {
			t.Errorf("reached %g after %g (%v), want %g", target, got.Seconds, got.err, want)
		}
	}
	m.err = errors.New("broken")
	if got := m.reaching(0).err; !errors.Is(got, m.err) {
		t.Errorf("a failure became %v", got)
	}
}

func TestGeneratedFilesRead(t *testing.T) {
	trial := testTrial(t)
	for _, path := range []string{trial.denseFile(50, 4, 6, curvedResponse), trial.groupsFile(50, 5), trial.sparseFile(50, 5)} {
		if got, err := read.File(t.Context(), path, read.Options{}); err != nil || got.Len() != 50 {
			t.Errorf("%s does not read as 50 rows: %v", filepath.Base(path), err)
		}
	}
}

func TestStandardisedUsesOnlyTheKeptRows(t *testing.T) {
	trial := testTrial(t)
	if err := os.WriteFile(trial.public("a.csv"), []byte("a,b\n100,7\n1,30\n3,10\n"), 0o644); err != nil {
		t.Fatal(err)
	}
	got, err := os.ReadFile(trial.standardised("a.csv", func(row int) bool { return row > 0 }))
	if want := "x1,y\n-1,1\n1,-1\n"; err != nil || string(got) != want {
		t.Errorf("got %q (%v), want %q", got, err, want)
	}
}

func TestDurations(t *testing.T) {
	for seconds, want := range map[float64]string{4.2e-8: "42 ns", 0.99999: "1 s", 0.012345: "12.3 ms", 1234: "1230 s", math.Inf(1): "+Inf s"} {
		if got := duration(seconds); got != want {
			t.Errorf("%g s is %q, want %q", seconds, got, want)
		}
	}
}
