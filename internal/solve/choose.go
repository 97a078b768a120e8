package solve

import (
	"context"
	"encoding/gob"
	"fmt"

	"github.com/vgauss/vgauss/internal/cost"
	"github.com/vgauss/vgauss/internal/covar"
	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/memory"
	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/internal/spec"
	"github.com/vgauss/vgauss/site"
)

// chooseSystem returns the system that suits the problem's shape, the form and the method, and settles the form in the
// options. It refuses a problem that is too large before anything is allocated.
func (m *model) chooseSystem(ctx context.Context, options *Options) (system, error) {
	if options.Form == nil {
		options.Form = covar.Full{}
	}
	size, err := m.measure(ctx)
	if err != nil {
		return nil, err
	}
	if m.outputs() > 1 {
		return m.chooseJoint(ctx, size, options)
	}
	if m.terms[0].Site.Traits().Hazard {
		return m.newCox(ctx, size, options)
	}
	if m.method.Method != site.EP && m.method.Lanczos == 0 {
		cheapest, full := covar.Diagonal{}.Cost(size), covar.Full{}.Cost(size)
		if s, err := m.trySparse(ctx, options, full, cheapest); s != nil || err != nil {
			return s, err
		}
	}
	size.Couplings = len(m.priors.left)
	if options.Form, err = m.chooseForm(options, size); err != nil {
		return nil, err
	}
	m.cost = options.Form.Cost(size)
	return m.systemOf(ctx, options, size)
}

// systemOf returns the system for a settled form and one predictor.
func (m *model) systemOf(ctx context.Context, options *Options, size covar.Size) (system, error) {
	ops, isFull := dense.On(ctx), options.Form == covar.Full{}
	_, local := m.size()
	isEP, fewRows := m.method.Method == site.EP, size.PrefersWoodbury()
	switch {
	case m.given.Split != nil: // which only the primal system takes
	case isEP && (!isFull || !local):
		return nil, spec.Errorf("method ep needs the full covariance, and the rows in this process; use gkl")
	case isFull && local && (isEP || fewRows):
		return newDual(ops, m, fewRows), nil
	case m.method.Lanczos > 0 && !local:
		return nil, spec.Errorf("method %v needs the rows in this process", m.method)
	case !isFull && local && (!size.PrefersDense(options.Form) || options.matrixFree):
		free := newMatrixFree(ops, m, options.Form)
		free.productWork = size.ProductWork(covar.Probes)
		return free, nil
	}
	return newPrimal(ops, m, &denseLayout{Columns: m.d, Outputs: 1, form: options.Form}), nil
}

// chooseForm settles what covar.Auto stands for.
func (m *model) chooseForm(options *Options, size covar.Size) (covar.Form, error) {
	form := options.Form
	isAuto := form == covar.Auto{}
	_, local := m.size()
	switch k := m.method.Lanczos; {
	case k > 0 && !isAuto && form != covar.Full{} && form != covar.Lanczos{K: k}:
		return nil, spec.Errorf("method %v estimates the full covariance, and takes no other form such as %v", m.method, form)
	case k >= m.d: // the estimate is exact
		form, m.method.Lanczos = covar.Full{}, 0
	case k > 0:
		form = covar.Lanczos{K: k}
	case isAuto && (m.method.Method == site.EP || !local || m.given.Split != nil):
		form = covar.Full{}
	}
	if !local || m.given.Split != nil || form.Traits().NeedsDense && !isAuto && form != (covar.Full{}) { // the precision is then dense
		if _, err := covar.Choose(covar.Full{}, covar.Size{Rows: max(size.Rows, m.d), Coefficients: m.d}); err != nil {
			return nil, err
		}
	}
	form, err := covar.Choose(form, size)
	if err != nil && m.method.Method == site.EP {
		return nil, fmt.Errorf("%w, but method ep takes only the full form: use gkl", err)
	}
	if err != nil || !isAuto || form.Traits().Exact(m.d) || options.Leading == 0 || m.method.Lanczos > 0 {
		return form, err
	}
	if lead := (covar.Chevron{K: options.Leading, KeepOrder: true}); lead.Cost(size).Work <= cost.Allowance(covar.Diagonal{}.Cost(size)) {
		return covar.Choose(lead, size)
	}
	return form, nil
}

