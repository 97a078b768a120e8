package process

import "github.com/vgauss/vgauss/internal/rows"

// Training returns the rows of the fit, or nil for a sparse one, which keeps none.
func (p *Conditional) Training() *rows.Block {
	switch f := p.function.(type) {
	case *exact:
		return f.data
	case *neighbours:
		return f.data
	}
	return nil
}
