package main

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

// fenced returns the manual's blocks in one language, by page.
func fenced(t *testing.T, language string) map[string][]string {
	pages, _ := filepath.Glob("../../docs/*.md")
	block := regexp.MustCompile("(?s)```" + language + "\n(.*?)```")
	found := map[string][]string{}
	for _, page := range append(pages, "../../README.md") {
		text, err := os.ReadFile(page)
		if err != nil {
			t.Fatal(err)
		}
		for _, match := range block.FindAllStringSubmatch(string(text), -1) {
			found[filepath.Base(page)] = append(found[filepath.Base(page)], match[1])
		}
	}
	return found
}

// Each page's commands run in order, in a copy of the example data.
func TestTheManualsCommandsRun(t *testing.T) {
	if testing.Short() {
		t.Skip("they fit real models")
	}
	scripts := t.TempDir()
	for page, blocks := range fenced(t, "sh") {
		var script string
		for line := range strings.Lines(strings.Join(blocks, "")) {
			if strings.HasPrefix(line, "vgauss ") {
				script += "exec " + line
			}
		}
		if err := os.WriteFile(filepath.Join(scripts, page+".txtar"), []byte(script), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	testscript.Run(t, inExamples(t, scripts))
}

func TestTheManualsGoCodeIsFromExamplesThatRun(t *testing.T) {
	var examples string
	files, _ := filepath.Glob("../../*/example*_test.go")
	for _, file := range append(files, "../../example_test.go") {
		text, _ := os.ReadFile(file)
		examples += strings.Join(strings.Fields(string(text)), " ")
	}
	for page, blocks := range fenced(t, "go") {
		for _, block := range blocks {
			if !strings.Contains(examples, strings.Join(strings.Fields(block), " ")) {
				t.Errorf("%s has code that no example runs:\n%s", page, block)
			}
		}
	}
}

func TestTheReadmeShowsTheRealOutput(t *testing.T) {
	scripts := t.TempDir()
	script := "exec vgauss fit anes96.csv --target vote\nstdout '\\A\\Q" + strings.ReplaceAll(fenced(t, "text")["README.md"][0], "\n", `\E\n\Q`) + "\\E'\n"
	if err := os.WriteFile(filepath.Join(scripts, "readme.txtar"), []byte(script), 0o600); err != nil {
		t.Fatal(err)
	}
	testscript.Run(t, inExamples(t, scripts))
}
