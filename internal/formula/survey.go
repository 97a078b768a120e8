package formula

import (
	"context"
	"math"
	"slices"

	"github.com/vgauss/vgauss/internal/simd"
	"github.com/vgauss/vgauss/internal/term/smooth"
	"github.com/vgauss/vgauss/table"
)

// Survey holds what one round of a [Draft] needs to know of some rows. It can be sent with
// encoding/gob, and the zero value stands for no rows.
type Survey struct {
	Seen, Rows int     // all rows, and those that can be used
	Weight     float64 // of those rows, times their trials
	Weights    weightSums
	Findings   Findings

	Moments []moments // of what the round measures
	Levels  [][]level // by variable
	Keys    [][]int64 // by grouping

	Histograms []histogram // by search for a median

	Answers [][]smooth.Answer // by learner and question
	Sums    [][]float64       // by smooth and column

	Classes            []level // the target's values, until there are more than MaxClasses
	Response, Residual moments // the target, and the target less its offset
	Offset             moments
	Events             []level // the codes of a Surv
	NotCounts          bool    // a target is negative or a fraction
	NotShares          bool    // a target lies outside [0, 1]

	Features, Entries int // columns and non-zeros of the sparse features
}

// Merge adds the survey of later rows from the same round.
func (s *Survey) Merge(later *Survey) {
	s.Findings.Merge(later.Findings)
	s.Seen, s.Rows = s.Seen+later.Seen, s.Rows+later.Rows
	s.Weight += later.Weight
	s.Features, s.Entries = max(s.Features, later.Features), s.Entries+later.Entries
	s.NotCounts = s.NotCounts || later.NotCounts
	s.NotShares = s.NotShares || later.NotShares
	s.Weights.merge(later.Weights)
	s.Response.merge(later.Response)
	s.Residual.merge(later.Residual)
	s.Offset.merge(later.Offset)
	merge := func(a *[]level, b []level) { *a = mergeLevels(*a, b, func(l level) levelKey { return l.Key }) }
	if len(s.Classes) <= MaxClasses {
		merge(&s.Classes, later.Classes)
	}
	merge(&s.Events, later.Events)
	s.Moments = mergeEach(s.Moments, later.Moments, (*moments).merge)
	s.Histograms = mergeEach(s.Histograms, later.Histograms, (*histogram).merge)
	s.Answers, s.Sums = mergeEach(s.Answers, later.Answers, mergeAnswers), mergeEach(s.Sums, later.Sums, addSums)
	s.Levels = mergeEach(s.Levels, later.Levels, merge)
	s.Keys = mergeEach(s.Keys, later.Keys, func(a *[]int64, b []int64) { *a = sortedSet(slices.Concat(*a, b)) })
}

func mergeEach[T any](all, later []T, merge func(*T, T)) []T {
	all = append(all, make([]T, max(len(later)-len(all), 0))...)
	for i := range later {
		merge(&all[i], later[i])
	}
	return all
}

func sortedSet(keys []int64) []int64 {
	slices.Sort(keys)
	return slices.Compact(keys)
}

// gatherKeys takes the keys out of the parts, to sort them once and not at every merge.
func gatherKeys(parts []Survey) (all [][]int64) {
	for i := range parts {
		all = mergeEach(all, parts[i].Keys, func(a *[]int64, b []int64) { *a = append(*a, b...) })
		parts[i].Keys = nil
	}
	for k := range all {
		all[k] = sortedSet(all[k])
	}
	return all
}

// Survey measures a part of the training table for the current round.
func (d *Draft) Survey(ctx context.Context, t *table.Table) (*Survey, error) {
	use := surveying
	if d.round == medianRound {
		use = imputing
	}
	s, err := d.screen(ctx, t, use)
	if err != nil {
		return nil, err
	}
	var weights weightSums
	weights.add(s.weight)
	if s.trials != nil { // a row of n trials counts as n rows
		if s.weight != nil {
			simd.Mul(s.trials, s.trials, s.weight)
		}
		s.weight = s.trials
	}
	survey := &Survey{Seen: s.n, Rows: s.usable.n, Weight: float64(s.usable.n), Weights: weights, Findings: s.findings}
	if s.weight != nil {
		survey.Weight = simd.Sum(s.weight)
	}
	if d.round == medianRound {
		survey.Histograms = s.histograms(ctx, d.searches)
		return survey, ctx.Err()
	}
	if d.round == basisRound {
		survey.Answers = s.answer(ctx, d.learners)
		return survey, ctx.Err()
	}
	if d.round == productRound {
		survey.Sums = s.sumSmooths(ctx)
	}
	partial := make([]Survey, chunks(s.usable.n))
	err = s.visitAll(ctx, s.usable, func(at int, f *frame) {
		m := meter{frame: f, Survey: &partial[at/chunkRows], w: window(s.weight, at, f.n)}
		switch d.round {
		case firstRound:
			m.measureVariables()
			m.measureTarget(s.y[at:][:f.n], window(s.offset, at, f.n))
		case cutRound:
			m.measureCuts(d.cuts, s.y[at:][:f.n], window(s.offset, at, f.n))
		case polynomialRound:
			m.measurePolynomials()
		default:
			m.measureProducts()
		}
	})
	survey.Keys = gatherKeys(partial)
	for i := range partial {
		survey.Merge(&partial[i])
	}
	if d.round == firstRound {
		s.countLevels(survey)
	}
	return survey, err
}

