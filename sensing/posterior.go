package sensing

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/vgauss/vgauss/infer"
	panels "github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/rows"

	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/simd"
)

// Posterior is a Gaussian over the signal: its Mean is the reconstruction. It keeps the measurements that it was fitted to,
// without copying them, so they must not change.
type Posterior struct {
	*infer.Posterior

	model  Model
	parts  []rows.Operator
	values []float64
}

// Fit returns the posterior given one value for each row of h.
func (m Model) Fit(ctx context.Context, h rows.Operator, values []float64) (*Posterior, error) {
	return m.FitFrom(ctx, h, values, nil)
}

// FitFrom is Fit, started from the posterior of a similar model or of other measurements, unless start is nil. Only the
// measurements given count.
func (m Model) FitFrom(ctx context.Context, h rows.Operator, values []float64, start *Posterior) (*Posterior, error) {
	if err := checkMeasurements(h, values); err != nil {
		return nil, err
	}
	if start == nil {
		start = new(Posterior)
	}
	return m.fit(ctx, []rows.Operator{h}, slices.Clone(values), start.Posterior)
}

// Update returns the posterior given further measurements too. It starts from p, which it leaves as it is.
func (p *Posterior) Update(ctx context.Context, h rows.Operator, values []float64) (*Posterior, error) {
	if err := checkMeasurements(h, values); err != nil {
		return nil, err
	}
	if _, d := h.Dims(); d != len(p.Mean) {
		return nil, fmt.Errorf("the new measurements have %d columns, and the signal %d", d, len(p.Mean))
	}
	last := len(p.parts) - 1
	return p.model.fit(ctx, slices.Concat(p.parts[:last], join(p.parts[last], h)), slices.Concat(p.values, values), p.Posterior)
}

// join copies two small dense operators into one, so that many rounds do not leave many thin products.
func join(a, b rows.Operator) []rows.Operator {
	const mostFloats = 1 << 20
	top, isTop := entries(a)
	bottom, isBottom := entries(b)
	if !isTop || !isBottom || (top.Rows+bottom.Rows)*top.Cols > mostFloats {
		return []rows.Operator{a, b}
	}
	both := dense.New(top.Rows+bottom.Rows, top.Cols)
	both.View(0, 0, top.Rows, top.Cols).CopyFrom(top)
	both.View(top.Rows, 0, bottom.Rows, top.Cols).CopyFrom(bottom)
	return []rows.Operator{operatorOf(panels.Dense{Matrix: both})}
}

func entries(h rows.Operator) (m dense.Matrix, isDense bool) {
	if explicit, ok := panels.Import(h).(panels.Explicit); ok {
		held, isDense := explicit.Entries().(panels.Dense)
		return held.Matrix, isDense
	}
	return m, false
}

func (m Model) fit(ctx context.Context, parts []rows.Operator, values []float64, start *infer.Posterior) (*Posterior, error) {
	h := rows.Stack(parts...)
	_, d := h.Dims()
	if err := m.check(d); err != nil {
		return nil, err
	}
	problem := m.problem(h, values)
	fitted, err := infer.Fit(ctx, problem, infer.Options{
		Form: m.form(problem, d), Method: m.Method, Start: start, Tolerance: cmp.Or(m.Tolerance, 1e-3), Control: m.Control,
	})
	if err != nil {
		return nil, err
	}
	return &Posterior{Posterior: fitted, model: m, parts: parts, values: values}, nil
}

// Measurements returns how many the posterior has seen.
func (p *Posterior) Measurements() int { return len(p.values) }

// Deviations returns the standard deviation of each coefficient. Unless Exact is set they are understated.
func (p *Posterior) Deviations() []float64 {
	deviations := make([]float64, len(p.Mean))
	p.Covariance.Diagonal(deviations)
	simd.Sqrt(deviations, deviations)
	return deviations
}
