package term

import (
	"context"
	"encoding/gob"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/vgauss/vgauss/internal/formula"
	"github.com/vgauss/vgauss/internal/posterior"
	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/internal/simd"
	"github.com/vgauss/vgauss/internal/solve"
	"github.com/vgauss/vgauss/site"
)

// These notes tell of coefficients that the rows leave to the prior, and say why.

// listed quotes the first few names.
func listed(names []string) string {
	const mostNamed = 6
	var quoted []string
	for _, name := range names[:min(len(names), mostNamed)] {
		quoted = append(quoted, fmt.Sprintf("%.60q", name))
	}
	if len(names) > mostNamed {
		quoted = append(quoted, fmt.Sprintf("and %d more", len(names)-mostNamed))
	}
	return strings.Join(quoted, ", ")
}

// noteAliased names the columns that are empty, or combinations of others.
func (l linked) noteAliased(r *posterior.Report) {
	var empty, others []string
	cells := true // all the others are cells of factors
	for _, j := range l.Aliased {
		switch c := l.layout.Fixed[j]; {
		case !slices.Contains(l.Empty, j):
			others, cells = append(others, c.Name), cells && c.Indicator
		case c.Indicator || strings.Contains(c.Input, ":"): // a constant number has its note already
			empty = append(empty, c.Name)
		}
	}
	if empty != nil {
		r.Notef("no row is in the cell %s, so only the prior speaks of it", listed(empty))
	}
	if others != nil && cells {
		r.Notef("some combination of levels has no rows, so the data cannot tell apart the effects of %s", listed(others))
	} else if len(others) > 1 {
		r.Notef("these columns are collinear, so the data cannot tell their effects apart: %s", listed(others))
	}
}

// noteConfounded says so if something else in the model does the work of a grouping's intercepts.
func (m Model) noteConfounded(r *posterior.Report, g formula.Grouping) bool {
	traits := m.Likelihood.Traits()
	single := len(g.Levels) == m.Target.Rows && m.Target.Weight <= float64(m.Target.Rows)
	switch {
	case g.Effects[0].Name != formula.Intercept:
		return false
	case slices.ContainsFunc(m.Fixed, func(c rows.Column) bool {
		return c.Indicator && (c.Input == g.Name || c.Input == "factor("+g.Name+")")
	}):
		r.Notef("%.60q is both a fixed factor and a group, so nothing is left for the group's scale: keep one of the two", g.Name)
	case single && (traits.Target != site.Count || m.Likelihood.NumFree() > 0):
		r.Notef("each group of %.60q has one row, so its effects cannot be told from the noise", g.Name)
	default:
		return false
	}
	return true
}

// NoteOutcomes tells of levels whose rows all have one extreme outcome, and of classes that the inputs separate.
func (m Model) NoteOutcomes(ctx context.Context, r *posterior.Report, source rows.Source, q *solve.Posterior) error {
	const large = 2
	traits, named := m.Likelihood.Traits(), []string(nil)
	for column := 0; column < len(m.Fixed) && traits.Classes > 0 && m.Joint != nil && m.Joint.Whole; column++ {
		for j := column; j < len(q.Mean) && m.Fixed[column].Name != formula.Intercept; j += m.Columns {
			if math.Abs(q.Mean[j]) > large {
				named = append(named, m.Fixed[column].Name)
				break
			}
		}
	}
	if !traits.Target.Discrete() || named == nil && (m.TwoValued == nil || m.IsWide()) ||
		slices.ContainsFunc(r.Notes, func(note string) bool { return strings.HasPrefix(note, separated) }) {
		return nil
	}
	pass := &outcomePass{Target: traits.Target, Classes: max(traits.Classes, 2), Columns: m.Columns}
	if named != nil {
		pass.Mean, pass.Cuts = q.Mean, []float64{0}
		for k, cut := range q.Site.Parameters() {
			pass.Cuts = append(pass.Cuts[:k], cut.Value)
		}
	}
	sums, err := source.Sum(ctx, pass)
	if err != nil {
		return err
	}
	switch levels := m.oneSidedLevels(pass, sums); {
	case named != nil && sums[len(sums)-1] == 0:
		r.Notef("%s, or nearly so: the prior sets the size of %s", separated, listed(named))
	case levels != nil && traits.Target == site.Count:
		r.Notef("every count is zero in the level %s, so the prior sets the size of its effect", listed(levels))
	case levels != nil && traits.Target == site.Categorical:
		r.Notef("some class never occurs in the level %s, so the prior sets the size of its effect", listed(levels))
	case levels != nil:
		r.Notef("%s: all rows have the same one in the level %s, so the prior sets the size of its effect", separated, listed(levels))
	}
	return nil
}