// window returns n values of a vector that may be nil.
func window(v []float64, at, n int) []float64 {
	if v == nil {
		return nil
	}
	return v[at : at+n]
}

// meter adds one frame to a survey.
type meter struct {
	*frame
	*Survey
	w     []float64
	taken int // moments filled so far
}

func (m *meter) next() *moments {
	if m.taken++; m.taken > len(m.Moments) {
		m.Moments = append(m.Moments, moments{})
	}
	return &m.Moments[m.taken-1]
}

// measureVariables gives each variable one set of moments.
func (m *meter) measureVariables() {
	for i := range m.Variables {
		if v, into := &m.Variables[i], m.next(); !v.isFactor() {
			into.add(m.evaluate(&v.expression), m.w, m.scratch)
		}
	}
}

func (m *meter) measureTarget(y, offset []float64) {
	if m.Target.Kind == text {
		return
	}
	m.NotCounts = m.NotCounts || slices.ContainsFunc(y, func(v float64) bool { return v < 0 || v != math.Trunc(v) })
	m.NotShares = m.NotShares || slices.ContainsFunc(y, func(v float64) bool { return v < 0 || v > 1 })
	m.Response.add(y, m.w, m.scratch)
	if offset != nil {
		m.Offset.add(offset, m.w, m.scratch)
		residual := m.scratch.Floats(m.n)
		simd.Sub(residual, y, offset)
		y = residual
	}
	m.Residual.add(y, m.w, m.scratch)
}

// measurePolynomials takes a step of Stieltjes' procedure: x weighted by the square of the next polynomial.
func (m *meter) measurePolynomials() {
	for _, v := range m.unfinishedPolynomials() {
		degree := len(v.Beta) + 1
		square := m.recurrence(v, degree)[(degree-1)*m.n:]
		simd.Mul(square, square, square)
		if m.w != nil {
			simd.Mul(square, square, m.w)
		}
		m.next().add(m.evaluate(&v.expression), square, m.scratch)
	}
}

// measureProducts gives moments to each product of numbers in the compound terms.
func (m *meter) measureProducts() {
	for t := range m.allTerms() {
		if m.isCompound(t) {
			m.product(t, func(_ int, product []float64) { m.next().add(product, m.w, m.scratch) })
		}
	}
	if m.Keys == nil {
		m.Keys = make([][]int64, len(m.keyed()))
	}
	for k, g := range m.keyed() {
		if len(g.By) > 1 {
			for _, key := range m.keys(g) {
				m.Keys[k] = append(m.Keys[k], int64(key))
			}
		}
	}
}

func (s *screened) countLevels(survey *Survey) {
	survey.Levels = make([][]level, len(s.Variables))
	for i := range s.Variables {
		if v := &s.Variables[i]; v.isFactor() {
			survey.Levels[i] = s.withIdleRegions(v, s.count(v, math.MaxInt))
		}
	}
	if survey.Events = s.countEvents(); s.Censoring() != Interval { // whose ends may be missing
		survey.Classes = s.count(&s.Target, MaxClasses)
	}
	if s.matrix != nil {
		survey.Features, survey.Entries = s.matrix.Cols, s.matrix.Starts[s.n]-s.matrix.Starts[0]
	}
}

// count tallies the values of a variable in the usable rows. It may stop when it has more than limit.
func (s *screened) count(v *variable, limit int) []level {
	var levels []level
	tally := func(l *level, i int) {
		if l.Rows++; l.Rows == 1 {
			l.First = s.first + s.usable.row(i) + 1
		}
		if s.weight == nil {
			l.Weight++
		} else {
			l.Weight += s.weight[i]
		}
	}
	if v.Kind == text {
		c := &s.bound[v.column()]
		levels = make([]level, len(c.Levels)+1)
		for code, label := range c.Levels {
			if levels[code+1].Key.Label = label; c.Ordered {
				levels[code+1].Rank = code + 1
			}
		}
		for i := range s.usable.n {
			tally(&levels[c.Codes[s.usable.row(i)]+1], i)
		}
		return mergeLevels(nil, slices.DeleteFunc(levels, func(l level) bool { return l.Rows == 0 }), func(l level) levelKey { return l.Key })
	}
	var position valueIndex
	for at := 0; at < s.usable.n && len(levels) <= limit; at += chunkRows {
		s.visit(s.usable.slice(at, min(at+chunkRows, s.usable.n)), func(within int, f *frame) {
			for i, value := range f.evaluate(&v.expression) {
				k := position.find(value)
				if k == unseen {
					k = int32(len(levels))
					position.add(value, k)
					levels = append(levels, level{Key: levelKey{Value: value}})
				}
				tally(&levels[k], at+within+i)
			}
		})
	}
	return levels
}
