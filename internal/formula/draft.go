package formula

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/vgauss/vgauss/internal/memory"
	"github.com/vgauss/vgauss/table"
)

// round is the question that a draft has for the data. Most formulas need only the first.
type round uint8

const (
	firstRound      round = iota // usable rows, levels, the target, and each variable's moments
	basisRound                   // what the bases of splines and series ask
	polynomialRound              // one more degree of the orthogonal polynomials
	productRound                 // the moments of compound terms, and the combinations of groups
	medianRound                  // before all others, as often as it takes to find the medians to impute
	cutRound                     // after the first, as often as it takes to find the bulk of numbers with wild values
	complete
)

// Draft is a recipe in the making. Until it is [Draft.Complete], every part of the training table
// is surveyed, the surveys are merged in order, and the draft absorbs the result. A copy sent
// with encoding/gob can survey, and no more.
type Draft struct {
	*design
	round round

	request Request
	header  *table.Table
	named   map[string]bool
	without []string // columns that "." leaves out
	first   *Survey  // the first round's
	notes   []string

	learners    []learner
	searches    []medianSearch
	imputations map[string]imputation // by column; nil until the searches end

	cuts  []cut
	bulks map[int]moments // of the variables that have wild values
}

// NewDraft starts a draft for tables with the columns of header, which needs no rows.
func NewDraft(r Request, header *table.Table) (*Draft, error) {
	d := &Draft{request: r, header: header}
	if err := cmp.Or(r.Validate(), d.plan()); err != nil {
		return nil, err
	}
	if d.searches = d.newMedianSearches(); d.searches != nil {
		d.round = medianRound
	}
	return d, nil
}

// Examine returns the complete draft for a table that is all in one place.
func Examine(ctx context.Context, r Request, t *table.Table) (*Draft, error) {
	d, err := NewDraft(r, t)
	for err == nil && !d.Complete() {
		var s *Survey
		if s, err = d.Survey(ctx, t); err == nil {
			err = d.Absorb(s)
		}
	}
	if err != nil {
		return nil, err
	}
	return d, nil
}

func (d *Draft) plan() error {
	p, err := plan(d.request, d.header, d.without, d.imputations)
	if err != nil {
		return err
	}
	d.design, d.named = new(p.design), p.named
	return nil
}

// Complete reports whether the draft has all that it needs for a recipe.
func (d *Draft) Complete() bool { return d.round == complete }

// Absorb ends a round with the survey of all rows.
func (d *Draft) Absorb(s *Survey) (err error) {
	switch d.round {
	case medianRound:
		return d.absorbHistograms(s)
	case firstRound:
		if err := s.Findings.Err(); err != nil && d.request.Missing == Refuse {
			return err
		}
		if d.leaveOut(d.emptyColumns(s), "left out for having no values") {
			return d.plan()
		}
		if s.Rows == 0 {
			return &table.Error{Cause: strings.Join(append([]string{"there are no rows to fit"}, s.Findings.Notes("left out")...), "; ")}
		}
		if d.leaveOut(d.identifiers(s), "left out text that is unique to each row, or nearly so") {
			return d.plan()
		}
		if d.normalize(s) {
			return nil
		}
		if err = d.absorbFirst(s); err == nil {
			err = d.startLearners()
		}
	case basisRound:
		err = d.absorbAnswers(s)
	case cutRound:
		d.absorbCuts(s)
	case polynomialRound:
		err = d.absorbPolynomials(s)
	default:
		for k, g := range d.keyed() {
			g.Keys = s.Keys[k]
		}
		d.absorbMeans(s)
		return d.finish(s.Moments)
	}
	switch {
	case err != nil:
		return err
	case len(d.learners) > 0:
		d.round = basisRound
	case d.cuts != nil:
		d.round = cutRound
	case len(d.unfinishedPolynomials()) > 0:
		d.round = polynomialRound
	case d.needsProducts() || d.needsMeans():
		d.round = productRound
	default:
		return d.finish(nil)
	}
	return nil
}

