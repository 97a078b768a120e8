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
	"strings"
	"testing"
	"time"

	"github.com/vgauss/vgauss"
)

// probe lays the report out in frames as wide as a desktop, a phone and a sheet of paper, and writes what it finds in
// each. For paper it switches the print rules on and flows the page into columns, which break as pages do.
const probe = `<!doctype html><meta charset="utf-8">
<iframe width="1100" src="report.html"></iframe><iframe width="360" src="report.html"></iframe>
<iframe width="700" src="report.html" id="paper"></iframe><pre></pre>
<script>onload = () => document.querySelector("pre").textContent = JSON.stringify([...document.querySelectorAll("iframe")].map(frame => {
	const page = frame.contentDocument, all = selector => [...page.querySelectorAll(selector)], box = e => e.getBoundingClientRect();
	const drawn = path => box(path).width > 0 && getComputedStyle(path).stroke + getComputedStyle(path).fill != "nonenone";
	const cut = e => box(e).width == 0 || e.scrollWidth > e.clientWidth + 1 && e.clientWidth > 0 || box(e).right > frame.width;
	if (frame.id) for (const rule of page.styleSheets[0].cssRules) if (rule.media?.mediaText.includes("print")) rule.media.mediaText = "all";
	const found = {
		Figures: all("figure").length,
		Drawn: all("figure svg").filter(svg => svg.clientWidth > 80 && svg.clientHeight > 20 && [...svg.children].some(drawn)).length,
		Injected: all("script, img").length,
		Overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
		Names: all("h3, .names div").map(element => element.textContent),
		Cut: all("h3, .names div, .values b, .values span, .x-title, .y-title, td, code").filter(e => e.textContent && cut(e)).map(e => e.textContent),
		// A printer leaves backgrounds out, and keeps borders.
		KeyColours: new Set(all(".key span").map(e => getComputedStyle(e, "::before")).filter(s => parseFloat(s.borderTopWidth) > 2).map(s => s.borderTopColor)).size,
		Parted: [],
	};
	const sheet = e => [...e.getClientRects()].map(r => Math.floor(r.left / 1000)).join();
	for (let height = 800; frame.id && height < 1100; height += 15) {
		page.body.style.cssText = "margin: 0; max-width: none; width: 700px; columns: 700px; column-gap: 300px; column-fill: auto; height:" + height + "px";
		for (const s of all("section:has(figure)")) {
			const figures = [...s.querySelectorAll("figure")];
			if (sheet(s.querySelector("h2")) != sheet(figures[0].querySelector(".frame")) || figures.some(f => sheet(f).includes(","))) found.Parted.push(s.id);
		}
	}
	return found;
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

func TestABrowserShowsEverythingOnADesktopAPhoneAndPaper(t *testing.T) {
	t.Parallel()
	const column, level = "<script>", `"><img src=x>`
	long := strings.Repeat("household_income_before_tax_", 3)
	data, folder := sample(1, 240, steps(1)), t.TempDir()
	data.Columns[0].Name, data.Columns[1].Name, data.Columns[3].Name = column, long+"last_year", "</title><script>"
	for i := range data.Columns[2].Codes {
		data.Columns[2].Codes[i] %= 3
	}
	copy(data.Columns[2].Levels, []string{level, long + "low", long + "high"})
	for name, text := range map[string]string{"report.html": page(t, vgauss.Options{Target: data.Columns[3].Name}, data, data), "probe.html": probe} {
		if err := os.WriteFile(filepath.Join(folder, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	var frames []struct {
		Figures, Drawn, Injected, Overflow, KeyColours int
		Names, Cut, Parted                             []string
	}
	found := regexp.MustCompile(`<pre>(.*)</pre>`).FindSubmatch(rendered(t, filepath.Join(folder, "probe.html")))
	if found == nil || json.Unmarshal([]byte(html.UnescapeString(string(found[1]))), &frames) != nil || len(frames) != 3 {
		t.Fatalf("the probe wrote %q", found)
	}
	for k, f := range frames {
		lacks := func(name string) bool { return !slices.Contains(f.Names, name) }
		if f.Figures != 7 || f.Drawn != 7 || f.KeyColours != 2 || f.Injected+f.Overflow+len(f.Cut)+len(f.Parted) > 0 ||
			slices.ContainsFunc([]string{column, level, long + "low", long + "high", long + "last_year"}, lacks) {
			t.Errorf("frame %d: got %+v", k, f)
		}
	}
}
