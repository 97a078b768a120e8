package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/pbnjay/memory"
)

const introduction = `# Performance

This page is the output of ` + "`go run ./bench -o docs/performance.md`" + ` (see [bench](../bench/README.md)).
The two sides of each row ran one after the other in the same run, in float64, with every core. Times are of the
fit alone unless a row says otherwise: no start-up, reading of files or, for peers, compiling. Times under a second
are mostly the best of several runs; longer ones are single runs. Losses and failures are in bold.
The arm64 kernels are tested under emulation, and have not been timed.
`

// A result is the rows of one workload, and where and when they were measured.
type result struct {
	Date, Commit, Hardware string
	Versions               []string
	Rows                   []row
}

func newResult(commit string) result {
	processor := runtime.GOARCH
	info, _ := os.ReadFile("/proc/cpuinfo")
	if name := regexp.MustCompile(`model name\s*: (.*)`).FindSubmatch(info); name != nil {
		processor = string(name[1])
	}
	if vectors := regexp.MustCompile(`avx512f|avx2`).FindAllString(string(info), -1); vectors != nil {
		processor += " with " + slices.Max(vectors)
	}
	return result{
		Date:     time.Now().Format(time.DateOnly),
		Commit:   commit,
		Hardware: fmt.Sprintf("%s, %d threads, %s, %s", processor, runtime.GOMAXPROCS(0), size(float64(memory.TotalMemory())), runtime.GOOS),
		Versions: []string{runtime.Version()},
	}
}

func (r result) save(folder, name string) error {
	text, err := json.MarshalIndent(r, "", "\t")
	if err != nil {
		return err
	}
	if err := os.MkdirAll(folder, 0o755); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(folder, name+".json"), text, 0o644)
}

func load(folder, name string) (r result, err error) {
	text, err := os.ReadFile(filepath.Join(folder, name+".json"))
	if err != nil {
		return r, err
	}
	return r, json.Unmarshal(text, &r)
}

// page returns the results kept in a folder as Markdown.
func page(folder string, workloads []workload) (string, error) {
	var sections strings.Builder
	var hardware []string
	for _, w := range workloads {
		fmt.Fprintf(&sections, "\n## %s\n\n%s\n\n", w.title, w.about)
		r, err := load(folder, w.name)
		if errors.Is(err, fs.ErrNotExist) {
			fmt.Fprintf(&sections, "**Not measured**: run `go run ./bench %s`.\n", w.name)
			continue
		}
		if err != nil {
			return "", fmt.Errorf("the kept result of %s: %w", w.name, err)
		}
		if !slices.Contains(hardware, r.Hardware) {
			hardware = append(hardware, r.Hardware)
		}
		sections.WriteString(r.table())
		fmt.Fprintf(&sections, "\n`go run ./bench %s`, %s, at %s; %s.", w.name, r.Date, r.Commit, strings.Join(distinct(r.Versions), ", "))
		if r.Hardware != hardware[0] {
			fmt.Fprintf(&sections, " On other hardware: %s.", r.Hardware)
		}
		sections.WriteString("\n")
	}
	if hardware == nil {
		return introduction + sections.String(), nil
	}
	return fmt.Sprintf("%s\nHardware: %s.\n%s", introduction, hardware[0], &sections), nil
}

func (r result) table() string {
	text := "| job | vgauss | against | theirs | ratio | method |\n| --- | --: | --- | --: | --: | --- |\n"
	escape := strings.NewReplacer("|", `\|`, "\n", " ")
	for _, row := range r.Rows {
		for _, cell := range row.cells() {
			text += "| " + escape.Replace(cell) + " "
		}
		text += "|\n"
	}
	return text
}

func distinct(words []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(words)))
}
