package formula

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/vgauss/vgauss/internal/simd"
	"github.com/vgauss/vgauss/table"
)

// purpose is what a table is read for.
type purpose uint8

const (
	predicting  purpose = iota // inputs only; no value is an error
	observing                  // with the target and the weights
	reobserving                // the same, in a table whose survey found nothing missing
	surveying                  // the same, before the levels are known
	imputing                   // the same, before the medians are, so that no term can be evaluated
)

// screened is a table's usable rows, with their values in the user's units.
type screened struct {
	*binding
	usable                    selection
	y, weight, offset, trials []float64
	limit, entry, stratum     []float64
	findings                  Findings
}

// screen binds t and finds its usable rows.
func (d *design) screen(ctx context.Context, t *table.Table, use purpose) (*screened, error) {
	s, count := new(screened), len(d.Inputs)
	if use == predicting {
		count = d.Predictors
	}
	var err error
	if s.binding, err = d.bind(t, count, &s.findings); err != nil {
		return nil, err
	}
	s.allocate(use)
	dropped, screens := make([]bool, s.n), make([]screener, chunks(s.n))
	err = s.visitAll(ctx, selection{n: s.n}, func(at int, f *frame) {
		screen := &screens[at/chunkRows]
		screen.frame, screen.purpose, screen.dropped = f, use, dropped[at:][:f.n]
		screen.check(s)
	})
	if err != nil {
		return nil, err
	}
	for _, screen := range screens {
		if screen.err != nil {
			return nil, screen.err
		}
		s.findings.Merge(screen.findings)
	}
	s.compact(dropped)
	return s, nil
}

func (s *screened) allocate(use purpose) {
	vector := func(needed bool) []float64 {
		if !needed {
			return nil
		}
		return make([]float64, s.n)
	}
	observed := use != predicting
	s.y, s.offset = vector(observed), vector(len(s.Offsets) > 0)
	s.weight, s.trials = vector(observed && s.Weight != nil), vector(observed && s.Trials != nil)
	s.stratum = vector(s.Strata != nil && use < surveying)
	s.limit, s.entry = vector(observed && s.Surv != nil), vector(observed && s.Censoring() == Right && s.Surv.Other != nil)
}

func (s *screened) compact(dropped []bool) {
	s.usable = selection{n: s.n}
	if !slices.Contains(dropped, true) {
		return
	}
	kept := make([]int, 0, s.n)
	for i, drop := range dropped {
		if !drop {
			kept = append(kept, i)
		}
	}
	s.usable = selection{n: len(kept), kept: kept}
	for _, v := range []*[]float64{&s.y, &s.weight, &s.offset, &s.trials, &s.limit, &s.entry, &s.stratum} {
		if *v != nil {
			for k, i := range kept {
				(*v)[k] = (*v)[i]
			}
			*v = (*v)[:len(kept)]
		}
	}
}

// screener checks the rows of one frame after another.
type screener struct {
	*frame
	purpose  purpose
	dropped  []bool
	findings Findings
	err      error
}

// check marks the frame's unusable rows and fills its part of the vectors of out.
func (s *screener) check(out *screened) {
	if s.purpose != reobserving {
		s.checkMissing()
	}
	if s.purpose != predicting {
		s.weights(out.weight)
		s.repeats(out.trials, s.Trials)
	}
	for i := range s.Variables {
		if v := &s.Variables[i]; !v.isColumn() && s.purpose != imputing {
			s.finite(&v.expression)
		}
	}
	if out.offset != nil {
		offset := out.offset[s.start:][:s.n]
		clear(offset)
		for i := range s.Offsets {
			simd.Add(offset, offset, s.finite(&s.Offsets[i]))
		}
	}
	if s.purpose < surveying {
		s.checkLevels()
	}
	if out.stratum != nil {
		s.stratify(out.stratum)
	}
	if out.limit != nil {
		s.censored(out)
	} else if s.purpose != predicting {
		s.response(out.y[s.start:][:s.n], out.trials)
	}
}

func (s *screener) line(i int) int { return s.first + s.row(i) + 1 }

func (s *screener) drop(i int, cause Cause, column, value string) {
	s.dropped[i] = true
	s.findings.add(cause, column, Example{s.line(i), value})
}

func (s *screener) fail(i int, column, format string, args ...any) {
	if s.dropped[i] = true; s.err == nil {
		s.err = &table.Error{Row: s.line(i), Column: column, Cause: fmt.Sprintf(format, args...)}
	}
}

func isFinite(x float64) bool { return math.Abs(x) <= math.MaxFloat64 }

func (s *screener) checkMissing() {
	runIsFinite := s.runIsFinite()
	for in := range s.bound {
		if s.bound[in].Kind == table.Text {
			switch input := &s.Inputs[in]; {
			case s.namesGroups(in) || input.compared && !input.Imputed:
				s.requireText(in)
			case input.fillsText():
				s.noteFilledText(in)
			}
			continue
		}
		if runIsFinite && s.bound[in].inRun || s.isOpen(in) {
			continue
		}
		if values := s.input(in); !isFinite(simd.Sum(values)) {
			for i, value := range values {
				if s.Inputs[in].Imputed && math.IsNaN(value) {
					s.findings.add(Imputed, s.Inputs[in].Name, Example{Row: s.line(i)})
				} else {
					s.checkValue(i, s.Inputs[in].Name, value)
				}
			}
		}
	}
	if s.matrix == nil || isFinite(simd.Sum(s.matrix.Values[s.matrix.Starts[s.start]:s.matrix.Starts[s.start+s.n]])) {
		return
	}
	for i := range s.n {
		index, values := s.featureRow(i)
		if k := slices.IndexFunc(values, func(v float64) bool { return !isFinite(v) }); k >= 0 {
			s.checkValue(i, featureName(s.Features.Base+int(index[k])), values[k])
		}
	}
}

