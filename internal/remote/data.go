package remote

import (
	"context"
	"encoding/json"

	"github.com/vgauss/vgauss/internal/formula"
	"github.com/vgauss/vgauss/internal/release"
	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/internal/sparse"
	"github.com/vgauss/vgauss/site"
	"github.com/vgauss/vgauss/table"
)

// Transport has every partition answer the request, and returns the replies in the partitions'
// order. It may be called from many goroutines.
type Transport func(ctx context.Context, request []byte) (replies [][]byte, err error)

// Data is the rows of all the partitions that a transport reaches.
type Data struct {
	send   Transport
	header *table.Table
}

// Open asks the partitions for their columns.
func Open(ctx context.Context, send Transport) (*Data, error) {
	d := &Data{send: send}
	r, err := d.ask(ctx, request{})
	if err != nil {
		return nil, err
	}
	d.header = r.Header
	return d, nil
}

func (d *Data) ask(ctx context.Context, q request) (*reply, error) {
	q.Version = release.Version
	content, err := encode(q)
	if err != nil {
		return nil, err
	}
	replies, err := d.send(ctx, content)
	if err != nil {
		return nil, err
	}
	r, err := merge(ctx, replies)
	if err == nil && r.Fault != nil {
		return nil, r.Fault
	}
	return r, err
}

// Header returns a table with the data's columns, and no rows.
func (d *Data) Header() *table.Table { return d.header }

// Survey measures all rows for the draft's current round.
func (d *Data) Survey(ctx context.Context, draft *formula.Draft) (*formula.Survey, error) {
	r, err := d.ask(ctx, request{Draft: draft})
	if err != nil {
		return nil, err
	}
	return r.Survey, nil
}

// Rows returns the rows that the recipe makes, if the likelihood admits every target.
func (d *Data) Rows(ctx context.Context, recipe *formula.Recipe, likelihood site.Site) (rows.Source, error) {
	content, err := json.Marshal(recipe)
	if err != nil {
		return nil, err
	}
	q := request{Recipe: content, Likelihood: likelihood}
	r, err := d.ask(ctx, q)
	if err != nil {
		return nil, err
	}
	return &source{d, q, r.Rows, r.Columns}, nil
}

// source is the rows that one recipe makes of the partitions.
type source struct {
	data    *Data
	request request
	n, d    int
}

func (s *source) Dims() (n, d int) { return s.n, s.d }

func (s *source) Sum(ctx context.Context, pass rows.Pass) ([]float64, error) {
	q := s.request
	q.Pass = pass
	r, err := s.data.ask(ctx, q)
	if err != nil {
		return nil, err
	}
	return r.Sum, nil
}

func (s *source) Sample(ctx context.Context, n int, seed uint64) (*rows.Block, error) {
	q := s.request
	q.Sample = &sampling{n, seed}
	r, err := s.data.ask(ctx, q)
	if err != nil {
		return nil, err
	}
	return r.Sample, nil
}

// Pairs implements [sparse.Remote].
func (s *source) Pairs(ctx context.Context, slot []int32) ([]sparse.Pair, error) {
	q := s.request
	q.Slots = slot
	r, err := s.data.ask(ctx, q)
	if err != nil {
		return nil, err
	}
	return r.Pairs, nil
}
