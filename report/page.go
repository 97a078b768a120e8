package report

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/vgauss/vgauss"
	"github.com/vgauss/vgauss/report/internal/chart"
	"github.com/vgauss/vgauss/site"
	"github.com/vgauss/vgauss/table"
)

// Page is a report on a model and some rows with known targets.
type Page struct {
	Summary    *vgauss.Summary
	Assessment *vgauss.Assessment

	classes   []string
	traits    site.Traits
	shapes    []vgauss.Shape
	projected []table.Column // the sample's latent coordinates, if the model has any
}

// NewPage checks a model against the rows of t, which may be its training rows or others.
// Intervals and bands hold the probability level.
func NewPage(ctx context.Context, m *vgauss.Model, t *table.Table, level float64) (p *Page, err error) {
	p = &Page{classes: m.Classes(), traits: m.Traits()}
	if p.Summary, err = m.Summary(level); err != nil {
		return nil, err
	}
	if p.Assessment, err = m.Assess(ctx, t, level); err != nil {
		return nil, err
	}
	if p.shapes, err = m.Shapes(ctx); err != nil {
		return nil, err
	}
	if len(p.Summary.Directions) > 0 {
		sample := each(p.Assessment.Sample, func(c vgauss.CheckedRow) int { return c.Row - 1 })
		p.projected, _, err = m.Project(ctx, t.Select(sample))
	}
	return p, err
}

// section is a heading with its figures and tables.
type section struct {
	ID, Title, Text string
	Key             []keyEntry
	Figures         []figure
	Tables          []listing
	Small           bool // many figures to a line
}

// figure is a chart with its words. If it has Lines, its Y axis is that many lines of text, each
// followed by any of Values.
type figure struct {
	*chart.Chart
	Title, Caption string
	Warning        string
	Key            []keyEntry
	Lines          int
	Values         []value
	Wide           bool
}

type value struct{ Main, Detail string }

// keyEntry names a colour.
type keyEntry struct{ Class, Label string }

// listing is a table, whose first column names its rows.
type listing struct {
	Heading []string
	Rows    [][]entry
}

// entry may be shaded, from 0 to 100.
type entry struct {
	Text  string
	Shade int
}

func (l *listing) add(texts ...string) {
	l.Rows = append(l.Rows, each(texts, func(text string) entry { return entry{Text: text} }))
}

func (p *Page) sections() []section {
	all := []section{p.coefficients(), p.relevance(), p.directions(), p.effects(), p.smooths(), p.groups(), p.predictions(), p.surprises(), p.details()}
	return slices.DeleteFunc(all, func(s section) bool { return len(s.Figures)+len(s.Tables) == 0 })
}

func (p *Page) subtitle() string {
	s := p.Summary
	parts := []string{s.Likelihood.Name + " likelihood", "fitted to " + many(s.Rows, "row")}
	if s.Positive != "" {
		parts = slices.Insert(parts, 0, shortened(s.Positive)+" against "+shortened(s.Classes[0]))
	}
	return strings.Join(parts, " · ")
}

// basis says which rows the checks rest on.
func (p *Page) basis() string {
	a := p.Assessment
	text := fmt.Sprintf("Checked on %s other than the training set. If some were used in the fit, the checks flatter it.", many(a.Rows, "row"))
	if a.LeaveOneOut {
		text = "Checked on the training rows, each predicted from all the others (leave-one-out)."
	} else if a.Training {
		text = "Checked on the training rows as they were fitted, which flatters the pictures. Report on rows that the model has not seen."
	}
	if p.sampled() {
		text += fmt.Sprintf(" Pictures and shares rest on %s of them.", grouped(len(a.Sample)))
	}
	return text
}

func (p *Page) sampled() bool { return len(p.Assessment.Sample) < p.Assessment.Rows }

// notes returns the fit's notes that the verdict does not repeat, and those on the rows.
func (p *Page) notes() []string {
	const most = 12
	notes := slices.Clone(p.Summary.Notes)
	if c := p.Summary.Importance; c != nil {
		notes = slices.DeleteFunc(notes, func(note string) bool { return note == c.Advice() })
	}
	if !p.Assessment.Training {
		notes = append(notes, p.Assessment.Findings.Notes("left out of this report")...)
	}
	if len(notes) > most {
		notes = append(notes[:most], "and "+many(len(notes)-most, "more note"))
	}
	return notes
}

func (p *Page) details() section {
	const most = 20
	s, a := *p.Summary, p.Assessment
	s.Importance = a.Importance
	fit := listing{Heading: []string{"in training", ""}}
	for _, line := range findingLines(&s) {
		fit.add(line[:]...)
	}
	details := section{ID: "details", Title: "Details", Tables: []listing{fit}}
	if total := a.LogDensity; !a.Training {
		details.Text = "The log predictive density of these rows is " + fixed(total.Value, 1) + when(total.SE > 0, " ± "+fixed(total.SE, 1)) + "."
	}
	if len(s.Hyperparameters) > 0 {
		list := listing{Heading: append(hyperparameterHeading(&s), "")}
		for _, h := range s.Hyperparameters[:min(len(s.Hyperparameters), most)] {
			cells := hyperparameterCells(h)
			copy(cells[1:], each(cells[1:], figures))
			list.add(append(cells, make([]string, len(list.Heading)-len(cells))...)...)
		}
		if more := len(s.Hyperparameters) - most; more > 0 {
			list.add("and "+grouped(more)+" more", "", "")
		}
		details.Tables = append(details.Tables, list)
	}
	return details
}

// shortened cuts the middle out of a name that is longer than a paragraph. Shorter ones are wrapped, never cut.
func shortened(name string) string {
	const kept = 250 // at each end
	if runes := []rune(name); len(runes) > 2*kept {
		return string(runes[:kept]) + "…" + string(runes[len(runes)-kept:])
	}
	return name
}

var longNumber = regexp.MustCompile(`^(−?)(\d{5,15})(\.\d+)?$`)

// figures sets a number for a page, with a true minus and its thousands apart.
func figures(number string) string {
	if unsigned, negative := strings.CutPrefix(number, "-"); negative {
		number = "−" + unsigned
	}
	parts := longNumber.FindStringSubmatch(number)
	if parts == nil {
		return number
	}
	whole, _ := strconv.Atoi(parts[2])
	return parts[1] + grouped(whole) + parts[3]
}

// grouped shows a count with its thousands apart.
func grouped(n int) string {
	if n < 1000 {
		return strconv.Itoa(n)
	}
	return fmt.Sprintf("%s,%03d", grouped(n/1000), n%1000)
}

func many(n int, noun string) string {
	return strings.Replace(counted(n, noun), strconv.Itoa(n), grouped(n), 1)
}

// share shows a share in percent, with a decimal only near the ends.
func share(v float64) string {
	if v > 0 && v < 0.095 || v > 0.985 && v < 1 {
		return fixed(100*v, 1) + "%"
	}
	return fixed(100*v, 0) + "%"
}

func each[T, U any](list []T, get func(T) U) []U {
	out := make([]U, len(list))
	for i, item := range list {
		out[i] = get(item)
	}
	return out
}
