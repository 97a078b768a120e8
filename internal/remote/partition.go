package remote

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"

	"github.com/vgauss/vgauss/internal/formula"
	"github.com/vgauss/vgauss/internal/release"
	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/internal/sparse"
	"github.com/vgauss/vgauss/table"
)

// Partition answers requests for some of the rows. It is safe for concurrent use.
type Partition struct {
	table *table.Table

	mu     sync.Mutex
	recipe []byte // the latest, and the rows that it made
	source *rows.Local
}

// NewPartition returns the partition that views t. Messages count its rows on from t.First.
func NewPartition(t *table.Table) *Partition { return &Partition{table: t} }

// Answer returns the reply to a request. A fault in the data is part of the reply, so that the
// solver's end reports the first of all.
func (p *Partition) Answer(ctx context.Context, content []byte) ([]byte, error) {
	var q request
	if err := decode(content, &q); err != nil {
		return nil, err
	}
	if q.Version != release.Version {
		return nil, fmt.Errorf("a worker has vgauss %s, but the fit runs on %s", release.Version, q.Version)
	}
	r, err := p.answer(ctx, &q)
	if fault, isFault := errors.AsType[*table.Error](err); isFault {
		r = reply{Fault: fault}
	} else if err != nil {
		return nil, err
	}
	return encode(r)
}

func (p *Partition) answer(ctx context.Context, q *request) (r reply, err error) {
	switch {
	case q.Draft != nil:
		r.Survey, err = q.Draft.Survey(ctx, p.table)
		return r, err
	case q.Recipe == nil:
		return reply{Rows: p.table.Len(), Header: header(p.table)}, nil
	}
	source, err := p.rows(ctx, q)
	if err != nil {
		return r, err
	}
	switch r.Rows, r.Columns = source.Dims(); {
	case q.Pass != nil:
		r.Sum, err = source.Sum(ctx, q.Pass)
	case q.Slots != nil:
		r.Pairs, err = sparse.LocalPairs(ctx, source, q.Slots)
		r.Pairs = sparse.Distinct(r.Columns, r.Pairs)
	case q.Sample != nil && r.Rows > 0:
		r.Sampling = q.Sample
		r.Sample, err = source.Sample(ctx, q.Sample.Size, q.Sample.Seed)
	}
	return r, err
}

func (p *Partition) rows(ctx context.Context, q *request) (*rows.Local, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if bytes.Equal(q.Recipe, p.recipe) {
		return p.source, nil
	}
	recipe := new(formula.Recipe)
	if err := json.Unmarshal(q.Recipe, recipe); err != nil {
		return nil, err
	}
	observed, err := recipe.Observe(ctx, p.table, q.Likelihood, nil)
	if err != nil {
		return nil, err
	}
	p.recipe, p.source = q.Recipe, observed.Source
	return p.source, nil
}

// header returns t without its rows.
func header(t *table.Table) *table.Table {
	h := &table.Table{Conventions: t.Conventions}
	for _, c := range t.Columns {
		h.Columns = append(h.Columns, table.Column{Name: c.Name, Kind: c.Kind})
	}
	if t.Sparse != nil {
		h.Sparse = &table.Sparse{Cols: t.Sparse.Cols, Base: t.Sparse.Base, Starts: []int{0}}
	}
	return h
}
