package solve

import (
	"context"
	"math"

	"github.com/vgauss/vgauss/internal/cost"
	"github.com/vgauss/vgauss/internal/covar"
	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/sparse"
)

// trySparse returns the primal system on a sparse precision, and sets the form to the full one. It returns nil if the
// fill makes that cost more than the dense way or, where the form is left open, too much beside the cheapest way.
func (m *model) trySparse(ctx context.Context, options *Options, full, cheapest cost.Estimate) (system, error) {
	isAuto := options.Form == covar.Auto{}
	n, local := m.size()
	d := float64(m.d)
	// Sparsity can save only the work that does not grow with the rows.
	saved := d*d*d/2 + cost.Lookup*d*d
	if !options.Factors || len(m.terms) > 1 || !isAuto && options.Form != (covar.Full{}) || options.IndependentClasses || saved < cost.Density*float64(n) {
		return nil, nil
	}
	allowance := full.Work + cost.Lookup*d*d
	patience := math.Inf(1)
	if isAuto && local {
		patience = cost.Allowance(cheapest)
	}
	allowance = min(allowance, patience)
	columns := m.d / m.outputs()
	var pairs []sparse.Pair
	for c, i := range m.priors.left {
		if int(i) < columns {
			pairs = append(pairs, sparse.Pair{I: i, J: m.priors.right[c]})
		}
	}
	pattern, pass, err := sparse.Survey(ctx, m.terms[0].Source, m.outputs(), pairs, allowance)
	if pattern == nil {
		return nil, err
	}
	analysis, ok := sparse.Analyze(ctx, pattern, min(allowance-pass, patience/m.factorings()))
	if !ok {
		return nil, ctx.Err()
	}
	const statesHeld = 8
	own := cost.Estimate{Work: analysis.Cost.Work + pass, Bytes: statesHeld * analysis.Cost.Bytes}
	if own.Work > allowance || own.Bytes > cost.Machine().Memory {
		return nil, nil
	}
	options.Form, m.cost = covar.Full{}, own
	return newPrimal(dense.On(ctx), m, &sparseLayout{pattern, analysis}), nil
}
