package main

import (
	"errors"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"vgauss": main}) }

func TestScripts(t *testing.T) {
	if signal.Ignored(syscall.SIGHUP) { // as under nohup; the scripts would inherit that
		signal.Notify(make(chan os.Signal, 1), syscall.SIGHUP)
	}
	testscript.Run(t, inExamples(t, "testdata"))
}

// inExamples runs each script of a folder in its own copy of the example data.
func inExamples(t *testing.T, scripts string) testscript.Params {
	examples, err := filepath.Abs("../../examples/data")
	if err != nil {
		t.Fatal(err)
	}
	return testscript.Params{
		Dir: scripts,
		Setup: func(env *testscript.Env) error {
			env.Setenv("GORACE", "atexit_sleep_ms=0")
			return os.CopyFS(env.WorkDir, os.DirFS(examples))
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"exits": exits, "halve": halve},
	}
}

// exits runs "exits STATUS COMMAND…". A failure must be told in one line, after any notes.
func exits(ts *testscript.TestScript, _ bool, args []string) {
	failure, ok := errors.AsType[*exec.ExitError](ts.Exec(args[1], args[2:]...))
	if !ok || strconv.Itoa(failure.ExitCode()) != args[0] {
		ts.Fatalf("got %v, want exit status %s", failure, args[0])
	}
	if told := ts.ReadFile("stderr"); strings.Count(told, "\n")-strings.Count(told, "note: ") != 1 {
		ts.Fatalf("the error is not one line")
	}
}

// halve cuts a file in half.
func halve(ts *testscript.TestScript, _ bool, args []string) {
	ts.Check(os.Truncate(ts.MkAbs(args[0]), int64(len(ts.ReadFile(args[0]))/2)))
}