const separated = "the outcomes are separated"

// oneSidedLevels names those, baselines included, that have rows but lack one of the pass's outcomes.
func (m Model) oneSidedLevels(pass *outcomePass, sums []float64) (names []string) {
	const rounding = 1e-9
	stride := m.Columns + 1
	check := func(name string, weight func(line []float64) float64) {
		lacks, has := false, false
		for k := range pass.outcomes() {
			line := sums[k*stride:][:stride]
			present := weight(line) > rounding*line[m.Columns]
			has, lacks = has || present, lacks || !present && line[m.Columns] > 0 && (pass.Target != site.Count || k == 0)
		}
		if has && lacks {
			names = append(names, name)
		}
	}
	marked := func(line []float64, j int) float64 {
		return line[j]*m.Fixed[j].Scale + m.Fixed[j].Centre*line[m.Columns]
	}
	for _, t := range m.Products {
		if t.Baseline != "" {
			check(t.Baseline, func(line []float64) float64 {
				weight := line[m.Columns]
				for j := range t.Columns {
					weight -= marked(line, t.First+j)
				}
				return weight
			})
		}
	}
	for _, j := range m.TwoValued {
		// A number's scale is its range, and if it is coded 0 and 1 its mean lies within that.
		if c := m.Fixed[j]; c.Indicator || c.Scale == 1 && c.Centre > 0 && c.Centre < 1 {
			check(c.Name, func(line []float64) float64 { return marked(line, j) })
		}
	}
	return names
}

func init() { gob.Register(&outcomePass{}) }

// outcomePass sums the rows, and then their weights, for each of a few outcomes: the classes of a softmax, or else
// "above the lowest value" and "below the highest". Given a mean, it last counts the rows that are clearly misjudged.
type outcomePass struct {
	Target           site.Target
	Classes, Columns int
	Mean, Cuts       []float64
}

func (p *outcomePass) outcomes() int {
	if p.Target == site.Categorical {
		return p.Classes
	}
	return 2
}

func (p *outcomePass) Size() int { return p.outcomes()*(p.Columns+1) + 1 }

func (p *outcomePass) Add(reply []float64, b *rows.Block, scratch *rows.Scratch) {
	highest := func(i int) float64 {
		if b.Trials != nil {
			return b.Trials[i]
		}
		return float64(p.Classes - 1)
	}
	has := scratch.Floats(b.Len())
	for k := range p.outcomes() {
		clear(has)
		for i, y := range b.Y {
			if p.Target == site.Categorical && int(y) == k || p.Target != site.Categorical && (k == 0 && y > 0 || k == 1 && y < highest(i)) {
				has[i] = 1
			}
		}
		line := reply[k*(p.Columns+1):]
		rows.AddMulT(line[:p.Columns], b.X, has)
		line[p.Columns] += simd.Sum(has)
	}
	if p.Mean == nil {
		return
	}
	const clearly = 0.5
	f := scratch.Matrix(len(p.Mean)/p.Columns, b.Len())
	for k := range f.Rows {
		if rows.Mul(f.Row(k), b.X, p.Mean[k*p.Columns:][:p.Columns]); b.Offset != nil {
			simd.Add(f.Row(k), f.Row(k), b.Offset)
		}
	}
	for i, y := range b.Y {
		class, wrong := int(y), false
		for k := 0; k < f.Rows && p.Target == site.Categorical; k++ {
			wrong = wrong || f.At(k, i) > f.At(class, i)+clearly
		}
		if last := len(p.Cuts) - 1; p.Target != site.Categorical {
			wrong = y > 0 && f.At(0, i) < p.Cuts[min(class-1, last)]-clearly || y < highest(i) && f.At(0, i) > p.Cuts[min(class, last)]+clearly
		}
		if wrong {
			reply[len(reply)-1]++
		}
	}
}
