package process

import (
	"context"
	"fmt"
	"slices"

	"github.com/vgauss/vgauss/internal/posterior"
	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/internal/solve"
)

// Update returns the posterior given the added rows too, at the same hyperparameters and inducing
// inputs. Only a sparse fit under a likelihood that is not Gaussian needs the previous rows;
// without them it returns [posterior.ErrNeedPrevious].
func (p *Conditional) Update(ctx context.Context, more posterior.Addition) (posterior.Conditional, error) {
	if _, d := more.Added.Dims(); d != len(p.units.Columns) {
		return nil, fmt.Errorf("the added rows have %d columns, and the model %d", d, len(p.units.Columns))
	}
	s := &search{Options: Options{Site: p.setting.site, Method: p.method, Units: p.units}, ctx: ctx}
	best, err := s.update(p, more)
	if err != nil {
		return nil, err
	}
	if e, ok := best.function.(*exact); ok && p.report.Method == "" { // a node
		best.function = e.sitesOnly()
	}
	if f, ok := best.function.(*neighbours); ok {
		f.ready().Remember(ctx)
	}
	updated := *p
	updated.function, updated.setting.near = best.function, best.near
	updated.report.LogEvidence, updated.report.Converged, updated.report.Evaluations = best.bound, best.converged, max(s.inner.passes, 1)
	if p.report.Propagated { // the evidence stays a bound
		s.Method = solve.Method{}
		bound, err := s.settle(best)
		if updated.report.LogEvidence = bound.bound; err != nil {
			return nil, err
		}
	}
	return &updated, best.function.prepare(ctx)
}

func (s *search) update(p *Conditional, more posterior.Addition) (best optimum, err error) {
	added, previous := more.Added, more.Previous
	from := optimum{setting: p.setting, function: p.function}
	old, isSparse := p.function.(*sparse)
	switch {
	case p.setting.near != nil:
		if from, err = s.extendNeighbours(p.function.(*neighbours), more); err != nil {
			return best, err
		}
		return s.settle(from)
	case !isSparse:
		if from.function, err = s.extend(p.function.(*exact), added); err != nil {
			return best, err
		}
		return s.settle(from)
	case s.gaussian(): // the old posterior is all that the earlier rows have to say
		s.source = added
		best, err = s.settleOn(&variational{primal: primal{source: added}, inner: &s.inner, prior: old.linear().Factor()}, from)
		best.bound += p.report.LogEvidence
		return best, err
	case previous == nil:
		return best, posterior.ErrNeedPrevious
	}
	s.source = rows.Join(previous, added)
	return s.settle(from)
}

// extend takes the old and the added rows as the sample, and returns the old sites on them. The
// added rows have none yet.
func (s *search) extend(old *exact, added rows.Source) (*exact, error) {
	n, _ := added.Dims()
	size, _ := exactShape(old.setting, old.data.Len()+n)
	if err := checkExactMemory(size); err != nil {
		return nil, err
	}
	s.sample = old.data
	if n > 0 {
		more, err := drawSample(s.ctx, added, n, 0)
		if err != nil {
			return nil, err
		}
		s.sample = rows.Concat(spelledOut(old.data, more), spelledOut(more, old.data))
	}
	none := make([]float64, s.sample.Len()-old.data.Len())
	return &exact{setting: old.setting, shift: slices.Concat(old.shift, none), precision: slices.Concat(old.precision, none)}, nil
}

// spelledOut returns b with its default weights, trials and offsets written out wherever other has its own.
func spelledOut(b, other *rows.Block) *rows.Block {
	fill := func(own, others []float64, value float64) []float64 {
		if own != nil || others == nil {
			return own
		}
		return slices.Repeat([]float64{value}, b.Len())
	}
	return &rows.Block{X: b.X, Y: b.Y, Weight: fill(b.Weight, other.Weight, 1), Trials: fill(b.Trials, other.Trials, 1), Offset: fill(b.Offset, other.Offset, 0)}
}
