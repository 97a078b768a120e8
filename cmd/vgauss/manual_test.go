package main

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

// manual returns the text of each page.
func manual(t *testing.T) map[string]string {
	pages, _ := filepath.Glob("../../docs/*.md")
	texts := map[string]string{}
	for _, page := range append(pages, "../../README.md") {
		text, err := os.ReadFile(page)
		if err != nil {
			t.Fatal(err)
		}
		texts[filepath.Base(page)] = string(text)
	}
	return texts
}

// Each page's commands run in order, in a copy of the example data. Text that follows commands is what the last one prints.
func TestTheManualsCommandsRun(t *testing.T) {
	if testing.Short() {
		t.Skip("they fit real models")
	}
	scripts, blocks := t.TempDir(), regexp.MustCompile("```sh\n([^`]*)```(?:\n\n```text\n([^`]*)```)?")
	for page, text := range manual(t) {
		var script, files string
		for k, block := range blocks.FindAllStringSubmatch(text, -1) {
			for line := range strings.Lines(strings.NewReplacer("go run ./cmd/", "", "examples/data/", "").Replace(block[1])) {
				if strings.HasPrefix(line, "vgauss ") {
					script += "exec " + line
				}
			}
			if block[2] != "" {
				script, files = script+fmt.Sprintf("shows text%d\n", k), files+fmt.Sprintf("-- text%d --\n%s", k, block[2])
			}
		}
		if err := os.WriteFile(filepath.Join(scripts, page+".txtar"), []byte(script+files), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	params := inExamples(t, scripts)
	params.Cmds["shows"] = shows
	testscript.Run(t, params)
}

// shows checks that each line of a file was printed, in that order. Numbers may differ as they do between processors.
func shows(ts *testscript.TestScript, _ bool, args []string) {
	words := func(line string) []string { return strings.Fields(strings.ReplaceAll(line, ",", " ")) }
	alike := func(shown, printed string) bool {
		a, errA := strconv.ParseFloat(shown, 64)
		b, errB := strconv.ParseFloat(printed, 64)
		return shown == printed || errA == nil && errB == nil && math.Abs(a-b) <= 0.01+0.01*math.Abs(a)
	}
	printed := strings.Split(ts.ReadFile("stdout"), "\n")
	for shown := range strings.Lines(ts.ReadFile(args[0])) {
		at := slices.IndexFunc(printed, func(line string) bool { return slices.EqualFunc(words(shown), words(line), alike) })
		if at < 0 {
			ts.Fatalf("the manual shows %q", shown)
		}
		printed = printed[at+1:]
	}
}

func TestTheManualsGoCodeIsFromExamplesThatRun(t *testing.T) {
	var examples string
	files, _ := filepath.Glob("../../*/example*_test.go")
	for _, file := range append(files, "../../example_test.go") {
		text, _ := os.ReadFile(file)
		examples += strings.Join(strings.Fields(string(text)), " ")
	}
	for page, text := range manual(t) {
		for _, match := range regexp.MustCompile("(?s)```go\n(.*?)```").FindAllStringSubmatch(text, -1) {
			block := match[1]
			if !strings.Contains(examples, strings.Join(strings.Fields(block), " ")) {
				t.Errorf("%s has code that no example runs:\n%s", page, block)
			}
		}
	}
}