func (d *Draft) notef(format string, args ...any) {
	d.notes = append(d.notes, fmt.Sprintf(format, args...))
}

// leaveOut takes these columns from "." unless the request names them, and reports whether there were any.
func (d *Draft) leaveOut(columns []string, reason string) bool {
	if columns = slices.DeleteFunc(columns, func(name string) bool { return d.named[name] }); len(columns) > 0 {
		d.without = append(d.without, columns...)
		d.notef("%s: %s", reason, listQuoted(columns))
	}
	return len(columns) > 0
}

func (d *Draft) emptyColumns(s *Survey) (columns []string) {
	for _, f := range s.Findings {
		if f.Cause == Missing && f.Count == s.Seen && d.Features == nil {
			columns = append(columns, f.Column)
		}
	}
	return columns
}

// identifiers returns the text columns that tell rows apart and nothing else.
func (d *Draft) identifiers(s *Survey) (columns []string) {
	for i := range d.Variables {
		if v := &d.Variables[i]; v.Kind == text && identifies(s.Levels[i], s.Rows) {
			columns = append(columns, d.Inputs[v.column()].Name)
		}
	}
	return columns
}

func (d *Draft) absorbFirst(s *Survey) error {
	d.first = s
	d.notes = append(s.Findings.Notes("left out"), d.notes...)
	if d.Features != nil {
		d.Features.Count = s.Features
	}
	if d.Features != nil && s.Features == 0 {
		d.Features = nil
	}
	for i := range d.Variables {
		switch v := &d.Variables[i]; {
		case v.isFactor():
			s.Levels[i] = d.tidyLevels(v, s.Levels[i])
			if err := cmp.Or(d.checkExact(v, s.Levels[i]), d.putBaselineFirst(v, s.Levels[i])); err != nil {
				return err
			}
			d.setLevels(v, s.Levels[i])
		case v.Kind == orthogonal:
			m := s.Moments[i]
			if m.isConstant() {
				return tooFewValues(v)
			}
			v.Alpha, v.Beta, v.Unit = []float64{m.Mean}, nil, 1/math.Sqrt(m.Weight)
			if strings.HasPrefix(v.Label, "scale(") { // by the deviation with n − 1 degrees of freedom
				v.Unit = math.Sqrt(max(1-1/m.Weight, 0.5))
			}
		}
	}
	if len(s.Classes) <= MaxClasses {
		s.Classes = d.tidyLevels(&d.Target, s.Classes)
	}
	d.index()
	if err := cmp.Or(d.checkSize(), d.checkExpansion(s.Rows)); err != nil {
		return err
	}
	d.proposeCuts()
	if d.Standardized && !d.Kernel {
		d.shiftProducts(d.design)
		for k := range d.Groupings {
			if g := &d.Groupings[k]; d.centres(g) {
				d.shiftProducts(d.effectsOf(g))
			}
		}
	}
	return nil
}

// tidyLevels sorts the levels of a variable, after joining different spellings of a label. The
// names of groups are codes, in which letter case counts.
func (d *Draft) tidyLevels(v *variable, levels []level) []level {
	if v.Kind == text && !d.namesGroups(v.column()) {
		count := len(levels)
		if levels = foldCase(levels); len(levels) < count {
			note := fmt.Sprintf("labels of %.60q that differ only in letter case or padding count as one", d.Inputs[v.column()].Name)
			if !slices.Contains(d.notes, note) {
				d.notes = append(d.notes, note)
			}
		}
	}
	sortLevels(levels, v.Kind == text)
	return levels
}

func (d *design) namesGroups(input int) bool {
	return slices.ContainsFunc(d.Groupings, func(g grouping) bool {
		return slices.ContainsFunc(g.By, func(v int) bool { return d.Variables[v].column() == input })
	})
}