// requireText drops the rows that lack a text input for which "missing" can be no level.
func (s *screener) requireText(in int) {
	for i, code := range s.bound[in].Codes[s.start:][:s.n] {
		if code == table.Missing {
			s.drop(i, Missing, s.Inputs[in].Name, "")
		}
	}
}

func (s *screener) noteFilledText(in int) {
	for i, code := range s.bound[in].Codes[s.start:][:s.n] {
		if code == table.Missing {
			s.findings.add(Imputed, s.Inputs[in].Name, Example{Row: s.line(i)})
		}
	}
}

func (s *screener) checkValue(i int, column string, value float64) {
	switch {
	case math.IsNaN(value):
		s.drop(i, Missing, column, "")
	case !isFinite(value):
		s.notFinite(i, column, showNumber(value))
	}
}

func (s *screener) notFinite(i int, column, what string) {
	if s.purpose == predicting {
		s.drop(i, NotFinite, column, what)
	} else {
		s.fail(i, column, "%.80q is not finite", what)
	}
}

// finite evaluates e and deals with the rows where it is not finite.
func (s *screener) finite(e *expression) []float64 {
	values := s.evaluate(e)
	if isFinite(simd.Sum(values)) {
		return values
	}
	in := e.column()
	for i, value := range values {
		if !s.dropped[i] && !isFinite(value) {
			s.notFinite(i, s.Inputs[in].Name, e.Label+" at "+s.inputCell(in, i))
		}
	}
	return values
}

// repeats fills weights or trials.
func (s *screener) repeats(dst []float64, e *expression) {
	if e == nil {
		return
	}
	values := s.finite(e)
	copy(dst[s.start:], values)
	for i, value := range values {
		switch {
		case value < 0:
			s.fail(i, e.Label, "%v is negative", value)
		case value == 0:
			s.drop(i, ZeroWeight, e.Label, "")
		}
	}
}

func (s *screener) checkLevels() {
	for _, v := range s.effectFactors {
		for i, level := range s.factor(&s.Variables[v]) {
			if level != unseen || s.dropped[i] {
				continue
			}
			column, cell := s.Inputs[s.Variables[v].column()].Name, s.cell(&s.Variables[v], i)
			if s.takesNewLevels(v) {
				s.findings.add(NewLevel, column, Example{s.line(i), cell})
			} else {
				s.drop(i, UnseenLevel, column, cell)
			}
		}
	}
}

// response fills y with the target's values, or with its classes once they are known.
func (s *screener) response(y, trials []float64) {
	target := &s.Target
	name := s.Inputs[target.column()].Name
	if target.Kind == text {
		s.requireText(target.column())
	} else {
		copy(y, s.finite(&target.expression))
	}
	if trials != nil {
		for i, n := range trials[s.start:][:s.n] {
			if s.Weighting.Shares {
				y[i] = math.Round(y[i] * n)
			}
			if !s.dropped[i] && (y[i] < 0 || y[i] > n) {
				s.fail(i, name, "there cannot be %v successes in %v trials", y[i], n)
			}
		}
	}
	if !target.isFactor() || s.size(target) == 0 {
		return
	}
	for i, class := range s.factor(target) {
		if y[i] = float64(class); class == unseen && !s.dropped[i] && s.err == nil {
			s.fail(i, name, "%.60q is none of the classes %s", s.cell(target, i), listQuoted(s.labels(target)))
		}
	}
}

// numberNewGroups gives each group that the model does not know a number, and returns their count.
func (s *screened) numberNewGroups() int {
	type group struct {
		grouping int
		label    string
	}
	if len(s.Groupings) == 0 {
		return 0
	}
	numbers := map[group]int32{}
	s.fresh = make([][]int32, len(s.Groupings))
	s.visit(s.usable, func(_ int, f *frame) {
		for k := range s.Groupings {
			g := &s.Groupings[k]
			for i, level := range f.groups(g) {
				if level != unseen {
					continue
				}
				if s.fresh[k] == nil {
					s.fresh[k] = make([]int32, s.n)
				}
				key := group{k, f.groupCell(g, i)}
				if _, seen := numbers[key]; !seen {
					numbers[key] = int32(len(numbers))
				}
				s.fresh[k][f.row(i)] = numbers[key]
				s.findings.add(NewGroup, s.groupingName(g), Example{s.first + f.row(i) + 1, key.label})
			}
		}
	})
	return len(numbers)
}

func (f *frame) groupCell(g *grouping, i int) string {
	cells := make([]string, len(g.By))
	for k, by := range g.By {
		cells[k] = f.cell(&f.Variables[by], i)
	}
	return strings.Join(cells, ":")
}
