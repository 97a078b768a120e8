package report

import (
	"bufio"
	"cmp"
	_ "embed"
	"fmt"
	"html/template"
	"io"
	"slices"
	"strings"

	"github.com/vgauss/vgauss/report/internal/chart"
)

//go:embed page.css
var styleSheet string

// markup writes HTML. It stands in for a template, whose calls by reflection would stop the linker
// from dropping unused methods, and so make the binary more than half as large again.
type markup struct{ *bufio.Writer }

// put writes format, which must be a constant. Every string among args is escaped, and may stand
// in text or in a quoted attribute.
func (m markup) put(format string, args ...any) {
	args = slices.Clone(args)
	for i, arg := range args {
		switch arg.(type) {
		case int, float64:
		default:
			args[i] = template.HTMLEscapeString(Plain(fmt.Sprint(arg)))
		}
	}
	fmt.Fprintf(m, format, args...)
}

// optional is put for one text, unless that is empty.
func (m markup) optional(format, text string) {
	if text != "" {
		m.put(format, text)
	}
}

// WriteHTML writes the report as one page that needs no script and no other file.
func (p *Page) WriteHTML(w io.Writer) error {
	m, title := markup{bufio.NewWriter(w)}, modelNames[p.Summary.Model]+" of "+shortened(p.Summary.Target)
	m.put(`<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>%s</title>
`, title)
	fmt.Fprintf(m, "<style>\n%s</style>\n</head>\n<body>\n", styleSheet)
	m.put("<header><h1>%s</h1><p>%s</p></header>\n<main>\n", title, p.subtitle())
	m.verdict(p.verdict(), p.basis(), p.notes())
	for _, s := range p.sections() {
		m.section(s)
	}
	m.put("</main>\n</body>\n</html>\n")
	return m.Flush()
}

func (m markup) verdict(findings []finding, basis string, notes []string) {
	whole := overall(findings)
	m.put(`<section id="verdict" class="%s"><h2>%s</h2><ul>`+"\n", whole.Grade, whole.Lead)
	for _, f := range findings {
		m.put(`<li class="%s"><b>%s</b> %s`, f.Grade, f.Lead, f.Text)
		m.optional(" <span>Try <code>%s</code></span>", f.Remedy)
		m.put("</li>\n")
	}
	m.put("</ul><p>%s</p>\n", basis)
	for _, note := range notes {
		m.put("<p>Note: %s.</p>\n", note)
	}
	m.put("</section>\n")
}

func (m markup) section(s section) {
	m.put(`<section id="%s"><h2>%s</h2>`+"\n", s.ID, s.Title)
	m.optional("<p>%s</p>\n", s.Text)
	m.key(s.Key)
	if s.Figures != nil {
		m.put(`<div class="%s">`+"\n", "figures"+when(s.Small, " small"))
		for _, f := range s.Figures {
			m.figure(f)
		}
		m.put("</div>\n")
	}
	for _, l := range s.Tables {
		m.table(l)
	}
	m.put("</section>\n")
}

func when(condition bool, text string) string {
	if condition {
		return text
	}
	return ""
}

func (m markup) key(key []keyEntry) {
	if key == nil {
		return
	}
	m.put(`<p class="key">`)
	for _, e := range key {
		m.put(`<span class="%s">%s</span>`, e.Class, shortened(e.Label))
	}
	m.put("</p>\n")
}

func (m markup) figure(f figure) {
	class := when(f.Wide, "wide ") + when(f.Lines > 0, "lined ") + when(f.Values != nil, "valued")
	m.put(`<figure class="%s" style="--lines:%d">`, strings.TrimSpace(class), f.Lines)
	m.optional("<h3>%s</h3>", shortened(f.Title))
	m.optional(`<div class="y-title">%s</div>`, shortened(f.Y.Title))
	m.put(`<div class="plot">`)
	if f.Lines > 0 {
		m.put(`<div class="names">`)
		for _, t := range f.Y.Ticks {
			m.put("<div>%s</div>", shortened(t.Label))
		}
		m.put("</div>")
	}
	m.frame(f)
	if f.Values != nil {
		m.put(`<div class="values">`)
		for _, v := range f.Values {
			m.put("<div><b>%s</b>", v.Main)
			m.optional("<span>%s</span>", v.Detail)
			m.put("</div>")
		}
		m.put("</div>")
	}
	m.put("</div>")
	m.optional(`<div class="x-title">%s</div>`, shortened(f.X.Title))
	m.key(f.Key)
	if f.Caption+f.Warning != "" {
		m.put("<figcaption>%s", f.Caption)
		m.optional(" <em>%s</em>", f.Warning)
		m.put("</figcaption>")
	}
	m.put("</figure>")
}

// frame writes the area between the axes, with the text that is placed by it.
func (m markup) frame(f figure) {
	m.put("\n" + `<div class="frame">`)
	for _, t := range f.X.Ticks {
		m.put(`<i class="x" style="left:%g%%">%s</i>`, t.Percent, t.Label)
	}
	if f.Lines == 0 {
		for _, t := range f.Y.Ticks {
			m.put(`<i class="y" style="bottom:%g%%"><span>%s</span></i>`, t.Percent, t.Label)
		}
	}
	m.put("\n"+`<svg viewBox="0 0 %d %[1]d" preserveAspectRatio="none" role="img" aria-label="%s">`, chart.Size, shortened(cmp.Or(f.Title, f.X.Title)))
	for _, layer := range f.Layers {
		m.put(`<path class="%s" d="%s"/>`, layer.Class, layer.Path)
	}
	m.put("</svg>\n")
	for _, l := range f.Labels {
		m.put(`<i class="%s" style="left:%g%%;bottom:%g%%">%s</i>`, "label"+when(l.X > 75, " left"), l.X, l.Y, l.Text)
	}
	m.put("</div>")
}

func (m markup) table(l listing) {
	m.put(`<div class="table"><table><tr>`)
	for _, heading := range l.Heading {
		m.put("<th>%s</th>", shortened(heading))
	}
	for _, row := range l.Rows {
		m.put("</tr>\n<tr>")
		for _, e := range row {
			if e.Shade > 0 {
				m.put(`<td style="--shade:%d%%">%s</td>`, e.Shade, e.Text)
			} else {
				m.put("<td>%s</td>", shortened(e.Text))
			}
		}
	}
	m.put("</tr></table></div>\n")
}
