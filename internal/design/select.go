package design

import (
	"cmp"
	"context"
	"iter"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/vgauss/vgauss/internal/formula"
	"github.com/vgauss/vgauss/internal/posterior"
	"github.com/vgauss/vgauss/table"
)

// shortlistRows is the number of candidates that one reading keeps.
const shortlistRows = 2048

// Selection is a batch of candidates to measure, the best first.
type Selection struct {
	Rows     []int // among the candidates, counted from 1
	Gains    []float64
	Table    *table.Table
	Findings formula.Findings
	Usable   int // candidates

	recipe    *formula.Recipe
	posterior *posterior.Posterior
	aim       Goal
}

// Select chooses n different candidates in bounded memory, or none if fewer are usable. It may range over the
// candidates more than once.
func Select(ctx context.Context, recipe *formula.Recipe, p *posterior.Posterior, aim Goal, candidates iter.Seq2[*table.Table, error], n int) (*Selection, error) {
	s := &Selection{recipe: recipe, posterior: p, aim: aim}
	for len(s.Rows) < n {
		// An expected improvement never rises. So the best of a shortlist is the best of all, until it falls below
		// what the shortlist left out; only then are the candidates read again.
		list, err := s.shortlist(ctx, candidates)
		if err != nil {
			return nil, err
		}
		s.Usable = len(s.Rows) + list.usable
		if s.Usable < n {
			break
		}
		if err := s.choose(ctx, list, n); err != nil {
			return nil, err
		}
	}
	return s, nil
}

// shortlist holds the best candidates of one reading that are not yet picked.
type shortlist struct {
	table   *table.Table
	entries []entry // one for each row of table
	leftOut float64 // the best score of the others
	usable  int
}

type entry struct {
	score float64
	row   int // among all candidates, from 1
	index int // in the table that holds it
}

// pool evaluates the picks so far, followed by the usable rows of t, given those picks.
func (s *Selection) pool(ctx context.Context, t *table.Table) (*Pool, *formula.Encoded, error) {
	if s.Table != nil {
		t = table.Concat(s.Table, t)
	}
	queries, err := s.recipe.Queries(ctx, t)
	if err != nil || queries.Len() == 0 {
		return nil, queries, err
	}
	pool, err := NewPool(ctx, s.posterior.Components(), queries.Source.Whole(), s.aim)
	if s.aim.Sign == 0 {
		pool.averageOver(ctx, len(s.Rows))
	}
	pool.Pick(ctx, 0, len(s.Rows))
	return pool, queries, err
}

// screen scores the usable rows of a batch, which follows so many candidates. The worth of a row for learning depends
// on all the others, so then the scores are random, and a shortlist is a fair sample.
func (s *Selection) screen(ctx context.Context, batch *table.Table, seen int) (entries []entry, _ formula.Findings, err error) {
	var (
		queries *formula.Encoded
		pool    *Pool
		scores  []float64
		picks   int
	)
	if s.aim.Sign == 0 {
		queries, err = s.recipe.Queries(ctx, batch)
	} else if pool, queries, err = s.pool(ctx, batch); pool != nil && err == nil {
		picks = len(s.Rows)
		scores, err = pool.Scores(ctx)
	}
	if err != nil {
		return nil, nil, err
	}
	for i := picks; i < queries.Len(); i++ {
		index := queries.TableRow(i) - picks
		e := entry{row: seen + index + 1, index: index}
		if scores != nil {
			e.score = scores[i]
		} else {
			e.score = float64(rand.NewPCG(s.aim.Seed, uint64(e.row)).Uint64())
		}
		entries = append(entries, e)
	}
	return entries, queries.Findings, nil
}

func (s *Selection) shortlist(ctx context.Context, candidates iter.Seq2[*table.Table, error]) (*shortlist, error) {
	list, picks, seen := &shortlist{leftOut: math.Inf(-1)}, len(s.Rows), 0
	picked := map[int]bool{}
	for _, row := range s.Rows {
		picked[row] = true
	}
	for batch, err := range candidates {
		if err != nil {
			return nil, err
		}
		entries, findings, err := s.screen(ctx, batch, seen)
		if err != nil {
			return nil, err
		}
		if picks == 0 {
			s.Findings.Merge(findings)
		}
		if entries != nil {
			list.merge(batch, slices.DeleteFunc(entries, func(e entry) bool { return picked[e.row] }))
		}
		seen += batch.Len()
	}
	return list, nil
}

// merge adds the entries of a batch, and keeps the best.
func (l *shortlist) merge(batch *table.Table, entries []entry) {
	l.usable += len(entries)
	if len(l.entries) == shortlistRows {
		worst := l.entries[shortlistRows-1].score
		entries = slices.DeleteFunc(entries, func(e entry) bool {
			if e.score <= worst {
				l.leftOut = max(l.leftOut, e.score)
			}
			return e.score <= worst
		})
	}
	batch, entries = l.best(batch, entries)
	if l.table != nil {
		for i := range entries {
			entries[i].index += len(l.entries)
		}
		batch, entries = l.best(table.Concat(l.table, batch), append(l.entries, entries...))
	}
	l.table, l.entries = batch, entries
}

// best returns the best entries in order, and their rows of t.
func (l *shortlist) best(t *table.Table, entries []entry) (*table.Table, []entry) {
	slices.SortFunc(entries, entry.compare)
	if len(entries) > shortlistRows {
		l.leftOut, entries = max(l.leftOut, entries[shortlistRows].score), entries[:shortlistRows]
	}
	indices := make([]int, len(entries))
	for i := range entries {
		indices[i], entries[i].index = entries[i].index, i
	}
	return t.Select(indices), entries
}

func (a entry) compare(b entry) int { return cmp.Or(cmp.Compare(b.score, a.score), a.row-b.row) }

// choose picks from the shortlist until there are n picks, or a row outside it may be better.
func (s *Selection) choose(ctx context.Context, list *shortlist, n int) error {
	before, left, learning := len(s.Rows), list.entries, s.aim.Sign == 0
	if learning {
		left = left[:min(len(left), max(referenceValues, contenders*(n-before)))]
	}
	pool, _, err := s.pool(ctx, list.table.Slice(0, len(left)))
	if err != nil {
		return err
	}
	var indices []int
	for j := pool.newJudge(); len(s.Rows) < n && len(left) > 0 && ctx.Err() == nil; {
		rivals := len(left)
		if learning {
			rivals = min(rivals, contenders)
		}
		for i := range left[:rivals] {
			left[i].score = j.score(before + left[i].index)
		}
		best := slices.MinFunc(left[:rivals], entry.compare)
		if len(indices) > 0 && !learning && best.score < list.leftOut {
			break
		}
		gain := math.Exp(best.score)
		if !learning {
			gain *= s.aim.Unit
		}
		s.Rows, s.Gains, indices = append(s.Rows, best.row), append(s.Gains, gain), append(indices, best.index)
		// The rivals go to the back of the queue.
		left = slices.DeleteFunc(slices.Concat(left[rivals:], left[:rivals]), func(e entry) bool { return e.row == best.row })
		pool.Pick(ctx, before+best.index, 1)
	}
	chosen := list.table.Select(indices)
	if s.Table != nil {
		chosen = table.Concat(s.Table, chosen)
	}
	s.Table = chosen
	return ctx.Err()
}
