package formula

import (
	"context"

	"github.com/vgauss/vgauss/table"
)

// EvaluateTarget returns the value of a formula's left side in each row of t. A condition is 1 or 0.
func EvaluateTarget(ctx context.Context, target string, t *table.Table) ([]float64, error) {
	p, err := plan(Request{Formula: target + " ~ 1"}, t, nil, nil)
	if err != nil {
		return nil, err
	}
	d := &p.design
	if d.Target.Kind == text {
		return nil, &table.Error{Column: target, Cause: "is text, but a number is needed"}
	}
	b, err := d.bind(t, len(d.Inputs), new(Findings))
	if err != nil {
		return nil, err
	}
	values := make([]float64, b.n)
	return values, b.visitAll(ctx, selection{n: b.n}, func(at int, f *frame) { copy(values[at:], f.evaluate(&d.Target.expression)) })
}