// chooseJoint returns the system of a softmax: one Gaussian over all classes, independent classes, or the diagonal.
func (m *model) chooseJoint(ctx context.Context, size covar.Size, options *Options) (system, error) {
	if len(m.priors.flat) > 0 {
		return nil, fmt.Errorf("a softmax fixes only the differences between classes, so %w", ErrImproper)
	}
	const bytesEach = 96 // for an entry of the precision, of which many copies are held
	k, d, n := float64(m.outputs()), float64(size.Coefficients), float64(size.Rows)
	independent := cost.Estimate{Work: k * (size.Dense().Work + cost.Density*n), Bytes: bytesEach * k * d * d}
	joint := cost.Estimate{Work: k*k*(size.GramWork()+cost.Density*n)/2 + k*k*k*d*d*d/2, Bytes: k * independent.Bytes}
	diagonal := covar.Diagonal{}.Cost(size).Times(k)
	_, local := m.size()
	isRich := (options.Form == covar.Auto{} || options.Form == covar.Full{}) && !options.IndependentClasses
	if s, err := m.trySparse(ctx, options, joint, diagonal); s != nil || err != nil {
		return s, err
	}
	ways := []cost.Estimate{joint, independent, diagonal}
	if count := m.factorings(); !isRich || options.Form == (covar.Auto{}) && count > 1 && count*joint.Work > cost.Allowance(independent.Times(count)) {
		ways[0] = cost.Unaffordable
	}
	switch {
	case !local || options.IndependentClasses || size.NonZeros == 0 && options.Form != covar.Diagonal{} && independent.Bytes <= memory.Limit()/2:
		ways = ways[:2] // on dense rows the diagonal converges far too slowly
	case options.Form == covar.Diagonal{}:
		ways[1] = cost.Unaffordable
	}
	way := cost.Machine().Choose(ways...)
	options.Form, m.cost = covar.Full{}, ways[way]
	switch {
	case way == 2:
		options.Form = covar.Diagonal{}
		s := newClasswise(dense.On(ctx), m)
		s.productWork = size.ProductWork(k)
		return s, nil
	case m.cost.Bytes > memory.Limit():
		return nil, fmt.Errorf("a softmax of %v classes on %v columns needs about %s of memory, and there is %s: with the rows in this process, diagonal fits",
			k, d, memory.Format(m.cost.Bytes), memory.Format(memory.Limit()))
	}
	return newPrimal(dense.On(ctx), m, &denseLayout{Columns: size.Coefficients, Outputs: m.outputs(), Independent: way == 1, form: covar.Full{}}), nil
}

// factorings is how many times the work of an evaluation counts when a way is chosen. That of a softmax grows as the
// square or the cube of the classes, and its iteration is long: the more so where few rows must learn a prior. But it is worth any
// wait if independent classes are too dear as well, since the diagonal is far worse than either.
func (m *model) factorings() float64 {
	k, count := float64(m.outputs()), 10.0
	d := float64(m.d) / k
	if m.weight < 2*d {
		count = 100
	}
	if k == 1 || count*k*d*d*d/2 > cost.Budget {
		return 1
	}
	return count
}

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

// measure returns the problem's size, for one output. With few coefficients it spares the pass that tells whether the
// rows are sparse.
func (m *model) measure(ctx context.Context) (covar.Size, error) {
	const fewCoefficients, operatorEntries = 256, 32 // what a row of a fast operator is taken to cost
	n, _ := m.size()
	size, entries := covar.Size{Rows: n, Coefficients: m.d / m.outputs()}, 0.0
	if m.d <= fewCoefficients {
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
	if entries < float64(n)*float64(size.Coefficients) {
		size.NonZeros = max(1, int(entries))
	}
	return size, nil
}