func tooFewValues(v *variable) error {
	return &table.Error{Column: v.Label, Cause: fmt.Sprintf("needs more than %s that are distinct", plural(v.Degree, "value"))}
}

func (d *design) unfinishedPolynomials() []*variable {
	var unfinished []*variable
	for i := range d.Variables {
		if v := &d.Variables[i]; v.Kind == orthogonal && len(v.Beta) < v.Degree {
			unfinished = append(unfinished, v)
		}
	}
	return unfinished
}

func (d *Draft) absorbPolynomials(s *Survey) error {
	for k, v := range d.unfinishedPolynomials() {
		m := s.Moments[k]
		v.Alpha, v.Beta = append(v.Alpha, m.Mean), append(v.Beta, math.Sqrt(m.Weight/s.Weight))
		if !(v.Beta[len(v.Beta)-1] > 1e-7*v.Beta[0]) {
			return tooFewValues(v)
		}
	}
	return nil
}

// isCompound reports whether the first round's moments are not enough to scale a term.
func (d *design) isCompound(t *term) bool {
	numbers, plain := 0, true
	for _, p := range t.Parts {
		if v := &d.Variables[p.Variable]; !v.isFactor() {
			numbers, plain = numbers+1, plain && v.Kind == number && p.Power == 0
		}
	}
	return d.width(t) > 0 && (numbers > 1 || !plain)
}

func (d *design) needsProducts() bool {
	for t := range d.allTerms() {
		if d.isCompound(t) {
			return true
		}
	}
	return slices.ContainsFunc(d.keyed(), func(g *grouping) bool { return len(g.By) > 1 })
}

func (d *design) checkSize() error {
	tooMany := func(what string, limit int) error {
		return &table.Error{Cause: fmt.Sprintf("the model would have more than the limit of %d %s", limit, what)}
	}
	for _, g := range d.keyed() {
		combinations := 1.0
		for _, v := range g.By {
			combinations *= float64(d.size(&d.Variables[v]))
		}
		if combinations > 1<<62 {
			return tooMany("combinations of groups", 1<<62)
		}
	}
	switch s := d.shape(); {
	case s.fixed+s.effects > MaxColumns:
		return tooMany("columns; a factor with many levels is better a group effect, (1 | g)", MaxColumns)
	case d.Kernel && s.columns > MaxKernelColumns:
		return tooMany("inputs to a GP", MaxKernelColumns)
	case s.columns > MaxCoefficients:
		return tooMany("coefficients", MaxCoefficients)
	}
	return d.checkCorrelated()
}

// checkExpansion refuses a formula that makes far more numbers than the table has, and than fit in
// memory: the solvers for so many columns hold all the rows, in more than one layout.
func (d *design) checkExpansion(rows int) error {
	const manyColumns = 4096
	entries := d.shape().entries
	if need := 8 * float64(entries) * float64(rows); entries > manyColumns+2*len(d.Inputs) && need > memory.Limit()/4 {
		return &table.Error{Cause: fmt.Sprintf("the formula expands to %d numbers in each row, %s in all, which is too much for this machine", entries, memory.Format(need))}
	}
	return nil
}

// sentDraft is what a survey needs.
type sentDraft struct {
	Design *design
	Round  round

	Searches []medianSearch
	Learners []learner
	Cuts     []cut
}

// GobEncode implements gob.GobEncoder.
func (d *Draft) GobEncode() ([]byte, error) {
	return json.Marshal(sentDraft{d.design, d.round, d.searches, d.learners, d.cuts})
}

// GobDecode implements gob.GobDecoder.
func (d *Draft) GobDecode(data []byte) error {
	sent := sentDraft{Design: new(design)}
	if err := json.Unmarshal(data, &sent); err != nil {
		return err
	}
	*d = Draft{design: sent.Design, round: sent.Round, searches: sent.Searches, learners: sent.Learners, cuts: sent.Cuts}
	d.index()
	return nil
}
