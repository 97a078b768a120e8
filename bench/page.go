package main

import (
	"cmp"
	"fmt"
	"os"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/pbnjay/memory"
)

const introduction = `# Performance

This page is the output of ` + "`go run ./bench -o docs/performance.md`" + ` (see [bench](../bench/README.md)).
The two sides of each row ran one after the other in the same run, with every core, and in float64 but for the gradients of our sampler. Times are of the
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

// A page is the performance page, which is also where results are kept.
type page struct {
	hardware string
	sections map[string]string // by title: all that follows the description
}

func parsePage(text string) *page {
	parts := strings.Split(text, "\n## ")
	p := &page{sections: map[string]string{}}
	if _, hardware, ok := strings.Cut(parts[0], "\nHardware: "); ok {
		p.hardware = strings.TrimSuffix(hardware, ".\n")
	}
	for _, part := range parts[1:] {
		if pieces := strings.SplitN(part, "\n\n", 3); len(pieces) == 3 {
			p.sections[pieces[0]] = pieces[2]
		}
	}
	return p
}

// set replaces a workload's result.
func (p *page) set(w workload, r result) {
	text := fmt.Sprintf("%s\n`go run ./bench %s`, %s, at %s; %s.", r.table(), w.name, r.Date, r.Commit, strings.Join(distinct(r.Versions), ", "))
	if p.hardware = cmp.Or(p.hardware, r.Hardware); r.Hardware != p.hardware {
		text += fmt.Sprintf(" On other hardware: %s.", r.Hardware)
	}
	p.sections[w.title] = text + "\n"
}

func (p *page) markdown(workloads []workload) string {
	var text strings.Builder
	fmt.Fprintf(&text, "%s\nHardware: %s.\n", introduction, p.hardware)
	for _, w := range workloads {
		missing := fmt.Sprintf("**Not measured**: run `go run ./bench %s`.\n", w.name)
		fmt.Fprintf(&text, "\n## %s\n\n%s\n\n%s", w.title, w.about, cmp.Or(p.sections[w.title], missing))
	}
	return text.String()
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
