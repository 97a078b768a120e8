package rows

import (
	"context"
	"encoding/gob"
)

func init() { gob.Register(&mappedPass{}) }

// A Mapping makes a block from another, row by row. Like a [Pass], it can be sent to another process.
type Mapping interface {
	// Map leaves b as it is. The result may share memory with b and scratch.
	Map(b *Block, scratch *Scratch) *Block
}

// Mapped returns the source as seen through a mapping, whose blocks have the given number of columns.
func Mapped(source Source, mapping Mapping, columns int) Source {
	return mapped{source, mapping, columns}
}

type mapped struct {
	source  Source
	mapping Mapping
	columns int
}

func (m mapped) Dims() (n, d int) {
	n, _ = m.source.Dims()
	return n, m.columns
}

func (m mapped) Sum(ctx context.Context, pass Pass) ([]float64, error) {
	return m.source.Sum(ctx, &mappedPass{m.mapping, pass})
}

func (m mapped) Sample(ctx context.Context, n int, seed uint64) (*Block, error) {
	b, err := m.source.Sample(ctx, n, seed)
	if err != nil {
		return nil, err
	}
	return m.mapping.Map(b, new(Scratch)), nil
}

type mappedPass struct {
	Mapping Mapping
	Pass    Pass
}

func (p *mappedPass) Size() int { return p.Pass.Size() }

func (p *mappedPass) Add(reply []float64, b *Block, scratch *Scratch) {
	p.Pass.Add(reply, p.Mapping.Map(b, scratch), scratch)
}
