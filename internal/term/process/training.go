package process

import "github.com/vgauss/vgauss/internal/rows"

// Training returns the rows of an exact fit, or nil for a sparse one, which keeps none.
func (p *Conditional) Training() *rows.Block {
	if e, ok := p.function.(*exact); ok {
		return e.data
	}
	return nil
}
