package solve

import (
	"context"
	"encoding/gob"
	"fmt"

	"github.com/vgauss/vgauss/internal/covar"
	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/internal/spec"
	"github.com/vgauss/vgauss/site"
)

func init() { gob.Register(&entriesPass{}) }

// entriesPass counts the entries that the rows store.
type entriesPass struct{}

func (*entriesPass) Size() int { return 1 }

func (*entriesPass) Add(reply []float64, b *rows.Block, _ *rows.Scratch) {
	reply[0] += entriesOf(b.X)
}

func entriesOf(h rows.Matrix) float64 {
	n, d := h.Dims()
	if sparse, ok := h.(*rows.Sparse); ok {
		return float64(sparse.Starts[n] - sparse.Starts[0])
	}
	return float64(n) * float64(d)
}

// measure returns the problem's size. With few columns it spares the pass that tells whether the rows are sparse.
func (m *model) measure(ctx context.Context) (covar.Size, error) {
	const fewColumns, operatorEntries = 256, 32 // what a row of a fast operator is taken to cost
	n, _ := m.size()
	size, entries := covar.Size{Rows: n, Coefficients: m.d}, 0.0
	if m.d <= fewColumns {
		return size, nil
	}
	for _, t := range m.terms {
		switch op := t.Operator.(type) {
		case nil:
			reply, err := t.Source.Sum(ctx, &entriesPass{})
			if err != nil {
				return size, err
			}
			entries += reply[0]
		case rows.Explicit:
			entries += entriesOf(op.Entries())
		default:
			count, _ := op.Dims()
			entries += operatorEntries * float64(count)
		}
	}
	if entries < float64(n)*float64(m.d) {
		size.NonZeros = max(1, int(entries))
	}
	return size, nil
}

// chooseForm settles what covar.Auto stands for, and refuses a problem that is too large before anything is allocated.
func (m *model) chooseForm(ctx context.Context, form covar.Form) (covar.Form, error) {
	isAuto := form == covar.Auto{}
	if m.outputs() > 1 {
		if isAuto {
			return covar.Full{}, nil
		}
		return form, nil
	}
	var err error
	if m.shape, err = m.measure(ctx); err != nil {
		return nil, err
	}
	_, local := m.size()
	switch k := m.method.Lanczos; {
	case k > 0 && !isAuto && form != covar.Full{} && form != covar.Lanczos{K: k}:
		return nil, spec.Errorf("method %v estimates the full covariance, and takes no other form such as %v", m.method, form)
	case k >= m.d: // the estimate is exact
		form, m.method.Lanczos = covar.Full{}, 0
	case k > 0:
		form = covar.Lanczos{K: k}
	case isAuto && (m.method.Method == site.EP || !local):
		form = covar.Full{}
	}
	if _, isArrow := form.(*covar.Groups); !local && !isArrow { // the precision is then dense
		if _, err := covar.Choose(covar.Full{}, covar.Size{Rows: max(m.shape.Rows, m.d), Coefficients: m.d}); err != nil {
			return nil, err
		}
	}
	if form, err = covar.Choose(form, m.shape); err != nil && m.method.Method == site.EP {
		return nil, fmt.Errorf("%w, but method ep takes only the full form: use gkl", err)
	}
	return form, err
}
