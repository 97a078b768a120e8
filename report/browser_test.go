package report_test

import (
	"context"
	"encoding/json"
	"html"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"testing"
	"time"

	"github.com/vgauss/vgauss"
)

// probe lays the report out in frames as wide as a desktop and a phone, and writes what it finds in each.
const probe = `<!doctype html><meta charset="utf-8">
<iframe width="1100" src="report.html"></iframe><iframe width="360" src="report.html"></iframe><pre></pre>
<script>onload = () => document.querySelector("pre").textContent = JSON.stringify([...document.querySelectorAll("iframe")].map(frame => {
	const page = frame.contentDocument, all = selector => [...page.querySelectorAll(selector)];
	const drawn = path => path.getBoundingClientRect().width > 0 && getComputedStyle(path).stroke + getComputedStyle(path).fill != "nonenone";
	return {
		Figures: all("figure").length,
		Drawn: all("figure svg").filter(svg => svg.clientWidth > 100 && svg.clientHeight > 20 && [...svg.children].some(drawn)).length,
		Injected: all("script, img").length,
		Overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
		Names: all("h3, .names div").map(element => element.textContent),
	};
}))</script>`

// rendered returns the document that Chromium makes of a file.
func rendered(t *testing.T, file string) []byte {
	browser, err := exec.LookPath("chromium")
	if err != nil && os.Getenv("VGAUSS_REQUIRE_BROWSER") == "" {
		t.Skip("chromium is not on PATH")
	}
	args := []string{
		"--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking", "--disable-component-update",
		"--disable-sync", "--allow-file-access-from-files", "--user-data-dir=" + t.TempDir(), "--dump-dom", "file://" + filepath.ToSlash(file),
	}
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox") // it will not start as root otherwise
	}
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	document, runErr := exec.CommandContext(ctx, browser, args...).Output()
	if runErr != nil {
		t.Fatal(err, runErr)
	}
	return document
}

func TestABrowserDrawsThePageAndKeepsNamesAsText(t *testing.T) {
	t.Parallel()
	const column, level = "<script>", `"><img src=x>`
	data, folder := sample(1, 120, line), t.TempDir()
	data.Columns[0].Name, data.Columns[3].Name = column, "</title><script>"
	data.Columns[2].Levels[0] = level
	for name, text := range map[string]string{"report.html": page(t, vgauss.Options{Target: data.Columns[3].Name}, data, data), "probe.html": probe} {
		if err := os.WriteFile(filepath.Join(folder, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	var frames []struct {
		Figures, Drawn, Injected, Overflow int
		Names                              []string
	}
	found := regexp.MustCompile(`<pre>(.*)</pre>`).FindSubmatch(rendered(t, filepath.Join(folder, "probe.html")))
	if found == nil || json.Unmarshal([]byte(html.UnescapeString(string(found[1]))), &frames) != nil || len(frames) != 2 {
		t.Fatalf("the probe wrote %q", found)
	}
	for _, f := range frames {
		if f.Figures != 7 || f.Drawn != 7 || f.Injected > 0 || f.Overflow > 0 || !slices.Contains(f.Names, column) || !slices.Contains(f.Names, level) {
			t.Errorf("got %+v", f)
		}
	}
}
